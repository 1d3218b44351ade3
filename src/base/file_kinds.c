#include "base/file_kinds.h"

#include "base/files.h"
#include "base/text.h"

static const char object_endings[] = ".o .obj .lo .gch .pch .os";
static const char library_endings[] = ".so .a .dylib .dll .la .lib .pyd";

static const struct {
	FileKind kind;
	const char *endings;
} code_endings[] = {
	{ FILE_SOURCE, ".c .cc .cpp .cxx .c++ .cu .hip .m .mm .cppm .ixx" },
	{ FILE_HEADER, ".h .hh .hpp .hxx .h++ .cuh .inc .inl .ipp .tpp .tcc .txx .icc" },
	{ FILE_ASSEMBLY, ".s" },
	{ FILE_DEF, ".def" },
};

FileKind file_kind(const char *path)
{
	const char *ending = path_extension(path);
	if (name_among(ending, object_endings))
		return FILE_OBJECT;

	char lower[8] = "";
	if (strlen(ending) >= sizeof lower)
		return FILE_OTHER;
	for (size_t i = 0; ending[i]; i++)
		lower[i] = g_ascii_tolower(ending[i]);

	for (size_t i = 0; i < G_N_ELEMENTS(code_endings); i++)
		if (name_among(lower, code_endings[i].endings))
			return code_endings[i].kind;
	return FILE_OTHER;
}

bool path_is_code(const char *path)
{
	FileKind kind = file_kind(path);
	return kind == FILE_SOURCE || kind == FILE_HEADER || kind == FILE_ASSEMBLY;
}

char *library_stem(const char *file)
{
	const char *end = strstr(file, ".so.");
	if (!end && name_among(path_extension(file), library_endings))
		end = path_extension(file);
	if (!end)
		return NULL;

	/* An import library, such as libnet.dll.a. */
	const char *dll = strstr(file, ".dll.");
	if (dll && dll < end)
		end = dll;
	return g_strndup(file, end - file);
}

char *library_name(const char *file)
{
	g_autofree char *stem = library_stem(file);
	if (!stem)
		return NULL;

	const char *name = stem;
	if (g_str_has_prefix(name, "lib") && name[strlen("lib")])
		name += strlen("lib");

	bool is_dylib = g_str_has_suffix(file, ".dylib");
	for (const char *dot = name; (dot = strchr(dot, '.')); dot++) {
		bool starts_version = is_dylib && g_ascii_isdigit(dot[1]);
		bool starts_python_tag = g_str_has_prefix(dot, ".cp") || g_str_has_prefix(dot, ".abi3");
		if (starts_version || starts_python_tag)
			return g_strndup(name, dot - name);
	}
	return g_strdup(name);
}
