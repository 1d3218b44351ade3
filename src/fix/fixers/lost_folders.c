/* A recent change deleted the call that gave the header's folder, and put nothing in its place.
 *
 *     include_directories(. compat include)
 *
 * That call served many targets with several folders. To find each pair again takes a build, so the
 * call is put back instead. */
#include "fix/fixers/fixers.h"
#include "fix/locate/script_history.h"
#include "project/graph.h"

/* Whether the target finds the header in the model. */
static bool finds_header(const FixContext *context, const Project *project, const Target *target)
{
	g_autoptr(GPtrArray) folders = graph_include_folders(project, target);
	FOR_EACH (const Item *, folder, folders) {
		g_autofree char *path = g_build_filename(folder->value, context->cause->subject, NULL);
		if (tree_has_file(context->view->tree, path))
			return true;
	}
	return false;
}

/* The Targets that have more include folders of their own in `after`. */
static GPtrArray *find_gainers(const Project *before, const Project *after)
{
	GPtrArray *gainers = g_ptr_array_new();
	FOR_EACH (Target *, target, before->targets) {
		const Target *now = project_find_target(after, target->name);
		if (now && now->includes->len > target->includes->len)
			g_ptr_array_add(gainers, target);
	}
	return gainers;
}

void fix_lost_folders(FixContext *context)
{
	const ProjectView *view = context->view;
	const char *includer = context_find_file(context, context->cause->file);
	const Target *user = context->failed->len ? context->failed->pdata[0] : NULL;
	if (!includer || !user || finds_header(context, view->project, user))
		return;

	g_autoptr(GPtrArray) headers = source_units_named(context->units, context->cause->subject);
	g_autoptr(ProjectEdit) edit = headers->len ? history_restore_folders(view, includer) : NULL;
	if (edit)
		edit->project = view->reload(view, edit->tree, NULL);
	const Target *mended = NULL;
	if (edit && edit->project)
		mended = project_find_target(edit->project, user->name);
	if (!mended || !finds_header(context, edit->project, mended))
		return;

	Candidate *candidate = context_add_edit(context, edit);
	g_autoptr(GPtrArray) gainers = find_gainers(view->project, edit->project);
	FOR_EACH (const Target *, target, gainers)
		candidate_touch(candidate, target);

	context_conclude(context, REASON_MISSING_SETTING,
	                 report_format(context->report, "no include folder of %s has %s any more",
	                               user->name, context->cause->subject),
	                 report_format(context->report,
	                               "A recent change to %s deleted the call that gave the folder.",
	                               edit->file));
}
