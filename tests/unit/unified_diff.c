/* Applying the patch that libgit2 writes for two texts must turn the one into the other. */
#include "base/diff.h"
#include "base/files.h"
#include "git/patch.h"
#include "prove/apply_patch.h"

#define NAME "a \"näme\".txt"

static SourceTree *open_tree(void)
{
	g_autofree char *folder = g_dir_make_tmp("unified-XXXXXX", NULL);
	g_autofree char *path = g_build_filename(folder, NAME, NULL);
	g_assert_true(g_file_set_contents(path, "", 0, NULL));
	SourceTree *tree = tree_open_folder(folder, NULL);
	files_remove_tree(folder);
	return tree;
}

static SourceTree *with_text(SourceTree *tree, const char *text)
{
	return tree_edit(tree, NAME, text, strlen(text));
}

static void assert_text(const SourceTree *tree, const char *expected)
{
	g_autoptr(GBytes) bytes = tree_read(tree, NAME);
	g_assert_cmpmem(g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes), expected,
	                strlen(expected));
}

static void test_random_edits(void)
{
	static const char *const lines[] = { "a\n",           "b\r\n", "\n",     "++ b/x\n",
		                                 "@@ -1 +1 @@\n", "\\\n",  "\xe9\n", "end" };
	g_autoptr(SourceTree) tree = open_tree();
	g_autoptr(GRand) random = g_rand_new_with_seed(7);
	for (int round = 0; round < 500; round++) {
		g_autoptr(GString) old = g_string_new(NULL);
		g_autoptr(GString) new = g_string_new(NULL);
		for (int left = g_rand_int_range(random, 0, 40); left > 0; left--) {
			const char *line = lines[g_rand_int_range(random, 0, G_N_ELEMENTS(lines))];
			int fate = g_rand_int_range(random, 0, 12);
			g_string_append(old, fate == 0 ? "" : line);
			g_string_append(new, fate == 1 ? "" : line);
		}
		g_autoptr(SourceTree) before = with_text(tree, old->str);
		g_autoptr(SourceTree) after = with_text(tree, new->str);
		g_autofree char *diff = patch_between(before, after);
		g_autoptr(SourceTree) applied = apply_patch(before, diff, NULL);
		g_assert_cmpint(applied == NULL, ==, g_string_equal(old, new));
		if (applied)
			assert_text(applied, new->str);
	}
}

static void test_moved_and_broken_hunks(void)
{
	g_autoptr(SourceTree) tree = open_tree();
	g_autoptr(SourceTree) before = with_text(tree, "new\none\n\ntwo\n");
	g_autoptr(GString) diff =
		g_string_new("A note.\n+++ b/" NAME "\n@@ -1,3 +1,3 @@\n one\n\n-two\n+2\n");
	g_autoptr(SourceTree) applied = apply_patch(before, diff->str, NULL);
	assert_text(applied, "new\none\n\n2\n");
	for (g_string_truncate(diff, diff->len - strlen("+2\n")); diff->len;
	     g_string_truncate(diff, diff->len - 1)) {
		g_autoptr(GError) error = NULL;
		g_assert_null(apply_patch(before, diff->str, &error));
		g_assert_error(error, BUILDLENS_ERROR, ERROR_INPUT);
	}
}

static void test_lost_carriage_returns(void)
{
	g_autoptr(SourceTree) tree = open_tree();
	g_autoptr(SourceTree) before = with_text(tree, "one\r\ntwo\r\n");
	g_autoptr(SourceTree) applied =
		apply_patch(before, "+++ b/" NAME "\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n", NULL);
	assert_text(applied, "one\r\n2\r\n");
}

static void test_paths(void)
{
	g_autoptr(GPtrArray) files =
		diff_files("+++ \"b/\\303\\251.c\"\n@@ -1 +1,2 @@\n a\n+++ b/text\n"
	               "+++ new/a b.c\t2024-01-01\r\n+++ \"b/cut\\");
	static const char *const expected[] = { "é.c", "a b.c", "cut\\" };
	g_assert_cmpuint(files->len, ==, G_N_ELEMENTS(expected));
	for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
		const DiffFile *file = files->pdata[i];
		g_assert_cmpstr(file->path, ==, expected[i]);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/unified/random-edits", test_random_edits);
	g_test_add_func("/unified/moved-and-broken-hunks", test_moved_and_broken_hunks);
	g_test_add_func("/unified/lost-carriage-returns", test_lost_carriage_returns);
	g_test_add_func("/unified/paths", test_paths);
	return g_test_run();
}
