/* Puts the right name for a target in the place of a wrong one, wherever it stands for a target. */
#include "base/files.h"
#include "base/text.h"
#include "cmake/edit/mentions.h"
#include "cmake/edit/result.h"

#define TAKES_NO_TARGETS \
	"project option message file string include include_directories add_subdirectory " \
	"source_group configure_file find_package find_library find_path find_program function macro"
/* Their first argument is a target, and the others only inside a generator expression. */
#define TAKES_ONE_TARGET \
	"target_include_directories target_compile_definitions target_compile_options " \
	"target_compile_features target_sources"
#define PRECEDES_NO_TARGET \
	"NAME OUTPUT_NAME EXPORT_NAME EXPORT DESTINATION COMPONENT NAMESPACE FOLDER LABELS STREQUAL " \
	"MATCHES"

/* These may start with a target's name, and make none. */
#define USES_TARGET \
	"add_dependencies add_test set_target_properties set_tests_properties set list if elseif " \
	"message link_libraries include_directories add_subdirectory gtest_discover_tests " \
	"generate_export_header"
#define FINDS_LIBRARY \
	"find_package find_library pkg_check_modules pkg_search_module check_library_exists " \
	"fetchcontent_declare externalproject_add cpmaddpackage"

static bool stands_for_target(const Mention *mention)
{
	const CmakeArgument *argument = &mention->written.command->arguments[mention->at];
	if (mention_is_in(mention, TAKES_NO_TARGETS))
		return false;
	if (strstr(argument->text, "$<TARGET_"))
		return true;
	if (mention_is_in(mention, TAKES_ONE_TARGET))
		return mention->at == 0;
	if (mention->at == 0)
		return !mention_is_in(mention,
		                      "set add_library add_executable add_test set_tests_properties");
	return !name_among(mention_follows(mention), PRECEDES_NO_TARGET);
}

/* "${PROJECT_NAME}_cor" for "nav_cor" is "${PROJECT_NAME}_core" for "nav_core". */
static char *respell(const char *written, const char *wrong, const char *right)
{
	if (g_str_equal(written, wrong))
		return g_strdup(right);

	const char *brace = strrchr(written, '}');
	if (!brace || strlen(brace + 1) < 2 || !g_str_has_suffix(wrong, brace + 1))
		return NULL;
	g_autofree char *head = g_strndup(wrong, strlen(wrong) - strlen(brace + 1));
	if (!g_str_has_prefix(right, head))
		return NULL;
	return g_strdup_printf("%.*s%s", (int)(brace + 1 - written), written, right + strlen(head));
}

static bool is_on_stack(const Call *call, const CallText *written)
{
	for (; call; call = call->caller)
		if (call->line == written->command->line && g_strcmp0(call->file, written->path) == 0)
			return true;
	return false;
}

/* Only the model tells what a variable held. */
static bool gave_link(const Project *project, const Mention *mention, const char *name)
{
	FOR_EACH (const Target *, target, project->targets)
		FOR_EACH (const Item *, link, target->links)
			if (g_str_equal(link->value, name) && is_on_stack(link->call, &mention->written))
				return true;
	return false;
}

/* As in set(SERVICE tide_core), where the variable goes into a definition or a template, and into
 * no command that takes a target. */
static bool is_only_text(Scripts *scripts, const SourceTree *tree, const Mention *mention)
{
	const CmakeCommand *command = mention->written.command;
	if (!mention_is_in(mention, "set") || command->argument_count != 2)
		return false;

	const char *variable = command->arguments[0].text;
	g_autofree char *reference = g_strdup_printf("${%s}", variable);
	g_autoptr(GPtrArray) reads = mentions_find(scripts, tree, variable);
	FOR_EACH (const Mention *, read, reads)
		if ((g_str_equal(read->text, reference) || g_str_equal(read->text, variable)) &&
		    stands_for_target(read))
			return false;
	return true;
}

static bool is_written_outside_set(const GPtrArray *mentions, const char *name)
{
	FOR_EACH (const Mention *, mention, mentions)
		if (g_str_equal(mention->text, name) && !mention_is_in(mention, "set") &&
		    stands_for_target(mention))
			return true;
	return false;
}

ProjectEdit *edit_rename_target(const ProjectView *view, const char *wrong, const char *right)
{
	g_autoptr(Scripts) scripts = scripts_open(view->tree);
	g_autoptr(GArray) splices = splices_new();
	const char *last_letters = wrong + MAX(strlen(wrong), 2) - 2;
	g_autoptr(GPtrArray) mentions = mentions_find(scripts, view->tree, last_letters);

	const Mention *first = NULL;
	FOR_EACH (const Mention *, mention, mentions) {
		g_autofree char *spelling = respell(mention->text, wrong, right);
		if (!spelling || !stands_for_target(mention))
			continue;
		if (strchr(mention->text, '$') && !gave_link(view->project, mention, wrong))
			continue;

		/* A wrapper from outside may read a variable, so the only mention is always taken. */
		if (is_only_text(scripts, view->tree, mention) && is_written_outside_set(mentions, wrong))
			continue;

		mention_replace(splices, mention, strlen(mention->text), spelling);
		if (!first)
			first = mention;
	}
	if (!first)
		return NULL;

	return project_edit_new(scripts_apply(scripts, splices),
	                        g_strdup_printf("replace %s with %s", wrong, right),
	                        first->written.path, first->written.command->arguments[first->at].line);
}

static bool may_declare(const Project *project, const Mention *mention)
{
	if (mention_is_in(mention, FINDS_LIBRARY))
		return true;

	if (mention_is_in(mention, "project")) {
		g_autofree char *folder = path_folder(mention->written.path);
		return !g_str_equal(folder, project->source_folder) &&
		       !g_hash_table_contains(project->folder_calls, folder);
	}

	const char *command = mention->written.command->name;
	bool is_first = mention->at == 0 || g_str_equal(mention_follows(mention), "NAME");
	return is_first && !mention_is_in(mention, USES_TARGET) && !strstr(command, "target_");
}

char *scripts_find_declaration(const ProjectView *view, const char *name)
{
	g_autoptr(Scripts) scripts = scripts_open(view->tree);
	g_autoptr(GPtrArray) mentions = mentions_find(scripts, view->tree, name);
	FOR_EACH (const Mention *, mention, mentions)
		if (g_str_equal(mention->text, name) && may_declare(view->project, mention))
			return g_strdup_printf("%s:%u", mention->written.path, mention->written.command->line);
	return NULL;
}

bool scripts_name_both(const ProjectView *view, const char *name, const char *other)
{
	g_autoptr(Scripts) scripts = scripts_open(view->tree);
	g_autoptr(GPtrArray) mentions = mentions_find(scripts, view->tree, name);
	FOR_EACH (const Mention *, mention, mentions) {
		if (!g_str_equal(mention->text, name) || !stands_for_target(mention))
			continue;

		const CmakeCommand *command = mention->written.command;
		for (unsigned at = 0; at < command->argument_count; at++) {
			Mention beside = { .written = mention->written, .at = at };
			if (g_str_equal(command->arguments[at].text, other) && stands_for_target(&beside))
				return true;
		}
	}
	return false;
}
