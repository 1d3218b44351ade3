/* The users of an installed library have to link what it needs, so CMake refuses to export it
 * alone.
 *
 *     target_link_libraries(dough PRIVATE sieve)      dough is static
 *     install(TARGETS dough EXPORT bakery)            so sieve has to be named here too
 *
 * To hide the link in $<BUILD_INTERFACE> would configure as well, and leave those users with
 * undefined symbols. An imported target cannot join the set; the package's config file has to find
 * its package instead. */
#include "cmake/edit/exports.h"

#include "base/files.h"
#include "base/text.h"
#include "cmake/edit/beside.h"
#include "cmake/edit/conditions.h"
#include "cmake/edit/mentions.h"
#include "cmake/edit/result.h"
#include "project/graph.h"

#define ENDS_TARGETS \
	"EXPORT APPEND FILE NAMESPACE DESTINATION ARCHIVE LIBRARY RUNTIME OBJECTS FRAMEWORK BUNDLE " \
	"PUBLIC_HEADER PRIVATE_HEADER INCLUDES FILE_SET COMPONENT CONFIGURATIONS OPTIONAL PERMISSIONS"

bool link_reaches_users(const Target *user, bool passed_on)
{
	return target_is_library(user) && (passed_on || (user->type != TARGET_SHARED));
}

static bool is_exporting(const Call *call)
{
	return g_str_equal(call->command, "export") || g_strv_contains(call->arguments, "EXPORT");
}

/* Wraps the folders that the call passes on; false if one cannot be told to be a single folder. */
static bool wrap_folders(GArray *splices, const CallText *written)
{
	const char *scope = "PRIVATE";
	for (unsigned at = 1; at < written->command->argument_count; at++) {
		const CmakeArgument *argument = &written->command->arguments[at];
		const char *text = argument->text;
		if (cmake_is_keyword(argument))
			scope = text;
		if (cmake_is_keyword(argument) || g_str_equal(scope, "PRIVATE") || strstr(text, "$<"))
			continue;

		bool is_relative = !strchr(text, '$') && !path_is_absolute(text);
		if (strpbrk(text, " ;") || (!is_relative && !strstr(text, "_DIR}")))
			return false;

		g_autofree char *path = NULL;
		if (is_relative)
			path = g_build_filename("${CMAKE_CURRENT_SOURCE_DIR}",
			                        g_str_equal(text, ".") ? "" : text, NULL);
		g_autofree char *wrapped = g_strdup_printf("$<BUILD_INTERFACE:%s>", path ? path : text);
		cmake_replace_argument(splices, written->file, argument, wrapped);
	}
	return true;
}

/* CMake refuses to export a folder of the source tree, so each goes into $<BUILD_INTERFACE>. */
static bool keep_folders_home(Scripts *scripts, GArray *splices, const Target *library)
{
	g_autoptr(GPtrArray) calls = g_ptr_array_new();
	FOR_EACH (const Item *, folder, library->includes)
		if (folder->scope != SCOPE_PRIVATE && *folder->value != '/' && folder->call &&
		    g_str_equal(folder->call->command, "target_include_directories"))
			array_add_once(calls, folder->call);

	FOR_EACH (const Call *, call, calls) {
		g_autofree char *arguments = g_strjoinv(" ", (char **)call->arguments);
		CallText written;
		if (!strstr(arguments, "$<BUILD_INTERFACE:") &&
		    (!scripts_find(scripts, call, &written) || !call_is_for_target(&written, library) ||
		     !wrap_folders(splices, &written)))
			return false;
	}
	return true;
}

/* `library` and all that its users need in turn, as far as they are in no set. */
static void gather(const Project *project, const Target *library, GPtrArray *joining)
{
	if (!library || library->imported || target_property(library, PROPERTY_EXPORTED) ||
	    array_has(joining, library))
		return;

	g_ptr_array_add(joining, (Target *)library);
	FOR_EACH (const Item *, link, library->links)
		if (link_reaches_users(library, link->scope != SCOPE_PRIVATE))
			gather(project, project_find_target(project, link->value), joining);
}

static unsigned end_of_targets(const CmakeCommand *command)
{
	unsigned end = 1;
	while (end < command->argument_count && !name_among(command->arguments[end].text, ENDS_TARGETS))
		end++;
	return end;
}

static const char *set_of(const Call *call)
{
	for (const char *const *word = call->arguments; *word; word++)
		if (g_str_equal(*word, "EXPORT"))
			return word[1];
	return NULL;
}

/* Whether the library always exists where `written` runs. */
static bool exists_at(Scripts *scripts, const Project *project, const Target *library,
                      const Call *call)
{
	g_autoptr(GPtrArray) needed = conditions_of_call(scripts, project, library->call);
	g_autoptr(GPtrArray) given = conditions_of_call(scripts, project, call);
	conditions_remove(needed, given);
	return !needed->len;
}

static char *folder_of_call(const Call *call)
{
	while (call->caller)
		call = call->caller;
	return path_folder(call->file);
}

static void add_to_call(GArray *splices, const CallText *written, const Target *library)
{
	ArgumentList list = { written->file, written->command, 1, end_of_targets(written->command) };
	g_autoptr(GPtrArray) items = g_ptr_array_new();
	g_ptr_array_add(items, (char *)library->name);
	cmake_add_items(splices, &list, items);
}

/* The library is installed already, but in no set. */
static bool name_set_in_own_call(Scripts *scripts, GArray *splices, const Target *library,
                                 const char *set)
{
	CallText written;
	if (library->installs->len != 1 ||
	    !scripts_find(scripts, library->installs->pdata[0], &written) ||
	    definition_around(&written) || end_of_targets(written.command) != 2)
		return false;

	g_autofree char *words = g_strconcat(" EXPORT ", set, NULL);
	size_t end = written.command->arguments[1].end;
	splices_add(splices, written.file, end, end, g_steal_pointer(&words));
	return true;
}

/* A call of the library's own, below its declaration and so under its conditions. */
static bool add_own_call(Scripts *scripts, GArray *splices, const Target *library, const char *set)
{
	CallText declared;
	if (!call_own_frame(scripts, library->call, library, &declared))
		return false;

	const CmakeCommand *last = declared.command;
	for (unsigned i = last - declared.file->commands; i < declared.file->command_count; i++) {
		CallText other = { declared.path, declared.file, &declared.file->commands[i] };
		if (other.command->argument_count && calls_share_branch(&declared, &other) &&
		    g_str_equal(other.command->arguments[0].text, declared.command->arguments[0].text))
			last = other.command;
	}

	/* Without a destination, CMake takes the usual ones. */
	g_autoptr(GString) arguments = g_string_new("TARGETS ");
	g_string_append(arguments, library->name);
	if (set)
		g_string_append_printf(arguments, " EXPORT %s", set);
	cmake_add_command(splices, declared.file, last, false, "install", arguments->str);
	return true;
}

/* A wrapper such as install_library(net) is called for the new library too. */
static bool repeat_wrapper(Scripts *scripts, GArray *splices, const Target *library,
                           const Call *call)
{
	CallText wrapper, declared;
	if (!call->caller || !scripts_find(scripts, call->caller, &wrapper) ||
	    wrapper.command->argument_count != 1 || !strstr(wrapper.command->name, "install") ||
	    !call_own_frame(scripts, library->call, library, &declared))
		return false;

	const CallText *after = &declared;
	if (calls_share_branch(&wrapper, &declared) && wrapper.command > declared.command)
		after = &wrapper;
	cmake_add_command(splices, after->file, after->command, false, wrapper.command->name,
	                  library->name);
	return true;
}

static bool is_declared_before(const Project *project, const Target *library, const Target *user,
                               const CallText *written)
{
	if (g_str_equal(library->call->file, written->path))
		return library->call->line < written->command->line;

	/* Otherwise a folder above both has the call, and has most likely added them by then. */
	g_autofree char *folder = path_folder(written->path);
	guint library_at = 0, user_at = 0;
	g_ptr_array_find(project->targets, library, &library_at);
	g_ptr_array_find(project->targets, user, &user_at);
	return library_at < user_at || !g_str_equal(folder, user->folder);
}

static bool join_call(Scripts *scripts, GArray *splices, const Project *project, const Target *user,
                      const Target *library, const Call *call)
{
	CallText written;
	if (!scripts_find(scripts, call, &written))
		return false;

	bool is_install = g_str_equal(call->command, "install");
	if (is_install && library->installs->len)
		return name_set_in_own_call(scripts, splices, library, set_of(call));

	/* Where each folder installs its own targets, so does the library's. */
	g_autofree char *folder = folder_of_call(call);
	bool can_be_named = !definition_around(&written) && !loop_around(&written) &&
	                    exists_at(scripts, project, library, call) &&
	                    is_declared_before(project, library, user, &written);
	if (can_be_named && (!is_install || path_below(folder, library->folder))) {
		add_to_call(splices, &written, library);
		return true;
	}

	return is_install && (repeat_wrapper(scripts, splices, library, call) ||
	                      add_own_call(scripts, splices, library, set_of(call)));
}

/* `joined` has the libraries that have joined a set in this edit, and gains the new ones. */
static bool join(Scripts *scripts, GArray *splices, const Project *project, const Target *user,
                 const Target *library, GPtrArray *joined)
{
	guint first = joined->len;
	guint first_splice = splices->len;
	gather(project, library, joined);
	for (guint i = first; i < joined->len; i++) {
		if (!keep_folders_home(scripts, splices, joined->pdata[i])) {
			g_array_set_size(splices, first_splice);
			g_ptr_array_set_size(joined, (int)first);
			return false;
		}
	}

	bool all_have_joined = joined->len > first;
	for (guint i = first; i < joined->len; i++)
		FOR_EACH (const Call *, call, user->installs)
			if (is_exporting(call) &&
			    !join_call(scripts, splices, project, user, joined->pdata[i], call))
				all_have_joined = false;
	return all_have_joined;
}

void exports_follow_links(Scripts *scripts, GArray *splices, const Project *project,
                          LinkRequest *const *requests, guint count, GPtrArray *joined)
{
	g_autoptr(GPtrArray) libraries = g_ptr_array_new();
	for (guint i = 0; i < count; i++) {
		const Target *user = requests[i]->target;
		if (!target_property(user, PROPERTY_EXPORTED) ||
		    !link_reaches_users(user, requests[i]->passed_on || requests[i]->may_be_static))
			continue;
		FOR_EACH (const char *, item, requests[i]->items)
			join(scripts, splices, project, user, project_find_target(project, item), libraries);
	}

	for (guint i = 0; joined && i < libraries->len; i++)
		g_ptr_array_add(joined, (char *)((const Target *)libraries->pdata[i])->name);
}

ProjectEdit *edit_join_export_set(const ProjectView *view, const Target *user,
                                  const Target *library)
{
	g_autoptr(Scripts) scripts = scripts_open(view->tree);
	g_autoptr(GArray) splices = splices_new();
	g_autoptr(GPtrArray) joined = g_ptr_array_new();
	if (!join(scripts, splices, view->project, user, library, joined) || !splices->len)
		return NULL;

	const Call *call = user->installs->pdata[0];
	char *summary = g_strdup_printf("export %s with %s", library->name, user->name);
	ProjectEdit *edit =
		project_edit_new(scripts_apply(scripts, splices), summary, call->file, call->line);
	g_ptr_array_add(edit->targets, (Target *)user);
	return edit;
}

/* The install() of a shared library that `user` loads, outside any export set; or NULL. */
static const Call *find_install_of_library(const Project *project, const Target *user)
{
	g_autoptr(GPtrArray) libraries = graph_dependencies(project, user);
	FOR_EACH (const Target *, library, libraries)
		FOR_EACH (const Call *, call, library->installs)
			if (library->type == TARGET_SHARED && !is_exporting(call))
				return call;
	return NULL;
}

ProjectEdit *edit_install_with(SourceTree *tree, const Project *project, const Target *user,
                               const GPtrArray *libraries)
{
	g_autoptr(Scripts) scripts = scripts_open(tree);
	g_autoptr(GArray) splices = splices_new();
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	const Call *call = find_install_of_library(project, user);
	FOR_EACH (const Target *, library, libraries) {
		bool is_written = call ? join_call(scripts, splices, project, user, library, call)
		                       : add_own_call(scripts, splices, library, NULL);
		if (!is_written)
			return NULL;
		g_ptr_array_add(names, (char *)library->name);
	}

	g_autofree char *list = strings_enumerate(names, names->len);
	return project_edit_new(scripts_apply(scripts, splices), g_strdup_printf("install %s", list),
	                        user->call->file, user->call->line);
}

/* The package's config file */

char *scripts_find_package_config(const SourceTree *tree)
{
	g_autoptr(GRegex) name =
		g_regex_new("(^|/)[^/]*[cC]onfig\\.cmake(\\.in)?$", G_REGEX_RAW, 0, NULL);
	g_autoptr(GRegex) loads =
		g_regex_new("include *\\([^)]*\\.cmake", G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
	const char *found = NULL;
	FOR_EACH (const char *, path, tree_files(tree)) {
		g_autoptr(GBytes) text = g_regex_match(name, path, 0, NULL) ? tree_read(tree, path) : NULL;
		if (!text || !g_bytes_get_size(text) ||
		    !g_regex_match(loads, g_bytes_get_data(text, NULL), 0, NULL))
			continue;
		if (found)
			return NULL;
		found = path;
	}
	return g_strdup(found);
}

ProjectEdit *edit_find_dependency(SourceTree *tree, const char *config, const char *arguments)
{
	g_autoptr(Scripts) scripts = scripts_open(tree);
	const CmakeFile *file = scripts_get(scripts, config);
	CallText loading = { config, file, NULL };
	bool has_macro = false;
	for (unsigned i = 0; i < file->command_count && !loading.command; i++) {
		const CmakeCommand *command = &file->commands[i];
		if (!g_str_equal(command->name, "include") || !command->argument_count)
			continue;
		if (g_str_equal(command->arguments[0].text, "CMakeFindDependencyMacro"))
			has_macro = true;
		else if (g_str_has_suffix(command->arguments[0].text, ".cmake"))
			loading.command = command;
	}
	if (!loading.command)
		return NULL;
	while (block_around(file, loading.command))
		loading.command = block_around(file, loading.command);

	g_autoptr(GArray) splices = splices_new();
	if (!has_macro)
		cmake_add_command(splices, file, loading.command, true, "include",
		                  "CMakeFindDependencyMacro");
	beside_add_command(splices, &loading, SIDE_ALWAYS_BEFORE, "find_dependency", arguments);
	return project_edit_new(
		scripts_apply(scripts, splices),
		g_strdup_printf("add find_dependency(%s) to %s", arguments, path_name(config)), config,
		loading.command->line);
}
