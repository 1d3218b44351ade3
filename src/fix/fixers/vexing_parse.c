/* The most vexing parse. The cure is a pair of parentheses around the first argument: braces would
 * prefer an initializer_list constructor, and refuse a narrowing argument. */
#include "base/text.h"
#include "fix/code_edit.h"
#include "fix/fixers/fixers.h"
#include "fix/fixers/vexing_sites.h"
#include "fix/locate/code_facts.h"

/* A file that the log complains of. */
typedef struct {
	const char *path;
	const Outline *outline;
	GHashTable *lines;     /* the set of those that the log names */
	GHashTable *explained; /* those that use an object which is to be mended */
	GPtrArray *sites;      /* of VexingSite */
	GPtrArray *chosen;     /* those of them to mend */
} Suspect;

static void free_suspect(void *data)
{
	Suspect *suspect = data;
	g_hash_table_unref(suspect->lines);
	g_hash_table_unref(suspect->explained);
	g_ptr_array_unref(suspect->chosen);
	g_ptr_array_unref(suspect->sites);
	g_free(suspect);
}

static void add_complaint(FixContext *context, GPtrArray *suspects, const char *logged,
                          unsigned line)
{
	const char *path = logged ? context_find_file(context, logged) : NULL;
	const Outline *outline = path ? source_index_outline(context->sources, path) : NULL;
	if (!outline || source_is_c(path))
		return;
	Suspect *found = NULL;
	FOR_EACH (Suspect *, suspect, suspects)
		if (suspect->outline == outline)
			found = suspect;
	if (!found) {
		found = g_new(Suspect, 1);
		*found = (Suspect){ path,
			                outline,
			                g_hash_table_new(NULL, NULL),
			                g_hash_table_new(NULL, NULL),
			                vexing_sites_find(context->sources, outline),
			                g_ptr_array_new() };
		g_ptr_array_add(suspects, found);
	}
	g_hash_table_add(found->lines, GUINT_TO_POINTER(line));
}

static GPtrArray *find_suspects(FixContext *context)
{
	const Cause *cause = context->cause;
	GPtrArray *suspects = g_ptr_array_new_with_free_func(free_suspect);
	add_complaint(context, suspects, cause->file, cause->line);
	FOR_EACH (const Site *, site, cause->sites)
		add_complaint(context, suspects, site->file, site->line);
	/* An error inside a template or a macro names the user's line only in a note. */
	g_autoptr(GRegex) place =
		g_regex_new("([\\w./\\\\+-]+\\.\\w+)[:(](\\d+)", G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	g_regex_match(place, cause->excerpt ? cause->excerpt : "", 0, &match);
	for (; g_match_info_matches(match); g_match_info_next(match, NULL)) {
		g_autofree char *file = g_strdelimit(g_match_info_fetch(match, 1), "\\", '/');
		g_autofree char *line = g_match_info_fetch(match, 2);
		add_complaint(context, suspects, file, g_ascii_strtoull(line, NULL, 10));
	}
	return suspects;
}

static bool is_named(const Suspect *suspect, unsigned line)
{
	return g_hash_table_contains(suspect->lines, GUINT_TO_POINTER(line));
}

static bool declaration_is_named(const Suspect *suspect, const VexingSite *site)
{
	for (unsigned line = site->line; line <= site->last_line; line++)
		if (is_named(suspect, line))
			return true;
	return false;
}

static bool use_is_named(const Suspect *suspect, const VexingSite *site)
{
	for (guint at = 0; at < site->uses->len; at++)
		if (is_named(suspect, g_array_index(site->uses, unsigned, at)))
			return true;
	return false;
}

static void explain_uses(Suspect *suspect, const VexingSite *site)
{
	for (guint at = 0; at < site->uses->len; at++)
		g_hash_table_add(suspect->explained,
		                 GUINT_TO_POINTER(g_array_index(site->uses, unsigned, at)));
}

/* By the source alone. */
static bool is_plainly_vexed(const VexingSite *site, bool msvc)
{
	if (!site->first)
		return site->used_as_object && !site->called;
	return site->of_types && (msvc || !site->by_msvc);
}

/* Whether the log names a use of it on a line that no plainer site accounts for. */
static bool use_is_unexplained(const Suspect *suspect, const VexingSite *site)
{
	for (guint at = 0; at < site->uses->len; at++) {
		unsigned line = g_array_index(site->uses, unsigned, at);
		if (is_named(suspect, line) &&
		    !g_hash_table_contains(suspect->explained, GUINT_TO_POINTER(line)))
			return true;
	}
	return false;
}

/* With the log's help. */
static bool is_blamed(const Suspect *suspect, const VexingSite *site, bool log_says_vexed,
                      bool msvc)
{
	bool on_declaration = declaration_is_named(suspect, site);
	if (is_plainly_vexed(site, msvc))
		return use_is_named(suspect, site) || (on_declaration && log_says_vexed);
	bool on_use = use_is_unexplained(suspect, site);
	/* Compilers also warn of "int helper();" where a function is meant. */
	if (!site->first)
		return !site->called &&
		       ((site->in_function && on_use) ||
		        (log_says_vexed && on_declaration && (site->uses->len > 0 || !site->of_builtin)));
	/* In "Reader r(open(x));" the complaint may be about x, if that was taken for a function. */
	return log_says_vexed && (on_declaration || (on_use && (msvc || !site->by_msvc))) &&
	       !g_hash_table_contains(suspect->explained, GUINT_TO_POINTER(site->line));
}

/* `first` is the file that the cause itself names. */
static void choose_sites(Suspect *suspect, const FixContext *context, bool first)
{
	const Cause *cause = context->cause;
	bool msvc = (cause->code && *cause->code == 'C') ||
	            g_strcmp0(context->report->facts.compiler, "MSVC") == 0;
	bool log_says_vexed = cause->kind == KIND_VEXING_PARSE, any_blamed = first && log_says_vexed;
	FOR_EACH (const VexingSite *, site, suspect->sites)
		if (is_plainly_vexed(site, msvc))
			explain_uses(suspect, site);
	FOR_EACH (VexingSite *, site, suspect->sites) {
		bool blamed = is_blamed(suspect, site, log_says_vexed, msvc);
		any_blamed |= blamed;
		/* A compiler stops at its limit of errors, and says nothing of an unused object. */
		if (blamed || (site->in_function && is_plainly_vexed(site, msvc))) {
			g_ptr_array_add(suspect->chosen, site);
			explain_uses(suspect, site);
		}
	}
	if (!any_blamed)
		g_ptr_array_set_size(suspect->chosen, 0);
}

/* Empty braces choose the default constructor, even beside an initializer_list one. */
static void mend(CodeEdit *edit, const Suspect *suspect, const VexingSite *site, bool braces)
{
	const char *file = suspect->path;
	if (site->first) {
		code_edit_insert(edit, file, suspect->outline, site->first, "(");
		code_edit_insert(edit, file, suspect->outline, site->first_end, ")");
	} else {
		code_edit_replace(edit, file, suspect->outline, site->open, 1, braces ? "{" : "");
		code_edit_replace(edit, file, suspect->outline, site->close, 1, braces ? "}" : "");
	}
}

static void propose(FixContext *context, const GPtrArray *suspects, const char *summary,
                    bool braces)
{
	g_autoptr(CodeEdit) edit = code_edit_new();
	FOR_EACH (const Suspect *, suspect, suspects)
		FOR_EACH (const VexingSite *, site, suspect->chosen)
			mend(edit, suspect, site, braces);
	Candidate *candidate = code_edit_propose(edit, context, summary);
	if (!candidate)
		return;
	FOR_EACH (const Target *, failed, context->failed)
		candidate_touch(candidate, failed);
	FOR_EACH (const Suspect *, suspect, suspects)
		FOR_EACH (const VexingSite *, site, suspect->chosen)
			report_add_line(context->report, candidate->fix->evidence,
			                "%s:%u declares a function `%s`, not an object", suspect->path,
			                site->line, site->name);
}

/* "std::unique_lock<std::mutex> lock();" has lost its mutex, and as an object it would compile. */
static const VexingSite *find_empty_lock(const GPtrArray *suspects)
{
	FOR_EACH (const Suspect *, suspect, suspects) {
		FOR_EACH (const VexingSite *, site, suspect->chosen) {
			g_autofree char *head = g_strndup(site->start, site->open - site->start);
			if (!site->first && !site->uses->len &&
			    g_regex_match_simple("\\b(unique|shared|scoped)_lock\\b", head, G_REGEX_RAW, 0))
				return site;
		}
	}
	return NULL;
}

void fix_vexing_parse(FixContext *context)
{
	g_autoptr(GPtrArray) suspects = find_suspects(context);
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	guint count = 0;
	FOR_EACH (Suspect *, suspect, suspects) {
		choose_sites(suspect, context, suspect == suspects->pdata[0]);
		count += suspect->chosen->len;
		FOR_EACH (const VexingSite *, site, suspect->chosen)
			strings_add_once(names, site->name);
	}
	if (count == 0)
		return;
	const char *list = facts_list(context, names);
	g_autofree char *title =
		g_strdup_printf("%s %s", list,
	                    names->len == 1 ? "is read as a function, not as an object"
	                                    : "are read as functions, not as objects");
	context_correct_kind(context, KIND_VEXING_PARSE);
	context_conclude(context, REASON_NONE, title,
	                 "C++ reads whatever can be a declaration as one. Put a second pair of "
	                 "parentheses around the first argument, or write empty braces where there is "
	                 "none. Braces around arguments could select an initializer_list constructor.");

	const VexingSite *lock = find_empty_lock(suspects);
	if (lock) {
		context_add_evidence(context, "as an object without its mutex, `%s` would lock nothing",
		                     lock->name);
		return;
	}

	g_autofree char *summary =
		g_strdup_printf("make %s %s (%u site%s)", list, names->len == 1 ? "an object" : "objects",
	                    count, text_plural(count));
	propose(context, suspects, summary, true);
	g_autofree char *old_summary = g_strconcat(summary, ", without C++11's braces", NULL);
	propose(context, suspects, old_summary, false);
}
