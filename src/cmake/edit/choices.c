/* What a project's scripts have decided, and the model of one configuration does not show: a value
 * in the other branch of an if(), a folder that only an option brings, a file that is installed. */
#include "base/files.h"
#include "base/text.h"
#include "cmake/edit/beside.h"
#include "cmake/edit/edit.h"
#include "cmake/edit/mentions.h"

#define DECLARES_TARGETS "add_library add_executable add_subdirectory"

static char *place_of(const CallText *written)
{
	return g_strdup_printf("%s:%u", written->path, written->command->line);
}

/* A module may be included from anywhere. */
static bool may_reach(const CallText *written, const Target *target)
{
	g_autofree char *folder = path_folder(written->path);
	return g_str_has_suffix(written->path, ".cmake") || path_below(folder, target->folder);
}

/* Whether the command is for one target, and that is not this one. */
static bool is_for_another(const CallText *written, const Target *target)
{
	const CmakeCommand *command = written->command;
	if (!g_str_has_prefix(command->name, "target_") &&
	    !g_str_equal(command->name, "set_target_properties"))
		return false;

	const char *name = command->arguments[0].text;
	return !g_str_equal(name, target->name) && !strchr(name, '$');
}

/* Variables */

static void free_assignment(void *data)
{
	Assignment *assignment = data;
	g_free(assignment->place);
	g_free(assignment->folder);
	g_free(assignment->value);
	g_free(assignment);
}

static void add_assignment(GPtrArray *found, const CallText *written, const char *value)
{
	Assignment *assignment = g_new(Assignment, 1);
	*assignment = (Assignment){ place_of(written), path_folder(written->path), g_strdup(value),
		                        call_may_be_skipped(written) };
	g_ptr_array_add(found, assignment);
}

/* The tree's only script with the name that an include() gives; or NULL. */
static const char *find_included(const SourceTree *tree, const char *argument)
{
	g_autofree char *stem = path_stem(argument);
	g_autofree char *name = g_strconcat(stem, ".cmake", NULL);
	const char *found = NULL;
	FOR_EACH (const char *, path, tree_files(tree)) {
		if (!g_str_equal(path_name(path), name))
			continue;
		if (found)
			return NULL;
		found = path;
	}
	return found;
}

/* Returns whether one of them always runs. With `tree`, it also reads what the script includes. */
static bool add_assignments(GPtrArray *found, Scripts *scripts, const SourceTree *tree,
                            const char *path, const char *variable)
{
	bool is_settled = false;
	const CmakeFile *file = scripts_get(scripts, path);
	for (unsigned i = 0; file && i < file->command_count; i++) {
		CallText written = { path, file, &file->commands[i] };
		const CmakeCommand *command = written.command;
		const char *first = command->argument_count ? command->arguments[0].text : "";

		const char *included = NULL;
		if (tree && g_str_equal(command->name, "include"))
			included = find_included(tree, first);
		guint known = found->len;
		if (included)
			add_assignments(found, scripts, NULL, included, variable);
		else if (g_str_equal(command->name, "set") && command->argument_count > 1 &&
		         g_str_equal(first, variable))
			add_assignment(found, &written, command->arguments[1].text);

		for (guint at = known; at < found->len; at++) {
			Assignment *assignment = found->pdata[at];
			g_free(assignment->folder);
			assignment->folder = path_folder(path);
			assignment->is_conditional |= call_may_be_skipped(&written);
			is_settled = is_settled || !assignment->is_conditional;
		}
	}
	return is_settled;
}

GPtrArray *scripts_find_assignments(const ProjectView *view, const Target *target,
                                    const char *variable)
{
	GPtrArray *found = g_ptr_array_new_with_free_func(free_assignment);
	g_autoptr(Scripts) scripts = scripts_open(view->tree);
	g_autofree char *folder = g_strdup(target->folder);
	for (;;) {
		g_autofree char *path = g_build_filename(folder, "CMakeLists.txt", NULL);
		if (add_assignments(found, scripts, view->tree, path, variable) || !*folder ||
		    *folder == '/')
			return found;

		g_autofree char *inner = folder;
		folder = path_folder(inner);
	}
}

/* Flags */

bool scripts_give_flag(const ProjectView *view, const Target *target, const char *flag)
{
	g_autoptr(Scripts) scripts = scripts_open(view->tree);
	g_autofree char *word = g_strndup(flag, strcspn(flag, "="));
	g_autoptr(GPtrArray) mentions = mentions_find(scripts, view->tree, word);
	FOR_EACH (const Mention *, mention, mentions) {
		const CallText *written = &mention->written;
		if (strstr(written->command->arguments[mention->at].text, flag) &&
		    may_reach(written, target) && !is_for_another(written, target))
			return true;
	}
	return false;
}

GPtrArray *scripts_find_standard_flags(const ProjectView *view, const Target *target)
{
	GPtrArray *found = g_ptr_array_new_with_free_func(free_assignment);
	g_autoptr(Scripts) scripts = scripts_open(view->tree);
	g_autoptr(GPtrArray) mentions = mentions_find(scripts, view->tree, "-std");
	FOR_EACH (const Mention *, mention, mentions) {
		const CallText *written = &mention->written;
		if (!mention_is_in(mention, "set string add_compile_options add_definitions "
		                            "target_compile_options") ||
		    !may_reach(written, target) || is_for_another(written, target) ||
		    strstr(mention_follows(mention), "CUDA"))
			continue;

		const char *flag =
			(const char *)g_bytes_get_data(written->file->text, NULL) + mention->start;
		if (!g_str_has_prefix(flag, "-std=c++") && !g_str_has_prefix(flag, "-std=gnu++"))
			continue;

		g_autofree char *version = g_strndup(strstr(flag, "++") + strlen("++"), 2);
		add_assignment(found, written, version);
	}
	return found;
}

/* Paths */

static bool names_path(const Mention *mention, const char *path)
{
	g_autofree char *written = path_from_script(mention->written.path, mention->text);
	if (written && g_str_equal(written, path))
		return true;
	if (written && !g_str_has_suffix(mention->written.path, ".cmake"))
		return false;

	g_autofree char *tail = g_canonicalize_filename(path_literal_tail(mention->text), "/");
	return g_str_has_suffix(path, tail) || g_str_equal(path, tail + 1);
}

static bool block_declares_target(const CallText *written)
{
	const CmakeCommand *opener = block_around(written->file, written->command);
	const CmakeCommand *end = opener ? block_end(written->file, opener) : NULL;
	for (const CmakeCommand *command = opener; command && command < end; command++)
		if (name_among(command->name, DECLARES_TARGETS))
			return true;
	return false;
}

static bool is_under_expression(const Mention *mention)
{
	const char *text = mention->written.command->arguments[mention->at].text;
	return g_str_has_prefix(text + (*text == '"'), "$<$<");
}

/* Whether it has a condition that the target's declaration does not have. */
static bool is_optional(Scripts *scripts, const Mention *mention, const Target *target)
{
	const CallText *written = &mention->written;
	if (!may_reach(written, target) || definition_around(written) || loop_around(written))
		return false;

	CallText declared;
	bool is_beside = call_own_frame(scripts, target->call, target, &declared) &&
	                 calls_share_branch(&declared, written);
	return is_under_expression(mention) ||
	       (block_around(written->file, written->command) && !is_beside);
}

/* Every package has such a folder: ${SDK_DIR}/include need not be the project's. */
static bool is_folder_of_package(const Mention *mention)
{
	return g_regex_match_simple("(?<!SOURCE_DIR|LIST_DIR)\\}/include/?$", mention->text,
	                            G_REGEX_RAW, 0);
}

char *scripts_find_optional_folder(const ProjectView *view, const Target *target,
                                   const char *folder)
{
	g_autoptr(Scripts) scripts = scripts_open(view->tree);
	g_autoptr(GPtrArray) mentions = mentions_find(scripts, view->tree, path_name(folder));
	FOR_EACH (const Mention *, mention, mentions) {
		const CallText *written = &mention->written;
		if (!mention_is_in(mention, "include_directories target_include_directories set list") ||
		    !names_path(mention, folder) || is_folder_of_package(mention) ||
		    !is_optional(scripts, mention, target))
			continue;

		/* Where the condition decides about other targets, the folder is theirs. */
		if (g_str_equal(written->command->arguments[0].text, target->name) ||
		    (!is_for_another(written, target) && !block_declares_target(written)))
			return place_of(written);
	}
	return NULL;
}

char *scripts_find_optional_source(const ProjectView *view, const Target *target, const char *name)
{
	g_autoptr(Scripts) scripts = scripts_open(view->tree);
	g_autoptr(GPtrArray) mentions = mentions_find(scripts, view->tree, name);
	FOR_EACH (const Mention *, mention, mentions)
		if (mention_is_in(mention, "target_sources add_library add_executable set list") &&
		    g_str_equal(path_name(mention->text), name) && is_optional(scripts, mention, target))
			return place_of(&mention->written);
	return NULL;
}

static bool is_named_in(Scripts *scripts, const SourceTree *tree, const char *path,
                        const char *commands)
{
	g_autoptr(GPtrArray) mentions = mentions_find(scripts, tree, path_name(path));
	FOR_EACH (const Mention *, mention, mentions)
		if (mention_is_in(mention, commands) && names_path(mention, path) &&
		    !g_str_equal(mention_follows(mention), "DESTINATION"))
			return true;
	return false;
}

bool scripts_may_install(const ProjectView *view, const char *file)
{
	g_autoptr(Scripts) scripts = scripts_open(view->tree);
	if (is_named_in(scripts, view->tree, file,
	                "install set list set_target_properties target_sources"))
		return true;

	g_autofree char *folder = path_folder(file);
	while (*folder && *folder != '/') {
		if (is_named_in(scripts, view->tree, folder, "install"))
			return true;

		g_autofree char *inner = folder;
		folder = path_folder(inner);
	}
	return false;
}
