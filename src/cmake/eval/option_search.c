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
	Marks *marks;
	GPtrArray *settings;
	GPtrArray *needed; /* those that were a round's only news, so nothing else opens their way */
	bool hurried;
} Quest;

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

static Watch watch_for(const Quest *quest)
{
	return (Watch){ quest->marks, g_ptr_array_new_with_free_func(g_free),
		            g_ptr_array_new_with_free_func(g_free), g_hash_table_new(NULL, NULL),
		            .hurried = quest->hurried };
}

static void clear_watch(Watch *watch)
{
	g_ptr_array_unref(watch->settings);
	g_ptr_array_unref(watch->derived);
	g_hash_table_unref(watch->tried);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Watch, clear_watch)

/* The model, if the settings other than `left_out` meet the goal. */
static Project *attempt(const Quest *quest, const char *left_out, Watch *watch)
{
	g_autoptr(GPtrArray) defines = g_ptr_array_new();
	if (quest->options->defines)
		g_ptr_array_extend(defines, (GPtrArray *)quest->options->defines, NULL, NULL);
	FOR_EACH (char *, setting, quest->settings)
		if (setting != left_out)
			g_ptr_array_add(defines, setting);
	EvaluateOptions options = *quest->options;
	options.defines = defines;
	g_autoptr(Project) project = evaluate_watched(quest->tree, &options, watch, NULL);
	return project && meets(project, quest->goal) ? g_steal_pointer(&project) : NULL;
}

static bool mark_setting(const Quest *quest, const char *setting)
{
	g_auto(GStrv) parts = g_strsplit(setting, "=", 2);
	return marks_add_assignments(quest->marks, parts[0], parts[1]);
}

/* Returns whether another run could go further. */
static bool learn(Quest *quest, const Watch *watch)
{
	bool marked = false;
	FOR_EACH (const char *, setting, watch->settings)
		marked |= quest->hurried && marks_add_setters(quest->marks, setting);
	if (marked) /* a folder that was left out may give the variable its value */
		return true;
	guint before = quest->settings->len;
	FOR_EACH (const char *, setting, watch->settings) {
		if (strings_have(quest->settings, setting)) /* it was given, so the project undid it */
			marked |= mark_setting(quest, setting);
		else if (quest->settings->len < MAX_SETTINGS)
			g_ptr_array_add(quest->settings, g_strdup(setting));
	}
	FOR_EACH (const char *, setting, watch->derived)
		marked |= mark_setting(quest, setting);
	if (quest->settings->len == before + 1 && !marked && !quest->needed->len)
		g_ptr_array_add(quest->needed, quest->settings->pdata[before]);
	return marked || quest->settings->len > before;
}

static Project *search(Quest *quest)
{
	for (int round = 0; round < MAX_ROUNDS; round++) {
		g_auto(Watch) watch = watch_for(quest);
		Project *project = attempt(quest, NULL, &watch);
		if (project || !learn(quest, &watch))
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

static void drop_needless(Quest *quest, Project **project, bool declared)
{
	for (guint i = quest->settings->len; i-- > 0 && quest->settings->len > 1;) {
		const char *setting = quest->settings->pdata[i];
		if (array_has(quest->needed, setting) || is_declared(*project, setting) != declared)
			continue;
		g_auto(Watch) watch = watch_for(quest);
		Project *without = attempt(quest, setting, quest->hurried ? &watch : NULL);
		if (without) {
			project_unref(*project);
			*project = without;
			g_ptr_array_remove_index(quest->settings, i);
		}
	}
}

static Project *pursue(const SourceTree *tree, const EvaluateOptions *options,
                       const EvaluateGoal *goal, bool hurried, GPtrArray *assumed)
{
	g_autoptr(Marks) marks = marks_new(tree, options->scripts, goal);
	g_autoptr(GPtrArray) settings = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GPtrArray) needed = g_ptr_array_new();
	Quest quest = { tree, options, goal, marks, settings, needed, hurried };
	Project *project = search(&quest);
	if (!project)
		return NULL;
	drop_needless(&quest, &project, false);
	drop_needless(&quest, &project, true);
	if (hurried) {
		project_unref(project);
		project = attempt(&quest, NULL, NULL);
	}
	for (guint i = 0; project && i < settings->len; i++)
		g_ptr_array_add(assumed, g_strdup(settings->pdata[i]));
	return project;
}

Project *cmake_evaluate_towards(const SourceTree *tree, const EvaluateOptions *options,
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
