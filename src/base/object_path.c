#include "base/object_path.h"

#include "base/files.h"

#define CMAKE_FILES "CMakeFiles"
#define SHORT_FOLDER ".o/"
#define SHORT_HASH_LENGTH 8

/* Views into a path. All are NULL if it has no "NAME.dir". */
typedef struct {
	const char *cmake_files; /* NULL if the folder does not lie in "CMakeFiles" */
	const char *name, *name_end;
	const char *below;
} TargetFolder;

static bool is_slash(char c)
{
	return c == '/' || c == '\\';
}

static const char *cmake_files_before(const char *path, const char *name)
{
	size_t length = strlen(CMAKE_FILES "/");
	if ((size_t)(name - path) < length || !is_slash(name[-1]))
		return NULL;
	return g_str_has_prefix(name - length, CMAKE_FILES) ? name - length : NULL;
}

/* A folder of the project may end in ".dir" too, so one in "CMakeFiles" goes before any other. */
static TargetFolder find_folder(const char *path)
{
	TargetFolder first = { 0 };
	for (const char *end = path; (end = strstr(end, ".dir")); end++) {
		const char *after = end + strlen(".dir");
		if (*after && *after != ' ' && !is_slash(*after))
			continue;

		const char *name = end;
		while (name > path && !strchr("/\\ =\"", name[-1]))
			name--;
		if (name == end)
			continue;

		if (is_slash(*after))
			after++;
		TargetFolder folder = { cmake_files_before(path, name), name, end, after };
		if (folder.cmake_files)
			return folder;
		if (!first.name)
			first = folder;
	}
	return first;
}

char *object_path_target(const char *path)
{
	TargetFolder folder = find_folder(path);
	if (!folder.name)
		return NULL;
	return g_strndup(folder.name, folder.name_end - folder.name);
}

char *object_path_target_in_cmake_files(const char *path)
{
	if (!find_folder(path).cmake_files)
		return NULL;
	return object_path_target(path);
}

const char *object_path_below_target(const char *path)
{
	TargetFolder folder = find_folder(path);
	return folder.name ? folder.below : path;
}

char *object_path_source(const char *path)
{
	g_autofree char *source = g_strndup(path, path_extension(path) - path);
	g_strdelimit(source, "\\", '/');

	TargetFolder folder = find_folder(source);
	if (!folder.cmake_files)
		return g_steal_pointer(&source);
	return g_strdup_printf("%.*s%s", (int)(folder.cmake_files - source), source, folder.below);
}

char *object_path_short_folder(const char *path)
{
	for (const char *start = path; (start = strstr(start, SHORT_FOLDER)); start++) {
		const char *hash = start + strlen(SHORT_FOLDER);
		bool starts_part = start == path || start[-1] == '/';
		if (starts_part && strspn(hash, "0123456789abcdef") == SHORT_HASH_LENGTH)
			return g_strndup(start, hash + SHORT_HASH_LENGTH - start);
	}
	return NULL;
}

bool object_path_is_short(const char *path)
{
	g_autofree char *folder = object_path_short_folder(path);
	return folder != NULL;
}
