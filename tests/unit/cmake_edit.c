#include "cmake/syntax/splice.h"

static CmakeFile *parse(const char *text)
{
	g_autoptr(GBytes) bytes = g_string_free_to_bytes(g_string_new(text));
	return cmake_parse(bytes);
}

static char *with_item(const char *text, const char *item)
{
	g_autoptr(CmakeFile) file = parse(text);
	g_autoptr(GArray) splices = splices_new();
	g_autoptr(GPtrArray) items = g_ptr_array_new();
	g_ptr_array_add(items, (char *)item);
	ArgumentList list;
	if (cmake_list_after(file, file->commands, "DEPS", &list))
		cmake_add_items(splices, &list, items);
	else
		cmake_add_keyword(splices, file, file->commands, "DEPS", items);
	return g_string_free(splices_apply(splices, file, file->text), false);
}

static void test_layouts(void)
{
	static const char *const rows[][3] = {
		{ "f(t DEPS a c)", "b", "f(t DEPS a b c)" },
		{ "f(t DEPS c a)", "b", "f(t DEPS c a b)" },
		{ "f(t DEPS c)", "b", "f(t DEPS c b)" },
		{ "f(t DEPS SRCS t.c)", "b", "f(t DEPS b SRCS t.c)" },
		{ "f(t DEPS \"a\" \"c\")", "b", "f(t DEPS \"a\" \"b\" \"c\")" },
		{ "f(t DEPS n::a n::c G::x ${V})", "n::b", "f(t DEPS n::a n::b n::c G::x ${V})" },
		{ "f(t\n\tDEPS\n\t\ta # why\n)", "b", "f(t\n\tDEPS\n\t\ta # why\n\t\tb\n)" },
		{ "f(t\r\n  DEPS\r\n  a)", "b", "f(t\r\n  DEPS\r\n  a\r\n  b)" },
		{ "f(t\n  SRCS\n    t.c # one\n)", "b", "f(t\n  SRCS\n    t.c # one\n  DEPS\n    b\n)" },
		{ "f(t\n  DEPS\r\n  a\r\n)\n", "b", "f(t\n  DEPS\r\n  a\r\n  b\r\n)\n" },
		{ "f(t DEPS\n  a #[sic]\n)", "b", "f(t DEPS\n  a #[sic]\n  b\n)" },
		{ "set(DEPS\n)", "b", "set(DEPS\n  b\n)" },
		{ "f(t DEPS # none\n)\ng(\n\tx)", "b", "f(t DEPS # none\n\tb\n)\ng(\n\tx)" },
		{ "f(t DEPS debug z)", "m", "f(t DEPS debug z m)" },
		{ "f(t DEPS $<$<X>:a b n z>)", "m", "f(t DEPS $<$<X>:a b n z> m)" },
		{ "f(t DEPS -Wl,-( a z -Wl,-))", "m", "f(t DEPS -Wl,-( a z -Wl,-) m)" },
		{ "target_link_libraries(t DEPS z GL)", "m", "target_link_libraries(t DEPS z GL m)" },
		{ "f(t)", "-framework Metal", "f(t DEPS \"-framework Metal\")" },
		{ "f(t DEPS a)", "-framework Metal", "f(t DEPS a \"-framework Metal\")" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
		g_autofree char *edited = with_item(rows[i][0], rows[i][1]);
		g_assert_cmpstr(edited, ==, rows[i][2]);
	}
}

static char *random_call(GRand *random)
{
	static const char *const gaps[] = { " ", "  ", "\n  ", "\n\t", " # note\n  ", " #[[x]] " };
	GString *text = g_string_new("f(t DEPS");
	for (int count = g_rand_int_range(random, 0, 6); count > 0; count--)
		g_string_append_printf(text, "%s%c", gaps[g_rand_int_range(random, 0, G_N_ELEMENTS(gaps))],
		                       g_rand_int_range(random, 'a', 'z'));
	g_string_append(text, g_rand_boolean(random) ? "\n  SRCS t.c)\n" : ") # end\n");
	return g_string_free(text, false);
}

/* Whatever the layout, the list gains the item and all other arguments keep their order. */
static void test_only_the_item_is_added(void)
{
	GRand *random = g_rand_new_with_seed(20240711);
	for (int round = 0; round < 2000; round++) {
		g_autofree char *text = random_call(random), *edited = with_item(text, "new");
		g_autoptr(CmakeFile) before = parse(text), after = parse(edited);
		g_assert_null(after->problem);
		ArgumentList list;
		g_assert_true(cmake_list_after(after, after->commands, "DEPS", &list));
		g_assert_cmpuint(after->commands->argument_count, ==, before->commands->argument_count + 1);
		for (unsigned i = 0, old = 0; i < after->commands->argument_count; i++) {
			const char *word = after->commands->arguments[i].text;
			if (g_str_equal(word, "new"))
				g_assert_true(list.first <= i && i < list.end);
			else
				g_assert_cmpstr(word, ==, before->commands->arguments[old++].text);
		}
	}
	g_rand_free(random);
}

static void test_removal(void)
{
	static const char *const rows[][2] = {
		{ "f(t a b)", "f(t b)" },
		{ "f(t\n  a\n  b)", "f(t\n  b)" },
		{ "f(\r\nt\n  a\n)", "f(\r\nt\n)" },
		{ "f(t\n  a b)", "f(t\n  b)" },
		{ "f(t # why\r\n  a\r\n)", "f(t # why\r\n)" },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
		g_autoptr(CmakeFile) file = parse(rows[i][0]);
		g_autoptr(GArray) splices = splices_new();
		cmake_remove_argument(splices, file, &file->commands->arguments[1]);
		g_autoptr(GString) edited = splices_apply(splices, file, file->text);
		g_assert_cmpstr(edited->str, ==, rows[i][1]);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/edit/layouts", test_layouts);
	g_test_add_func("/edit/only-the-item-is-added", test_only_the_item_is_added);
	g_test_add_func("/edit/removal", test_removal);
	return g_test_run();
}
