#include "cmake/tree/command_lines.h"

static const char *const unwanted_variables[] = {
	"MAKEFLAGS", "MFLAGS", "GNUMAKEFLAGS", "MAKELEVEL", "NINJA_STATUS", "CLICOLOR_FORCE",
};

GStrv build_environment(void)
{
	GStrv environment = g_get_environ();
	for (size_t i = 0; i < G_N_ELEMENTS(unwanted_variables); i++)
		environment = g_environ_unsetenv(environment, unwanted_variables[i]);
	return environment;
}

/* The program that configured the tree, or else the one on the PATH. */
static const char *find_tool(const BuildTree *tree, const char *entry, const char *usual)
{
	const char *path = build_tree_get(tree, entry, usual);
	if (g_path_is_absolute(path) && g_file_test(path, G_FILE_TEST_IS_EXECUTABLE))
		return path;
	return usual;
}

/* The top Makefile takes its goals one at a time, and starts over for each. The one below it builds
 * them all at once, but knows only real targets, and does not look whether CMake has to run. */
static void add_make_goals(GStrvBuilder *words, const BuildModel *model, const GPtrArray *targets)
{
	bool at_once = targets->len > 1;
	FOR_EACH (const char *, name, targets) {
		const BuildTarget *build_target = build_model_find(model, name);
		if (!g_str_equal(name, "all") && !(build_target && build_target->rules))
			at_once = false;
	}

	if (at_once)
		g_strv_builder_add_many(words, "-s", "-f", "CMakeFiles/Makefile2", NULL);
	g_strv_builder_add(words, "--");

	FOR_EACH (const char *, name, targets) {
		const BuildTarget *build_target = build_model_find(model, name);
		if (at_once && build_target) {
			g_autofree char *rule = g_build_filename(build_target->rules, "all", NULL);
			g_strv_builder_add(words, rule);
		} else {
			g_strv_builder_add(words, name);
		}
	}
}

static GStrv make_command(const BuildTree *tree, const BuildModel *model, int jobs,
                          const GPtrArray *targets)
{
	if (!jobs)
		jobs = (int)g_get_num_processors();
	g_autofree char *parallel = g_strdup_printf("-j%d", jobs);

	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_strv_builder_add_many(words, find_tool(tree, "CMAKE_MAKE_PROGRAM", "make"), "-k",
	                        "--output-sync=target", parallel, NULL);
	if (targets)
		add_make_goals(words, model, targets);
	return g_strv_builder_end(words);
}

static GStrvBuilder *start_ninja(const BuildTree *tree, const char *configuration)
{
	g_autofree char *manifest = g_strdup_printf("-fbuild-%s.ninja", configuration);
	GStrvBuilder *words = g_strv_builder_new();
	g_strv_builder_add(words, find_tool(tree, "CMAKE_MAKE_PROGRAM", "ninja"));
	if (tree->multi_config)
		g_strv_builder_add(words, manifest);
	return words;
}

static GStrv ninja_command(const BuildTree *tree, const BuildModel *model, int jobs,
                           const GPtrArray *targets)
{
	g_autofree char *parallel = g_strdup_printf("-j%d", jobs);
	g_autoptr(GStrvBuilder) words = start_ninja(tree, model->project->configuration);
	g_strv_builder_add(words, "-k0");
	if (jobs)
		g_strv_builder_add(words, parallel);

	g_strv_builder_add(words, "--");
	for (guint i = 0; targets && i < targets->len; i++)
		g_strv_builder_add(words, targets->pdata[i]);
	return g_strv_builder_end(words);
}

GStrv command_line_build(const BuildTree *tree, const BuildModel *model, int jobs,
                         const GPtrArray *targets)
{
	if (tree->ninja)
		return ninja_command(tree, model, jobs, targets);
	return make_command(tree, model, jobs, targets);
}

GStrv command_line_list_headers(const BuildTree *tree, const char *configuration)
{
	g_autoptr(GStrvBuilder) words = start_ninja(tree, configuration);
	g_strv_builder_add_many(words, "-t", "deps", NULL);
	return g_strv_builder_end(words);
}

bool target_may_be_goal(const BuildTree *tree, const char *name)
{
	g_autofree char *path = g_canonicalize_filename(name, tree->folder);
	if (tree->ninja || !g_file_test(path, G_FILE_TEST_EXISTS))
		return true;

	g_autofree char *makefile = g_build_filename(tree->folder, "Makefile", NULL);
	g_autofree char *text = NULL;
	if (!g_file_get_contents(makefile, &text, NULL, NULL))
		return true;

	g_autofree char *rule = g_strdup_printf("\n%s:", name);
	return strstr(text, rule) != NULL;
}

/* As Ninja's own rule runs it. Without that flag CMake has Ninja load the rules once more, only to
 * compact its log. */
GStrv command_line_configure(const BuildTree *tree, const char *trace, const char *script)
{
	g_autofree char *redirect = g_strconcat("--trace-redirect=", trace, NULL);
	g_autoptr(GStrvBuilder) words = g_strv_builder_new();
	g_strv_builder_add_many(words, find_tool(tree, "CMAKE_COMMAND", "cmake"),
	                        "--regenerate-during-build", "-S", tree->source, "-B", tree->folder,
	                        "--trace-expand", "--trace-format=json-v1", redirect, NULL);
	if (script)
		g_strv_builder_add_many(words, "-C", script, NULL);
	return g_strv_builder_end(words);
}
