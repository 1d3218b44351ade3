/* What the names of sources, objects and libraries say of them. */
#include "base/file_kinds.h"
#include "base/object_path.h"

static void assert_gives(char *(*read)(const char *), const char *path, const char *expected)
{
	g_autofree char *found = read(path);
	g_assert_cmpstr(found, ==, expected);
}

static void test_kinds(void)
{
	static const struct {
		const char *path;
		FileKind kind;
	} cases[] = {
		{ "a/b.c", FILE_SOURCE },       { "B.CXX", FILE_SOURCE }, { "b.hip", FILE_SOURCE },
		{ "b.txx", FILE_HEADER },       { "b.icc", FILE_HEADER }, { "b.H", FILE_HEADER },
		{ "start.S", FILE_ASSEMBLY },   { "net.def", FILE_DEF },  { "b.c.o", FILE_OBJECT },
		{ "a.c/Makefile", FILE_OTHER }, { "b.h.in", FILE_OTHER }, { "b.cpp_old_copy", FILE_OTHER },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
		g_assert_cmpint(file_kind(cases[i].path), ==, cases[i].kind);

	/* The linker may read a .def file, so an edit of one can affect any target. */
	g_assert_false(path_is_code("net.def"));
	g_assert_true(path_is_code("start.S"));
}

static void test_libraries(void)
{
	static const char *const cases[][3] = {
		{ "libnet.so.2.1", "libnet", "net" },
		{ "libnet.dll.a", "libnet", "net" },
		{ "net.lib", "net", "net" },
		{ "libnet.2.1.dylib", "libnet.2.1", "net" },
		{ "libnet-1.0.so", "libnet-1.0", "net-1.0" },
		{ "net.cpython-311.so", "net.cpython-311", "net" },
		{ "lib.a", "lib", "lib" },
		{ "net.exe", NULL, NULL },
	};
	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		assert_gives(library_stem, cases[i][0], cases[i][1]);
		assert_gives(library_name, cases[i][0], cases[i][2]);
	}
}

static void test_objects(void)
{
	const char *nested = "old.dir/CMakeFiles/net.dir/tcp.dir/conn.c.o";
	assert_gives(object_path_target, nested, "net");
	assert_gives(object_path_target_in_cmake_files, nested, "net");
	assert_gives(object_path_source, nested, "old.dir/tcp.dir/conn.c");
	g_assert_cmpstr(object_path_below_target(nested), ==, "tcp.dir/conn.c.o");

	const char *visual_studio = "net.dir\\Debug\\conn.obj";
	assert_gives(object_path_target, visual_studio, "net");
	assert_gives(object_path_target_in_cmake_files, visual_studio, NULL);

	assert_gives(object_path_source, "CMakeFiles\\net.dir\\conn.c.obj", "conn.c");
	assert_gives(object_path_target, "cc -o CMakeFiles/net.dir/conn.c.o", "net");
	assert_gives(object_path_target, "a.directory/conn.o", NULL);
	g_assert_cmpstr(object_path_below_target("conn.o"), ==, "conn.o");
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add_func("/file-names/kinds", test_kinds);
	g_test_add_func("/file-names/libraries", test_libraries);
	g_test_add_func("/file-names/objects", test_objects);
	return g_test_run();
}
