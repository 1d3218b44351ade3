#include "cmake/edit/moves.h"

#include "base/files.h"
#include "base/text.h"
#include "cmake/edit/conditions.h"
#include "cmake/edit/result.h"

Unscoped argument_unscope(GArray *splices, const CallText *written, unsigned at)
{
	const CmakeArgument *arguments = written->command->arguments;
	ArgumentList list = cmake_list_around(written->file, written->command, at);
	const CmakeArgument *keyword = &arguments[list.first - 1];
	bool alone = list.end == list.first + 1 && cmake_is_keyword(keyword);

	ArgumentList public;
	bool has_public = cmake_list_after(written->file, written->command, "PUBLIC", &public);
	if (alone && !has_public && name_among(keyword->text, "PRIVATE INTERFACE")) {
		cmake_replace_argument(splices, written->file, keyword, "PUBLIC");
		return UNSCOPE_MADE_PUBLIC;
	}

	if (alone)
		cmake_remove_argument(splices, written->file, keyword);
	cmake_remove_argument(splices, written->file, &arguments[at]);
	return UNSCOPE_REMOVED;
}

static bool is_flag(const CmakeArgument *argument)
{
	const char *text = argument->text + (*argument->text == '"');
	return *text == '-' && !g_str_has_prefix(text, "-l");
}

/* Whether nothing but libraries stands between the two, so that a flag or a scope means the same
 * at both places. */
static bool are_in_one_run(const CallText *from, int first, const CallText *to, int last)
{
	if (from->command != to->command)
		return false;

	for (int at = first; at <= last; at++) {
		const CmakeArgument *argument = &from->command->arguments[at];
		if (is_flag(argument) || name_among(argument->text, "PUBLIC PRIVATE INTERFACE"))
			return false;
	}
	return true;
}

static bool is_for_one_build_type(const CallText *written, int at)
{
	return name_among(written->command->arguments[at - 1].text, "debug optimized");
}

/* After -Bstatic or its like, a bare name may mean another file than it would further on. */
static bool depends_on_flag(const Target *target, const Item *link)
{
	FOR_EACH (const Item *, earlier, target->links) {
		if (earlier == link)
			break;
		if (strstr(earlier->value, "-Bstatic") && !strchr(link->value, '/'))
			return true;
	}
	return false;
}

static bool runs_wherever(Scripts *scripts, const Project *project, const Item *link,
                          const Item *other)
{
	g_autoptr(GPtrArray) needed = conditions_of_call(scripts, project, link->call);
	g_autoptr(GPtrArray) given = conditions_of_call(scripts, project, other->call);
	conditions_remove(needed, given);
	return !needed->len;
}

/* Past the flags that end what was begun for the library, such as --no-whole-archive. */
static int end_of_region(const CmakeCommand *command, int at)
{
	for (int next = at + 1; next < (int)command->argument_count; next++)
		if (g_regex_match_simple("no-whole-archive|pop-state|-Bdynamic",
		                         command->arguments[next].text, G_REGEX_RAW, 0))
			at = next;
	return at;
}

ProjectEdit *edit_link_behind(const ProjectView *view, const Target *target, const Item *link,
                              const Item *anchor, bool may_move)
{
	g_autoptr(Scripts) scripts = scripts_open(view->tree);
	CallText from, to;
	if (!call_own_frame(scripts, link->call, target, &from) ||
	    !call_own_frame(scripts, anchor->call, target, &to))
		return NULL;

	int link_at = call_argument_of(&from, link);
	int anchor_at = call_argument_of(&to, anchor);
	if (link_at < 0 || anchor_at < 0 || is_for_one_build_type(&from, link_at) ||
	    !runs_wherever(scripts, view->project, link, anchor))
		return NULL;

	bool moves = may_move && are_in_one_run(&from, link_at, &to, anchor_at);
	if (!moves && depends_on_flag(target, link))
		return NULL;

	g_autoptr(GArray) splices = splices_new();
	const CmakeArgument *argument = &from.command->arguments[link_at];
	if (moves)
		cmake_remove_argument(splices, from.file, argument);
	else
		anchor_at = end_of_region(to.command, anchor_at);
	ArgumentList list = cmake_list_around(to.file, to.command, anchor_at);
	cmake_add_item_after(splices, &list, anchor_at, argument->text);

	char *summary =
		g_strdup_printf("%s %s behind %s in the libraries of %s", moves ? "move" : "repeat",
	                    path_name(link->value), path_name(anchor->value), target->name);
	ProjectEdit *edit =
		project_edit_new(scripts_apply(scripts, splices), summary, to.path, to.command->line);
	g_ptr_array_add(edit->targets, (Target *)target);
	return edit;
}

/* The argument of `list` that stands for `folder`; -1 if that cannot be told. */
static int find_folder(const ArgumentList *list, const Item *folder)
{
	if (list->end == list->first + 1)
		return (int)list->first;

	for (unsigned at = list->first; at < list->end; at++)
		if (g_str_equal(path_name(list->command->arguments[at].text), path_name(folder->value)))
			return (int)at;
	return -1;
}

static void move_to_public(GArray *splices, const CallText *written, unsigned at)
{
	if (argument_unscope(splices, written, at) == UNSCOPE_MADE_PUBLIC)
		return;

	g_autoptr(GPtrArray) items = g_ptr_array_new();
	g_ptr_array_add(items, (char *)written->command->arguments[at].text);

	ArgumentList public;
	if (cmake_list_after(written->file, written->command, "PUBLIC", &public))
		cmake_add_items(splices, &public, items);
	else
		cmake_add_keyword(splices, written->file, written->command, "PUBLIC", items);
}

ProjectEdit *edit_make_include_public(const ProjectView *view, const Target *library,
                                      const Item *folder)
{
	g_autoptr(Scripts) scripts = scripts_open(view->tree);
	CallText written;
	if (!call_own_frame(scripts, folder->call, library, &written))
		return NULL;

	ArgumentList private;
	if (!g_str_equal(written.command->name, "target_include_directories") ||
	    !cmake_list_after(written.file, written.command, "PRIVATE", &private))
		return NULL;

	/* Where the folder cannot be told from the others, they all become public. */
	g_autoptr(GArray) splices = splices_new();
	const CmakeArgument *keyword = &written.command->arguments[private.first - 1];
	int at = find_folder(&private, folder);
	if (at < 0)
		cmake_replace_argument(splices, written.file, keyword, "PUBLIC");
	else
		move_to_public(splices, &written, at);

	char *summary = g_strdup_printf("make the include folder of %s public", library->name);
	ProjectEdit *edit = project_edit_new(scripts_apply(scripts, splices), summary, written.path,
	                                     written.command->line);
	g_ptr_array_add(edit->targets, (Target *)library);
	return edit;
}
