/* Adds the find_package or include that a later command needs. It joins the nearest list of its
 * kind on the way to the use, but never leaves an if() or passes a return(): a package that only an
 * optional part needs must not become a need of every build. */
#include "base/files.h"
#include "base/text.h"
#include "cmake/edit/beside.h"
#include "cmake/edit/mentions.h"
#include "cmake/edit/result.h"

#define MAX_COPIES 2 /* of the command, before one at the top serves better */

#define FIND_OPTIONS "REQUIRED QUIET CONFIG MODULE NO_MODULE EXACT GLOBAL"
#define SEARCH_KEYWORDS "NAMES HINTS PATHS PATH_SUFFIXES NO_DEFAULT_PATH"
#define ENDS_COMPONENTS FIND_OPTIONS " OPTIONAL_COMPONENTS " SEARCH_KEYWORDS

static bool find_anchor(Scripts *scripts, const Project *project, const ScriptUse *use,
                        const char *name, bool outermost, CallText *anchor)
{
	const Call *frame = use->call;
	if (!call_find_anchor(scripts, &frame, anchor))
		return false;
	anchor_move_to_list(anchor, use->name);

	const Call *declaration = use->user ? use->user->call : NULL;
	CallText at = *anchor;
	CallText declared;
	if (call_find_anchor(scripts, &declaration, &declared) &&
	    calls_share_branch(anchor, &declared) && declared.command < anchor->command)
		*anchor = declared;

	for (;;) {
		bool has_list = anchor_follows_command(&at, name);
		if (has_list || (outermost && at.file != anchor->file))
			*anchor = at;
		if (call_may_be_skipped(&at) || (has_list && !outermost))
			return true;

		frame = project_outer_call(project, frame);
		if (!call_find_anchor(scripts, &frame, &at))
			return true;
	}
}

static bool is_served(const GArray *anchors, const CallText *anchor)
{
	for (guint i = 0; i < anchors->len; i++) {
		const CallText *earlier = &g_array_index(anchors, CallText, i);
		if (calls_share_branch(earlier, anchor))
			return true;

		g_autofree char *folder = path_folder(earlier->path);
		if (!call_may_be_skipped(earlier) && path_below(folder, anchor->path))
			return true;
	}
	return false;
}

static GArray *find_anchors(Scripts *scripts, const Project *project, const GPtrArray *uses,
                            const char *name, bool outermost)
{
	GArray *anchors = g_array_new(false, false, sizeof(CallText));
	FOR_EACH (const ScriptUse *, use, uses) {
		CallText anchor;
		if (find_anchor(scripts, project, use, name, outermost, &anchor) &&
		    !is_served(anchors, &anchor))
			g_array_append_val(anchors, anchor);
	}
	return anchors;
}

static ProjectEdit *add_before_uses(const ProjectView *view, const char *name,
                                    const char *arguments, const GPtrArray *uses)
{
	g_autoptr(Scripts) scripts = scripts_open(view->tree);
	g_autoptr(GArray) anchors = find_anchors(scripts, view->project, uses, name, false);
	if (anchors->len > MAX_COPIES) {
		g_array_unref(anchors);
		anchors = find_anchors(scripts, view->project, uses, name, true);
	}
	if (!anchors->len)
		return NULL;

	g_autoptr(GArray) splices = splices_new();
	for (guint i = 0; i < anchors->len; i++)
		beside_add_command(splices, &g_array_index(anchors, CallText, i), SIDE_ALWAYS_BEFORE, name,
		                   arguments);

	const CallText *first = &g_array_index(anchors, CallText, 0);
	return project_edit_new(scripts_apply(scripts, splices),
	                        g_strdup_printf("add %s(%s)", name, arguments), first->path,
	                        first->command->line);
}

static bool is_optional_in_function(Scripts *scripts, const Call *call)
{
	CallText written;
	for (; call; call = call->caller)
		if (scripts_find(scripts, call, &written) && definition_around(&written) &&
		    call_may_be_skipped(&written))
			return true;
	return false;
}

/* Whether the name comes from a list that gains it under a condition, which the anchor is not in.
 */
static bool is_optional_in_list(Scripts *scripts, const SourceTree *tree, const ScriptUse *use)
{
	const Call *frame = use->call;
	CallText anchor;
	if (!call_find_anchor(scripts, &frame, &anchor))
		return false;
	anchor_move_to_list(&anchor, use->name);

	bool is_optional = false;
	g_autoptr(GPtrArray) mentions = mentions_find(scripts, tree, use->name);
	FOR_EACH (const Mention *, mention, mentions) {
		if (mention->written.command == anchor.command)
			return false;
		if (mention_is_in(mention, "set list") && call_may_be_skipped(&mention->written))
			is_optional = true;
	}
	return is_optional;
}

/* Some builds can do without the package where a generator expression decides, or a condition that
 * the find_package cannot stand under. Without REQUIRED, those that need it still fail. */
static bool is_always_linked(SourceTree *tree, const GPtrArray *uses)
{
	g_autoptr(Scripts) scripts = scripts_open(tree);
	FOR_EACH (const ScriptUse *, use, uses) {
		if (!use->user)
			return true;
		if (g_strv_contains(use->call->arguments, use->name) &&
		    !is_optional_in_function(scripts, use->call) &&
		    !is_optional_in_list(scripts, tree, use))
			return true;
	}
	return false;
}

/* The version and the mode with which the project asks for the package elsewhere. */
static void append_request(GString *arguments, const Call *example)
{
	for (const char *const *word = example->arguments + 1; *word; word++)
		if (g_ascii_isdigit(**word) || name_among(*word, "CONFIG NO_MODULE MODULE EXACT"))
			g_string_append_printf(arguments, " %s", *word);
}

/* The arguments from PATHS or its like on, as they are written; NULL without. */
static char *find_search_arguments(Scripts *scripts, const Call *call)
{
	CallText written;
	if (!scripts_find(scripts, call, &written))
		return NULL;

	g_autoptr(GString) words = g_string_new(NULL);
	bool is_search = false;
	for (unsigned at = 1; at < written.command->argument_count; at++) {
		const CmakeArgument *argument = &written.command->arguments[at];
		if (name_among(argument->text, SEARCH_KEYWORDS) ||
		    g_str_has_prefix(argument->text, "NO_CMAKE"))
			is_search = true;
		else if (name_among(argument->text, FIND_OPTIONS " COMPONENTS OPTIONAL_COMPONENTS"))
			is_search = false;

		const char *text = g_bytes_get_data(written.file->text, NULL);
		if (is_search)
			g_string_append_printf(words, " %.*s", (int)(argument->end - argument->start),
			                       text + argument->start);
	}
	return words->len ? g_strdup(words->str) : NULL;
}

/* Whether each variable in the text has the same value in every folder. */
static bool means_same_everywhere(const Project *project, const char *text)
{
	for (const char *at = text; (at = strstr(at, "${")); at++) {
		g_autofree char *name = g_strndup(at + 2, strcspn(at + 2, "}"));
		if (!name_among(
				name, "CMAKE_SOURCE_DIR CMAKE_BINARY_DIR PROJECT_SOURCE_DIR PROJECT_BINARY_DIR") &&
		    !project_find_option(project, name))
			return false;
	}
	return !strstr(text, " .");
}

char *scripts_find_search_setting(const ProjectView *view, const Call *call)
{
	g_autoptr(Scripts) scripts = scripts_open(view->tree);
	CallText written;
	if (!scripts_find(scripts, call, &written))
		return NULL;

	g_autofree char *search = find_search_arguments(scripts, call);
	if (search && !means_same_everywhere(view->project, search))
		return g_strdup_printf("%s:%u", call->file, call->line);

	/* The top folder's variables reach the others. */
	g_autofree char *folder = path_folder(written.path);
	if (g_str_equal(folder, view->project->source_folder))
		return NULL;

	g_autofree char *name = g_regex_escape_string(call->arguments[0], -1);
	g_autofree char *pattern = g_strdup_printf("^%s_(DIR|ROOT|ROOT_DIR|USE_\\w+)$", name);
	for (const CmakeCommand *command = written.file->commands; command < written.command; command++)
		if (g_str_equal(command->name, "set") && command->argument_count &&
		    g_regex_match_simple(pattern, command->arguments[0].text,
		                         G_REGEX_RAW | G_REGEX_CASELESS, 0))
			return g_strdup_printf("%s:%u", written.path, command->line);
	return NULL;
}

ProjectEdit *edit_add_package(const ProjectView *view, const char *package, const Call *example,
                              const GPtrArray *components, const GPtrArray *uses)
{
	g_autoptr(GString) arguments = g_string_new(package);
	if (example)
		append_request(arguments, example);
	if (is_always_linked(view->tree, uses))
		g_string_append(arguments, " REQUIRED");

	g_autofree char *list = strings_join(components, " ");
	if (components->len)
		g_string_append_printf(arguments, " COMPONENTS %s", list);

	/* The first call to run chooses the copy for all. */
	g_autoptr(Scripts) scripts = scripts_open(view->tree);
	g_autofree char *search = example ? find_search_arguments(scripts, example) : NULL;
	if (search)
		g_string_append(arguments, search);
	return add_before_uses(view, "find_package", arguments->str, uses);
}

ProjectEdit *edit_add_module(const ProjectView *view, const char *module, const GPtrArray *uses)
{
	return add_before_uses(view, "include", module, uses);
}

/* They follow COMPONENTS, or in the short form REQUIRED. Their names may look like keywords. */
static bool find_components(const CallText *written, ArgumentList *list)
{
	if (!cmake_list_after(written->file, written->command, "COMPONENTS", list) &&
	    !cmake_list_after(written->file, written->command, "REQUIRED", list))
		return false;

	list->end = list->first;
	while (list->end < written->command->argument_count &&
	       !name_among(written->command->arguments[list->end].text, ENDS_COMPONENTS))
		list->end++;
	return list->end > list->first;
}

static bool is_conditional(Scripts *scripts, const Project *project, const ScriptUse *use,
                           const CallText *found)
{
	CallText at;
	for (const Call *frame = use->call; call_find_anchor(scripts, &frame, &at);
	     frame = project_outer_call(project, frame)) {
		anchor_move_to_list(&at, use->name);
		if (calls_share_branch(&at, found))
			return false;
		if (call_may_be_skipped(&at))
			return true;
	}
	return false;
}

ProjectEdit *edit_add_components(const ProjectView *view, const Call *call,
                                 const GPtrArray *components, const GPtrArray *uses)
{
	g_autoptr(Scripts) scripts = scripts_open(view->tree);
	CallText written;
	if (!scripts_find(scripts, call, &written))
		return NULL;

	bool all_are_optional = true;
	FOR_EACH (const ScriptUse *, use, uses)
		if (!is_conditional(scripts, view->project, use, &written))
			all_are_optional = false;
	if (all_are_optional)
		return edit_add_package(view, call->arguments[0], call, components, uses);

	g_autoptr(GArray) splices = splices_new();
	ArgumentList list;
	if (find_components(&written, &list))
		cmake_add_items(splices, &list, components);
	else
		cmake_add_keyword(splices, written.file, written.command, "COMPONENTS", components);

	g_autofree char *names = strings_enumerate(components, components->len);
	char *summary = g_strdup_printf("add %s to the components of %s", names, call->arguments[0]);
	return project_edit_new(scripts_apply(scripts, splices), summary, written.path,
	                        written.command->line);
}

/* The variables of a package bear its name, so if(Zlib_FOUND) would stay false after
 * find_package(ZLIB). False if it cannot be told how the package spells one. */
static bool rename_variables(GArray *splices, const Mention *mention, const char *wrong,
                             const char *right)
{
	g_autofree char *capitals = g_ascii_strup(right, -1);
	if (g_str_equal(wrong, capitals))
		return true;

	g_autofree char *pattern = g_strdup_printf(
		"(?<![\\w/-])%s(_FOUND|_LIBRAR(?:Y|IES)|_INCLUDE_DIRS?|_VERSION\\w*|_ROOT)\\b", wrong);
	g_autoptr(GRegex) variable = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	for (g_regex_match(variable, mention->text, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		g_autofree char *ending = g_match_info_fetch(match, 1);
		if (!g_str_equal(right, capitals) && !name_among(ending, "_FOUND _ROOT"))
			return false;

		int start;
		g_match_info_fetch_pos(match, 0, &start, NULL);
		size_t at = mention->start + start;
		splices_add(splices, mention->written.file, at, at + strlen(wrong), g_strdup(right));
	}
	return true;
}

ProjectEdit *edit_rename_package(const ProjectView *view, const char *wrong, const char *right)
{
	g_autoptr(Scripts) scripts = scripts_open(view->tree);
	g_autoptr(GArray) splices = splices_new();
	g_autoptr(GPtrArray) mentions = mentions_find(scripts, view->tree, wrong);
	const Mention *call = NULL;
	FOR_EACH (const Mention *, mention, mentions) {
		if (!call && !mention->at && mention_is_in(mention, "find_package") &&
		    g_str_equal(mention->text, wrong)) {
			mention_replace(splices, mention, strlen(wrong), right);
			call = mention;
		} else if (!rename_variables(splices, mention, wrong, right)) {
			return NULL;
		}
	}
	if (!call)
		return NULL;

	return project_edit_new(scripts_apply(scripts, splices),
	                        g_strdup_printf("replace %s with %s", wrong, right), call->written.path,
	                        call->written.command->line);
}

char *scripts_find_package(const ProjectView *view, const char *package)
{
	g_autoptr(Scripts) scripts = scripts_open(view->tree);
	g_autoptr(GArray) commands = scripts_starting_with(scripts, package);
	for (guint i = 0; i < commands->len; i++) {
		const CallText *written = &g_array_index(commands, CallText, i);
		bool brings_it = name_among(written->command->name,
		                            "fetchcontent_declare externalproject_add cpmaddpackage");
		bool is_optional =
			g_str_equal(written->command->name, "find_package") && call_may_be_skipped(written);
		if (brings_it || is_optional)
			return g_strdup_printf("%s:%u", written->path, written->command->line);
	}
	return NULL;
}

static bool any_script_matches(const SourceTree *tree, const GRegex *pattern)
{
	FOR_EACH (const char *, path, tree_files(tree)) {
		g_autoptr(GBytes) text = is_cmake_file(path) ? tree_read(tree, path) : NULL;
		if (text && g_bytes_get_size(text) &&
		    g_regex_match(pattern, g_bytes_get_data(text, NULL), 0, NULL))
			return true;
	}
	return false;
}

const Call *scripts_find_unset_variable(const ProjectView *view, const Target *target,
                                        const char *pattern)
{
	GRegexCompileFlags flags = G_REGEX_RAW | G_REGEX_CASELESS;
	g_autofree char *read_text = g_strdup_printf("\\$\\{%s\\}", pattern);
	g_autofree char *set_text = g_strdup_printf("[(\\s]%s[\\s)]", pattern);
	g_autoptr(GRegex) read = g_regex_new(read_text, flags, 0, NULL);
	g_autoptr(GRegex) set = g_regex_new(set_text, flags, 0, NULL);
	g_autoptr(Scripts) scripts = scripts_open(view->tree);
	CallText declared;
	if (!read || !set || !call_own_frame(scripts, target->call, target, &declared))
		return NULL;

	const CmakeCommand *first = NULL;
	for (unsigned i = declared.file->command_count; i-- > 0;) {
		CallText written = { declared.path, declared.file, &declared.file->commands[i] };
		for (unsigned at = 0; at < written.command->argument_count; at++)
			if (g_regex_match(read, written.command->arguments[at].text, 0, NULL) &&
			    !definition_around(&written))
				first = written.command;
	}
	if (!first || any_script_matches(view->tree, set))
		return NULL;

	CallText reading = { declared.path, declared.file, first };
	if (calls_share_branch(&reading, &declared) && declared.command < first)
		first = declared.command;
	static const char *const none[] = { NULL };
	return project_new_call(view->project, first->name, declared.path, first->line, none, NULL);
}
