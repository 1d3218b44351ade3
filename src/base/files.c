#include "base/files.h"

#include <glib/gstdio.h>

void files_remove_tree(const char *path)
{
	GStatBuf status;
	if (g_lstat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
		/* Builds and overlay mounts leave folders that their own user may not enter. */
		g_chmod(path, 0700);
		g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
		for (const char *name; folder && (name = g_dir_read_name(folder));) {
			g_autofree char *child = g_build_filename(path, name, NULL);
			files_remove_tree(child);
		}
	}
	g_remove(path);
}

GPtrArray *files_list(const char *folder)
{
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GDir) names = g_dir_open(folder, 0, NULL);
	for (const char *name; names && (name = g_dir_read_name(names));)
		g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
	strings_sort(paths);
	return paths;
}

const char *path_below(const char *folder, const char *path)
{
	size_t length = strlen(folder);
	if (length == 0)
		return *path == '/' ? NULL : path;
	if (strncmp(folder, path, length) != 0)
		return NULL;
	if (path[length] == '/')
		return path + length + 1;
	return path[length] == '\0' || folder[length - 1] == '/' ? path + length : NULL;
}

const char *path_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

const char *path_extension(const char *path)
{
	const char *dot = strrchr(path_name(path), '.');
	return dot ? dot : path + strlen(path);
}

char *path_folder(const char *path)
{
	const char *name = path_name(path);
	return g_strndup(path, name == path ? 0 : name - path - 1);
}

char *path_stem(const char *path)
{
	return g_strndup(path_name(path), path_extension(path) - path_name(path));
}

bool path_is_absolute(const char *path)
{
	return path[0] == '/' ||
	       (g_ascii_isalpha(path[0]) && path[1] == ':' && (path[2] == '/' || path[2] == '\\'));
}
