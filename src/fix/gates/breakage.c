/* Gate 2: what a patch breaks in another configuration, as the models without and with it show. */
#include "fix/choose/outside.h"
#include "fix/gates/copies.h"
#include "fix/gates/survey.h"
#include "fix/gates/uses.h"
#include "project/graph.h"
#include "project/value.h"

static bool any_call_brings(const GPtrArray *calls, const Configuration *configuration,
                            const char *item)
{
	FOR_EACH (const Call *, call, calls) {
		if (!outside_call_brings(call, item))
			continue;

		g_autofree char *absent = setting_for_absent_package(call);
		if (!configuration || !absent ||
		    !g_strv_contains((const char *const *)configuration->settings, absent))
			return true;
	}
	return false;
}

/* `configuration` is NULL for the present one. */
static bool has_item(const Project *project, const Configuration *configuration, const char *item)
{
	return project_find_target(project, item) ||
	       any_call_brings(project->noted_calls, configuration, item) ||
	       any_call_brings(project->packages, configuration, item);
}

static bool any_target_links(const Project *project, const char *item)
{
	FOR_EACH (const Target *, target, project->targets)
		FOR_EACH (const Item *, link, target->links)
			if (g_str_equal(link->value, item))
				return true;
	return false;
}

/* Whether the item names something that exists now, and not in `there`. What the evaluator cannot
 * see even now, such as a fetched project, is left to real CMake. */
static bool is_gone(const Survey *survey, const Configuration *configuration, const Change *there,
                    const char *item)
{
	if (has_item(there->after, configuration, item))
		return false;

	/* If the project links it there already, that works or was broken before. */
	if (any_target_links(there->before, item) && !has_item(there->before, configuration, item))
		return false;

	const Project *present = survey_estimate(survey, NULL);
	bool is_new = !has_item(survey->change->before, NULL, item) &&
	              has_item(survey->change->after, NULL, item);
	return is_new || (present && has_item(present, NULL, item));
}

/* The gain of the present configuration that `other`, of another one, corresponds to; or NULL. */
static const Gain *find_present_gain(const Survey *survey, const Gain *other)
{
	const Gain *found = NULL;
	FOR_EACH (const Gain *, gain, survey->change->gains) {
		if (gain->kind != other->kind || !g_str_equal(gain->user->name, other->user->name))
			continue;
		if (g_str_equal(gain->value, other->value))
			return gain;

		/* A build tree has a path where the evaluator has a stand-in. */
		if (gain_is_outside(gain) && gain_is_outside(other) && *gain->value == '/')
			found = gain;
	}
	return found;
}

/* A file that defines the same, or that includes the new one. */
static const char *find_rival(const Survey *survey, const Uses *uses, const Change *there,
                              const Gain *gain)
{
	g_autoptr(GPtrArray) parts = graph_link_line(there->after, gain->user);
	g_ptr_array_add(parts, (Target *)gain->user);
	FOR_EACH (const char *, file, uses_rival_files(uses))
		FOR_EACH (const Target *, part, parts)
			if (target_has_source(part, file))
				return file;

	const FixContext *context = survey->context;
	FOR_EACH (const Target *, part, parts)
		FOR_EACH (const Item *, source, part->sources)
			if (!context_owners(context, source->value)->len &&
			    uses_file_includes(context, source->value, gain->value))
				return source->value;
	return NULL;
}

static const char *why_source_harms(const Survey *survey, const Uses *uses, const Change *there,
                                    const Gain *gain)
{
	Report *report = survey->context->report;
	const char *rival = find_rival(survey, uses, there, gain);
	if (rival)
		return report_format(report, "%s would have both %s and %s", gain->user->name, gain->value,
		                     rival);
	if (uses_are_left_out(uses, survey_estimate(survey, NULL), there->after))
		return report_format(report, "%s would compile %s, which nothing uses there",
		                     gain->user->name, gain->value);
	return NULL;
}

static const char *why_library_harms(const Survey *survey, const Configuration *configuration,
                                     const Uses *uses, const Change *there, const Gain *gain)
{
	if (any_target_links(there->before, gain->value) ||
	    has_item(there->before, configuration, gain->value))
		return NULL;

	Report *report = survey->context->report;
	const KnownLibrary *library = uses_library(uses);
	if (library && !known_library_is_on(library, there->after->system))
		return report_format(report, "%s would link %s, which that system does not have",
		                     gain->user->name, gain->value);

	if (library && known_library_is_system(library))
		return NULL;

	/* A machine that lacks the package ZLIB has no plain z either. */
	const char *packaged = library && library->targets ? library->targets[0] : NULL;
	if (packaged && has_item(there->before, NULL, packaged) &&
	    !has_item(there->before, configuration, packaged))
		return report_format(report, "%s would need %s, which is not installed there",
		                     gain->user->name, gain->value);

	if (uses_are_left_out(uses, survey_estimate(survey, NULL), there->after))
		return report_format(report, "%s would need %s, which it does not use there",
		                     gain->user->name, gain->value);
	return NULL;
}

/* A plugin may link the program that exports its symbols. */
static bool can_be_linked(const Target *target)
{
	if (target->type == TARGET_EXECUTABLE)
		return !value_is_off(target_property(target, "ENABLE_EXPORTS"));
	return target->type != TARGET_MODULE && target->type != TARGET_UTILITY;
}

static const char *why_link_harms(const Survey *survey, const Change *there, const Gain *gain)
{
	Report *report = survey->context->report;
	if (!can_be_linked(gain->provider))
		return report_format(report, "%s would link %s, which is no library there",
		                     gain->user->name, gain->provider->name);

	g_autoptr(GHashTable) earlier = graph_built_before(there->after, gain->provider);
	g_autoptr(GPtrArray) way_back = graph_path(there->after, gain->provider, gain->user);
	if (g_hash_table_contains(earlier, gain->user) && !way_back->len &&
	    gain->user->type != TARGET_INTERFACE)
		return report_format(report, "%s and %s would wait for each other", gain->user->name,
		                     gain->provider->name);
	if (graph_link_closes_forbidden_cycle(there->after, gain->user, gain->provider))
		return report_format(report,
		                     "%s and %s would form a cycle, which only static libraries may",
		                     gain->user->name, gain->provider->name);

	g_autoptr(Copies) copies = copies_new_for(survey->context, there->before);
	return copies_bar_library(copies, there->after, gain->user, gain->provider);
}

static void note_harm(Survey *survey, const Configuration *configuration, const char *why)
{
	if (!survey->harm)
		survey->harm =
			report_format(survey->context->report, "with %s, %s", configuration->name, why);
}

/* The users of a static library link even its PRIVATE items, so CMake wants those exported too. */
static bool leaves_export_set(const Change *there, const Gain *gain)
{
	if (gain->user->type != TARGET_STATIC || !target_property(gain->user, PROPERTY_EXPORTED) ||
	    target_property(gain->provider, PROPERTY_EXPORTED))
		return false;

	/* $<BUILD_INTERFACE:...> keeps it from them. */
	FOR_EACH (const Item *, link, gain->user->links)
		if (link_is_item(there->after, link, gain->value) && link->call &&
		    g_strv_contains(link->call->arguments, link->value))
			return true;
	return false;
}

static void judge_export(Survey *survey, const Configuration *configuration, const Change *there,
                         const Gain *gain)
{
	if (gain->kind != GAIN_LINK || gain_is_outside(gain) || !leaves_export_set(there, gain))
		return;

	note_harm(survey, configuration,
	          report_format(survey->context->report,
	                        "%s would be static and exported, and %s is in no export set",
	                        gain->user->name, gain->provider->name));
	const Gain *present = find_present_gain(survey, gain);
	if (present)
		array_add_once(survey->to_export, present);
}

static void judge_gain(Survey *survey, Configuration *configuration, const Change *there,
                       const Gain *gain)
{
	const Gain *present = find_present_gain(survey, gain);
	const Uses *uses = g_hash_table_lookup(survey->uses, present);
	const char *why = NULL;
	if (gain->kind != GAIN_SOURCE && is_gone(survey, configuration, there, gain->value))
		why = report_format(survey->context->report, "%s would need %s, which does not exist there",
		                    gain->user->name, gain->value);
	else if (uses && gain->kind == GAIN_SOURCE)
		why = why_source_harms(survey, uses, there, gain);
	else if (uses)
		why = why_library_harms(survey, configuration, uses, there, gain);
	else if (gain->kind == GAIN_LINK && gain->provider)
		why = why_link_harms(survey, there, gain);

	if (why) {
		note_harm(survey, configuration, why);
		g_ptr_array_add(configuration->harmful, (Gain *)present);
	}
}

/* A patch that narrows a condition may take a library from its users. */
static void judge_losses(Survey *survey, const Configuration *configuration, const Change *there)
{
	FOR_EACH (const Target *, user, there->after->targets) {
		FOR_EACH (const Item *, link, user->links) {
			if (!project_find_target(there->before, link->value) ||
			    has_item(there->after, configuration, link->value))
				continue;

			note_harm(survey, configuration,
			          report_format(survey->context->report, "%s would lose %s, which it links",
			                        user->name, link->value));
		}
	}
}

static guint count_stray_calls(const Project *project, const char *name)
{
	guint count = 0;
	FOR_EACH (const Call *, call, project->stray_calls)
		count += g_strcmp0(call->arguments[0], name) == 0;
	return count;
}

static void judge_names(Survey *survey, Configuration *configuration, const Change *there)
{
	FOR_EACH (const Call *, call, there->after->stray_calls) {
		const char *name = call->arguments[0];
		if (!name || !project_find_target(survey->change->after, name) ||
		    count_stray_calls(there->after, name) <= count_stray_calls(there->before, name))
			continue;

		/* A target that the evaluator does not see even now is left to real CMake. */
		const Project *present = survey_estimate(survey, NULL);
		if (!present || !project_find_target(present, name))
			continue;

		note_harm(survey, configuration,
		          report_format(survey->context->report,
		                        "%s() would name %s, which is no target of its own there",
		                        call->command, name));
		FOR_EACH (const Gain *, gain, survey->change->gains)
			if (g_str_equal(gain->user->name, name))
				array_add_once(configuration->harmful, gain);
	}
}

void survey_judge(Survey *survey, Configuration *configuration, const Change *there)
{
	FOR_EACH (const Gain *, gain, there->gains) {
		judge_gain(survey, configuration, there, gain);
		judge_export(survey, configuration, there, gain);
	}
	judge_losses(survey, configuration, there);
	judge_names(survey, configuration, there);
}
