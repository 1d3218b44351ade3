/* Finds the -D settings under which a project builds a goal (a target or a source file), by
 * evaluating it again and again. For the goal `fill_test`:
 *
 *     run 1    nothing set          skips  if(WITH_GPU) add_subdirectory(gpu)
 *     run 2    WITH_GPU=ON          skips  if(WITH_TESTING) in the wrapper that gpu/ calls
 *     run 3    + WITH_TESTING=ON    declares fill_test
 *
 * option_leads.c says which skipped commands matter, and option_watch.c proposes the settings that
 * make them run. Once the goal is met, each setting is left out in turn, and dropped if the goal is
 * still met.
 *
 * The first search is made of pruned runs, which enter only the folders that lead to the goal or
 * set a proposed variable, and one whole run confirms its result. If that fails, the search is
 * repeated with whole runs. */
#include "cmake/eval/option_watch.h"

#define MAX_ROUNDS 10
#define MAX_SETTINGS 12

typedef struct {
	const SourceTree *tree;
	const EvaluateOptions *options;
	const EvaluateGoal *goal;
	OptionLeads *leads;
	GPtrArray *settings; /* of "VAR=VALUE": those assumed so far */
	/* The first setting that was all that a round added, or NULL. Nothing else stood in the way of
	 * that run, so no run is spent on trying to drop it. */
	const char *essential;
	bool pruned;
} OptionSearch;

static bool meets(const Project *project, const EvaluateGoal *goal)
{
	if (goal->target)
		return project_find_target(project, goal->target);
	FOR_EACH (const Target *, target, project->targets)
		FOR_EACH (const Item *, source, target->sources)
			if (target->type != TARGET_UTILITY && g_str_equal(source->value, goal->source))
				return true;
	return false;
}

static OptionWatch watch_for(const OptionSearch *search)
{
	return (OptionWatch){
		.leads = search->leads,
		.settings = g_ptr_array_new_with_free_func(g_free),
		.derived = g_ptr_array_new_with_free_func(g_free),
		.tried = g_hash_table_new(NULL, NULL),
		.pruned = search->pruned,
	};
}

static void clear_watch(OptionWatch *watch)
{
	g_ptr_array_unref(watch->settings);
	g_ptr_array_unref(watch->derived);
	g_hash_table_unref(watch->tried);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OptionWatch, clear_watch)

/* The model, if the settings other than `left_out` meet the goal. */
static Project *attempt(const OptionSearch *search, const char *left_out, OptionWatch *watch)
{
	g_autoptr(GPtrArray) defines = g_ptr_array_new();
	if (search->options->defines)
		g_ptr_array_extend(defines, (GPtrArray *)search->options->defines, NULL, NULL);
	FOR_EACH (char *, setting, search->settings)
		if (setting != left_out)
			g_ptr_array_add(defines, setting);

	EvaluateOptions options = *search->options;
	options.defines = defines;
	g_autoptr(Project) project = evaluate_watched(search->tree, &options, watch, NULL);
	if (!project || !meets(project, search->goal))
		return NULL;
	return g_steal_pointer(&project);
}

/* Makes leads of the project's own assignments to the variable of "VAR=VALUE". False for none new.
 */
static bool follow_assignments(const OptionSearch *search, const char *setting)
{
	g_auto(GStrv) parts = g_strsplit(setting, "=", 2);
	return leads_add_assignments(search->leads, parts[0], parts[1]);
}

/* Takes in what a run that missed the goal has proposed. Returns whether another could go further.
 */
static bool learn(OptionSearch *search, const OptionWatch *watch)
{
	/* A folder that was left out may give a variable its value, so look there before assuming one.
	 */
	if (search->pruned) {
		bool more_folders = false;
		FOR_EACH (const char *, setting, watch->settings)
			if (leads_add_setters(search->leads, setting))
				more_folders = true;
		if (more_folders)
			return true;
	}

	guint before = search->settings->len;
	bool more_leads = false;
	FOR_EACH (const char *, setting, watch->settings) {
		if (strings_have(search->settings, setting)) {
			/* The run was given this setting, so the project itself undid it. */
			if (follow_assignments(search, setting))
				more_leads = true;
		} else if (search->settings->len < MAX_SETTINGS) {
			g_ptr_array_add(search->settings, g_strdup(setting));
		}
	}

	FOR_EACH (const char *, setting, watch->derived)
		if (follow_assignments(search, setting))
			more_leads = true;

	guint added = search->settings->len - before;
	if (added == 1 && !more_leads && !search->essential)
		search->essential = search->settings->pdata[before];
	return more_leads || added > 0;
}

static Project *search_rounds(OptionSearch *search)
{
	for (int round = 0; round < MAX_ROUNDS; round++) {
		g_auto(OptionWatch) watch = watch_for(search);
		Project *project = attempt(search, NULL, &watch);
		if (project)
			return project;
		if (!learn(search, &watch))
			return NULL;
	}
	return NULL;
}

/* Whether the project declares the variable of "VAR=VALUE" as an option. */
static bool is_declared(const Project *project, const char *setting)
{
	FOR_EACH (const Option *, option, project->options)
		if (g_str_has_prefix(setting, option->name) && setting[strlen(option->name)] == '=')
			return true;
	return false;
}

/* Drops the settings that the goal can do without: of the declared options, or of the others. */
static void drop_needless(OptionSearch *search, Project **project, bool declared)
{
	for (guint i = search->settings->len; i-- > 0;) {
		if (search->settings->len == 1)
			return;
		const char *setting = search->settings->pdata[i];
		if (setting == search->essential || is_declared(*project, setting) != declared)
			continue;

		/* Here the watch only serves to prune the run. */
		g_auto(OptionWatch) watch = watch_for(search);
		Project *without = attempt(search, setting, search->pruned ? &watch : NULL);
		if (!without)
			continue;

		project_unref(*project);
		*project = without;
		g_ptr_array_remove_index(search->settings, i);
	}
}

static Project *find_settings(const SourceTree *tree, const EvaluateOptions *options,
                              const EvaluateGoal *goal, bool pruned, GPtrArray *assumed)
{
	g_autoptr(OptionLeads) leads = leads_new(tree, options->scripts, goal);
	g_autoptr(GPtrArray) settings = g_ptr_array_new_with_free_func(g_free);
	OptionSearch search = {
		.tree = tree,
		.options = options,
		.goal = goal,
		.leads = leads,
		.settings = settings,
		.pruned = pruned,
	};

	Project *project = search_rounds(&search);
	if (!project)
		return NULL;

	/* A declared option is a better answer than a variable that follows from it, so it goes last.
	 */
	drop_needless(&search, &project, false);
	drop_needless(&search, &project, true);

	if (pruned) {
		project_unref(project);
		project = attempt(&search, NULL, NULL);
		if (!project)
			return NULL;
	}

	FOR_EACH (const char *, setting, settings)
		g_ptr_array_add(assumed, g_strdup(setting));
	return project;
}

Project *cmake_find_options(const SourceTree *tree, const EvaluateOptions *options,
                            const EvaluateGoal *goal, GPtrArray *assumed)
{
	/* All the runs share the parsed files and one limit of time. */
	EvaluateOptions sharing = *options;
	g_autoptr(GHashTable) scripts = NULL;
	if (!sharing.scripts) {
		scripts = script_table_new();
		sharing.scripts = scripts;
	}

	int64_t cpu_spent = 0;
	if (!sharing.cpu_spent)
		sharing.cpu_spent = &cpu_spent;

	Project *project = find_settings(tree, &sharing, goal, true, assumed);
	if (project)
		return project;
	return find_settings(tree, &sharing, goal, false, assumed);
}
