/* Changes how one target is compiled: its properties, its language standard, its include folders.
 * Each goes into the target's own call of that kind, or else into a new one below its declaration.
 */
#include "base/files.h"
#include "base/text.h"
#include "cmake/edit/beside.h"
#include "cmake/edit/mentions.h"
#include "cmake/edit/moves.h"
#include "cmake/edit/result.h"
#include "symbols/source_path.h"

#define HERE "${CMAKE_CURRENT_SOURCE_DIR}"

/* Where a target is declared, and how the commands there call it. */
typedef struct {
	Scripts *scripts;
	GArray *splices;
	const Target *target;
	CallText declared;
	const char *word;
} Home;

static void home_clear(Home *home)
{
	g_clear_pointer(&home->scripts, scripts_free);
	g_clear_pointer(&home->splices, g_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Home, home_clear)

static bool home_move(Home *home, const Target *target)
{
	home->target = target;
	home->word = target->name;
	if (!call_own_frame(home->scripts, target->call, target, &home->declared))
		return false;

	if (name_among(home->declared.command->name, "add_library add_executable"))
		home->word = home->declared.command->arguments[0].text;
	return true;
}

static bool home_open(Home *home, const ProjectView *view, const Target *target)
{
	*home = (Home){ .scripts = scripts_open(view->tree), .splices = splices_new() };
	return home_move(home, target);
}

/* A variable may stand for the next target once that is declared. */
static const CmakeCommand *find_own_call(const Home *home, const char *name, const char *holding)
{
	const CmakeFile *file = home->declared.file;
	for (const CmakeCommand *command = home->declared.command + 1;
	     command < file->commands + file->command_count; command++) {
		if (command->argument_count < 2)
			continue;

		bool is_property = g_str_equal(command->name, "set_property");
		const char *word = command->arguments[is_property].text;
		if (!g_str_equal(word, home->word) && !g_str_equal(word, home->target->name))
			continue;
		if (name_among(command->name, "add_library add_executable"))
			return NULL;

		CallText written = { home->declared.path, file, command };
		ArgumentList list;
		if (name_among(command->name, name) && calls_share_branch(&home->declared, &written) &&
		    (!holding || cmake_list_after(file, command, holding, &list)))
			return command;
	}
	return NULL;
}

static void add_call(const Home *home, const char *name, const char *rest)
{
	/* An alias belongs with the declaration. */
	const CmakeFile *file = home->declared.file;
	const CmakeCommand *after = home->declared.command;
	ArgumentList alias;
	if (after + 1 < file->commands + file->command_count &&
	    cmake_list_after(file, after + 1, "ALIAS", &alias))
		after++;

	g_autofree char *arguments = g_strdup_printf("%s %s", home->word, rest);
	cmake_add_command(home->splices, file, after, false, name, arguments);
}

static ProjectEdit *finish(const Home *home, char *summary)
{
	ProjectEdit *edit = project_edit_new(scripts_apply(home->scripts, home->splices), summary,
	                                     home->declared.path, home->declared.command->line);
	g_ptr_array_add(edit->targets, (Target *)home->target);
	return edit;
}

/* Properties */

#define SETS_PROPERTY "set_target_properties set_property"

bool scripts_set_property(const ProjectView *view, const Target *target, const char *name)
{
	g_auto(Home) home = { 0 };
	return home_open(&home, view, target) && find_own_call(&home, SETS_PROPERTY, name);
}

static void append_property(const Home *home, const CmakeCommand *command, const char *pair)
{
	const CmakeFile *file = home->declared.file;
	const char *text = g_bytes_get_data(file->text, NULL);
	const CmakeArgument *last = &command->arguments[command->argument_count - 1];

	/* It follows the last pair as that follows what is before it. */
	const char *blanks = text + last[-1].start;
	while (blanks[-1] == ' ' || blanks[-1] == '\t')
		blanks--;
	const char *line_break = blanks[-1] == '\n' ? splice_line_break(file->text, last->end) : "";
	int length = (int)(text + last[-1].start - blanks);
	splices_add(home->splices, file, last->end, last->end,
	            g_strdup_printf("%s%.*s%s", line_break, length, blanks, pair));
}

static void write_property(const Home *home, const char *name, const char *value)
{
	const CmakeFile *file = home->declared.file;
	g_autofree char *pair = g_strdup_printf("%s %s", name, value);
	g_autofree char *rest = g_strconcat("PROPERTIES ", pair, NULL);
	const CmakeCommand *setter = find_own_call(home, SETS_PROPERTY, name);
	const CmakeCommand *others = find_own_call(home, "set_target_properties", NULL);

	ArgumentList old;
	if (setter && cmake_list_after(file, setter, name, &old) && old.first < setter->argument_count)
		cmake_replace_argument(home->splices, file, &setter->arguments[old.first], value);
	else if (others && others->argument_count >= 4 &&
	         g_str_equal(others->arguments[1].text, "PROPERTIES"))
		append_property(home, others, pair);
	else
		add_call(home, "set_target_properties", rest);
}

ProjectEdit *edit_set_property(const ProjectView *view, const GPtrArray *targets, const char *name,
                               const char *value)
{
	g_auto(Home) home = { .scripts = scripts_open(view->tree), .splices = splices_new() };
	for (guint i = targets->len; i-- > 0;) {
		if (!home_move(&home, targets->pdata[i]))
			return NULL;
		write_property(&home, name, value);
	}
	if (!home.target)
		return NULL;

	ProjectEdit *edit =
		finish(&home, g_strdup_printf("set %s of %s to %s", name, home.target->name, value));
	FOR_EACH (const Target *, target, targets)
		array_add_once(edit->targets, target);
	return edit;
}

/* Items with a scope */

static const char *scope_keyword(const Target *target, bool passed_on)
{
	if (target->type == TARGET_INTERFACE)
		return "INTERFACE";
	return passed_on ? "PUBLIC" : "PRIVATE";
}

static void add_scoped(const Home *home, const CmakeCommand *command, const char *name,
                       const char *scope, const GPtrArray *items)
{
	g_autofree char *joined = strings_join(items, " ");
	g_autofree char *rest = g_strdup_printf("%s %s", scope, joined);

	ArgumentList list;
	if (!command)
		add_call(home, name, rest);
	else if (cmake_list_after(home->declared.file, command, scope, &list))
		FOR_EACH (const char *, item, items)
			cmake_add_item_after(home->splices, &list, list.end - 1, item);
	else
		cmake_add_keyword(home->splices, home->declared.file, command, scope, items);
}

static void add_scoped_item(const Home *home, const CmakeCommand *command, const char *name,
                            const char *scope, const char *item)
{
	g_autoptr(GPtrArray) items = g_ptr_array_new();
	g_ptr_array_add(items, (char *)item);
	add_scoped(home, command, name, scope, items);
}

/* The argument is rewritten where it stands, if it can have its new scope there. */
static void replace_scoped(const Home *home, const CallText *written, unsigned at, const char *item,
                           bool make_public)
{
	const CmakeArgument *argument = &written->command->arguments[at];
	if (make_public && argument_unscope(home->splices, written, at) == UNSCOPE_REMOVED) {
		Home there = *home;
		there.declared = *written;
		add_scoped_item(&there, written->command, NULL, "PUBLIC", item);
	} else if (!g_str_equal(argument->text, item)) {
		cmake_replace_argument(home->splices, written->file, argument, item);
	}
}

ProjectEdit *edit_require_feature(const ProjectView *view, const Target *target,
                                  const char *feature, const Item *old, bool passed_on)
{
	g_auto(Home) home = { 0 };
	if (!home_open(&home, view, target))
		return NULL;

	const char *name = "target_compile_features";
	CallText written;
	int at = -1;
	if (old && call_own_frame(home.scripts, old->call, target, &written) &&
	    g_str_equal(written.command->name, name))
		at = call_argument_of(&written, old);

	if (at > 1) {
		bool make_public = old->scope == SCOPE_INTERFACE ? target->type != TARGET_INTERFACE
		                                                 : passed_on && old->scope == SCOPE_PRIVATE;
		const char *text = written.command->arguments[at].text;
		replace_scoped(&home, &written, at, g_str_equal(old->value, feature) ? text : feature,
		               make_public);
	} else {
		add_scoped_item(&home, find_own_call(&home, name, NULL), name,
		                scope_keyword(target, passed_on), feature);
	}
	return finish(&home, g_strdup_printf("require %s for %s%s", feature, target->name,
	                                     passed_on ? " and its users" : ""));
}

/* The language standard, where it is set for many targets or by a flag */

/* The last that the target's folder can have inherited; the target's own call beats them all. */
static const Mention *find_setting(const GPtrArray *mentions, const Home *home,
                                   bool (*fits)(const Mention *mention, const char *text),
                                   const char *text)
{
	const CmakeCommand *own = find_own_call(home, "target_compile_options", NULL);
	const Mention *best = NULL;
	size_t best_depth = 0;
	FOR_EACH (const Mention *, mention, mentions) {
		if (!fits(mention, text))
			continue;
		if (mention->written.command == own)
			return mention;

		g_autofree char *folder = path_folder(mention->written.path);
		bool is_module = g_str_has_suffix(mention->written.path, ".cmake");
		size_t depth = is_module ? 0 : strlen(folder) + 1;
		if (!mention_is_in(mention, "target_compile_options") && depth >= best_depth &&
		    (is_module || path_below(folder, home->target->folder))) {
			best = mention;
			best_depth = depth;
		}
	}
	return best;
}

static bool sets_variable(const Mention *mention, const char *variable)
{
	return mention_is_in(mention, "set") && g_str_equal(mention_follows(mention), variable) &&
	       !strchr(mention->text, '$');
}

static bool ends_flag(const Mention *mention, G_GNUC_UNUSED const char *unused)
{
	const char *text = g_bytes_get_data(mention->written.file->text, NULL);
	const char *flag = text + mention->start - MIN(mention->start, strlen("std="));
	return (g_str_has_prefix(flag, "std=") || g_str_has_prefix(flag, "std:")) &&
	       mention_is_in(mention, "set string list add_compile_options add_definitions "
	                              "target_compile_options");
}

/* As /std:c++14 does in the branch for MSVC, beside -std=c++14. */
static bool is_same_flag(const Mention *mention, const Mention *flag)
{
	const CmakeCommand *one = mention->written.command, *other = flag->written.command;
	if (mention->written.file != flag->written.file || !ends_flag(mention, NULL) ||
	    !g_str_equal(mention->text, flag->text))
		return false;
	if (mention_is_in(mention, "target_compile_options") ||
	    mention_is_in(flag, "target_compile_options"))
		return g_str_equal(one->arguments[0].text, other->arguments[0].text);
	return true;
}

ProjectEdit *edit_raise_setting(const ProjectView *view, const Target *target, const char *variable,
                                const char *old, const char *new)
{
	g_auto(Home) home = { 0 };
	if (!home_open(&home, view, target))
		return NULL;

	g_autoptr(GPtrArray) mentions = mentions_find(home.scripts, view->tree, old);
	const Mention *setting =
		find_setting(mentions, &home, variable ? sets_variable : ends_flag, variable);
	if (!setting || !g_str_equal(setting->text, old))
		return NULL;

	FOR_EACH (const Mention *, mention, mentions)
		if (mention == setting || (!variable && is_same_flag(mention, setting)))
			mention_replace(home.splices, mention, strlen(old), new);
	home.declared = setting->written;
	return finish(
		&home, g_strdup_printf("raise %s from %s to %s", variable ? variable : "-std", old, new));
}

/* Include folders */

static bool file_says(const CmakeFile *file, const char *pattern)
{
	return g_regex_match_simple(pattern, g_bytes_get_data(file->text, NULL),
	                            G_REGEX_RAW | G_REGEX_CASELESS | G_REGEX_MULTILINE, 0);
}

/* The folder that PROJECT_SOURCE_DIR means for the target. */
static char *find_project_folder(const Home *home, const Project *project)
{
	char *folder = g_strdup(home->target->folder);
	while (*folder && !g_str_equal(folder, project->source_folder)) {
		g_autofree char *script = g_build_filename(folder, "CMakeLists.txt", NULL);
		const CmakeFile *file = scripts_get(home->scripts, script);
		if (file && file_says(file, "^\\s*project\\s*\\("))
			break;

		g_autofree char *inner = folder;
		folder = path_folder(inner);
	}
	return folder;
}

static char *spell_folder(const Home *home, const Project *project, const IncludeFolder *folder,
                          bool passed_on)
{
	g_autofree char *top = find_project_folder(home, project);
	const char *from = home->target->folder;
	bool from_top = !path_below(from, folder->path) && path_below(top, folder->path);
	const char *variable = folder->in_build_tree ? "${CMAKE_CURRENT_BINARY_DIR}" : HERE;
	if (from_top) {
		from = top;
		variable = folder->in_build_tree ? "${PROJECT_BINARY_DIR}" : "${PROJECT_SOURCE_DIR}";
	}

	g_autofree char *relative = source_path_from(from, folder->path);
	if (g_str_has_suffix(relative, "/"))
		relative[strlen(relative) - 1] = '\0';
	g_autofree char *full = g_build_filename(variable, relative, NULL);

	/* CMake refuses to export a folder of the source or the build tree. */
	if (passed_on && target_property(home->target, PROPERTY_EXPORTED))
		return g_strdup_printf("$<BUILD_INTERFACE:%s>", full);
	if (folder->in_build_tree || from_top || !*relative ||
	    file_says(home->declared.file, "include_directories *\\([^)]*CMAKE_CURRENT_SOURCE_DIR"))
		return g_steal_pointer(&full);
	return g_steal_pointer(&relative);
}

/* The library may have offered the folder to its users alone. */
static bool share_with_library(const Home *home, const CmakeCommand *own,
                               const IncludeFolder *folder)
{
	bool is_offered = false;
	FOR_EACH (const Item *, known, home->target->includes)
		if (known->scope == SCOPE_INTERFACE && g_str_equal(known->value, folder->path))
			is_offered = !folder->in_build_tree;

	ArgumentList list;
	if (!is_offered || !own || !cmake_list_after(home->declared.file, own, "INTERFACE", &list))
		return false;

	cmake_replace_argument(home->splices, home->declared.file, &own->arguments[list.first - 1],
	                       "PUBLIC");
	return true;
}

ProjectEdit *edit_add_include_folders(const ProjectView *view, const Target *target,
                                      const GArray *folders, bool passed_on)
{
	g_auto(Home) home = { 0 };
	if (!home_open(&home, view, target))
		return NULL;

	const char *name = "target_include_directories";
	const CmakeCommand *own = find_own_call(&home, name, NULL);
	if (share_with_library(&home, own, &g_array_index(folders, IncludeFolder, 0)))
		return finish(&home, g_strdup_printf("make the include folder of %s public", target->name));

	g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(g_free);
	for (guint i = 0; i < folders->len; i++) {
		const IncludeFolder *folder = &g_array_index(folders, IncludeFolder, i);
		if (strpbrk(folder->path, " ;$\"#()\\"))
			return NULL;
		g_ptr_array_add(items, spell_folder(&home, view->project, folder, passed_on));
	}

	add_scoped(&home, own, name, scope_keyword(target, passed_on), items);
	g_autofree char *list = strings_enumerate(items, items->len);
	return finish(&home, g_strdup_printf("give %s the include folder%s %s", target->name,
	                                     text_plural(items->len), list));
}

ProjectEdit *edit_add_include_variable(const ProjectView *view, const Target *target,
                                       const char *variable, bool passed_on, const Call *beside)
{
	g_auto(Home) home = { 0 };
	if (!home_open(&home, view, target))
		return NULL;

	const char *name = "target_include_directories";
	const CmakeCommand *own = beside ? NULL : find_own_call(&home, name, NULL);
	if (beside) {
		if (!call_own_frame(home.scripts, beside, target, &home.declared))
			return NULL;
		home.word = target->name;
	}

	g_autoptr(GPtrArray) items = g_ptr_array_new();
	g_ptr_array_add(items, (char *)variable);
	add_scoped(&home, own, name, scope_keyword(target, passed_on), items);
	return finish(&home, g_strdup_printf("give %s the include folders %s", target->name, variable));
}
