/* The input is the only file of a project: its CMakeLists.txt. */
#include "base/files.h"
#include "cmake/eval/evaluate.h"

#define STEP_LIMIT 1000
#define VALUE_LIMIT (16 << 10)

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* An edit replaces the only file that is read, so the folder can go once it is listed. */
static SourceTree *open_base(void)
{
	g_autofree char *folder = g_dir_make_tmp("buildlens-fuzz-XXXXXX", NULL);
	g_autofree char *top = g_build_filename(folder, "CMakeLists.txt", NULL);
	g_assert_true(g_file_set_contents(top, "", 0, NULL));
	SourceTree *tree = tree_open_folder(folder, NULL);
	files_remove_tree(folder);
	return tree;
}

/* The evaluator's own scripts stay parsed from one input to the next. */
static gboolean is_from_tree(void *key, void *script, void *data)
{
	(void)key;
	(void)data;
	return !g_path_is_absolute(((const Script *)script)->path);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static SourceTree *base;
	static GHashTable *scripts;
	if (!base) {
		base = open_base();
		scripts = script_table_new();
	}
	g_autoptr(SourceTree) tree = tree_edit(base, "CMakeLists.txt", (const char *)data, size);
	EvaluateOptions options = { .source_folder = "",
		                        .step_limit = STEP_LIMIT,
		                        .value_limit = VALUE_LIMIT,
		                        .scripts = scripts };
	g_autoptr(GPtrArray) assumed = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(Project) project = cmake_evaluate(tree, &options, NULL);
	g_assert_nonnull(project);
	/* A search costs many runs, and has nothing to go by unless its goal is named. */
	if (memmem(data, size, "goal", strlen("goal"))) {
		g_autoptr(Project) reached =
			cmake_find_options(tree, &options, &(EvaluateGoal){ .target = "goal" }, assumed);
		g_assert_true(!reached || project_find_target(reached, "goal"));
	}
	g_hash_table_foreach_remove(scripts, is_from_tree, NULL);
	return 0;
}
