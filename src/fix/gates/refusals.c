/* Gate 2: a configuration that the project refuses does not work today, and needs no guard.
 *
 *     if(WITH_TLS AND NOT WITH_CRYPTO)
 *       message(FATAL_ERROR "TLS needs crypto")
 *
 * That rules out WITH_CRYPTO=OFF alone. With WITH_TLS=OFF too, the patch's user may still be built,
 * so that is tried in its place. An error that rests on a probe of the machine rules nothing out.
 */
#include "fix/gates/survey.h"

static bool is_fatal_in(const Project *project, const Call *call)
{
	FOR_EACH (const Call *, other, project->fatal_calls)
		if (other->line == call->line && g_strcmp0(other->file, call->file) == 0)
			return true;
	return false;
}

/* A new array of the Conditions around an error that the settings surely cause; NULL without one.
 */
static GPtrArray *find_refusal(const Survey *survey, ConditionReader *reader,
                               const Configuration *configuration, const Project *before)
{
	const Project *present = survey_estimate(survey, NULL);
	FOR_EACH (const Call *, call, before->fatal_calls) {
		if (!present || is_fatal_in(present, call))
			continue;

		g_autoptr(GPtrArray) conditions = conditions_around(reader, call);
		bool is_certain = conditions->len > 0;
		FOR_EACH (const Condition *, condition, conditions)
			if (!condition_is_certain(reader, condition,
			                          (const char *const *)configuration->settings))
				is_certain = false;
		if (is_certain)
			return g_steal_pointer(&conditions);
	}
	return NULL;
}

/* A new list with both; NULL if `more` would undo one of `settings`. */
static GStrv join_settings(GStrv settings, GStrv more)
{
	for (char **added = more; *added; added++)
		for (char **setting = settings; *setting; setting++)
			if (strncmp(*setting, *added, strcspn(*added, "=") + 1) == 0)
				return NULL;

	g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
	g_strv_builder_addv(builder, (const char **)settings);
	g_strv_builder_addv(builder, (const char **)more);
	return g_strv_builder_end(builder);
}

static void move_turns(Survey *survey, const Configuration *refused, GStrv settings)
{
	if (array_has(survey->for_names, refused))
		array_add_once(survey->for_names, survey_configuration(survey, settings));
	FOR_EACH (const Turn *, turn, survey->turns)
		if (turn->configuration == refused)
			survey_add_turn(survey, turn->gain, settings, turn->condition);
}

bool survey_turn_past_refusal(Survey *survey, const Configuration *refused, const Project *before)
{
	if (!before->fatal_calls->len)
		return false;

	g_autoptr(ConditionReader) reader = condition_reader_new(survey->context->view->tree, before);
	g_autoptr(GPtrArray) conditions = find_refusal(survey, reader, refused, before);
	if (!conditions)
		return false;

	FOR_EACH (const Condition *, condition, conditions) {
		g_autoptr(GPtrArray) turned = condition_settings(reader, condition);
		FOR_EACH (GStrv, more, turned) {
			g_auto(GStrv) settings = join_settings(refused->settings, more);
			if (settings)
				move_turns(survey, refused, settings);
		}
	}
	return true;
}
