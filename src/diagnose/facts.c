#include "diagnose/facts.h"

#define MAX_SETTINGS 500

/* What the name of a tool, or CMake's name for a compiler, says about the platform. */
static const struct {
	const char *sign, *system, *compiler;
} signs[] = {
	{ "link.exe", "Windows", "MSVC" },  { "msvc", "Windows", "MSVC" },
	{ "lld-link", "Windows", "Clang" }, { "clang-cl", "Windows", "Clang" },
	{ "ld64", "Darwin", "AppleClang" }, { "AppleClang", "Darwin", "AppleClang" },
	{ "MSVC", "Windows", "MSVC" },      { "GNU", NULL, "GNU" },
	{ "Clang", NULL, "Clang" },
};

static void learn_from_tool(BuildFacts *facts, const char *sign)
{
	for (size_t i = 0; i < G_N_ELEMENTS(signs); i++) {
		if (g_strcmp0(sign, signs[i].sign) != 0)
			continue;
		if (!facts->system)
			facts->system = signs[i].system;
		if (!facts->compiler)
			facts->compiler = signs[i].compiler;
	}
}

void facts_set_compiler(Report *report, const char *identification)
{
	learn_from_tool(&report->facts, identification);
}

/* A backslash is a path's more often than an escape. */
static GStrv split_command(const char *command)
{
	g_autoptr(GString) text = g_string_new(command);
	g_string_replace(text, "\\\"", "", 0);
	g_strdelimit(text->str, "\\", '/');
	GStrv words = NULL;
	if (g_shell_parse_argv(text->str, NULL, &words, NULL))
		return words;
	return g_strsplit(text->str, " ", -1);
}

static void add_setting(Report *report, GPtrArray *settings, const char *setting)
{
	if (*setting && settings->len < MAX_SETTINGS)
		strings_add_once(settings, report_keep(report, setting));
}

static void add_define(Report *report, const char *define)
{
	const char *value = strchr(define, '=');
	if (!value || strchr(define, '$'))
		return;

	g_autofree char *name = g_strndup(define, strcspn(define, ":="));
	g_autofree char *setting = g_strconcat(name, value, NULL);
	add_setting(report, report->facts.defines, setting);
	if (g_str_equal(name, "CMAKE_BUILD_TYPE") && value[1])
		report->facts.build_type = report_keep(report, value + 1);
	if (g_str_equal(name, "CMAKE_SYSTEM_NAME") && value[1])
		report->facts.system = report_keep(report, value + 1);
}

void facts_read_cmake_command(Report *report, const char *command)
{
	if (report->facts.defines->len >= MAX_SETTINGS)
		return;
	g_auto(GStrv) words = split_command(command);
	if (g_strv_contains((const char **)words, "-P") || g_strv_contains((const char **)words, "-E"))
		return;

	for (char **word = words; *word; word++) {
		const char *next = word[1];
		if (g_str_equal(*word, "--config") && next && !strchr(next, '$'))
			report->facts.build_type = report_keep(report, next);
		else if (g_str_equal(*word, "-D") && next)
			add_define(report, next);
		else if (g_str_has_prefix(*word, "-D"))
			add_define(report, *word + strlen("-D"));
	}
}

static const char *build_type_of_flags(const char *const *flags)
{
	bool debugs = g_strv_contains(flags, "-g") || g_strv_contains(flags, "/Zi");
	if (g_strv_contains(flags, "-DNDEBUG") || g_strv_contains(flags, "/DNDEBUG"))
		return debugs ? "RelWithDebInfo" : "Release";

	bool optimises = g_strv_contains(flags, "-O2") || g_strv_contains(flags, "-O3");
	if (debugs && !optimises)
		return "Debug";
	return NULL;
}

void facts_read_compile_command(Report *report, const char *command)
{
	BuildFacts *facts = &report->facts;
	if (facts->macros->len)
		return;

	g_auto(GStrv) words = split_command(command);
	for (char **word = words; *word; word++)
		if (g_str_has_prefix(*word, "-D") || g_str_has_prefix(*word, "/D"))
			add_setting(report, facts->macros, *word + 2);

	if (!facts->build_type)
		facts->build_type = build_type_of_flags((const char **)words);
	if (words[0] && strstr(words[0], "clang"))
		learn_from_tool(facts, strstr(words[0], "clang-cl") ? "clang-cl" : "Clang");
}

void facts_infer(Report *report, const Diagnostic *diagnostic)
{
	BuildFacts *facts = &report->facts;
	const char *text = diagnostic->text;
	learn_from_tool(facts, diagnostic->tool);
	if (facts->system || !diagnostic->tool)
		return;

	if (strstr(text, ":\\") || strstr(text, ".obj") || strstr(text, ".exe"))
		facts->system = "Windows";
	else if (g_str_has_prefix(text, "/Users/"))
		facts->system = "Darwin";
	else if (g_str_has_prefix(diagnostic->tool, "ld.") || g_str_equal(diagnostic->tool, "mold"))
		facts->system = "Linux";
}
