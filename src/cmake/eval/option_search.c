/* The search for settings. Each run shows the conditions that stand between it and the goal, and
 * the next run turns them: `if(WITH_X) add_subdirectory(x)` first, then `if(WITH_TESTS)` in the
 * wrapper that x/CMakeLists.txt calls. At the end, each setting that the goal can do without is
 * dropped.
 *
 * The search is first made in a hurry, through only the folders that lead to the goal or set a
 * variable in question, and one whole run confirms it. If that fails, every run is a whole one. */
#include "cmake/eval/option_watch.h"

#define MAX_ROUNDS 10
#define MAX_SETTINGS 12

typedef struct {
	const SourceTree *tree;
	const EvaluateOptions *options;
	const EvaluateGoal *goal;
	OptionLeads *leads;
	GPtrArray *settings;
	GPtrArray *needed; /* those that were a round's only news, so nothing else opens their way */
	bool hurried;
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
	return (OptionWatch){ search->leads, g_ptr_array_new_with_free_func(g_free),
		                  g_ptr_array_new_with_free_func(g_free), g_hash_table_new(NULL, NULL),
		                  .hurried = search->hurried };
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
	return project && meets(project, search->goal) ? g_steal_pointer(&project) : NULL;
}

static bool mark_setting(const OptionSearch *search, const char *setting)
{
	g_auto(GStrv) parts = g_strsplit(setting, "=", 2);
	return leads_add_assignments(search->leads, parts[0], parts[1]);
}

/* Returns whether another run could go further. */
static bool learn(OptionSearch *search, const OptionWatch *watch)
{
	bool marked = false;
	FOR_EACH (const char *, setting, watch->settings)
		marked |= search->hurried && leads_add_setters(search->leads, setting);
	if (marked) /* a folder that was left out may give the variable its value */
		return true;
	guint before = search->settings->len;
	FOR_EACH (const char *, setting, watch->settings) {
		if (strings_have(search->settings, setting)) /* it was given, so the project undid it */
			marked |= mark_setting(search, setting);
		else if (search->settings->len < MAX_SETTINGS)
			g_ptr_array_add(search->settings, g_strdup(setting));
	}
	FOR_EACH (const char *, setting, watch->derived)
		marked |= mark_setting(search, setting);
	if (search->settings->len == before + 1 && !marked && !search->needed->len)
		g_ptr_array_add(search->needed, search->settings->pdata[before]);
	return marked || search->settings->len > before;
}

static Project *search_rounds(OptionSearch *search)
{
	for (int round = 0; round < MAX_ROUNDS; round++) {
		g_auto(OptionWatch) watch = watch_for(search);
		Project *project = attempt(search, NULL, &watch);
		if (project || !learn(search, &watch))
			return project;
	}
	return NULL;
}

/* An option that the project declares is a better answer than a variable that follows from it. */
static bool is_declared(const Project *project, const char *setting)
{
	FOR_EACH (const Option *, option, project->options)
		if (g_str_has_prefix(setting, option->name) && setting[strlen(option->name)] == '=')
			return true;
	return false;
}

static void drop_needless(OptionSearch *search, Project **project, bool declared)
{
	for (guint i = search->settings->len; i-- > 0 && search->settings->len > 1;) {
		const char *setting = search->settings->pdata[i];
		if (array_has(search->needed, setting) || is_declared(*project, setting) != declared)
			continue;
		g_auto(OptionWatch) watch = watch_for(search);
		Project *without = attempt(search, setting, search->hurried ? &watch : NULL);
		if (without) {
			project_unref(*project);
			*project = without;
			g_ptr_array_remove_index(search->settings, i);
		}
	}
}

static Project *pursue(const SourceTree *tree, const EvaluateOptions *options,
                       const EvaluateGoal *goal, bool hurried, GPtrArray *assumed)
{
	g_autoptr(OptionLeads) leads = leads_new(tree, options->scripts, goal);
	g_autoptr(GPtrArray) settings = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) needed = g_ptr_array_new();
	OptionSearch search = { tree, options, goal, leads, settings, needed, hurried };
	Project *project = search_rounds(&search);
	if (!project)
		return NULL;
	drop_needless(&search, &project, false);
	drop_needless(&search, &project, true);
	if (hurried) {
		project_unref(project);
		project = attempt(&search, NULL, NULL);
	}
	for (guint i = 0; project && i < settings->len; i++)
		g_ptr_array_add(assumed, g_strdup(settings->pdata[i]));
	return project;
}

Project *cmake_find_options(const SourceTree *tree, const EvaluateOptions *options,
                            const EvaluateGoal *goal, GPtrArray *assumed)
{
	g_autoptr(GHashTable) scripts = options->scripts ? NULL : script_table_new();
	EvaluateOptions sharing = *options;
	if (scripts)
		sharing.scripts = scripts;
	int64_t cpu_spent = 0;
	if (!sharing.cpu_spent)
		sharing.cpu_spent = &cpu_spent;
	Project *project = pursue(tree, &sharing, goal, true, assumed);
	return project ? project : pursue(tree, &sharing, goal, false, assumed);
}
