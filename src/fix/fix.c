#include "fix/fix.h"

#include "base/files.h"
#include "fix/fixers/fixers.h"
#include "git/patch.h"

/* The patches of a second fixer are no rivals of the first one's: they are for other symbols. */
static void run_fixer(FixContext *context, void (*fixer)(FixContext *))
{
	g_autoptr(GPtrArray) open = context_unaccounted(context);
	guint before = context->candidates->len;
	fixer(context);
	FOR_EACH (const Missing *, symbol, open)
		if (symbol->accounted && before && context->candidates->len > before)
			g_ptr_array_add(context->left_over, (char *)symbol->name);
	if (!before)
		context->rivals = context->candidates->len;
}

static void look_at_undefined_symbols(FixContext *context)
{
	context_locate(context, context->cause->symbols);
	static void (*const steps[])(FixContext *) = {
		fix_device_code,        fix_linkage,    fix_export,
		fix_mismatch,           fix_link_order, fix_option,
		context_search_further, fix_dependency, fix_missing_source,
		fix_never_defined,
	};
	for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
		run_fixer(context, steps[i]);
}

static void (*const fixers[KIND_COUNT])(FixContext *) = {
	[KIND_UNDEFINED_SYMBOL] = look_at_undefined_symbols,
	[KIND_DUPLICATE_SYMBOL] = fix_duplicate,
	[KIND_LIBRARY_NOT_FOUND] = fix_empty_dll,
	[KIND_MISSING_HEADER] = fix_missing_header,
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
static Candidate *propose_rest(const FixContext *context, const Candidate *first)
{
	ProjectView view = *context->view;
	g_autoptr(Project) project = view.load(view.data, first->edited, NULL);
	if (!project)
		return NULL;
	view.tree = first->edited;
	view.project = project;
	Cause *rest = report_new_cause(context->report);
	rest->kind = context->cause->kind;
	rest->logged_kind = context->cause->logged_kind;
	rest->tool = context->cause->tool;
	rest->target = context->cause->target;
	g_ptr_array_extend(rest->targets, context->cause->targets, NULL, NULL);
	g_ptr_array_extend(rest->references, context->cause->references, NULL, NULL);
	g_ptr_array_extend(rest->symbols, context->left_over, NULL, NULL);
	g_autoptr(GPtrArray) candidates = fix_propose(&view, context->report, rest);
	return candidates->len ? g_ptr_array_steal_index(candidates, 0) : NULL;
}

/* One link may lack a library, a source and an export. A proof mends them one by one, but a
 * suggestion has no next build to go by, so each of its patches has to cure them all. */
static void complete_candidates(FixContext *context)
{
	g_ptr_array_set_size(context->candidates, (int)context->rivals);
	FOR_EACH (Candidate *, candidate, context->candidates) {
		g_autoptr(Candidate) rest = propose_rest(context, candidate);
		if (!rest)
			continue;
		Fix *fix = candidate->fix;
		g_autofree char *patch = patch_between(context->view->tree, rest->edited);
		fix->patch = report_keep(context->report, patch);
		fix->summary = report_format(context->report, "%s; %s", fix->summary, rest->fix->summary);
		g_ptr_array_extend(fix->evidence, rest->fix->evidence, NULL, NULL);
		g_ptr_array_extend(fix->edges, rest->fix->edges, NULL, NULL);
		FOR_EACH (const char *, name, rest->targets)
			g_ptr_array_add(candidate->targets, g_strdup(name));
		tree_unref(candidate->edited);
		candidate->edited = tree_ref(rest->edited);
	}
}

GPtrArray *fix_propose(const ProjectView *view, Report *report, Cause *cause)
{
	g_autoptr(FixContext) context = context_new(view, report, cause);
	g_ptr_array_set_size(cause->providers, 0);
	if (fix_may_help(cause))
		fixers[cause->kind](context);
	if (context->left_over->len && !view->build)
		complete_candidates(context);
	return g_ptr_array_ref(context->candidates);
}
