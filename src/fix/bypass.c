#include "fix/bypass.h"

#include "base/diff.h"
#include "base/file_kinds.h"
#include "base/files.h"
#include "fix/gates/change.h"
#include "fix/gates/test_code.h"
#include "project/graph.h"

/* A patch's changes, and the missing names that one file of the project defines. */
typedef struct {
	const GPtrArray *changes; /* of DiffChange */
	const GPtrArray *names;   /* without scopes or parameters */
} Edits;

/* Above 0 if the patch adds one of the names to `file`, and below 0 if it takes one away. */
static int change_in_mentions(const Edits *edits, const char *file)
{
	int sum = 0;
	FOR_EACH (const DiffChange *, change, edits->changes) {
		if (!g_str_equal(change->file, file))
			continue;
		FOR_EACH (const char *, name, edits->names) {
			sum += strstr(change->added->str, name) != NULL;
			sum -= strstr(change->removed->str, name) != NULL;
		}
	}
	return sum;
}

/* A stub, a macro and a dropped call all have the name in the lines that they change. */
static bool edits_code_with_name(const Edits *edits)
{
	FOR_EACH (const DiffChange *, change, edits->changes)
		if (path_is_code(change->file) && change_in_mentions(edits, change->file))
			return true;
	return false;
}

static bool has_body(const char *text, const char *name)
{
	g_autofree char *word = g_regex_escape_string(name, -1);
	g_autofree char *pattern = g_strdup_printf("\\b%s *\\([^;{()]*\\)[^;{()]*\\{", word);
	return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

/* The linker may then take that one, even where the patch also links the project's own. */
static bool adds_body(const Edits *edits)
{
	FOR_EACH (const DiffChange *, change, edits->changes)
		FOR_EACH (const char *, name, edits->names)
			if (has_body(change->added->str, name) && !strstr(change->removed->str, name))
				return true;
	return false;
}

/* Whether a new link or source leads to `file`. */
static bool brings_file(const Change *change, const char *file)
{
	FOR_EACH (const Gain *, gain, change->gains) {
		if (gain->kind == GAIN_SOURCE && g_str_equal(gain->value, file))
			return true;
		if (gain->kind != GAIN_LINK || !gain->provider)
			continue;

		g_autoptr(GPtrArray) libraries = graph_dependencies(change->after, gain->provider);
		g_ptr_array_add(libraries, (Target *)gain->provider);
		FOR_EACH (const Target *, library, libraries)
			if (target_has_source(library, file))
				return true;
	}
	return false;
}

/* The gates judge a new link or source. A file that the patch itself writes may be a stub. */
static bool brings_existing_code(const ProjectView *view, const Change *change)
{
	FOR_EACH (const Gain *, gain, change->gains) {
		if (gain->kind == GAIN_LINK)
			return true;

		bool is_generated = g_path_is_absolute(gain->value);
		if (gain->kind == GAIN_SOURCE && (is_generated || tree_has_file(view->tree, gain->value)))
			return true;
	}
	return false;
}

static bool adds_include_of(const GPtrArray *changes, const char *file)
{
	g_autofree char *name = g_regex_escape_string(path_name(file), -1);
	g_autofree char *pattern = g_strdup_printf("^\\s*#\\s*include *[\"<](.*/)?%s[\">]", name);
	FOR_EACH (const DiffChange *, change, changes)
		if (g_regex_match_simple(pattern, change->added->str, G_REGEX_RAW | G_REGEX_MULTILINE, 0))
			return true;
	return false;
}

static bool gives_test_a_double(const FixContext *context, const Change *change, const Edits *edits)
{
	FOR_EACH (const Target *, failed, context->failed)
		if (!test_code_has_target(context->tests, failed))
			return false;

	FOR_EACH (const Gain *, gain, change->gains) {
		const Target *user = project_find_target(context->view->project, gain->user->name);
		if (user && !test_code_has_target(context->tests, user))
			return false;
	}

	bool adds_name = false;
	FOR_EACH (const DiffChange *, edit, edits->changes) {
		FOR_EACH (const Target *, owner, context_owners(context, edit->file))
			if (!test_code_has_target(context->tests, owner))
				return false;
		adds_name |= change_in_mentions(edits, edit->file) > 0;
	}
	return adds_name;
}

static bool does_without(const FixContext *context, const Candidate *candidate,
                         const Change *change, const Provider *provider)
{
	g_autoptr(GPtrArray) changes = diff_changes(candidate->fix->patch);
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	FOR_EACH (const Missing *, symbol, context->missing)
		if (strings_have(provider->symbols, symbol->name))
			g_ptr_array_add(names, (char *)symbol->parsed->leaf);
	Edits edits = { changes, names };

	const char *file = provider->where;
	bool has_moved =
		!tree_has_file(candidate->edited, file) || change_in_mentions(&edits, file) < 0;
	if (has_moved || (brings_file(change, file) && !adds_body(&edits)))
		return false;
	if (brings_existing_code(context->view, change) && !edits_code_with_name(&edits))
		return false;

	/* A file that no target compiles is missing from more than a test. */
	if (!context_owners(context, file)->len)
		return !adds_include_of(changes, file);
	return !gives_test_a_double(context, change, &edits);
}

/* Whether the patch declares `name` weak, and does not ask whether it is there. */
static bool weakens_unchecked(const Candidate *candidate, const char *name)
{
	g_autoptr(GString) added = g_string_new(NULL);
	g_autoptr(GPtrArray) changes = diff_changes(candidate->fix->patch);
	FOR_EACH (const DiffChange *, change, changes)
		g_string_append(added, change->added->str);

	g_autofree char *word = g_regex_escape_string(name, -1);
	g_autofree char *declares = g_strdup_printf(
		"^(?=.*(?:pragma +|\\(\\( *_*|gnu::)weak)(?=.*\\b%s\\b)(?:\\s*#.*|[^{=\\n]*;)\\s*$", word);
	g_autofree char *asks =
		g_strdup_printf("\\bif\\b.*\\b%s\\b(?! *\\()|\\b%s *(\\?|&&)", word, word);
	GRegexCompileFlags flags = G_REGEX_RAW | G_REGEX_MULTILINE;
	return g_regex_match_simple(declares, added->str, flags, 0) && !has_body(added->str, name) &&
	       !g_regex_match_simple(asks, added->str, flags, 0);
}

/* The summary of our patch that brings what is missing, or NULL. Only with such a patch is it sure
 * that the project has the thing, and for this build. */
static const char *find_our_patch(const FixContext *context, Cause *spare)
{
	g_autoptr(GPtrArray) ours = fix_propose(context->view, context->report, spare);
	bool is_undeclared = spare->reason == REASON_MISSING_DEPENDENCY ||
	                     spare->reason == REASON_MISSING_SOURCE ||
	                     spare->reason == REASON_MISSING_SETTING;
	if (!ours->len || !is_undeclared)
		return NULL;

	const Candidate *best = ours->pdata[0];
	return best->fix->summary;
}

static const char *find_for_symbols(const FixContext *context, const Candidate *candidate,
                                    Cause *spare)
{
	FOR_EACH (const Missing *, symbol, context->missing)
		if (weakens_unchecked(candidate, symbol->parsed->leaf))
			return report_format(context->report,
			                     "it makes %s weak, so the link passes and its use may crash",
			                     symbol->name);

	const ProjectView *view = context->view;
	g_autoptr(Change) change = change_of_candidate(view, candidate, NULL);
	if (!change)
		return NULL;

	const char *ours = find_our_patch(context, spare);
	if (!ours)
		return NULL;

	FOR_EACH (const Provider *, provider, spare->providers) {
		bool is_own =
			provider->name && provider->where && tree_has_file(view->tree, provider->where);
		if (is_own && does_without(context, candidate, change, provider))
			return report_format(context->report,
			                     "it does without the %s that %s defines, and no build can tell "
			                     "whether that is right; to use that one, %s",
			                     (const char *)provider->symbols->pdata[0], provider->where, ours);
	}
	return NULL;
}

/* A file called `name` that the patch adds; NULL if it adds none, or only moves one. */
static const char *find_new_namesake(const SourceTree *before, const SourceTree *after,
                                     const char *name)
{
	const char *added = NULL;
	g_autoptr(GPtrArray) changed = tree_changed_paths(before, after);
	FOR_EACH (const char *, path, changed) {
		if (!g_str_equal(path_name(path), name))
			continue;
		if (!tree_has_file(after, path))
			return NULL;
		if (!tree_has_file(before, path))
			added = path;
	}
	return added;
}

static const char *find_for_header(const FixContext *context, const Candidate *candidate,
                                   Cause *spare)
{
	const char *added =
		find_new_namesake(context->view->tree, candidate->edited, path_name(spare->subject));
	const char *ours = added ? find_our_patch(context, spare) : NULL;
	if (!ours)
		return NULL;
	return report_format(context->report,
	                     "it adds %s in place of the header that the project has or generates, and "
	                     "no build can tell whether that is right; to use that one, %s",
	                     added, ours);
}

const char *bypass_find(const FixContext *context, const Candidate *candidate, Cause *spare)
{
	if (spare->kind == KIND_UNDEFINED_SYMBOL)
		return find_for_symbols(context, candidate, spare);
	if (spare->kind == KIND_MISSING_HEADER && spare->subject)
		return find_for_header(context, candidate, spare);
	return NULL;
}
