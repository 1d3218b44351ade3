/* Gate 2: which other configurations could a patch break? Each costs an evaluation and, in a proof,
 * a run of CMake. So a setting is turned only where a script ties it to something that the patch
 * adds. */
#include "fix/choose/outside.h"
#include "fix/gates/copies.h"
#include "fix/gates/survey.h"
#include "fix/gates/uses.h"
#include "project/graph.h"
#include "project/value.h"

static Configuration *configuration_for(Survey *survey, GStrv settings)
{
	g_autofree char *name = g_strjoinv(" ", settings);
	FOR_EACH (Configuration *, known, survey->configurations)
		if (g_str_equal(known->name, name))
			return known;

	Configuration *configuration = g_new(Configuration, 1);
	*configuration = (Configuration){ g_strdupv(settings), g_steal_pointer(&name), OUTCOME_UNKNOWN,
		                              g_ptr_array_new() };
	g_ptr_array_add(survey->configurations, configuration);
	return configuration;
}

static void add_turn(Survey *survey, const Gain *gain, GStrv settings, const char *condition)
{
	Turn *turn = g_new(Turn, 1);
	*turn = (Turn){ gain, configuration_for(survey, settings), g_strdup(condition) };
	g_ptr_array_add(survey->turns, turn);
}

/* A user under "A OR B" is still there without A, if B is switched on. */
static GPtrArray *find_other_ways(Survey *survey, const GPtrArray *of_user)
{
	GPtrArray *settings = g_ptr_array_new_with_free_func(g_free);
	FOR_EACH (const Condition *, condition, of_user) {
		if (condition->in_function || !strstr(condition->text, " OR "))
			continue;

		g_autoptr(GPtrArray) turned = condition_settings(survey->reader, condition);
		FOR_EACH (GStrv, each, turned)
			if (!each[1] && g_str_has_suffix(each[0], "=ON"))
				g_ptr_array_add(settings, g_strdup(each[0]));
	}
	return settings;
}

/* Those of `conditions` that the user's own position does not imply. */
static void turn_conditions(Survey *survey, const Gain *gain, GPtrArray *conditions)
{
	if (!conditions->len)
		return;
	g_autoptr(GPtrArray) of_user =
		conditions_around(survey->reader, gain ? gain->user->call : NULL);
	conditions_remove(conditions, of_user);
	if (!conditions->len)
		return;

	g_autoptr(GPtrArray) other_ways = find_other_ways(survey, of_user);
	FOR_EACH (const Condition *, condition, conditions) {
		g_autoptr(GPtrArray) turned = condition_settings(survey->reader, condition);
		FOR_EACH (GStrv, settings, turned) {
			add_turn(survey, gain, settings, condition->text);
			for (guint i = 0; !settings[1] && i < other_ways->len; i++)
				add_turn(survey, gain, (char *[]){ settings[0], other_ways->pdata[i], NULL },
				         condition->text);
		}
	}
}

static void turn_platform(Survey *survey, const Gain *gain, const KnownLibrary *only_without)
{
	for (const char *const *system = major_systems; *system; system++) {
		if (g_str_equal(*system, survey->change->after->system))
			continue;
		if (only_without && known_library_is_on(only_without, *system))
			continue;

		g_autofree char *setting = g_strconcat(SYSTEM_SETTING, *system, NULL);
		add_turn(survey, gain, (char *[]){ setting, NULL }, NULL);
	}
}

static void turn_package(Survey *survey, const Gain *gain)
{
	FOR_EACH (const Call *, call, survey->change->after->noted_calls) {
		if (outside_call_brings(call, gain->value)) {
			g_autoptr(GPtrArray) conditions = conditions_around(survey->reader, call);
			turn_conditions(survey, gain, conditions);
		}
	}

	FOR_EACH (const Call *, call, survey->change->after->packages) {
		if (!outside_call_brings(call, gain->value))
			continue;

		g_autoptr(GPtrArray) conditions = conditions_around(survey->reader, call);
		if (!g_strv_contains(call->arguments, "REQUIRED"))
			conditions_add_package(conditions, survey->reader, call->arguments[0]);
		turn_conditions(survey, gain, conditions);
	}
}

/* A library of the project that exists everywhere does no harm where nothing uses it. One from
 * outside may not be installed there, and a source may not compile. */
static void turn_uses(Survey *survey, const Gain *gain)
{
	Uses *uses = uses_find(survey->context, survey->change->after, gain);
	g_hash_table_insert(survey->uses, (Gain *)gain, uses);

	const KnownLibrary *library = uses_library(uses);
	if (!library || !known_library_is_system(library)) {
		g_autoptr(GPtrArray) conditions = uses_conditions(uses, survey->reader);
		turn_conditions(survey, gain, conditions);
	}

	bool is_platforms = library && library->systems && library->systems[0];
	if (uses_ask_for_platform(uses))
		turn_platform(survey, gain, NULL);
	else if ((is_platforms || uses_rival_files(uses)->len) &&
	         conditions_ask_for_platform(survey->reader))
		turn_platform(survey, gain, library);
}

/* Whether the library stays static when others do not, and has state that another target uses. */
static bool may_be_copied(const Survey *survey, const Target *library)
{
	const Project *project = survey->context->view->project;
	library = project_find_target(project, library->name);
	if (!library || !library->call || !g_strv_contains(library->call->arguments, "STATIC"))
		return false;

	g_autoptr(GPtrArray) dependents = graph_dependents(project, library);
	return dependents->len && copies_matter(survey->context->copies, library);
}

/* No if() asks for BUILD_SHARED_LIBS, and yet it decides which cycles and copies there are. */
static void turn_library_type(Survey *survey, const Gain *gain)
{
	const Project *project = survey->change->after;
	const Option *option = project_find_option(project, "BUILD_SHARED_LIBS");
	if (!option || !value_is_off(option->value))
		return;

	g_autoptr(GPtrArray) way_back = graph_path(project, gain->provider, gain->user);
	if (way_back->len || may_be_copied(survey, gain->provider))
		add_turn(survey, gain, (char *[]){ SHARED_SETTING, NULL }, NULL);
}

static void turn_provider(Survey *survey, const Gain *gain)
{
	const Call *call = gain->provider->call;
	g_autoptr(GPtrArray) conditions = conditions_around(survey->reader, call);
	conditions_add_indirect(conditions, survey->reader, call);
	turn_conditions(survey, gain, conditions);

	g_autofree char *exists = g_strconcat("TARGET ", gain->value, NULL);
	g_autoptr(GPtrArray) settings = settings_without_call(survey->reader, call);
	FOR_EACH (char *, setting, settings)
		add_turn(survey, gain, (char *[]){ setting, NULL }, exists);
}

static void turn_named_target(Survey *survey, const NamedTarget *named)
{
	g_autofree char *exists = g_strconcat("TARGET ", named->target->name, NULL);
	FOR_EACH (const Condition *, condition, named->conditions) {
		g_autoptr(GPtrArray) turned = condition_settings(survey->reader, condition);
		FOR_EACH (GStrv, settings, turned) {
			array_add_once(survey->for_names, configuration_for(survey, settings));
			FOR_EACH (const Gain *, gain, survey->change->gains)
				if (gain->user == named->target)
					add_turn(survey, gain, settings, exists);
		}
	}
}

void survey_find_turns(Survey *survey)
{
	FOR_EACH (const Gain *, gain, survey->change->gains) {
		if (gain->provider && gain->provider->call)
			turn_provider(survey, gain);
		if (gain_is_outside(gain))
			turn_package(survey, gain);
		else if (gain->kind == GAIN_LINK && gain->provider)
			turn_library_type(survey, gain);
		if (gain_is_outside(gain) || gain->kind == GAIN_SOURCE)
			turn_uses(survey, gain);
	}

	bool shows_nothing = !survey->change->gains->len;
	g_autoptr(GPtrArray) changed =
		conditions_changed(survey->reader, survey->context->view->tree, shows_nothing);
	turn_conditions(survey, NULL, changed);

	g_autoptr(GPtrArray) names = targets_named_since(survey->reader, survey->context->view->tree);
	FOR_EACH (const NamedTarget *, named, names)
		turn_named_target(survey, named);
}
