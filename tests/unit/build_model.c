/* The model of a real build tree, from a real CMake. */
#include "base/files.h"
#include "base/process.h"
#include "project/graph.h"
#include "prove/build/builder.h"

#include <stdlib.h>

typedef struct {
	char *folder;
	BuildTree *tree;
	BuilderOptions options;
	Builder *builder;
	BuildModel *model;
} Fixture;

static const char *const sample[][2] = {
	{ "CMakeLists.txt",
	  "cmake_minimum_required(VERSION 3.18)\n"
	  "project(sample C)\n"
	  "option(WITH_FAST \"\" ON)\n"
	  "include(wrap.cmake)\n"
	  "include_directories(include)\n"
	  "function(enter)\n"
	  "  add_subdirectory(lib)\n"
	  "  add_library(headers INTERFACE)\n" /* line 8 */
	  "endfunction()\n"
	  "enter()\n"
	  "target_link_libraries(headers INTERFACE lib::core)\n"
	  "ADD_EXECUTABLE(app app.c $<TARGET_OBJECTS:parts>)\n"
	  "target_link_libraries(app PRIVATE headers debug m optimized dl\n"
	  "  PUBLIC $<$<CONFIG:Debug>:outside> $<TARGET_NAME_IF_EXISTS:late>)\n"
	  "add_library(outside UNKNOWN IMPORTED)\n"
	  "set_target_properties(outside PROPERTIES IMPORTED_CONFIGURATIONS RELEASE\n"
	  "  IMPORTED_LOCATION_RELEASE /opt/liboutside.a INTERFACE_LINK_LIBRARIES \"z;rt\")\n"
	  "set_property(TARGET outside APPEND PROPERTY INTERFACE_LINK_LIBRARIES util)\n"
	  "add_library(late INTERFACE)\n"
	  "target_link_libraries(late INTERFACE \"parts;$<1:$<LINK_ONLY:core>;outside>\")\n" },
	{ "wrap.cmake", "macro(add_library)\n"
	                "  _add_library(${ARGV})\n"
	                "endmacro()\n"
	                "function(library name)\n"
	                "  cmake_parse_arguments(arg \"\" \"\" \"SRCS;DEPS\" ${ARGN})\n"
	                "  add_library(${name} ${arg_SRCS})\n"
	                "  target_link_libraries(${name} ${arg_DEPS})\n"
	                "endfunction()\n" },
	{ "lib/CMakeLists.txt", "set(BUILD_SHARED_LIBS ON)\n"
	                        "set(CMAKE_C_VISIBILITY_PRESET hidden)\n"
	                        "set(files core.c ../shared.c)\n"
	                        "library(core SRCS ${files})\n"
	                        "add_library(lib::core ALIAS core)\n"
	                        "add_library(parts OBJECT part.c)\n"
	                        "add_definitions(-DIN_LIB=1)\n" },
	{ "app.c", "int main(void) { return 0; }\n" },
	{ "shared.c", "int shared;\n" },
	{ "lib/core.c", "int core;\n" },
	{ "lib/part.c", "int part;\n" },
	{ NULL },
};

static const char *const packages[][2] = {
	{ "CMakeLists.txt", "cmake_minimum_required(VERSION 3.18)\n"
	                    "project(packages C CXX)\n"
	                    "add_subdirectory(inner)\n" },
	{ "inner/CMakeLists.txt", "find_package(ZLIB)\n"
	                          "find_package(absl QUIET)\n"
	                          "find_package(LLVM CONFIG QUIET)\n"
	                          "find_package(CUDAToolkit QUIET)\n" },
	{ NULL },
};

static void set_up(Fixture *fixture, const void *data)
{
	g_autofree char *made = g_dir_make_tmp("model-XXXXXX", NULL);
	fixture->folder = realpath(made, NULL);
	for (const char *const(*file)[2] = data; (*file)[0]; file++) {
		g_autofree char *path = g_build_filename(fixture->folder, (*file)[0], NULL);
		g_autofree char *folder = g_path_get_dirname(path);
		g_mkdir_with_parents(folder, 0700);
		g_assert_true(g_file_set_contents(path, (*file)[1], -1, NULL));
	}
	const char *const argv[] = { "cmake", "-GNinja", "-Bout", "-DCMAKE_BUILD_TYPE=Debug", NULL };
	g_assert_cmpint(process_run(argv, &(ProcessOptions){ .directory = fixture->folder }, NULL), ==,
	                0);
	g_autoptr(GError) error = NULL;
	g_autofree char *build = g_build_filename(fixture->folder, "out", NULL);
	fixture->tree = build_tree_open(build, NULL, &error);
	g_assert_no_error(error);
	fixture->builder = builder_open(fixture->tree, fixture->tree, &fixture->options, &error);
	g_assert_no_error(error);
	fixture->model = builder_configure(fixture->builder, builder_tree(fixture->builder), &error);
	g_assert_no_error(error);
}

static void tear_down(Fixture *fixture, const void *data)
{
	(void)data;
	build_model_unref(fixture->model);
	builder_free(fixture->builder);
	build_tree_free(fixture->tree);
	files_remove_tree(fixture->folder);
	g_free(fixture->folder);
}

static const Target *target_named(const Project *project, const char *name)
{
	const Target *target = project_find_target(project, name);
	g_assert_nonnull(target);
	return target;
}

/* A letter for the scope follows each value: plain, pUblic, pRivate or interface. */
static void assert_items(const GPtrArray *items, const char *expected)
{
	g_autoptr(GString) text = g_string_new(NULL);
	FOR_EACH (const Item *, item, items)
		g_string_append_printf(text, "%s%s:%c", text->len ? " " : "", item->value,
		                       "PURI"[item->scope]);
	g_assert_cmpstr(text->str, ==, expected);
}

static void assert_stack(const Call *call, const char *expected)
{
	g_autoptr(GString) text = g_string_new(NULL);
	for (; call; call = call->caller) {
		g_autofree char *arguments = g_strjoinv(" ", (char **)call->arguments);
		g_string_append_printf(text, "%s:%u %s(%s)\n", call->file, call->line, call->command,
		                       arguments);
	}
	g_assert_cmpstr(text->str, ==, expected);
}

static void assert_sample(const Project *project)
{
	const Target *core = target_named(project, "lib::core"), *app = target_named(project, "app");
	g_assert_cmpint(core->type, ==, TARGET_SHARED);
	g_assert_cmpstr(core->folder, ==, "lib");
	assert_items(core->sources, "lib/core.c:R shared.c:R");
	assert_items(core->includes, "include:R");
	assert_items(core->definitions, "IN_LIB=1:R");
	g_assert_cmpstr(target_property(core, "C_VISIBILITY_PRESET"), ==, "hidden");
	g_assert_cmpuint(core->link_calls->len, ==, 1);
	assert_stack(core->link_calls->pdata[0],
	             "wrap.cmake:7 target_link_libraries(core)\n"
	             "lib/CMakeLists.txt:4 library(core SRCS core.c ../shared.c)\n");

	const Target *headers = target_named(project, "headers");
	g_assert_cmpint(headers->type, ==, TARGET_INTERFACE);
	assert_items(headers->links, "lib::core:I");
	assert_stack(headers->call, "wrap.cmake:2 _add_library(headers INTERFACE)\n"
	                            "CMakeLists.txt:8 add_library(headers INTERFACE)\n"
	                            "CMakeLists.txt:10 enter()\n");

	assert_items(app->links, "headers:R m:R outside:U late:U");
	assert_items(app->definitions, "");
	g_assert_null(target_property(app, "C_VISIBILITY_PRESET"));
	g_assert_true(strings_have(app->object_libraries, "parts"));

	const Target *outside = target_named(project, "outside");
	g_assert_true(outside->imported);
	g_assert_cmpstr(outside->artifact, ==, "/opt/liboutside.a");
	assert_items(outside->links, "z:I rt:I util:I");

	const Target *late = target_named(project, "late");
	g_autoptr(GPtrArray) usable = graph_passed_on(project, late);
	g_autoptr(GPtrArray) linked = graph_brought_by(project, late);
	g_assert_true(array_has(usable, outside) && !array_has(usable, core));
	g_assert_true(array_has(linked, core));

	g_assert_cmpuint(project->options->len, ==, 1);
	const Option *option = project->options->pdata[0];
	g_assert_cmpstr(option->value, ==, "ON");
	assert_stack(option->call, "CMakeLists.txt:3 option(WITH_FAST ON)\n");
}

static void test_targets_and_calls(Fixture *fixture, const void *data)
{
	(void)data;
	assert_sample(fixture->model->project);
}

static void test_trace_of_an_older_cmake(Fixture *fixture, const void *data)
{
	(void)data;
	const char *const argv[] = { "cmake", "out", "--trace-expand", "--trace-format=json-v1", NULL };
	g_autoptr(GString) trace = g_string_new(NULL);
	ProcessOptions options = { .directory = fixture->folder, .errors = trace };
	g_assert_cmpint(process_run(argv, &options, NULL), ==, 0);
	g_string_replace(trace, "\"global_frame\"", "\"unknown\"", 0);
	g_autofree char *path = g_build_filename(fixture->folder, "trace.json", NULL);
	g_assert_true(g_file_set_contents(path, trace->str, -1, NULL));
	g_autoptr(BuildModel) model = build_model_load(fixture->tree, "Debug", path, NULL);
	assert_sample(model->project);
}

static void test_files_are_where_the_model_says(Fixture *fixture, const void *data)
{
	(void)data;
	g_autoptr(GPtrArray) targets = g_ptr_array_new();
	g_ptr_array_add(targets, "core");
	g_ptr_array_add(targets, "parts");
	g_autoptr(BuildResult) result =
		builder_build(fixture->builder, builder_tree(fixture->builder), targets, NULL);
	g_assert_true(result->passed);
	g_assert_true(result->model == fixture->model); /* it was not configured again */
	FOR_EACH (const char *, name, targets) {
		const Target *target = target_named(fixture->model->project, name);
		g_assert_cmpuint(target->objects->len, ==, target->sources->len);
		FOR_EACH (const char *, object, target->objects)
			g_assert_true(g_file_test(object, G_FILE_TEST_EXISTS));
		g_assert_true(target->type == TARGET_OBJECT ||
		              g_file_test(target->artifact, G_FILE_TEST_EXISTS));
	}
}

static void test_packages(Fixture *fixture, const void *data)
{
	(void)data;
	static const char *const expected[][3] = {
		{ "ZLIB_INCLUDE_DIR", "ZLIB::ZLIB", NULL },
		{ "absl_DIR", "absl::time", "absl::base" },
		{ "LLVM_DIR", "LLVMCore", "LLVMSupport" },
		{ "CUDA_cudart_LIBRARY", "CUDA::cudart", NULL },
	};
	const Project *project = fixture->model->project;
	g_assert_cmpuint(project->packages->len, >=, G_N_ELEMENTS(expected));
	for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
		if (g_str_has_suffix(build_tree_get(fixture->tree, expected[i][0], "NOTFOUND"),
		                     "NOTFOUND")) {
			g_test_message("skipped, since it is not installed: %s", expected[i][1]);
			continue;
		}
		const Target *target = target_named(project, expected[i][1]);
		g_assert_true(target->imported && !target->call);
		g_assert_true(g_file_test(target->artifact, G_FILE_TEST_EXISTS));
		bool linked = !expected[i][2];
		FOR_EACH (const Item *, link, target->links)
			linked |= g_strcmp0(link->value, expected[i][2]) == 0;
		g_assert_true(linked);
	}
}

int main(int argc, char **argv)
{
	g_test_init(&argc, &argv, NULL);
	g_test_add("/model/targets-and-calls", Fixture, sample, set_up, test_targets_and_calls,
	           tear_down);
	g_test_add("/model/older-trace", Fixture, sample, set_up, test_trace_of_an_older_cmake,
	           tear_down);
	g_test_add("/model/files", Fixture, sample, set_up, test_files_are_where_the_model_says,
	           tear_down);
	g_test_add("/model/packages", Fixture, packages, set_up, test_packages, tear_down);
	return g_test_run();
}
