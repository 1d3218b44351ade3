#include "diagnose/diagnostic.h"

#include <stddef.h>
#include <stdlib.h>

#define MAX_FILLED_CHARACTERS 160
#define NO_FIELD (-1)

static const struct {
	const char *name;
	size_t offset;
	bool numeric;
} fields[] = {
	{ "tool", offsetof(Diagnostic, tool), false },
	{ "code", offsetof(Diagnostic, code), false },
	{ "message", offsetof(Diagnostic, message), false },
	{ "file", offsetof(Diagnostic, file), false },
	{ "subject", offsetof(Diagnostic, subject), false },
	{ "target", offsetof(Diagnostic, target), false },
	{ "symbol", offsetof(Diagnostic, symbol), false },
	{ "mangled", offsetof(Diagnostic, mangled), false },
	{ "object", offsetof(Diagnostic, object), false },
	{ "library", offsetof(Diagnostic, library), false },
	{ "function", offsetof(Diagnostic, function), false },
	{ "name", offsetof(Diagnostic, name), false },
	{ "output", offsetof(Diagnostic, output), false },
	{ "text", offsetof(Diagnostic, text), false },
	{ "source", offsetof(Diagnostic, source), false },
	{ "unit", offsetof(Diagnostic, unit), false },
	{ "includer", offsetof(Diagnostic, includer), false },
	{ "line", offsetof(Diagnostic, line), true },
	{ "column", offsetof(Diagnostic, column), true },
};

static void *slot(const Diagnostic *diagnostic, size_t field)
{
	return (char *)diagnostic + fields[field].offset;
}

static int field_named(const char *name, char closer)
{
	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
		if (g_str_has_prefix(name, fields[i].name) && name[strlen(fields[i].name)] == closer)
			return (int)i;
	return NO_FIELD;
}

unsigned diagnostic_fields_captured(const char *pattern)
{
	unsigned captured = 0;
	for (const char *at = pattern; (at = strchr(at, '<')); at++) {
		int field = field_named(at + 1, '>');
		if (field != NO_FIELD)
			captured |= 1U << field;
	}
	return captured;
}

void diagnostic_capture(Diagnostic *draft, const GMatchInfo *match, unsigned captured,
                        GStringChunk *pool)
{
	const char *text = g_match_info_get_string(match);
	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
		if (!(captured & 1U << i))
			continue;

		int start, end;
		if (!g_match_info_fetch_named_pos(match, fields[i].name, &start, &end) || start >= end)
			continue;

		if (fields[i].numeric)
			*(unsigned *)slot(draft, i) = strtoul(text + start, NULL, 10);
		else
			*(const char **)slot(draft, i) =
				g_string_chunk_insert_len(pool, text + start, end - start);
	}
}

Diagnostic *diagnostic_copy(const Diagnostic *draft, GStringChunk *pool, size_t *bytes)
{
	Diagnostic *copy = g_memdup2(draft, sizeof *draft);
	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
		if (fields[i].numeric)
			continue;

		const char **text = slot(copy, i);
		if (*text) {
			*bytes += strlen(*text);
			*text = g_string_chunk_insert(pool, *text);
		}
	}
	return copy;
}

void diagnostic_free(Diagnostic *diagnostic)
{
	g_slist_free(diagnostic->notes);
	g_free(diagnostic);
}

static bool append_field(GString *into, const Diagnostic *diagnostic, size_t field)
{
	if (fields[field].numeric) {
		unsigned number = *(unsigned *)slot(diagnostic, field);
		g_string_append_printf(into, "%u", number);
		return number != 0;
	}

	const char *text = *(const char **)slot(diagnostic, field);
	if (!text)
		return false;

	g_autofree char *valid = g_utf8_make_valid(text, -1);
	bool cut = g_utf8_strlen(valid, -1) > MAX_FILLED_CHARACTERS;
	if (cut)
		*g_utf8_offset_to_pointer(valid, MAX_FILLED_CHARACTERS) = '\0';
	g_string_append_printf(into, "%s%s", valid, cut ? "..." : "");
	return true;
}

static bool starts_optional_part(const char *at)
{
	return *at == '[' && at[1 + strcspn(at + 1, "[]{")] == '{' && strchr(at, ']');
}

char *diagnostic_fill(const Diagnostic *diagnostic, const char *template)
{
	g_autoptr(GString) text = g_string_new(NULL);
	bool in_optional = false;
	bool optional_is_complete = true;
	size_t optional_start = 0;

	for (const char *at = template; *at; at++) {
		int field = NO_FIELD;
		if (*at == '{')
			field = field_named(at + 1, '}');

		if (field != NO_FIELD) {
			if (!append_field(text, diagnostic, field)) {
				if (!in_optional)
					return NULL;
				optional_is_complete = false;
			}
			at = strchr(at, '}');
		} else if (!in_optional && starts_optional_part(at)) {
			in_optional = true;
			optional_is_complete = true;
			optional_start = text->len;
		} else if (in_optional && *at == ']') {
			if (!optional_is_complete)
				g_string_truncate(text, optional_start);
			in_optional = false;
		} else {
			g_string_append_c(text, *at);
		}
	}
	return g_strdup(text->str);
}
