#include "check/check.h"

#include "base/text.h"
#include "project/graph.h"
#include "prove/build/views.h"
#include "prove/prove.h"

static const char *why_unpatchable(const Project *project, const Undeclared *row)
{
	if (!row->provider && g_path_is_absolute(row->library))
		return "the library is known only by its path on this machine";
	if (row->provider && graph_link_closes_forbidden_cycle(project, row->user, row->provider))
		return "the library depends on its user, and CMake forbids that cycle";
	return NULL;
}

/* The patch for the rows from `first` up to `end` that can have one. */
static Candidate *write_rows(Findings *findings, const ProjectView *view, guint first, guint end,
                             GError **error)
{
	/* Lends a Target to each link item that is none, for the editor to spell. */
	g_autoptr(Project) items = project_new();
	g_autoptr(GArray) links = g_array_new(false, false, sizeof(WantedLink));
	for (guint i = first; i < end; i++) {
		const Undeclared *row = findings->undeclared->pdata[i];
		WantedLink link = {
			project_find_target(view->project, row->user->name),
			row->provider ? project_find_target(view->project, row->library)
						  : project_add_target(items, row->library, TARGET_UNKNOWN, NULL),
		};
		if (!row->unpatched)
			g_array_append_val(links, link);
	}
	return fix_declare_links(view, findings->report, links, error);
}

/* Finds, by halving, the rows that the editor cannot write. These rows fail together, for `why`. */
static void set_aside_unwritable(Findings *findings, const ProjectView *view, guint first,
                                 guint end, const GError *why)
{
	Undeclared *row = findings->undeclared->pdata[first];
	if (end - first == 1 && !row->unpatched)
		row->unpatched = report_keep(findings->report, why->message);
	const guint bounds[] = { first, (first + end) / 2, end };
	for (int half = 0; end - first > 1 && half < 2; half++) {
		g_autoptr(GError) error = NULL;
		g_autoptr(Candidate) candidate =
			write_rows(findings, view, bounds[half], bounds[half + 1], &error);
		if (!candidate)
			set_aside_unwritable(findings, view, bounds[half], bounds[half + 1], error);
	}
}

static Candidate *write_patch(Findings *findings, const ProjectView *view, GError **error)
{
	FOR_EACH (Undeclared *, row, findings->undeclared)
		row->unpatched = why_unpatchable(view->project, row);
	guint count = findings->undeclared->len;
	g_autoptr(GError) why = NULL;
	Candidate *candidate = write_rows(findings, view, 0, count, &why);
	if (candidate)
		return candidate;
	set_aside_unwritable(findings, view, 0, count, why);
	return write_rows(findings, view, 0, count, error);
}

static bool patch_fills(const Findings *findings, const Holes *holes)
{
	g_autoptr(GHashTable) filled = g_hash_table_new(g_str_hash, g_str_equal);
	FOR_EACH (const Undeclared *, row, findings->undeclared)
		for (guint i = 0; row->user == holes->library && !row->unpatched && i < row->symbols->len;
		     i++)
			g_hash_table_add(filled, row->symbols->pdata[i]);
	FOR_EACH (const char *, symbol, holes->symbols)
		if (!g_hash_table_contains(filled, symbol))
			return false;
	return true;
}

/* The patch's own verdict is that of the whole only if it leaves nothing over. */
static void conclude(Findings *findings)
{
	Report *report = findings->report;
	size_t left = 0;
	FOR_EACH (const Undeclared *, row, findings->undeclared)
		left += row->unpatched != NULL;
	FOR_EACH (const Holes *, holes, findings->holes)
		left += !patch_fills(findings, holes);
	report->patch = findings->fix->patch;
	report->verdict = findings->fix->verdict;
	report->why = findings->fix->why;
	if (report->verdict != VERDICT_PROVEN)
		return;
	if (left)
		report->why = report_format(report, "the patch builds, but leaves %zu finding%s", left,
		                            text_plural(left));
	else if (findings->fix->proof->already_broken->len)
		report->why = "the patch breaks nothing, but the build still fails for another reason";
	report->verdict = report->why ? VERDICT_UNPROVEN : VERDICT_PROVEN;
}

bool findings_fix(Findings *findings, Builder *builder, SourceTree **mended, GError **error)
{
	if (!findings->undeclared->len)
		return true;
	g_autoptr(GError) why = NULL;
	const ProjectView *view = builder_view(builder, builder_tree(builder), &why);
	g_autoptr(Candidate) candidate = view ? write_patch(findings, view, &why) : NULL;
	if (!candidate) {
		findings->report->verdict = VERDICT_UNPROVEN;
		findings->report->why = report_format(findings->report, "no patch: %s", why->message);
		return !g_cancellable_is_cancelled(builder_options(builder)->cancellable) ||
		       builder_may_go_on(builder, error);
	}
	if (!prove_harmless(builder, findings->report, candidate, NULL, error))
		return false;
	findings->fix = candidate->fix;
	conclude(findings);
	if (candidate->fix->verdict == VERDICT_PROVEN)
		*mended = tree_ref(candidate->edited);
	return true;
}
