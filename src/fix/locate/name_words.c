#include "fix/locate/name_words.h"

#include "base/text.h"

/* Two names that differ in one of these pairs are two functions, whatever else speaks for one. */
static const char *const opposites[][2] = {
	{ "open", "close" },
	{ "start", "stop" },
	{ "begin", "end" },
	{ "enable", "disable" },
	{ "add", "remove" },
	{ "push", "pop" },
	{ "min", "max" },
	{ "read", "write" },
	{ "load", "save" },
	{ "load", "store" },
	{ "get", "set" },
	{ "first", "last" },
	{ "encode", "decode" },
	{ "encrypt", "decrypt" },
	{ "show", "hide" },
	{ "up", "down" },
	{ "create", "destroy" },
	{ "acquire", "release" },
	{ "left", "right" },
	{ "on", "off" },
	{ "allow", "deny" },
	{ "grant", "revoke" },
	{ "send", "receive" },
	{ "next", "prev" },
	{ "attach", "detach" },
	{ "insert", "erase" },
	{ "inc", "dec" },
	{ "", "un" },
	{ "", "dis" },
	{ "", "de" },
	{ "", "not" },
	{ "", "in" },
	{ "", "no" },
	{ "use", "no" },
	{ "use", "skip" },
	{ "enable", "no" },
	{ "allow", "forbid" },
	{ "visible", "hidden" },
	{ "include", "exclude" },
};

/* The spellings of one unit stand in one row. */
static const char *const units[] = {
	"ns nsec nano nanosecond",
	"us usec micro microsecond",
	"ms msec msecs milli millisecond",
	"s sec secs second",
	"minute",
	"hour",
	"day",
	"tick",
	"bit",
	"byte",
	"kb kib kilobyte",
	"mb mib megabyte",
	"gb gib gigabyte",
	"hz",
	"khz",
	"mhz",
	"deg degree",
	"rad radian",
	"mm millimeter millimetre",
	"cm",
	"meter metre",
	"km",
	"celsius",
	"fahrenheit",
	"kelvin",
	"pct percent",
	"ratio fraction",
	"cent",
	"dollar",
};

static bool starts_word(const char *name, const char *at)
{
	if (at == name || !g_ascii_isupper(*at))
		return false;
	return !g_ascii_isupper(at[-1]) || g_ascii_islower(at[1]);
}

/* In lower case and in the singular. */
static GPtrArray *words_of(const char *name)
{
	g_autoptr(GString) spaced = g_string_new("");
	for (const char *at = name; *at; at++) {
		if (starts_word(name, at))
			g_string_append_c(spaced, '_');
		g_string_append_c(spaced, g_ascii_tolower(*at));
	}

	GPtrArray *words = g_ptr_array_new_with_free_func(g_free);
	g_auto(GStrv) parts = g_strsplit(spaced->str, "_", -1);
	for (char **part = parts; *part; part++) {
		size_t length = strlen(*part);
		bool is_plural = length > strlen("abs") && g_str_has_suffix(*part, "s") &&
		                 !g_str_has_suffix(*part, "ss") && !name_among(*part, "https msecs secs");
		bool is_prefix = part == parts && part[1] && name_among(*part, "k m"); /* kMost, m_count */
		if (length && !is_prefix)
			g_ptr_array_add(words, g_strndup(*part, length - is_plural));
	}
	return words;
}

/* ResetCounter is counter_reset. But row_column is not column_row, nor count_resets reset_count. */
static bool has_one_verb(const GPtrArray *words)
{
	guint verbs = 0;
	FOR_EACH (const char *, word, words)
		if (name_among(word, "add append build check clear close count create delete destroy draw "
		                     "dump find flush free get init insert load lock make new open parse "
		                     "pop print push put read remove reset run save send set start stop "
		                     "update write"))
			verbs++;
	return verbs == 1;
}

bool names_have_same_words(const char *one, const char *other)
{
	g_autoptr(GPtrArray) left = words_of(one);
	g_autoptr(GPtrArray) right = words_of(other);
	if (has_one_verb(left) && left->len == 2) {
		strings_sort(left);
		strings_sort(right);
	}

	g_autofree char *left_text = strings_join(left, "");
	g_autofree char *right_text = strings_join(right, "");
	return *left_text && g_str_equal(left_text, right_text);
}

char *name_plain_letters(const char *name)
{
	GString *letters = g_string_ascii_down(g_string_new(name));
	g_string_replace(letters, "_", "", 0);
	return g_string_free(letters, false);
}

/* Whether `one` becomes `other` when `to` takes the place of one `from`. */
static bool becomes(const char *one, const char *other, const char *from, const char *to)
{
	for (const char *at = one; *at; at++) {
		if (!g_str_has_prefix(at, from))
			continue;

		g_autofree char *changed =
			g_strdup_printf("%.*s%s%s", (int)(at - one), one, to, at + strlen(from));
		if (g_str_equal(changed, other))
			return true;
	}
	return false;
}

static bool names_are_opposites(const char *one_name, const char *other_name)
{
	g_autofree char *one = name_plain_letters(one_name);
	g_autofree char *other = name_plain_letters(other_name);
	for (size_t row = 0; row < G_N_ELEMENTS(opposites); row++)
		if (becomes(one, other, opposites[row][0], opposites[row][1]) ||
		    becomes(other, one, opposites[row][0], opposites[row][1]))
			return true;
	return false;
}

/* The row of the last unit among the name's words; -1 without one. */
static int unit_of(const char *name)
{
	int unit = -1;
	g_autoptr(GPtrArray) words = words_of(name);
	FOR_EACH (const char *, word, words)
		for (int row = 0; row < (int)G_N_ELEMENTS(units); row++)
			if (name_among(word, units[row]) && (word_at || word[1])) /* s_count is static */
				unit = row;
	return unit;
}

bool names_differ_in_unit(const char *one, const char *other)
{
	int mine = unit_of(one), theirs = unit_of(other);
	return mine >= 0 && theirs >= 0 && mine != theirs;
}

const char *names_why_no_rename(const char *old, const char *new)
{
	if (names_differ_in_unit(old, new))
		return "the names have different units";
	if (names_are_opposites(old, new))
		return "the names are opposites";
	return NULL;
}
