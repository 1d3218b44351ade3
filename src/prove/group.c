/* One by one, forty causes cost forty runs of CMake, each over the whole project. So the fixers
 * first work from estimates (estimator.h), and on copies of the causes. The best patches that have
 * nothing to do with each other are then put into one tree, which is configured and built once.
 *
 * Say that `a`, `b` and `c` each lack a library, and `c` still fails with all three patches. Then
 * those for `a` and `b` are built again without it, and `c` is left to the ordinary search. Where
 * no patch is plainly to blame, the group is halved. Only a group that passes whole leaves a trace
 * in the report: a step for each patch, as if they had been built in turn. */
#include "prove/group.h"

#include "finding/cause_match.h"
#include "git/patch.h"
#include "project/graph.h"
#include "prove/apply_patch.h"
#include "prove/attempt.h"
#include "prove/build/views.h"
#include "prove/verdict.h"

#define SMALLEST_GROUP 2

typedef struct {
	Cause *cause;
	Cause *examined; /* the copy that the fixers saw */
	GPtrArray *candidates;
	const Candidate *best;
	GPtrArray *changes; /* of DiffChange: those of the best */
	GPtrArray *failed;  /* of names */
	GHashTable *reach;  /* the names of the targets that it fails or edits, and of all they link */
} Member;

struct Group {
	Prover *prover;
	PatchStep *from;
	const ProjectView *view;
	Estimator *estimator;
	GPtrArray *members;
	GPtrArray *loners;
};

static void member_free(Member *member)
{
	g_ptr_array_unref(member->candidates);
	g_clear_pointer(&member->changes, g_ptr_array_unref);
	g_ptr_array_unref(member->failed);
	g_hash_table_unref(member->reach);
	g_free(member);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Member, member_free)

void group_free(Group *group)
{
	g_ptr_array_unref(group->members);
	estimator_free(group->estimator);
	g_free(group);
}

static void add_to_reach(Member *member, const Project *project, const GPtrArray *names)
{
	FOR_EACH (const char *, name, names) {
		g_hash_table_add(member->reach, g_strdup(name));
		const Target *target = project_find_target(project, name);
		if (!target)
			continue;

		g_autoptr(GPtrArray) linked = graph_dependencies(project, target);
		FOR_EACH (const Target *, library, linked)
			g_hash_table_add(member->reach, g_strdup(library->name));
	}
}

/* NULL unless the estimates were enough to find a patch. */
static Member *examine(const Group *group, Cause *cause)
{
	Prover *prover = group->prover;
	builder_say(prover->builder, "looking into: %s", cause->title);
	const ProjectView *view = builder_view(prover->builder, group->view->tree, NULL);

	g_autoptr(Member) member = g_new0(Member, 1);
	member->cause = cause;
	member->examined = report_copy_cause(prover->report, cause);
	member->failed = g_ptr_array_new();
	member->reach = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	estimator_start_over(group->estimator);
	builder_estimate_with(prover->builder, group->estimator);
	member->candidates = fix_propose(view, prover->report, member->examined);
	builder_estimate_with(prover->builder, NULL);
	if (!member->candidates->len || !estimator_was_sure(group->estimator))
		return NULL;

	member->best = member->candidates->pdata[0];
	const Project *patched = estimator_model(group->estimator, member->best->edited);
	if (!patched)
		return NULL;

	member->changes = diff_changes(member->best->fix->patch);
	step_find_failed(prover, group->from, cause, member->failed);
	add_to_reach(member, patched, member->failed);
	add_to_reach(member, patched, member->best->targets);
	return g_steal_pointer(&member);
}

static bool reaches_any(const Member *member, const GPtrArray *names)
{
	FOR_EACH (const char *, name, names)
		if (g_hash_table_contains(member->reach, name))
			return true;
	return false;
}

static bool are_independent(const Member *one, const Member *other)
{
	if (reaches_any(one, other->best->targets) || reaches_any(other, one->best->targets))
		return false;

	FOR_EACH (const DiffChange *, change, one->changes)
		FOR_EACH (const DiffChange *, other_change, other->changes)
			if (changes_collide(change, other_change))
				return false;
	return true;
}

static bool fits_in(const Group *group, const Member *member)
{
	FOR_EACH (const Member *, other, group->members)
		if (!are_independent(member, other))
			return false;
	return true;
}

Group *group_gather(Prover *prover, PatchStep *step, const GPtrArray *causes, GPtrArray *loners)
{
	if (causes->len < SMALLEST_GROUP)
		return NULL;
	const ProjectView *view = builder_view(prover->builder, step->version.tree, &prover->stop);
	if (!view)
		return NULL;

	g_autoptr(Group) group = g_new(Group, 1);
	*group = (Group){ prover,
		              step,
		              view,
		              estimator_new(view),
		              g_ptr_array_new_with_free_func((GDestroyNotify)member_free),
		              loners };

	FOR_EACH (Cause *, cause, causes) {
		if (!builder_may_go_on(prover->builder, &prover->stop))
			return NULL;

		g_autoptr(Member) member = examine(group, cause);
		if (!member)
			g_ptr_array_add(loners, cause);
		else if (fits_in(group, member))
			g_ptr_array_add(group->members, g_steal_pointer(&member));
	}

	if (group->members->len >= SMALLEST_GROUP)
		return g_steal_pointer(&group);
	g_ptr_array_extend(loners, (GPtrArray *)causes, NULL, NULL);
	return NULL;
}

/* With the patches of the first `count` members. */
static SourceTree *merge(const Group *group, guint count)
{
	g_autoptr(GPtrArray) changes = g_ptr_array_new();
	for (guint i = 0; i < count; i++) {
		const Member *member = group->members->pdata[i];
		g_ptr_array_extend(changes, member->changes, NULL, NULL);
	}
	return apply_changes(group->view->tree, changes);
}

static bool is_as_estimated(const Group *group, SourceTree *tree)
{
	g_autoptr(BuildModel) real = builder_configure(group->prover->builder, tree, NULL);
	builder_view(group->prover->builder, group->view->tree, NULL);
	estimator_start_over(group->estimator);
	const Project *estimate = estimator_model(group->estimator, tree);
	return real && estimate && estimate_came_true(estimate, real->project);
}

static void add_settings(GPtrArray *to_confirm, const GPtrArray *more)
{
	FOR_EACH (char **, settings, more)
		if (!g_ptr_array_find_with_equal_func(to_confirm, settings, (GEqualFunc)g_strv_equal, NULL))
			g_ptr_array_add(to_confirm, g_strdupv(settings));
}

static void *copy_name(const void *name, G_GNUC_UNUSED void *data)
{
	return g_strdup(name);
}

/* The patches as one, which passes the gates again: two libraries may each be right, and together
 * bring one program two copies of something. */
static Candidate *join(const Group *group)
{
	Report *report = group->prover->report;
	g_autoptr(SourceTree) tree = merge(group, group->members->len);
	if (!is_as_estimated(group, tree))
		return NULL;
	Candidate *joined = fix_adopt_patch(group->view, report, NULL, tree, NULL);
	if (!joined)
		return NULL;

	joined->fix->summary = report_format(report, "%u patches together", group->members->len);
	FOR_EACH (const Member *, member, group->members) {
		g_ptr_array_extend(joined->targets, member->failed, copy_name, NULL);
		g_ptr_array_extend(joined->targets, member->best->targets, copy_name, NULL);
		add_settings(joined->to_confirm, member->best->to_confirm);
	}
	return joined;
}

static void send_away(const Group *group, guint at)
{
	const Member *member = group->members->pdata[at];
	g_ptr_array_add(group->loners, member->cause);
	g_ptr_array_remove_index(group->members, at);
}

static bool still_fails(const Member *member, const PatchStep *step)
{
	FOR_EACH (const char *, name, member->failed)
		if (build_result_stops(step->result, name))
			return true;
	return false;
}

/* `failed` is the step that the group came to, or NULL if it did not get that far. */
static void shrink(const Group *group, const PatchStep *failed)
{
	guint count = group->members->len;
	for (guint i = count; failed && i-- > 0;)
		if (still_fails(group->members->pdata[i], failed))
			send_away(group, i);
	if (group->members->len < count)
		return;

	if (count / 2 >= SMALLEST_GROUP) {
		g_ptr_array_set_size(group->members, (int)count / 2);
		return;
	}
	while (group->members->len)
		send_away(group, 0);
}

/* Gives the member's cause what the fixers found, and `step` the member's patch. */
static void record(const Group *group, const Member *member, PatchStep *step)
{
	Report *report = group->prover->report;
	*member->cause = *member->examined;
	g_ptr_array_add(group->from->examined, member->cause);
	FOR_EACH (const Candidate *, candidate, member->candidates) {
		candidate->fix->why = "not built, since a better candidate was";
		g_ptr_array_add(member->cause->fixes, candidate->fix);
	}

	step->cause = member->cause;
	step->fix = member->best->fix;
	g_autofree char *patch = patch_between(step->parent->version.tree, step->version.tree);
	step->fix->patch = report_keep(report, patch);
	report_add_line(report, step->fix->checked, CHECKED_FROM_NOTHING);

	Version before = { .tree = group->view->tree, .model = step->version.model };
	Version after = { .tree = member->best->edited, .model = step->version.model };
	g_autoptr(GPtrArray) affected = affected_targets(&before, &after, member->best->targets, NULL);
	g_ptr_array_set_size(step->affected, 0);
	FOR_EACH (const char *, name, affected)
		g_ptr_array_add(step->affected, (char *)report_keep(report, name));

	g_ptr_array_set_size(step->failed, 0);
	g_ptr_array_extend(step->failed, member->failed, NULL, NULL);
}

/* A patch may also cure a cause outside the group, in a target that it affects. */
static void carry_open_causes(PatchStep *step, const PatchStep *last)
{
	FOR_EACH (Cause *, cause, step->parent->open) {
		bool is_affected = cause->target && strings_have(step->affected, cause->target);
		bool is_cured = is_affected && !cause_match_find(cause, last->open);
		if (cause != step->cause && !is_cured)
			g_ptr_array_add(step->open, cause);
	}
}

static void unfold(const Group *group, PatchStep *last)
{
	FOR_EACH (const Member *, member, group->members) {
		if (member_at + 1 == group->members->len) {
			record(group, member, last);
			return;
		}

		g_autoptr(SourceTree) tree = merge(group, member_at + 1);
		PatchStep *step = step_insert_before(group->prover, last, tree);
		record(group, member, step);
		carry_open_causes(step, last);
	}
}

PatchStep *group_prove(Group *group)
{
	Prover *prover = group->prover;
	while (group->members->len >= SMALLEST_GROUP && !prover->stop &&
	       builder_may_go_on(prover->builder, &prover->stop)) {
		g_autoptr(Candidate) joined = join(group);
		PatchStep *step = joined ? trial_run(prover, group->from, NULL, joined) : NULL;
		if (step && !verdict_doubt(prover, step, step) &&
		    attempt_check(prover, step, joined, &(CleanCheck){ 0 })) {
			unfold(group, step);
			return step;
		}
		shrink(group, step);
	}
	return NULL;
}
