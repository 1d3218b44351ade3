#include "fix/gates/rewrite.h"

static const Gain *find_gain(const Change *change, GainKind kind, const Target *user,
                             const char *written)
{
	const Gain *found = NULL;
	FOR_EACH (const Gain *, gain, change->gains) {
		if (gain->kind != kind || !g_str_equal(gain->user->name, user->name))
			continue;
		if (g_str_equal(gain->value, written))
			return gain;

		/* A variable arrives as its value, and a wrapper may respell a target. */
		if (*written == '$' && gain_is_outside(gain))
			found = gain;
		if (gain->provider && gain->provider == project_find_target(change->after, written))
			found = gain;
	}
	return found;
}

static GPtrArray *guard_links(const Candidate *candidate, const Change *change,
                              const Survey *survey, GuardStyle style)
{
	GPtrArray *requests = link_requests_new();
	FOR_EACH (const LinkRequest *, original, candidate->links) {
		FOR_EACH (const char *, item, original->items) {
			const Gain *gain = find_gain(change, GAIN_LINK, original->target, item);
			g_autoptr(GPtrArray) guard = gain ? survey_guard(survey, gain) : NULL;
			LinkRequest wanted = *original;
			wanted.may_be_static = survey_wants_export(survey, gain);
			if (guard && style == GUARD_BY_EXISTENCE && gain->provider)
				link_requests_add_if_exists(requests, &wanted, item);
			else
				link_requests_add_guarded(requests, &wanted, item, guard);
		}
	}
	return requests;
}

static Candidate *rewrite_links(const FixContext *context, const Candidate *candidate,
                                const Change *change, const Survey *survey, GuardStyle style)
{
	g_autoptr(GPtrArray) requests = guard_links(candidate, change, survey, style);
	g_autoptr(LinkEditor) editor = link_editor_new(context->view);
	return candidate_for_links(context->view, context->report, editor, requests, NULL);
}

static void free_guard(void *guard)
{
	if (guard)
		g_ptr_array_unref(guard);
}

static Candidate *rewrite_sources(const FixContext *context, const Candidate *candidate,
                                  const Change *change, const Survey *survey)
{
	g_autoptr(GPtrArray) guards = g_ptr_array_new_with_free_func(free_guard);
	g_autoptr(GArray) additions = g_array_copy(candidate->sources);
	for (guint i = 0; i < additions->len; i++) {
		SourceAddition *addition = &g_array_index(additions, SourceAddition, i);
		const Gain *gain = find_gain(change, GAIN_SOURCE, addition->target, addition->file);
		GPtrArray *guard = gain ? survey_guard(survey, gain) : NULL;
		g_ptr_array_add(guards, guard);
		addition->guard = guard;
	}

	g_autoptr(ProjectEdit) edit = edit_add_sources(context->view, additions, true);
	if (!edit)
		return NULL;

	Candidate *rewritten = candidate_for_edit(context->view, context->report, edit);
	rewritten->sources = g_array_copy(candidate->sources);
	return rewritten;
}

Candidate *rewrite_with_guards(const FixContext *context, const Candidate *candidate,
                               const Change *change, const Survey *survey, GuardStyle style)
{
	if (candidate->links)
		return rewrite_links(context, candidate, change, survey, style);
	if (candidate->sources && style == GUARD_BY_CONDITION)
		return rewrite_sources(context, candidate, change, survey);
	return NULL;
}

bool rewrite_with_orderings(const FixContext *context, Candidate *candidate, const Change *change,
                            const GArray *orderings)
{
	/* A wrapper's list needs an experiment, and an estimate is no model to compare that with. */
	ProjectView patched = *context->view;
	patched.tree = candidate->edited;
	patched.project = change->after;
	g_autoptr(ProjectEdit) edit = change->estimated
	                                  ? edit_add_orderings(patched.tree, patched.project, orderings)
	                                  : edit_order_targets(&patched, orderings);
	if (!edit)
		return false;

	candidate_extend(candidate, context->view, context->report, edit);
	g_clear_pointer(&candidate->project, project_unref);
	FOR_EACH (const Target *, target, edit->targets)
		candidate_touch(candidate, target);
	return true;
}
