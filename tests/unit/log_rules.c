#include "diagnose/rules.h"
#include "diagnose/word_set.h"

/* Patterns are compiled on first use, so a broken one could go unnoticed until a user meets it. */
static void test_every_pattern_compiles(void)
{
	FOR_EACH (const Rule *, rule, rules_built_in()) {
		rule_match(rule, "", NULL, NULL);
		g_assert_nonnull(rule->regex);
		g_assert_true(rule->of || rule->words || rule->near);
		g_assert_true(!rule->details || rules_of(rule->details));
	}
}

static void test_word_set_agrees_with_strstr(void)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	const char *const words[] = { "aab b", "babba ", "b aab a", "    b a b" };
	g_autoptr(WordSet) set = word_set_new();
	for (unsigned id = 0; id < G_N_ELEMENTS(words); id++)
		word_set_add(set, words[id], id);
	for (int round = 0; round < 20000; round++) {
		int length = g_rand_int_range(random, 0, 120);
		g_autofree char *text = g_malloc0(length + 1);
		for (int i = 0; i < length; i++)
			text[i] = "ab "[g_rand_int_range(random, 0, 3)];
		bool found[G_N_ELEMENTS(words)] = { 0 }, any = false;
		word_set_find_all(set, text, length, found);
		for (unsigned id = 0; id < G_N_ELEMENTS(words); id++) {
			g_assert_cmpint(found[id], ==, strstr(text, words[id]) != NULL);
			any |= found[id];
		}
		g_assert_cmpint(word_set_find(set, text, length) >= 0, ==, any);
	}
}

static void test_near_words_are_marked_but_not_found(void)
{
	const char *const words[] = { "^a", "^b", "b c", "cd", "d e", "e!" };
	const bool wanted[] = { true, false, true, true, true, false };
	const char text[] = "ab cd e";
	g_autoptr(WordSet) set = word_set_new();
	for (unsigned id = 0; id < G_N_ELEMENTS(words); id++)
		word_set_add_near(set, words[id], id);
	bool found[G_N_ELEMENTS(words)] = { 0 };
	word_set_find_all(set, text, strlen(text), found);
	g_assert_cmpmem(found, sizeof found, wanted, sizeof wanted);
	g_assert_cmpint(word_set_find(set, text, strlen(text)), ==, -1);
}

static void test_the_word_of_the_ci_wins(void)
{
	const char *logs[] = { "", "[9/9] Linking C executable a\n", "a.c:1:1: error: no\n" };
	for (size_t i = 0; i < G_N_ELEMENTS(logs); i++)
		for (Status status = STATUS_PASSED; status <= STATUS_FAILED; status++) {
			DiagnoseOptions options = { .status = status };
			g_autoptr(Report) report = diagnose_bytes(logs[i], strlen(logs[i]), &options, NULL);
			g_assert_cmpint(report->status, ==, status);
			g_assert_cmpuint(report->causes->len, ==, status == STATUS_FAILED);
		}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/rules/every-pattern-compiles", test_every_pattern_compiles);
	g_test_add_func("/word-set/agrees-with-strstr", test_word_set_agrees_with_strstr);
	g_test_add_func("/word-set/near-words", test_near_words_are_marked_but_not_found);
	g_test_add_func("/diagnose/the-word-of-the-ci-wins", test_the_word_of_the_ci_wins);
	return g_test_run();
}
