#include "diagnose/paths.h"

#include "base/file_kinds.h"
#include "base/files.h"
#include "base/object_path.h"

static const char *const program_endings[] = { "", ".exe", ".elf", ".pyd", ".out", ".node", NULL };
static const char *const assembly_endings[] = { ".s", ".S", ".asm", NULL };
static const char *const phony_targets[] = {
	"all",
	"install",
	"test",
	"check",
	"build",
	"default",
	"default_target",
	"clean",
	"debug",
	"release",
	"first",
	"rule",
	"depend",
	"ALL_BUILD",
	"INSTALL",
	"RUN_TESTS",
	"ZERO_CHECK",
	"binary",
	"cmake_check_build_system",
	NULL,
};
static const char *const outside_folders[] = {
	"/usr/include/",
	"/usr/lib/",
	"/usr/lib64/",
	"/usr/share/",
	"/usr/local/lib/",
	"/usr/local/share/",
	"/share/cmake-",
	"/dist-packages/",
	"-prefix/src/",
	"/usr/local/include/",
	"/include/c++/",
	"/lib/gcc/",
	"/lib/clang/",
	"/Tools/MSVC/",
	"/tools/msvc/",
	"/Windows Kits/",
	".sdk/",
	"/VC/include/",
	"/site-packages/",
	"/usr/local/cuda",
	"/opt/rocm",
	"/vcpkg_installed/",
	"/.conan",
	"/opt/homebrew/",
	"/GPU Computing Toolkit/",
	"/_deps/",
	"/MSVC/1",
	"conda3/include/",
	"conda3/envs/",
	"/conda/include/",
	"/conda/envs/",
	"/Cellar/",
	"/nix/store/",
	"/sysroot/",
	"/opt/ros/",
	"/mingw64/include/",
	"/ucrt64/include/",
	"/vcpkg/installed/",
	"/third_party/",
	"/3rdparty/",
	"/external/",
	"/Qt/5.",
	"/Qt/6.",
	"/.platformio/packages/",
	"/usr/src/linux-headers-",
};

const char *log_path_name(const char *path)
{
	const char *name = path_name(path), *backslash = strrchr(name, '\\');
	return backslash ? backslash + 1 : name;
}

const char *log_path_keep(Report *report, const char *path)
{
	if (!path)
		return NULL;

	g_autofree char *slashed = g_strdelimit(g_strdup(path), "\\", '/');
	return report_keep(report, slashed);
}

/* The assembly in a temporary folder is a compiler's, and belongs to the source that it came from.
 */
static bool is_written_assembly(const char *path)
{
	if (!g_strv_contains(assembly_endings, path_extension(path)))
		return false;
	return !strcasestr(path, "tmp") && !strcasestr(path, "temp") && !strstr(path, "/var/folders/");
}

bool log_path_is_source(const char *path)
{
	return file_kind(path) == FILE_SOURCE || is_written_assembly(path);
}

bool log_path_is_object(const char *path)
{
	return file_kind(path) == FILE_OBJECT && !strstr(path, "device_link") &&
	       !strstr(path, "intermediate_link");
}

bool log_path_is_outside(const char *path)
{
	g_autofree char *slashed = g_strdelimit(g_strconcat("/", path, NULL), "\\", '/');
	for (size_t i = 0; i < G_N_ELEMENTS(outside_folders); i++)
		if (strstr(slashed, outside_folders[i]))
			return true;
	return false;
}

bool log_object_matches_unit(const char *object, const char *unit)
{
	g_autofree char *object_stem = path_stem(log_path_name(object)), *unit_stem = path_stem(unit);
	g_autofree char *automake_ending = g_strconcat("-", unit_stem, NULL);
	return g_str_equal(object_stem, unit) || g_str_equal(object_stem, unit_stem) ||
	       g_str_has_suffix(object_stem, automake_ending);
}

char *log_target_of_output(const char *path)
{
	const char *name = log_path_name(path);
	char *target = object_path_target(path);
	if (!target)
		target = library_name(name);
	if (target)
		return target;

	/* A step of an ExternalProject, such as "zlib-stamp/zlib-build". */
	const char *dash = strrchr(name, '-');
	if (dash && strstr(path, "-stamp/"))
		return g_strndup(name, dash - name);

	/* The goals that CMake, Automake and qmake put in every Makefile. */
	if (!*name || g_strv_contains(phony_targets, name) || g_str_has_suffix(name, "-recursive") ||
	    g_str_has_suffix(name, "-am") || g_str_has_prefix(name, "sub-"))
		return NULL;

	if (!g_strv_contains(program_endings, path_extension(name)))
		return NULL;
	return path_stem(name);
}
