#include "fix/fixers/load_history.h"

#include "git/changes.h"
#include "git/commit.h"
#include "symbols/name.h"
#include "symbols/source_history.h"

#define MAX_SYMBOLS 3
#define MAX_OTHER_BRANCHES 3

typedef struct {
	Report *report;
	const char *repository, *revision, *cache_folder;
	HistoryBudget budget;
} Search;

/* What is loaded may be of this revision, and its user of a newer branch. */
static SymbolChange *find_on_other_branches(Search *search, const char *symbol)
{
	g_autoptr(GPtrArray) refs = changes_list_refs(search->repository, search->revision);
	guint tried = 0;
	for (guint at = refs ? refs->len : 0; at-- > 0 && tried < MAX_OTHER_BRANCHES;) {
		const RefName *ref = refs->pdata[at];
		if (ref->is_tag)
			continue;
		tried++;
		SymbolChange *change = source_history_find(search->repository, ref->name, symbol,
		                                           search->cache_folder, &search->budget);
		if (change)
			return change;
	}
	return NULL;
}

static const char *describe_change(Report *report, const SymbolChange *change, const char *name)
{
	if (change->before == PRESENCE_INLINE)
		return report_format(report, "moved `%s` from an inline definition into %s", name,
		                     change->file);
	if (change->after == PRESENCE_INLINE)
		return report_format(report, "made `%s` inline, and took it out of %s", name, change->file);
	return report_format(report, change->after ? "added `%s` to %s" : "removed `%s` from %s", name,
	                     change->file);
}

static void list_refs(Report *report, Cause *cause, const GPtrArray *refs, bool tags, bool having)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	/* The first releases with the commit matter, and the last ones without it. */
	FOR_EACH (const RefName *, ref, refs)
		if (ref->is_tag == tags && ref->has_commit == having)
			g_ptr_array_insert(names, tags && having ? -1 : 0, ref->name);
	g_autofree char *list = strings_enumerate(names, 4);
	if (names->len > 0 || (tags && having))
		report_add_line(report, cause->evidence, "%s %s that commit: %s",
		                tags ? "tags" : "branches", having ? "with" : "without",
		                names->len > 0 ? list : "none");
}

static void tell(const Search *search, Cause *cause, const SymbolChange *change, const char *name)
{
	Report *report = search->report;
	g_autoptr(Commit) commit = commit_read(search->repository, change->hash, NULL);
	g_autoptr(GPtrArray) refs = changes_list_refs(search->repository, change->hash);
	report_add_line(report, cause->evidence, "commit %.10s \"%s\" %s", change->hash,
	                commit ? commit->subject : "", describe_change(report, change, name));
	for (int row = 0; refs && row < 4; row++)
		list_refs(report, cause, refs, row < 2, row % 2 == 0);
	bool newer = change->after == PRESENCE_LIBRARY;
	cause->title =
		report_format(report, "`%s` is missing: built against %s library than the one loaded", name,
	                  newer ? "a newer" : "an older");
	cause->advice = report_format(
		report,
		"By the history, only a library built %s commit %.10s has this symbol. Load such a "
		"library, "
		"or rebuild its user against the headers of the one that is loaded. If the two are of one "
		"commit already, check that the library exports the symbol and is among the user's links.",
		newer ? "with" : "before", change->hash);
}

static bool explain(Search *search, Cause *cause, const char *symbol)
{
	g_autoptr(SymbolName) name = symbol_name_parse(symbol);
	if (g_str_has_prefix(name->qualified, "std::") || g_str_has_prefix(name->qualified, "__") ||
	    strstr(symbol, "@GLIBC"))
		return false;
	g_autoptr(SymbolChange) change = source_history_find(
		search->repository, search->revision, symbol, search->cache_folder, &search->budget);
	if (!change)
		change = find_on_other_branches(search, symbol);
	if (change)
		tell(search, cause, change, name->qualified);
	return change != NULL;
}

void fix_explain_load_symbols(Report *report, const char *repository, const char *revision,
                              const char *cache_folder)
{
	Search search = { report, repository, revision ? revision : "HEAD", cache_folder,
		              HISTORY_BUDGET };
	guint tried = 0;
	FOR_EACH (Cause *, cause, report->causes) {
		FOR_EACH (const char *, symbol, cause->symbols)
			if (cause->kind != KIND_LOAD_SYMBOL || tried++ >= MAX_SYMBOLS ||
			    explain(&search, cause, symbol))
				break;
	}
}
