#include "symbols/source_path.h"

#include "base/file_kinds.h"
#include "base/files.h"

bool source_is_header(const char *path)
{
	FileKind kind = file_kind(path);
	return kind == FILE_HEADER || kind == FILE_DEF;
}

bool source_is_code(const char *path)
{
	return file_kind(path) == FILE_SOURCE || source_is_header(path);
}

char *source_made_from(const char *path)
{
	g_autofree char *name = g_str_has_suffix(path, ".in") ? path_stem(path) : NULL;
	return name && source_is_code(name) && !source_is_header(name) ? g_steal_pointer(&name) : NULL;
}

bool source_is_c(const char *path)
{
	return g_str_has_suffix(path, ".c") || g_str_has_suffix(path, ".c.in") ||
	       g_str_has_suffix(path, ".m");
}

unsigned source_nearness(const char *left, const char *right)
{
	unsigned folders = 0;
	for (; *left && *left == *right; left++, right++)
		folders += *left == '/';
	return 2 * folders + (!strchr(left, '/') && !strchr(right, '/'));
}

char *source_path_from(const char *folder, const char *file)
{
	GString *way = g_string_new(NULL);
	g_autofree char *base = g_strdup(folder);
	while (!path_below(base, file)) {
		char *slash = strrchr(base, '/');
		*(slash ? slash : base) = '\0';
		g_string_append(way, "../");
	}
	return g_string_free(g_string_append(way, path_below(base, file)), false);
}
