#include "fix/suggest.h"

#include "base/files.h"
#include "base/text.h"
#include "cmake/model/words.h"
#include "fix/fix.h"
#include "fix/fixers/load_history.h"
#include "fix/log_names.h"
#include "git/patch.h"

#define MAX_CAUSES 10
#define NOT_BUILT "it was worked out from the log and the sources, and nothing was built"

typedef struct {
	Report *report;
	SourceTree *tree; /* with the best fix of each earlier cause */
	GPtrArray *defines;
	EvaluateOptions settings;
	Project *project;
} Session;

static Project *evaluate(void *data, SourceTree *tree, GError **error)
{
	return cmake_evaluate(tree, &((Session *)data)->settings, error);
}

static void add_defines(GPtrArray *defines, const GPtrArray *more)
{
	for (guint i = 0; more && i < more->len; i++)
		g_ptr_array_add(defines, g_strdup(more->pdata[i]));
}

/* The failed target may exist only under options that the log does not show. */
static void reach_target(Session *session, const Cause *cause)
{
	g_autoptr(GPtrArray) failed = failed_targets(session->project, cause);
	if (failed->len || !cause->target)
		return;
	g_autoptr(GPtrArray) assumed = g_ptr_array_new_with_free_func(g_free);
	Project *project = cmake_find_options(session->tree, &session->settings,
	                                      &(EvaluateGoal){ .target = cause->target }, assumed);
	if (!project) {
		report_add_line(session->report, session->report->notes,
		                "the project has no target %s under the known options; give those of the "
		                "build with -D",
		                cause->target);
		return;
	}
	project_unref(session->project);
	session->project = project;
	add_defines(session->defines, assumed);
	g_autofree char *settings = strings_join(assumed, " -D");
	report_add_line(session->report, session->report->notes,
	                "assumed -D%s, without which there is no target %s", settings, cause->target);
}

static bool touch_one_file(const SourceTree *earlier, const SourceTree *later)
{
	g_autoptr(GPtrArray) before = tree_changed_paths(NULL, earlier);
	g_autoptr(GPtrArray) now = tree_changed_paths(earlier, later);
	FOR_EACH (const char *, path, now)
		if (strings_have(before, path))
			return true;
	return false;
}

static void list_earlier_causes(const Report *report, const Cause *cause, Fix *fix)
{
	FOR_EACH (const Cause *, earlier, report->causes) {
		if (earlier == cause)
			return;
		if (earlier->fixes->len)
			g_ptr_array_add(fix->after, (char *)earlier->fingerprint);
	}
}

/* Returns the tree with the cause's best fix; NULL without one. */
static SourceTree *suggest_for(Session *session, const SuggestOptions *options, Cause *cause)
{
	reach_target(session, cause);
	ProjectView view = {
		.tree = session->tree,
		.project = session->project,
		.settings = &session->settings,
		.cache_folder = options->cache_folder,
		.wrappers = options->wrappers,
		.load = evaluate,
		.data = session,
	};
	g_autoptr(GPtrArray) candidates = fix_propose(&view, session->report, cause);
	FOR_EACH (const Candidate *, candidate, candidates) {
		candidate->fix->why = NOT_BUILT;
		if (touch_one_file(session->tree, candidate->edited))
			list_earlier_causes(session->report, cause, candidate->fix);
		g_ptr_array_add(cause->fixes, candidate->fix);
	}
	return candidates->len ? tree_ref(((Candidate *)candidates->pdata[0])->edited) : NULL;
}

static void note_skipped(Report *report, const Project *project)
{
	g_autofree char *skipped = strings_enumerate(project->skipped, 3);
	if (project->skipped->len)
		report_add_line(report, report->notes, "CMake did not run; its stand-in skipped: %s",
		                skipped);
}

static bool suggest_all(Session *session, const SuggestOptions *options, GError **error)
{
	guint looked_at = 0;
	FOR_EACH (Cause *, cause, session->report->causes) {
		if (!fix_may_help(cause) || cause->fixes->len)
			continue;
		if (++looked_at > MAX_CAUSES) {
			report_add_line(session->report, session->report->notes,
			                "fixes were sought for the first %d causes only", MAX_CAUSES);
			break;
		}
		if (!session->project && !(session->project = evaluate(session, session->tree, error)))
			return false;
		SourceTree *edited = suggest_for(session, options, cause);
		if (looked_at == 1 && kind_group(cause->kind) == GROUP_LINK)
			note_skipped(session->report, session->project);
		if (edited) {
			tree_unref(session->tree);
			session->tree = edited;
			g_clear_pointer(&session->project, project_unref);
		}
	}
	return true;
}

/* The nearest folder, from `start` upwards, whose CMakeLists.txt starts a project; else `start`. */
static char *climb_to_project(const SourceTree *tree, const char *start)
{
	g_autofree char *folder = g_strdup(start);
	for (;;) {
		g_autofree char *path = g_build_filename(folder, "CMakeLists.txt", NULL);
		g_autoptr(GBytes) text = tree_read(tree, path);
		g_autoptr(CmakeFile) file = text ? cmake_parse(text) : NULL;
		for (unsigned i = 0; file && i < file->command_count; i++)
			if (name_among(file->commands[i].name, "project cmake_minimum_required"))
				return g_steal_pointer(&folder);
		if (!*folder)
			return g_strdup(start);
		char *slash = strrchr(folder, '/');
		*(slash ? slash : folder) = '\0';
	}
}

/* The opened folder, unless it has no CMakeLists.txt and one folder below it stands above all that
 * do, as in a repository with several languages. */
static char *find_cmake_root(const SourceTree *tree)
{
	const char *opened = tree_opened_folder(tree);
	g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
	const char *top = NULL;
	FOR_EACH (const char *, path, tree_files(tree)) {
		if (!path_below(opened, path) || !g_str_equal(path_name(path), "CMakeLists.txt"))
			continue;
		char *folder = path_folder(path);
		g_ptr_array_add(folders, folder);
		top = !top || strlen(folder) < strlen(top) ? folder : top;
	}
	FOR_EACH (const char *, folder, folders)
		if (top && !path_below(top, folder))
			top = NULL;
	return climb_to_project(tree, top ? top : opened);
}

bool fix_suggest(Report *report, SourceTree *tree, const SuggestOptions *options, GError **error)
{
	g_autoptr(GPtrArray) defines = g_ptr_array_new_with_free_func(g_free);
	if (report->facts.build_type)
		g_ptr_array_add(defines, g_strconcat("CMAKE_BUILD_TYPE=", report->facts.build_type, NULL));
	add_defines(defines, report->facts.defines);
	add_defines(defines, options->defines);
	g_autofree char *root =
		options->source_folder ? g_strdup(options->source_folder) : find_cmake_root(tree);
	g_autoptr(GHashTable) scripts = script_table_new();
	int64_t cpu_spent = 0;
	Session session = {
		.report = report,
		.tree = tree_ref(tree),
		.defines = defines,
		.settings = { root, defines, report->facts.system, report->facts.compiler,
		              .scripts = scripts, .cpu_spent = &cpu_spent },
	};
	fix_explain_load_symbols(report, tree_repository(tree), tree_revision(tree),
	                         options->cache_folder);
	bool done = suggest_all(&session, options, error);
	g_autofree char *patch = patch_between(tree, session.tree);
	if (*patch) {
		report->patch = report_keep(report, patch);
		report->verdict = VERDICT_UNPROVEN;
		report->why = NOT_BUILT;
	}
	g_clear_pointer(&session.project, project_unref);
	tree_unref(session.tree);
	return done;
}
