#include "fix/fix.h"

#include "base/files.h"
#include "fix/fixers/fixers.h"
#include "git/patch.h"

/* The patches of a second fixer are no rivals of the first one's: they are for other symbols. */
static void run_fixer(Inquiry *inquiry, void (*fixer)(Inquiry *))
{
	g_autoptr(GPtrArray) open = inquiry_unaccounted(inquiry);
	guint before = inquiry->candidates->len;
	fixer(inquiry);
	FOR_EACH (const Missing *, symbol, open)
		if (symbol->accounted && before && inquiry->candidates->len > before)
			g_ptr_array_add(inquiry->left_over, (char *)symbol->name);
	if (!before)
		inquiry->rivals = inquiry->candidates->len;
}

static void look_at_undefined_symbols(Inquiry *inquiry)
{
	inquiry_locate(inquiry, inquiry->cause->symbols);
	static void (*const steps[])(Inquiry *) = {
		fix_device_code,        fix_linkage,    fix_export,
		fix_mismatch,           fix_link_order, fix_option,
		inquiry_search_further, fix_dependency, fix_source,
		fix_never_defined,
	};
	for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
		run_fixer(inquiry, steps[i]);
}

static void (*const fixers[KIND_COUNT])(Inquiry *) = {
	[KIND_UNDEFINED_SYMBOL] = look_at_undefined_symbols,
	[KIND_DUPLICATE_SYMBOL] = fix_duplicate,
	[KIND_LIBRARY_NOT_FOUND] = fix_empty_dll,
	[KIND_MISSING_HEADER] = fix_header,
	[KIND_VEXING_PARSE] = fix_vexing_parse,
	[KIND_WARNING_AS_ERROR] = fix_vexing_parse,
	[KIND_COMPILE_ERROR] = fix_vexing_parse,
};

bool fix_may_help(const Cause *cause)
{
	if (cause->kind == KIND_LIBRARY_NOT_FOUND)
		return cause->subject && g_ascii_strcasecmp(path_extension(cause->subject), ".lib") == 0;
	return fixers[cause->kind] != NULL;
}

/* The best patch for the symbols that `first` leaves over, on top of it; NULL without one. */
static Candidate *propose_rest(const Inquiry *inquiry, const Candidate *first)
{
	Workbench bench = *inquiry->bench;
	g_autoptr(Project) project = bench.load(bench.data, first->edited, NULL);
	if (!project)
		return NULL;
	bench.tree = first->edited;
	bench.project = project;
	Cause *rest = report_new_cause(inquiry->report);
	rest->kind = inquiry->cause->kind;
	rest->logged_kind = inquiry->cause->logged_kind;
	rest->tool = inquiry->cause->tool;
	rest->target = inquiry->cause->target;
	g_ptr_array_extend(rest->targets, inquiry->cause->targets, NULL, NULL);
	g_ptr_array_extend(rest->references, inquiry->cause->references, NULL, NULL);
	g_ptr_array_extend(rest->symbols, inquiry->left_over, NULL, NULL);
	g_autoptr(GPtrArray) candidates = fix_propose(&bench, inquiry->report, rest);
	return candidates->len ? g_ptr_array_steal_index(candidates, 0) : NULL;
}

/* One link may lack a library, a source and an export. A proof mends them one by one, but a
 * suggestion has no next build to go by, so each of its patches has to cure them all. */
static void complete_candidates(Inquiry *inquiry)
{
	g_ptr_array_set_size(inquiry->candidates, (int)inquiry->rivals);
	FOR_EACH (Candidate *, candidate, inquiry->candidates) {
		g_autoptr(Candidate) rest = propose_rest(inquiry, candidate);
		if (!rest)
			continue;
		Fix *fix = candidate->fix;
		g_autofree char *patch = patch_between(inquiry->bench->tree, rest->edited);
		fix->patch = report_keep(inquiry->report, patch);
		fix->summary = report_format(inquiry->report, "%s; %s", fix->summary, rest->fix->summary);
		g_ptr_array_extend(fix->evidence, rest->fix->evidence, NULL, NULL);
		g_ptr_array_extend(fix->edges, rest->fix->edges, NULL, NULL);
		FOR_EACH (const char *, name, rest->targets)
			g_ptr_array_add(candidate->targets, g_strdup(name));
		tree_unref(candidate->edited);
		candidate->edited = tree_ref(rest->edited);
	}
}

GPtrArray *fix_propose(const Workbench *bench, Report *report, Cause *cause)
{
	g_autoptr(Inquiry) inquiry = inquiry_new(bench, report, cause);
	g_ptr_array_set_size(cause->providers, 0);
	if (fix_may_help(cause))
		fixers[cause->kind](inquiry);
	if (inquiry->left_over->len && !bench->build)
		complete_candidates(inquiry);
	return g_ptr_array_ref(inquiry->candidates);
}
