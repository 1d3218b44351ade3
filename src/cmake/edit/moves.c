#include "cmake/edit/moves.h"

#include "base/files.h"
#include "base/text.h"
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

ProjectEdit *edit_move_link_behind(const ProjectView *view, const Target *target, const Item *moved,
                                   const Item *anchor)
{
	g_autoptr(Scripts) scripts = scripts_open(view->tree);
	CallText from, to;
	if (!call_own_frame(scripts, moved->call, target, &from) ||
	    !call_own_frame(scripts, anchor->call, target, &to))
		return NULL;

	int moved_at = call_argument_of(&from, moved);
	int anchor_at = call_argument_of(&to, anchor);
	if (moved_at < 0 || anchor_at < 0)
		return NULL;

	g_autoptr(GArray) splices = splices_new();
	const CmakeArgument *argument = &from.command->arguments[moved_at];
	ArgumentList list = cmake_list_around(to.file, to.command, anchor_at);
	cmake_remove_argument(splices, from.file, argument);
	cmake_add_item_after(splices, &list, anchor_at, argument->text);

	char *summary =
		g_strdup_printf("move %s behind %s in the libraries of %s", path_name(moved->value),
	                    path_name(anchor->value), target->name);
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
