#include "fix/locate/platforms.h"

/* The words by which a file's path says what platform it is for. */
static const struct {
	const char *pattern;
	const char *systems;
} platforms[] = {
	{ "win|win32|win64|windows|msvc|mingw", "Windows" },
	{ "mac|macos|osx|darwin|apple|cocoa", "Darwin" },
	{ "linux|x11|epoll", "Linux" },
	{ "posix|unix|pthreads?", "Linux Darwin" },
	{ "android|ios|fuchsia|[a-z]*bsd|wasm|emscripten|solaris|sunos|illumos|aix|hpux|haiku|qnx|"
	  "vxworks|os2|zos|cygwin",
	  "" },
};

/* The beginnings of headers that only some systems have. */
static const struct {
	const char *pattern;
	const char *systems;
} own_headers[] = {
	{ "windows\\.h|winsock2\\.h", "Windows" },
	{ "mach/|mach-o/|CoreFoundation/|Foundation/|Cocoa/", "Darwin iOS" },
	{ "linux/|sys/epoll\\.h|sys/inotify\\.h", "Linux Android" },
};

GRegex *path_word_pattern(const char *words)
{
	g_autofree char *pattern = g_strdup_printf("(^|[/_.-])(%s)[/_.-]", words);
	return g_regex_new(pattern, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
}

int platform_fit(const char *path, const char *system)
{
	g_autofree char *escaped = g_regex_escape_string(system, -1);
	g_autoptr(GRegex) own = path_word_pattern(escaped);
	if (*system && g_regex_match(own, path, 0, NULL))
		return 2;

	int fit = 0;
	for (size_t i = 0; i < G_N_ELEMENTS(platforms); i++) {
		g_autoptr(GRegex) word = path_word_pattern(platforms[i].pattern);
		if (!g_regex_match(word, path, 0, NULL))
			continue;
		if (!strstr(platforms[i].systems, system))
			return -1;
		fit = MAX(fit, g_str_equal(platforms[i].systems, system) ? 2 : 1);
	}
	return fit;
}

bool platform_is_foreign(const SourceTree *tree, const char *path, const char *system)
{
	if (platform_fit(path, system) < 0)
		return true;

	g_autoptr(GBytes) bytes = tree_read(tree, path);
	GRegexCompileFlags flags = G_REGEX_RAW | G_REGEX_MULTILINE | G_REGEX_CASELESS;
	g_autoptr(GRegex) condition = g_regex_new("^[ \\t]*#[ \\t]*if", flags, 0, NULL);
	g_auto(GStrv) parts = g_regex_split_full(condition, bytes ? g_bytes_get_data(bytes, NULL) : "",
	                                         -1, 0, 0, 2, NULL);
	for (size_t i = 0; parts && parts[0] && i < G_N_ELEMENTS(own_headers); i++) {
		g_autofree char *include =
			g_strdup_printf("^[^/#\\n]*#[ \\t]*include[ \\t]*<(%s)", own_headers[i].pattern);
		if (!strstr(own_headers[i].systems, system) &&
		    g_regex_match_simple(include, parts[0], flags, 0))
			return true;
	}
	return false;
}
