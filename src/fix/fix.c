#include "fix/fix.h"

#include "base/files.h"
#include "fix/bypass.h"
#include "fix/fixers/fixers.h"
#include "fix/gates/definitions.h"
#include "fix/gates/gates.h"
#include "fix/gates/patch_text.h"
#include "fix/gates/rivals.h"
#include "fix/locate/definitions.h"
#include "git/patch.h"

#define MANY_TARGETS 500

#define KIND_BIT(kind) (UINT64_C(1) << (kind))
G_STATIC_ASSERT(KIND_COUNT <= 64);

#define UNDEFINED KIND_BIT(KIND_UNDEFINED_SYMBOL)
#define UNKNOWN_LINKS (KIND_BIT(KIND_UNKNOWN_TARGET) | KIND_BIT(KIND_LIBRARY_NOT_FOUND))
#define COMPILE_ERRORS \
	(KIND_BIT(KIND_VEXING_PARSE) | KIND_BIT(KIND_WARNING_AS_ERROR) | KIND_BIT(KIND_COMPILE_ERROR))

static bool names_source(const Cause *cause)
{
	return cause->subject && source_is_code(cause->subject);
}

static bool names_import_library(const Cause *cause)
{
	return cause->subject && g_ascii_strcasecmp(path_extension(cause->subject), ".lib") == 0;
}

static bool has_subject(const Cause *cause)
{
	return cause->subject != NULL;
}

static bool message_has(const Cause *cause, const char *pattern)
{
	return cause->message && g_regex_match_simple(pattern, cause->message, G_REGEX_RAW, 0);
}

static bool names_module(const Cause *cause)
{
	return message_has(cause, "module '.*' not found|could not find module|(?i:compiled module)");
}

static bool names_unknown_command(const Cause *cause)
{
	return message_has(cause, "^Unknown CMake command \"");
}

static bool names_export_set(const Cause *cause)
{
	return cause->subject && cause->target && message_has(cause, "export set");
}

/* The rows for a cause run from top to bottom. Each passes over the symbols that an earlier one has
 * taken, so a narrow reason stands before a wide one that would mistake its case. */
static const Fixer fixers[] = {
	{ "locate", UNDEFINED, .run = locate_undefined_symbols },
	{ "set-aside", UNDEFINED, .run = definitions_set_aside },
	{ "device-code", UNDEFINED, .run = fix_device_code },
	{ "linkage", UNDEFINED, .run = fix_linkage },
	{ "export", UNDEFINED, .run = fix_export },
	{ "missing-scope", UNDEFINED, .run = fix_missing_scope },
	{ "mismatch", UNDEFINED, .run = fix_mismatch },
	{ "undeclared-call", UNDEFINED, .run = fix_undeclared_call },
	{ "link-order", UNDEFINED, .run = fix_link_order },
	{ "option", UNDEFINED, .run = fix_option },
	{ "unguarded-call", UNDEFINED, .run = fix_unguarded_call },
	/* This may build libraries, so it waits for the fixers that can do without. */
	{ "search-further", UNDEFINED, .run = locate_further },
	{ "set-aside-further", UNDEFINED, .run = definitions_set_aside },
	{ "rivals", UNDEFINED, .run = rivals_explain },
	{ "empty-variables", UNDEFINED, .run = fix_empty_variables },
	{ "dependency", UNDEFINED, .run = fix_dependency },
	{ "missing-source", UNDEFINED, .run = fix_missing_source },
	{ "unlisted-output", UNDEFINED, .run = fix_unlisted_output },
	{ "instantiation", UNDEFINED, .run = fix_instantiation },
	{ "stale-definition", UNDEFINED, .run = fix_stale_definition },
	{ "static-member", UNDEFINED, .run = fix_static_member },
	{ "never-defined", UNDEFINED, .run = fix_never_defined },

	/* Mistakes in the scripts themselves. */
	{ "moved-path", KIND_BIT(KIND_MISSING_SOURCE) | KIND_BIT(KIND_MISSING_INPUT),
	  .run = fix_moved_path, .accepts = has_subject },
	{ "missing-module", COMPILE_ERRORS | KIND_BIT(KIND_MISSING_HEADER), .run = fix_missing_module,
	  .accepts = names_module, .has_last_word = true },
	{ "lost-folders", KIND_BIT(KIND_MISSING_HEADER), .run = fix_lost_folders,
	  .accepts = has_subject, .has_last_word = true },
	{ "missing-folder", UNKNOWN_LINKS | KIND_BIT(KIND_MISSING_HEADER), .run = fix_missing_folder,
	  .accepts = has_subject, .has_last_word = true },
	{ "wrong-target", UNKNOWN_LINKS | KIND_BIT(KIND_MISSING_HEADER), .run = fix_wrong_target,
	  .accepts = has_subject, .has_last_word = true },
	{ "missing-package", UNKNOWN_LINKS, .run = fix_missing_package, .accepts = has_subject,
	  .has_last_word = true },
	{ "empty-variables", KIND_BIT(KIND_MISSING_HEADER), .run = fix_empty_variables,
	  .has_last_word = true },
	{ "package-name", KIND_BIT(KIND_PACKAGE_NOT_FOUND), .run = fix_package_name,
	  .accepts = names_package_in_wrong_case },
	{ "unknown-command", KIND_BIT(KIND_CONFIGURE_ERROR), .run = fix_unknown_command,
	  .accepts = names_unknown_command },
	{ "export-set", KIND_BIT(KIND_CONFIGURE_ERROR), .run = fix_export_set,
	  .accepts = names_export_set },
	{ "relocation", KIND_BIT(KIND_RELOCATION), .run = fix_relocation },
	{ "include-folder", KIND_BIT(KIND_MISSING_HEADER), .run = fix_include_folder,
	  .accepts = has_subject, .has_last_word = true },
	{ "language-standard", COMPILE_ERRORS | KIND_BIT(KIND_UNSUPPORTED_TOOLCHAIN),
	  .run = fix_language_standard, .accepts = names_standard, .cannot_be_flaky = true,
	  .has_last_word = true },

	/* The objects that have the copies count as a duplicate symbol's users. */
	{ "locate-copies", KIND_BIT(KIND_DUPLICATE_SYMBOL), .run = locate_undefined_symbols },
	{ "inline-function", KIND_BIT(KIND_DUPLICATE_SYMBOL), .run = fix_inline_function },
	{ "duplicate", KIND_BIT(KIND_DUPLICATE_SYMBOL), .run = fix_duplicate },
	{ "empty-dll", KIND_BIT(KIND_LIBRARY_NOT_FOUND), .run = fix_empty_dll,
	  .accepts = names_import_library },
	{ "moved-header", KIND_BIT(KIND_MISSING_HEADER), .run = fix_moved_header },
	{ "missing-header", KIND_BIT(KIND_MISSING_HEADER), .run = fix_missing_header },
	{ "generated-header", KIND_BIT(KIND_MISSING_HEADER), .run = fix_generated_header },
	{ "generated-source", KIND_BIT(KIND_MISSING_SOURCE) | KIND_BIT(KIND_MISSING_INPUT),
	  .run = fix_generated_source, .accepts = names_source },
	{ "package-variables", KIND_BIT(KIND_MISSING_HEADER), .run = fix_package_variables },
	{ "narrow-condition",
	  KIND_BIT(KIND_MISSING_HEADER) | KIND_BIT(KIND_LIBRARY_NOT_FOUND) |
	      KIND_BIT(KIND_UNKNOWN_TARGET),
	  .run = fix_narrow_condition },
	{ "load-symbol", KIND_BIT(KIND_LOAD_SYMBOL), .run = fix_load_symbol },
	{ "include-folder-last", KIND_BIT(KIND_MISSING_HEADER), .run = fix_include_folder_last,
	  .accepts = has_subject },
	/* A header that only lacks its folder is spelled out if no change to a target brings it. */
	{ "header-path", KIND_BIT(KIND_MISSING_HEADER), .run = fix_header_path },
	/* Where a rename has left callers behind too, one patch has to have them all. */
	{ "rest-of-rename", COMPILE_ERRORS, .run = fix_compile_errors, .accepts = has_stale_definition,
	  .cannot_be_flaky = true },
	{ "stray-definition", COMPILE_ERRORS, .run = fix_stray_definition, .cannot_be_flaky = true },
	{ "vexing-parse", COMPILE_ERRORS, .run = fix_vexing_parse, .cannot_be_flaky = true },
	{ "compile-errors", COMPILE_ERRORS, .run = fix_compile_errors, .cannot_be_flaky = true },
	{ "language-standard-last", KIND_BIT(KIND_COMPILE_ERROR), .run = fix_language_standard_last,
	  .cannot_be_flaky = true },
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

/* A cause with what the log said of `cause`, but for its symbols, and nothing that was found since.
 */
static Cause *copy_logged(Report *report, const Cause *cause)
{
	Cause *copy = report_new_cause(report);
	copy->kind = cause->kind;
	copy->logged_kind = cause->logged_kind;
	copy->tool = cause->tool;
	copy->target = cause->target;
	copy->subject = cause->subject;
	copy->file = cause->file;
	copy->line = cause->line;
	g_ptr_array_extend(copy->targets, cause->targets, NULL, NULL);
	g_ptr_array_extend(copy->references, cause->references, NULL, NULL);
	return copy;
}

/* The best patch for `rest`, on top of `first`; NULL without one. */
static Candidate *propose_rest(const FixContext *context, const Candidate *first, Cause *rest)
{
	g_autoptr(Project) project = context->view->reload(context->view, first->edited, NULL);
	if (!project)
		return NULL;

	ProjectView view = *context->view;
	view.tree = first->edited;
	view.project = project;

	g_autoptr(GPtrArray) candidates = fix_propose(&view, context->report, rest);
	FOR_EACH (const Rejection *, rejection, rest->rejected)
		context_reject(context, rejection->summary, rejection->why);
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
	FOR_EACH (const char *, check, rest->fix->checked)
		strings_add_once(fix->checked, check);
	FOR_EACH (const char *, configuration, rest->fix->checked_in)
		strings_add_once(fix->checked_in, configuration);

	FOR_EACH (const char *, name, rest->targets)
		g_ptr_array_add(candidate->targets, g_strdup(name));
	tree_unref(candidate->edited);
	candidate->edited = tree_ref(rest->edited);
}

void fix_follow_up(const FixContext *context, Candidate *candidate, Cause *next)
{
	g_autoptr(Candidate) rest = propose_rest(context, candidate, next);
	if (rest)
		join_candidates(context, candidate, rest);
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
		Cause *rest = copy_logged(context->report, context->cause);
		g_ptr_array_extend(rest->symbols, left_over, NULL, NULL);
		fix_follow_up(context, candidate, rest);
	}
}

/* Every candidate leaves this folder through here, whoever wrote it. Whatever must hold for all
 * patches is checked here, and in no fixer. Returns why it is rejected; NULL if it is not. */
static const char *hand_over(Gates *gates, Candidate *candidate, PatchOrigin origin)
{
	const char *why = gates_judge(gates, candidate, origin);
	candidate_drop_drafts(candidate);
	return why;
}

static bool repeats_patch(const GPtrArray *candidates, const Candidate *candidate)
{
	FOR_EACH (const Candidate *, other, candidates)
		if (g_str_equal(other->fix->patch, candidate->fix->patch))
			return true;
	return false;
}

static int compare_resorts(const void *left, const void *right)
{
	return (*(Candidate *const *)left)->last_resort - (*(Candidate *const *)right)->last_resort;
}

/* The gates evaluate the project again for each patch. In a large one that is most of the time of a
 * suggestion, so there a fixer keeps one runner-up. */
static bool has_enough(const FixContext *context, const GPtrArray *passed, const Fixer *fixer)
{
	if (context->view->has_build_tree || context->view->project->targets->len < MANY_TARGETS)
		return false;

	guint count = 0;
	FOR_EACH (const Candidate *, candidate, passed)
		if (candidate->fixer == fixer && !candidate->last_resort)
			count++;
	return count > 1;
}

/* Leaves the candidates that pass the gates. */
static void hand_over_all(FixContext *context, Cause *cause, GPtrArray *candidates)
{
	if (!candidates->len)
		return;

	g_autoptr(Gates) gates = gates_new(context);
	gsize count;
	g_autofree Candidate **written = (Candidate **)g_ptr_array_steal(candidates, &count);
	for (gsize i = 0; i < count; i++) {
		g_autoptr(Candidate) candidate = written[i];
		if (has_enough(context, candidates, candidate->fixer))
			continue;

		const char *why = hand_over(gates, candidate, PATCH_IS_OURS);
		if (why)
			context_reject(context, candidate->fix->summary, why);
		else if (!repeats_patch(candidates, candidate))
			g_ptr_array_add(candidates, g_steal_pointer(&candidate));
	}

	g_ptr_array_sort(candidates, compare_resorts);
	if (!candidates->len)
		cause->advice =
			"The patches that would make it build were rejected, for the reasons given.";
}

GPtrArray *fix_propose(const ProjectView *view, Report *report, Cause *cause)
{
	/* The rows are chosen first, since a fixer may find that the cause is of another kind. */
	g_autoptr(GPtrArray) rows = g_ptr_array_new();
	for (size_t row = 0; row < G_N_ELEMENTS(fixers); row++)
		if (looks_at(&fixers[row], cause))
			g_ptr_array_add(rows, (Fixer *)&fixers[row]);

	GPtrArray *candidates = g_ptr_array_new_with_free_func((GDestroyNotify)candidate_free);
	g_autoptr(FixContext) context = context_new(view, report, cause, candidates);
	FOR_EACH (const Fixer *, fixer, rows) {
		bool was_open = !context_is_concluded(context);
		context_run(context, fixer);
		if (fixer->has_last_word && was_open && context_is_concluded(context))
			break;
	}
	hand_over_all(context, cause, candidates);

	if (!view->has_build_tree)
		complete_candidates(context, candidates);
	return candidates;
}

/* For a patch that no fixer wrote. `cause` is the failure that it is meant for, or NULL. */
static const char *hand_over_alone(const ProjectView *view, Report *report, const Cause *cause,
                                   Candidate *candidate, PatchOrigin origin)
{
	/* What the fixers have said about the cause stays as it is. */
	Cause *copy = cause ? copy_logged(report, cause) : report_new_cause(report);
	if (!view->project)
		return patch_text_silences(report, copy, candidate->fix->patch);

	g_autoptr(GPtrArray) none = g_ptr_array_new();
	g_autoptr(FixContext) context = context_new(view, report, copy, none);
	if (cause && cause->kind == KIND_UNDEFINED_SYMBOL) {
		g_ptr_array_extend(copy->symbols, cause->symbols, NULL, NULL);
		locate_undefined_symbols(context);
		definitions_set_aside(context);
	}

	g_autoptr(Gates) gates = gates_new(context);
	const char *why = hand_over(gates, candidate, origin);
	if (!why && cause) {
		Cause *spare = copy_logged(report, cause);
		g_ptr_array_extend(spare->symbols, cause->symbols, NULL, NULL);
		candidate->doubt = bypass_find(context, candidate, spare);
	}
	return why;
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
	g_autoptr(Candidate) candidate = candidate_for_links(view, report, editor, requests, error);
	if (!candidate)
		return NULL;

	const char *why = hand_over_alone(view, report, NULL, candidate, PATCH_IS_OURS);
	if (why) {
		fail(error, ERROR_INPUT, "%s", why);
		return NULL;
	}
	return g_steal_pointer(&candidate);
}

Candidate *fix_adopt_patch(const ProjectView *view, Report *report, Cause *cause,
                           SourceTree *edited, GError **error)
{
	g_autoptr(Candidate) candidate =
		candidate_new(view, report, edited, "apply the patch that was given");
	const char *why = hand_over_alone(view, report, cause, candidate, PATCH_IS_GIVEN);
	if (!why)
		return g_steal_pointer(&candidate);

	if (cause)
		report_reject(report, cause, candidate->fix->summary, why);
	fail(error, ERROR_INPUT, "%s", why);
	return NULL;
}
