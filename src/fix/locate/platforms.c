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
