#include "finding/cause_match.h"

static bool same_text(const char *a, const char *b)
{
	return a && b && g_str_equal(a, b);
}

bool cause_names_target(const Cause *cause, const char *target)
{
	return target && (same_text(cause->target, target) || strings_have(cause->targets, target));
}

static void add_symbols(GHashTable *set, const Cause *cause)
{
	FOR_EACH (char *, symbol, cause->symbols)
		g_hash_table_add(set, symbol);
}

static guint count_symbols_in(GHashTable *set, const Cause *cause)
{
	guint count = 0;
	FOR_EACH (const char *, symbol, cause->symbols)
		if (g_hash_table_contains(set, symbol))
			count++;
	return count;
}

static guint shared_symbols(const Cause *cause, const GPtrArray *causes)
{
	g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
	FOR_EACH (const Cause *, other, causes)
		if (other->logged_kind == cause->logged_kind)
			add_symbols(known, other);
	return count_symbols_in(known, cause);
}

static bool has_site(const Cause *cause, const char *file, unsigned line)
{
	FOR_EACH (const Site *, site, cause->sites)
		if (same_text(site->file, file) && site->line == line)
			return true;
	return same_text(cause->file, file) && cause->line == line;
}

static bool is_alike(const Cause *cause, const Cause *other)
{
	if (cause->logged_kind != other->logged_kind)
		return false;
	if (cause->subject && other->subject)
		return g_str_equal(cause->subject, other->subject);
	if (same_text(cause->fingerprint, other->fingerprint))
		return true;
	return has_site(cause, other->file, other->line) || has_site(other, cause->file, cause->line);
}

static bool goes_by_symbols(const Cause *cause)
{
	return cause->symbols->len && kind_group(cause->logged_kind) == GROUP_LINK;
}

guint cause_match_weight(const Cause *cause, const GPtrArray *causes)
{
	if (goes_by_symbols(cause))
		return shared_symbols(cause, causes);

	guint weight = 0;
	FOR_EACH (const Cause *, other, causes)
		if (is_alike(cause, other))
			weight += MAX(1, other->sites->len);
	return weight;
}

bool cause_match_covered(const Cause *cause, const GPtrArray *causes)
{
	guint weight = cause_match_weight(cause, causes);
	if (goes_by_symbols(cause))
		return weight >= cause->symbols->len;
	return weight > 0;
}

Cause *cause_match_find(const Cause *cause, const GPtrArray *causes)
{
	g_autoptr(GPtrArray) one = g_ptr_array_new();
	g_ptr_array_set_size(one, 1);

	FOR_EACH (Cause *, other, causes) {
		bool both_have_targets = cause->target && other->target;
		if (both_have_targets && !cause_names_target(other, cause->target))
			continue;

		one->pdata[0] = other;
		if (cause_match_covered(cause, one))
			return other;
	}
	return NULL;
}

static bool has_all_symbols(const Cause *whole, const Cause *part)
{
	g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
	add_symbols(known, whole);
	return count_symbols_in(known, part) == part->symbols->len;
}

Cause *cause_match_find_strict(const Cause *cause, const Report *report)
{
	Cause *same = report_find_cause(report, cause->fingerprint);
	if (same || !cause->symbols->len)
		return same;

	FOR_EACH (Cause *, other, report->causes) {
		if (cause->target && !cause_names_target(other, cause->target))
			continue;

		/* Not the logged kind: `report` came as JSON, which has only the kind it ended with. */
		if (other->kind == cause->kind && has_all_symbols(other, cause))
			return other;
	}
	return NULL;
}
