#include "fix/fix.h"

#include "base/files.h"
#include "fix/fixers/fixers.h"
#include "fix/locate/definitions.h"
#include "git/patch.h"

#define GENERATED_MARK_BYTES 600 /* how far into a file the mark of a generator is sought */

#define KIND_BIT(kind) (UINT64_C(1) << (kind))
G_STATIC_ASSERT(KIND_COUNT <= 64);

#define UNDEFINED KIND_BIT(KIND_UNDEFINED_SYMBOL)
#define COMPILE_ERRORS \
	(KIND_BIT(KIND_VEXING_PARSE) | KIND_BIT(KIND_WARNING_AS_ERROR) | KIND_BIT(KIND_COMPILE_ERROR))

static bool names_import_library(const Cause *cause)
{
	return cause->subject && g_ascii_strcasecmp(path_extension(cause->subject), ".lib") == 0;
}

/* The rows for a cause run from top to bottom. Each passes over the symbols that an earlier one has
 * taken, so a narrow reason stands before a wide one that would mistake its case. */
static const Fixer fixers[] = {
	{ "locate", UNDEFINED, .run = locate_undefined_symbols },
	{ "device-code", UNDEFINED, .run = fix_device_code },
	{ "linkage", UNDEFINED, .run = fix_linkage },
	{ "export", UNDEFINED, .run = fix_export },
	{ "mismatch", UNDEFINED, .run = fix_mismatch },
	{ "link-order", UNDEFINED, .run = fix_link_order },
	{ "option", UNDEFINED, .run = fix_option },
	/* This may build libraries, so it waits for the fixers that can do without. */
	{ "search-further", UNDEFINED, .run = locate_further },
	{ "dependency", UNDEFINED, .run = fix_dependency },
	{ "missing-source", UNDEFINED, .run = fix_missing_source },
	{ "never-defined", UNDEFINED, .run = fix_never_defined },

	{ "duplicate", KIND_BIT(KIND_DUPLICATE_SYMBOL), .run = fix_duplicate },
	{ "empty-dll", KIND_BIT(KIND_LIBRARY_NOT_FOUND), .run = fix_empty_dll,
	  .accepts = names_import_library },
	{ "missing-header", KIND_BIT(KIND_MISSING_HEADER), .run = fix_missing_header },
	{ "vexing-parse", COMPILE_ERRORS, .run = fix_vexing_parse, .cannot_be_flaky = true },
};

static bool looks_at(const Fixer *fixer, const Cause *cause)
{
	if (!(fixer->kinds & KIND_BIT(cause->kind)))
		return false;
	return !fixer->accepts || fixer->accepts(cause);
}

bool fix_may_help(const Cause *cause)
{
	for (size_t row = 0; row < G_N_ELEMENTS(fixers); row++)
		if (looks_at(&fixers[row], cause))
			return true;
	return false;
}

/* The symbols that fixers after the first have patches for. The first is that of the best
 * candidate: its other candidates are alternatives, but those of later fixers are for other
 * symbols. */
static GPtrArray *symbols_of_later_fixers(const FixContext *context)
{
	g_autoptr(GPtrArray) with_patches = g_ptr_array_new();
	FOR_EACH (const Candidate *, candidate, context->candidates)
		array_add_once(with_patches, candidate->fixer);

	GPtrArray *names = g_ptr_array_new();
	for (guint i = 1; i < with_patches->len; i++)
		FOR_EACH (const Missing *, symbol, context->missing)
			if (symbol->taken_by == with_patches->pdata[i])
				g_ptr_array_add(names, (char *)symbol->name);
	return names;
}

static GPtrArray *run_fixers(const ProjectView *view, Report *report, Cause *cause);

/* The best patch for `symbols`, on top of `first`; NULL without one. */
static Candidate *propose_rest(const FixContext *context, const Candidate *first,
                               GPtrArray *symbols)
{
	g_autoptr(Project) project = context->view->reload(context->view, first->edited, NULL);
	if (!project)
		return NULL;

	ProjectView view = *context->view;
	view.tree = first->edited;
	view.project = project;

	const Cause *cause = context->cause;
	Cause *rest = report_new_cause(context->report);
	rest->kind = cause->kind;
	rest->logged_kind = cause->logged_kind;
	rest->tool = cause->tool;
	rest->target = cause->target;
	g_ptr_array_extend(rest->targets, cause->targets, NULL, NULL);
	g_ptr_array_extend(rest->references, cause->references, NULL, NULL);
	g_ptr_array_extend(rest->symbols, symbols, NULL, NULL);

	g_autoptr(GPtrArray) candidates = run_fixers(&view, context->report, rest);
	if (!candidates->len)
		return NULL;
	return g_ptr_array_steal_index(candidates, 0);
}

/* `rest` was made on top of `candidate`. */
static void join_candidates(const FixContext *context, Candidate *candidate, const Candidate *rest)
{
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

/* One link may lack a library, a source and an export. A proof fixes them one by one, but a
 * suggestion has no next build to go by, so each of its patches has to cure them all. */
static void complete_candidates(const FixContext *context, GPtrArray *candidates)
{
	g_autoptr(GPtrArray) left_over = symbols_of_later_fixers(context);
	if (!left_over->len)
		return;

	const Candidate *best = candidates->pdata[0];
	for (guint i = candidates->len - 1; i > 0; i--)
		if (((const Candidate *)candidates->pdata[i])->fixer != best->fixer)
			g_ptr_array_remove_index(candidates, i);

	FOR_EACH (Candidate *, candidate, candidates) {
		g_autoptr(Candidate) rest = propose_rest(context, candidate, left_over);
		if (rest)
			join_candidates(context, candidate, rest);
	}
}

static GPtrArray *run_fixers(const ProjectView *view, Report *report, Cause *cause)
{
	/* The rows are chosen first, since a fixer may find that the cause is of another kind. */
	g_autoptr(GPtrArray) rows = g_ptr_array_new();
	for (size_t row = 0; row < G_N_ELEMENTS(fixers); row++)
		if (looks_at(&fixers[row], cause))
			g_ptr_array_add(rows, (Fixer *)&fixers[row]);

	GPtrArray *candidates = g_ptr_array_new_with_free_func((GDestroyNotify)candidate_free);
	g_autoptr(FixContext) context = context_new(view, report, cause, candidates);
	FOR_EACH (const Fixer *, fixer, rows)
		context_run(context, fixer);

	if (!view->has_build_tree)
		complete_candidates(context, candidates);
	return candidates;
}

static bool says_it_is_generated(const SourceTree *tree, const char *path)
{
	g_autoptr(GBytes) text = tree_read(tree, path);
	if (!text)
		return false;

	g_autofree char *head = g_strndup(g_bytes_get_data(text, NULL), GENERATED_MARK_BYTES);
	return g_regex_match_simple("auto(matically)?[- ]?generated|generated (from|by)|do not edit",
	                            head, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* The warnings go before the other evidence. */
static void warn_of_generated_files(const ProjectView *view, Report *report, Candidate *candidate)
{
	g_autoptr(GPtrArray) paths = tree_changed_paths(view->tree, candidate->edited);
	int warnings = 0;
	FOR_EACH (const char *, path, paths) {
		if (!says_it_is_generated(view->tree, path))
			continue;

		const char *warning = report_format(
			report, "%s says that it is generated: make the same change in its template", path);
		g_ptr_array_insert(candidate->fix->evidence, warnings++, (char *)warning);
	}
}

/* Every candidate leaves this folder through here, once and in its final form, whoever wrote it.
 * Whatever must hold for all patches is checked here, and in no fixer. */
static Candidate *hand_over(const ProjectView *view, Report *report, Candidate *candidate)
{
	warn_of_generated_files(view, report, candidate);
	return candidate;
}

GPtrArray *fix_propose(const ProjectView *view, Report *report, Cause *cause)
{
	g_autoptr(GPtrArray) written = run_fixers(view, report, cause);

	GPtrArray *candidates = g_ptr_array_new_with_free_func((GDestroyNotify)candidate_free);
	while (written->len) {
		Candidate *candidate = g_ptr_array_steal_index(written, 0);
		g_ptr_array_add(candidates, hand_over(view, report, candidate));
	}
	return candidates;
}

Candidate *fix_declare_links(const ProjectView *view, Report *report, const GArray *links,
                             GError **error)
{
	g_autoptr(GPtrArray) requests = link_requests_new();
	for (guint i = 0; i < links->len; i++) {
		const WantedLink *link = &g_array_index(links, WantedLink, i);
		const char *item = link_spelling(view->project, link->library);
		link_requests_add(requests, link->user, item, NULL, false);
	}

	g_autoptr(LinkEditor) editor = link_editor_new(view);
	Candidate *candidate = candidate_for_links(view, report, editor, requests, error);
	if (!candidate)
		return NULL;
	return hand_over(view, report, candidate);
}

Candidate *fix_adopt_patch(const ProjectView *view, Report *report, G_GNUC_UNUSED Cause *cause,
                           SourceTree *edited, G_GNUC_UNUSED GError **error)
{
	Candidate *candidate = candidate_new(view, report, edited, "apply the patch that was given");
	return hand_over(view, report, candidate);
}
