#include "finding/cause_match.h"

static bool same_text(const char *a, const char *b)
{
	return a && b && g_str_equal(a, b);
}

static guint shared_symbols(const Cause *cause, const GPtrArray *causes)
{
	g_autoptr(GHashTable) known = g_hash_table_new(g_str_hash, g_str_equal);
	FOR_EACH (const Cause *, other, causes)
		if (other->logged_kind == cause->logged_kind)
			FOR_EACH (char *, symbol, other->symbols)
				g_hash_table_add(known, symbol);
	guint count = 0;
	FOR_EACH (const char *, symbol, cause->symbols)
		count += g_hash_table_contains(known, symbol);
	return count;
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
	return same_text(cause->fingerprint, other->fingerprint) ||
	       has_site(cause, other->file, other->line) || has_site(other, cause->file, cause->line);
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
	return cause_match_weight(cause, causes) >= (goes_by_symbols(cause) ? cause->symbols->len : 1);
}

static bool breaks(const Cause *cause, const char *target)
{
	return !target || !cause->target || g_str_equal(cause->target, target) ||
	       strings_have(cause->targets, target);
}

Cause *cause_match_find(const Cause *cause, const GPtrArray *causes)
{
	g_autoptr(GPtrArray) one = g_ptr_array_new();
	g_ptr_array_set_size(one, 1);
	FOR_EACH (Cause *, other, causes) {
		one->pdata[0] = other;
		if (breaks(other, cause->target) && cause_match_covered(cause, one))
			return other;
	}
	return NULL;
}
