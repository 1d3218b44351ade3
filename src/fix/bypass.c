#include "fix/bypass.h"

#include "base/diff.h"
#include "base/files.h"
#include "fix/gates/change.h"
#include "fix/gates/test_code.h"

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

/* Whether the patch has the name in more places than before. */
static bool adds_name(const Candidate *candidate, const char *name)
{
	g_autoptr(GPtrArray) changes = diff_changes(candidate->fix->patch);
	FOR_EACH (const DiffChange *, change, changes)
		if (strstr(change->added->str, name) && !strstr(change->removed->str, name))
			return true;
	return false;
}

static bool gives_test_a_double(const FixContext *context, const Candidate *candidate)
{
	FOR_EACH (const Target *, failed, context->failed)
		if (!test_code_has_target(context->tests, failed))
			return false;

	g_autoptr(GPtrArray) changed = tree_changed_paths(context->view->tree, candidate->edited);
	FOR_EACH (const char *, path, changed) {
		FOR_EACH (const Target *, owner, context_owners(context, path))
			if (!test_code_has_target(context->tests, owner))
				return false;
	}

	FOR_EACH (const Missing *, symbol, context->missing)
		if (adds_name(candidate, symbol->parsed->leaf))
			return true;
	return false;
}

/* One of the project's own files that a patch of ours would bring, and that the candidate leaves
 * alone. A patch that edits it may have moved the definition. */
static const Provider *find_unused_provider(const FixContext *context, const Candidate *candidate,
                                            const Cause *cause)
{
	const SourceTree *tree = context->view->tree;
	g_autoptr(GPtrArray) changed = tree_changed_paths(tree, candidate->edited);
	FOR_EACH (const Provider *, provider, cause->providers)
		if (provider->name && provider->where && tree_has_file(tree, provider->where) &&
		    !strings_have(changed, provider->where))
			return provider;
	return NULL;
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
	g_autofree char *defines = g_strdup_printf("\\b%s *\\([^;{]*\\)[^;{()]*\\{", word);
	g_autofree char *asks =
		g_strdup_printf("\\bif\\b.*\\b%s\\b(?! *\\()|\\b%s *(\\?|&&)", word, word);
	GRegexCompileFlags flags = G_REGEX_RAW | G_REGEX_MULTILINE;
	return g_regex_match_simple(declares, added->str, flags, 0) &&
	       !g_regex_match_simple(defines, added->str, flags, 0) &&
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
	if (!change || brings_existing_code(view, change) || gives_test_a_double(context, candidate))
		return NULL;

	const char *ours = find_our_patch(context, spare);
	const Provider *provider = ours ? find_unused_provider(context, candidate, spare) : NULL;
	if (!provider)
		return NULL;

	return report_format(context->report,
	                     "it does without the %s that %s defines, and no build can tell whether "
	                     "that is right; to use that one, %s",
	                     (const char *)provider->symbols->pdata[0], provider->where, ours);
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
		if (tree_has_file(before, path))
			return NULL;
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
