#include "base/text.h"

static bool changes_direction(gunichar c)
{
	return (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

char *text_printable(const char *text)
{
	g_autofree char *valid = g_utf8_make_valid(text, -1);
	GString *printable = g_string_new(NULL);
	for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
		gunichar c = g_utf8_get_char(at);
		if (c == '\n' || c == '\t' || !(g_unichar_iscntrl(c) || changes_direction(c)))
			g_string_append_unichar(printable, c);
	}
	return g_string_free(printable, false);
}

const char *text_plural(size_t count)
{
	return count == 1 ? "" : "s";
}

size_t text_bom_length(const char *text)
{
	return g_str_has_prefix(text, TEXT_BOM) ? strlen(TEXT_BOM) : 0;
}

bool name_among(const char *text, const char *names)
{
	if (!*text || *text == ' ')
		return false;
	for (const char *at = names; (at = strchr(at, *text)); at++) {
		if (at > names && at[-1] != ' ')
			continue;
		size_t same = 1;
		while (text[same] && text[same] == at[same] && at[same] != ' ')
			same++;
		if (!text[same] && (!at[same] || at[same] == ' '))
			return true;
	}
	return false;
}

static uint64_t mix(uint64_t hash, uint64_t bytes)
{
	hash = (hash ^ bytes) * 0x9e3779b97f4a7c15;
	return hash ^ hash >> 32;
}

guint value_hash(const void *text)
{
	const char *at = text, *end = at + strlen(at);
	uint64_t hash = end - at, bytes = 0;
	if (end - at < 8) {
		while (at < end)
			bytes = bytes << 8 | (guchar)*at++;
		return mix(hash, bytes);
	}
	for (; end - at > 8; at += 8) {
		memcpy(&bytes, at, 8);
		hash = mix(hash, bytes);
	}
	memcpy(&bytes, end - 8, 8);
	return mix(hash, bytes);
}

bool text_parse_size(const char *text, int64_t *bytes, GError **error)
{
	static const char units[] = "KMGT";
	g_auto(GStrv) parts =
		g_regex_split_simple("^(\\d{1,18}) *(?:([KMGT])i?)?B?$", text, G_REGEX_CASELESS, 0);
	if (g_strv_length(parts) < 3)
		return fail(error, ERROR_INPUT, "'%s' is no size such as 500M or 2G", text);
	int64_t count = g_ascii_strtoll(parts[1], NULL, 10);
	int shift = *parts[2] ? 10 * (int)(strchr(units, g_ascii_toupper(*parts[2])) - units + 1) : 0;
	if (count > G_MAXINT64 >> shift)
		return fail(error, ERROR_INPUT, "%s is too large", text);
	*bytes = count << shift;
	return true;
}

void text_keep_end(GString *end, size_t least, const char *bytes, size_t length)
{
	if (end->len > 2 * least)
		g_string_erase(end, 0, (gssize)(end->len - least));
	g_string_append_len(end, bytes, (gssize)length);
}
