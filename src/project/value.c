#include "project/value.h"

#include "base/files.h"

const char *list_start(const char *text)
{
	return text && *text ? text : NULL;
}

bool list_next(const char **rest, GString *element)
{
	const char *at = *rest;
	if (!at)
		return false;
	g_string_truncate(element, 0);
	for (int brackets = 0;; at++) {
		size_t plain = strcspn(at, ";[]\\");
		g_string_append_len(element, at, plain);
		at += plain;
		if (!*at || (*at == ';' && !brackets))
			break;
		brackets += (*at == '[') - (*at == ']');
		at += at[0] == '\\' && at[1] == ';';
		g_string_append_c(element, *at);
	}
	*rest = *at ? at + 1 : NULL;
	return true;
}

static bool is_among(const char *value, const char *const *words)
{
	char first = g_ascii_toupper(*value);
	for (; *words; words++)
		if (first == **words && !g_ascii_strcasecmp(value, *words))
			return true;
	return false;
}

bool value_is_on(const char *value)
{
	return value && is_among(value, (const char *const[]){ "1", "ON", "YES", "TRUE", "Y", NULL });
}

bool value_is_off(const char *value)
{
	static const char *const words[] = { "", "0", "OFF", "NO", "FALSE", "N", "IGNORE", NULL };
	if (!value || is_among(value, words))
		return true;
	const char *dash = strrchr(value, '-');
	return strcmp(dash ? dash + 1 : value, "NOTFOUND") == 0;
}

static uint64_t next_version_part(const char **at)
{
	uint64_t part = 0;
	while (g_ascii_isdigit(**at))
		part = part * 10 + (*(*at)++ - '0');
	*at += **at == '.';
	return part;
}

int version_compare(const char *a, const char *b)
{
	while (g_ascii_isdigit(*a) || g_ascii_isdigit(*b)) {
		uint64_t left = next_version_part(&a), right = next_version_part(&b);
		if (left != right)
			return left < right ? -1 : 1;
	}
	return 0;
}

bool order_satisfies(int order, const char *relation)
{
	if (order == 0)
		return g_str_has_suffix(relation, "EQUAL");
	return g_str_has_prefix(relation, order < 0 ? "LESS" : "GREATER");
}

static bool is_tidy(const char *path)
{
	for (; (path = strchr(path, '/')); path++)
		if (!path[1] || path[1] == '/' || path[1] == '.')
			return false;
	return true;
}

char *path_resolve(const char *base, const char *path)
{
	g_autofree char *full =
		path_is_absolute(path) ? g_strdup(path) : g_strconcat(base, "/", path, NULL);
	if (*full != '/' || is_tidy(full))
		return g_steal_pointer(&full);
	return g_canonicalize_filename(full + strspn(full, "/") - 1, "/");
}
