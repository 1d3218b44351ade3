/* Each condition around a new item's provider and its use is turned the other way, and the project
 * is evaluated there without and with the patch.
 *
 *     if(WITH_ZIP)
 *       add_subdirectory(zip)
 *     endif()
 *     target_link_libraries(app PRIVATE core zipper)      the patch adds zipper
 *
 * `zipper` has the condition WITH_ZIP, and `app` does not. Under WITH_ZIP=OFF, `app` still gains
 * the link and there is no such target. The condition that was turned is the guard that it lacks.
 */
#include "fix/gates/configurations.h"

#include "fix/gates/survey.h"
#include "fix/gates/uses.h"

#define MAX_CONFIGURATIONS 16 /* for one patch */

static void free_estimate(void *project)
{
	if (project)
		project_unref(project);
}

GHashTable *estimates_new(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_estimate);
}

Project *survey_estimate(const Survey *survey, const char *const *settings)
{
	const ProjectView *view = survey->context->view;
	if (!settings && !view->has_build_tree)
		return view->project;

	g_autofree char *key = settings ? g_strjoinv("\n", (char **)settings) : g_strdup("");
	if (!g_hash_table_contains(survey->estimates, key))
		g_hash_table_insert(survey->estimates, g_strdup(key),
		                    view->estimate(view, view->tree, settings));

	Project *project = g_hash_table_lookup(survey->estimates, key);
	return project && !project->incomplete ? project : NULL;
}

static void free_configuration(void *data)
{
	Configuration *configuration = data;
	g_strfreev(configuration->settings);
	g_free(configuration->name);
	g_ptr_array_unref(configuration->harmful);
	g_free(configuration);
}

static void free_turn(void *data)
{
	g_free(((Turn *)data)->condition);
	g_free(data);
}

static bool concerns(const Survey *survey, const Configuration *configuration,
                     const Project *before)
{
	if (array_has(survey->for_names, configuration))
		return true;

	FOR_EACH (const Turn *, turn, survey->turns) {
		if (turn->configuration != configuration)
			continue;
		if (!turn->gain)
			return true;

		const char *user = turn->gain->user->name;
		const Project *present = survey_estimate(survey, NULL);
		if (project_find_target(before, user) || !present || !project_find_target(present, user))
			return true;
	}
	return false;
}

static Outcome try_configuration(Survey *survey, Configuration *configuration)
{
	const ProjectView *view = survey->context->view;
	const char *const *settings = (const char *const *)configuration->settings;
	Project *before = survey_estimate(survey, settings);
	if (!before)
		return OUTCOME_UNKNOWN;
	if (!concerns(survey, configuration, before) ||
	    survey_turn_past_refusal(survey, configuration, before))
		return OUTCOME_UNTOUCHED;

	g_autoptr(Project) after = view->estimate(view, survey->edited, settings);
	if (!after || after->incomplete)
		return OUTCOME_UNKNOWN;

	g_autoptr(Change) there = change_between(before, after);
	survey_judge(survey, configuration, there);
	return OUTCOME_CHECKED;
}

Survey *survey_run(const FixContext *context, GHashTable *estimates, SourceTree *edited,
                   const Change *change)
{
	Survey *survey = g_new(Survey, 1);
	*survey = (Survey){
		.context = context,
		.estimates = estimates,
		.edited = tree_ref(edited),
		.change = change,
		.reader = condition_reader_new(edited, change->after),
		.configurations = g_ptr_array_new_with_free_func(free_configuration),
		.turns = g_ptr_array_new_with_free_func(free_turn),
		.for_names = g_ptr_array_new(),
		.to_export = g_ptr_array_new(),
		.uses = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)uses_free),
	};

	survey_find_turns(survey);
	FOR_EACH (Configuration *, configuration, survey->configurations)
		if (configuration_at < MAX_CONFIGURATIONS)
			configuration->outcome = try_configuration(survey, configuration);
	return survey;
}

void survey_free(Survey *survey)
{
	g_hash_table_unref(survey->uses);
	g_ptr_array_unref(survey->for_names);
	g_ptr_array_unref(survey->to_export);
	g_ptr_array_unref(survey->turns);
	g_ptr_array_unref(survey->configurations);
	condition_reader_free(survey->reader);
	tree_unref(survey->edited);
	g_free(survey);
}

const char *survey_harm(const Survey *survey)
{
	return survey->harm;
}

bool survey_wants_export(const Survey *survey, const Gain *gain)
{
	return array_has(survey->to_export, gain);
}

static bool leads_to(const Turn *turn, const Gain *gain, const char *condition,
                     const GPtrArray *configurations)
{
	return turn->gain == gain && g_strcmp0(turn->condition, condition) == 0 &&
	       array_has(configurations, turn->configuration);
}

/* The condition that was turned for most of the `broken` configurations; NULL if none was. */
static const char *find_best_condition(const Survey *survey, const Gain *gain,
                                       const GPtrArray *broken)
{
	const char *best = NULL;
	guint most = 0;
	FOR_EACH (const Turn *, turn, survey->turns) {
		if (turn->gain != gain || !turn->condition)
			continue;

		g_autoptr(GPtrArray) reached = g_ptr_array_new();
		FOR_EACH (const Turn *, other, survey->turns)
			if (leads_to(other, gain, turn->condition, broken))
				array_add_once(reached, other->configuration);
		if (reached->len > most) {
			best = turn->condition;
			most = reached->len;
		}
	}
	return best;
}

GPtrArray *survey_guard(const Survey *survey, const Gain *gain)
{
	g_autoptr(GPtrArray) broken = g_ptr_array_new();
	FOR_EACH (Configuration *, configuration, survey->configurations)
		if (array_has(configuration->harmful, gain))
			g_ptr_array_add(broken, configuration);

	g_autoptr(GPtrArray) guard = conditions_new();
	for (const char *best; (best = find_best_condition(survey, gain, broken));) {
		conditions_add(guard, best, false);
		FOR_EACH (const Turn *, turn, survey->turns)
			if (leads_to(turn, gain, best, broken))
				g_ptr_array_remove(broken, turn->configuration);
	}

	g_autoptr(GPtrArray) systems = g_ptr_array_new();
	FOR_EACH (const Configuration *, configuration, broken)
		if (g_str_has_prefix(configuration->name, SYSTEM_SETTING) && !configuration->settings[1])
			g_ptr_array_add(systems, configuration->name + strlen(SYSTEM_SETTING));
	if (systems->len)
		conditions_add_platform(guard, survey->change->after->system, systems);

	return guard->len ? g_steal_pointer(&guard) : NULL;
}

/* Another system, processor or compiler takes a toolchain, and not just a setting. Nor has CMake a
 * setting that hides one of pkg-config's modules. */
static bool can_be_confirmed(const Configuration *configuration)
{
	return !strstr(configuration->name, "CMAKE_SYSTEM_") &&
	       !strstr(configuration->name, "_COMPILER_ID=") && !strstr(configuration->name, "_FOUND=");
}

void survey_record(const Survey *survey, Candidate *candidate)
{
	Report *report = survey->context->report;
	g_autoptr(GPtrArray) unknown = g_ptr_array_new();
	FOR_EACH (const Configuration *, configuration, survey->configurations) {
		if (configuration->outcome == OUTCOME_UNTOUCHED)
			continue;

		if (configuration->outcome == OUTCOME_CHECKED)
			report_add_line(report, candidate->fix->checked_in, "%s", configuration->name);
		else
			g_ptr_array_add(unknown, configuration->name);

		if (can_be_confirmed(configuration))
			g_ptr_array_add(candidate->to_confirm, g_strdupv(configuration->settings));
	}

	g_autofree char *names = strings_enumerate(unknown, 3);
	if (unknown->len)
		report_add_line(report, candidate->fix->evidence,
		                "a limit of the evaluator kept it from trying %s", names);
}
