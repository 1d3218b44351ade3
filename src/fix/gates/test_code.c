/* Structure tells test code from a product: what is installed, who links a library, add_test(), and
 * the condition and the folder around a target. A name alone says little.
 *
 *     add_library(attestation ...)         no word of it is "test"            product
 *     add_library(fake_quantize ...)       an installed program links it      product
 *     if(BUILD_TESTING) add_library(a ...) the condition                      test
 *     add_library(clock_stub ...)          the name, and only tests link it   likely test
 *
 * A likely one is still given to a product that includes its own header: that is a choice of the
 * author's, while a double stands behind the header of the real thing. */
#include "fix/gates/test_code.h"

#include "base/files.h"
#include "cmake/edit/edit.h"
#include "fix/gates/definitions.h"
#include "fix/gates/macros.h"
#include "fix/gates/test_signs.h"
#include "project/graph.h"
#include "symbols/source_guards.h"

#define MAX_SOURCES_READ 64 /* of a target, for the headers that it includes */

#define FRAMEWORKS \
	"(^|::)(gtest|gmock|catch2|doctest|cmocka|unit_test_framework|benchmark_main)|^benchmark::"

typedef enum {
	ROLE_UNKNOWN, /* not worked out yet */
	ROLE_PRODUCT,
	ROLE_LIKELY_TEST,
	ROLE_TEST,
} Role;

typedef struct {
	Role role;
	const char *why; /* for test code: "it lies in tests/" */
} Finding;

TestCode *test_code_new(const FixContext *context)
{
	const ProjectView *view = context->view;
	TestCode *tests = g_new0(TestCode, 1);
	tests->context = context;
	tests->project = view->project;
	tests->conditions = condition_reader_new(view->tree, view->project);
	tests->frameworks = g_regex_new(FRAMEWORKS, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
	tests->findings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	return tests;
}

void test_code_free(TestCode *tests)
{
	g_clear_pointer(&tests->in_installed, g_hash_table_unref);
	g_clear_pointer(&tests->in_programs, g_hash_table_unref);
	g_clear_pointer(&tests->in_tests, g_hash_table_unref);
	g_hash_table_unref(tests->findings);
	g_regex_unref(tests->frameworks);
	condition_reader_free(tests->conditions);
	g_free(tests);
}

static bool links_framework(const TestCode *tests, const Target *target)
{
	FOR_EACH (const Item *, link, target->links)
		if (g_regex_match(tests->frameworks, link->value, 0, NULL))
			return true;
	return false;
}

static bool is_installed(const Target *target)
{
	return target_property(target, PROPERTY_INSTALLED) ||
	       target_property(target, PROPERTY_EXPORTED);
}

static bool installs_a_program(const Project *project)
{
	FOR_EACH (const Target *, target, project->targets)
		if (target->type == TARGET_EXECUTABLE && is_installed(target))
			return true;
	return false;
}

/* add_test() may also run the product itself, to see that it starts. A project that installs its
 * programs has said which they are, and then a place in src/ is no sign. */
static bool looks_like_main_program(const TestCode *tests, const Target *program)
{
	FOR_EACH (const Item *, source, program->sources) {
		g_autofree char *stem = path_stem(source->value);
		if (g_str_equal(stem, "main") || g_str_equal(stem, "app"))
			return true;
	}

	FOR_EACH (const Item *, source, program->sources)
		if (!g_str_has_prefix(test_path_in_project(tests, source->value), "src/"))
			return false;
	return !installs_a_program(tests->project);
}

/* As by add_custom_target(benchmark COMMAND program). Such a step may run the product too. */
static bool is_run_by_test_step(const TestCode *tests, const Target *program)
{
	if (!target_property(program, "EXCLUDE_FROM_ALL"))
		return false;

	FOR_EACH (const Target *, step, tests->project->targets)
		if (step->type == TARGET_UTILITY && step->call &&
		    g_strv_contains(step->call->arguments, program->name) &&
		    name_has_word(step->name, CONDITION_WORDS " check perf"))
			return true;
	return false;
}

static bool is_test_program(TestCode *tests, const Target *program)
{
	bool named = test_target_is_named(tests, program, TEST_WORDS " check checks");
	bool run_as_test = target_property(program, PROPERTY_RUN_AS_TEST);
	if (is_installed(program))
		return named && (run_as_test || test_place_describe(tests, program));

	if (named || links_framework(tests, program) || is_run_by_test_step(tests, program))
		return true;
	if (run_as_test && !looks_like_main_program(tests, program))
		return true;
	return test_place_describe(tests, program);
}

static void add_dependencies(const Project *project, GHashTable *set, const Target *start)
{
	g_autoptr(GPtrArray) queue = g_ptr_array_new();
	g_ptr_array_add(queue, (Target *)start);
	FOR_EACH (const Target *, target, queue) {
		FOR_EACH (const Item *, link, target->links) {
			Target *library = project_find_target(project, link->value);
			if (library && g_hash_table_add(set, library))
				g_ptr_array_add(queue, library);
		}
		FOR_EACH (const char *, name, target->object_libraries) {
			Target *library = project_find_target(project, name);
			if (library && g_hash_table_add(set, library))
				g_ptr_array_add(queue, library);
		}
	}
}

static bool is_program(const Target *target)
{
	return target->type == TARGET_EXECUTABLE || target->type == TARGET_MODULE;
}

static void find_dependencies(TestCode *tests)
{
	if (tests->in_tests)
		return;
	tests->in_installed = g_hash_table_new(NULL, NULL);
	tests->in_programs = g_hash_table_new(NULL, NULL);
	tests->in_tests = g_hash_table_new(NULL, NULL);

	FOR_EACH (const Target *, target, tests->project->targets) {
		if (target->imported)
			continue;

		if (is_program(target) && is_test_program(tests, target))
			add_dependencies(tests->project, tests->in_tests, target);
		else if (is_installed(target) &&
		         (is_program(target) || !name_has_word(target->name, TEST_WORDS)))
			add_dependencies(tests->project, tests->in_installed, target);
		else if (is_program(target))
			add_dependencies(tests->project, tests->in_programs, target);
	}
}

bool test_code_alone_links(TestCode *tests, const Target *library)
{
	find_dependencies(tests);
	library = project_find_target(tests->project, library->name);
	return g_hash_table_contains(tests->in_tests, library) &&
	       !g_hash_table_contains(tests->in_programs, library) &&
	       !g_hash_table_contains(tests->in_installed, library);
}

/* Whether a library outside the tests' folders defines one of its functions too. */
static bool has_original(const TestCode *tests, const Target *library)
{
	const FixContext *context = tests->context;
	g_autoptr(GPtrArray) symbols = g_ptr_array_new_with_free_func(g_free);
	for (guint i = 0; i < MIN(library->sources->len, MAX_SOURCES_READ); i++) {
		const char *source = ((const Item *)library->sources->pdata[i])->value;
		const Outline *outline = source_index_outline(context->sources, source);
		if (!outline || source_is_header(source))
			continue;

		FOR_EACH (const Entity *, entity, outline->entities)
			if (entity->kind == ENTITY_FUNCTION && entity->defined && !entity->local &&
			    !entity->is_inline && !g_str_equal(entity->leaf, "main"))
				g_ptr_array_add(symbols, entity_symbol(entity));
	}

	g_autoptr(GPtrArray) found = source_index_find(context->sources, symbols);
	FOR_EACH (const GPtrArray *, matches, found) {
		FOR_EACH (const SourceMatch *, match, matches) {
			g_autofree char *folder = test_folder_of_file(tests, match->file);
			if (folder || !definition_can_be_linked(match) || match->entity->weak ||
			    target_has_source(library, match->file))
				continue;

			FOR_EACH (const Target *, owner, context_owners(context, match->file))
				if (target_is_library(owner))
					return true;
		}
	}
	return false;
}

/* Its sources are compiled into each user, and so win over any library: a double's usual way in. */
static bool hands_out_sources(const Target *library)
{
	FOR_EACH (const Item *, source, library->sources)
		if (source->scope == SCOPE_INTERFACE && source_is_code(source->value) &&
		    !source_is_header(source->value))
			return true;
	return false;
}

/* The macro for tests by which the library's `file` differs from the twin's; or NULL. */
static const char *find_test_macro(TestCode *tests, const Target *library, const Target *twin,
                                   const char *file)
{
	FOR_EACH (const Item *, definition, library->definitions) {
		g_autofree char *macro = g_strndup(definition->value, strcspn(definition->value, "="));
		if (definitions_have(twin->definitions, definition->value) ||
		    name_has_word(macro, "no disable without"))
			continue;

		bool is_for_tests = name_has_word(macro, TEST_WORDS) ||
		                    (!is_installed(library) && test_code_alone_links(tests, library) &&
		                     !test_code_alone_links(tests, twin));
		g_autoptr(GBytes) text = is_for_tests ? tree_read(tests->context->view->tree, file) : NULL;
		if (text && source_asks_about(text, macro))
			return definition->value;
	}
	return NULL;
}

/* A second build of a library's sources, with a macro that changes them for tests. */
static const char *describe_test_build(TestCode *tests, const Target *library)
{
	for (guint i = 0; i < MIN(library->sources->len, MAX_SOURCES_READ); i++) {
		const char *file = ((const Item *)library->sources->pdata[i])->value;
		FOR_EACH (const Target *, twin, context_owners(tests->context, file)) {
			if (twin == library || !target_is_library(twin))
				continue;

			const char *macro = find_test_macro(tests, library, twin, file);
			if (macro)
				return report_format(tests->context->report, "it is %s built with %s", twin->name,
				                     macro);
		}
	}
	return NULL;
}

static Finding examine_library(TestCode *tests, const Target *library)
{
	const Finding product = { ROLE_PRODUCT, NULL };
	const char *place = test_place_describe(tests, library);
	if (!place)
		place = describe_test_build(tests, library);
	bool named =
		test_target_is_named(tests, library, TEST_WORDS) || links_framework(tests, library);
	if (!place && !named && !hands_out_sources(library))
		return product;

	/* A product that links a double by mistake does not make it the real thing. */
	find_dependencies(tests);
	if (g_hash_table_contains(tests->in_installed, library))
		return place && has_original(tests, library) ? (Finding){ ROLE_TEST, place } : product;

	/* What a project installs may be a tool for tests, which its programs are built on. */
	if (place && named && is_installed(library) && !has_original(tests, library))
		return (Finding){ ROLE_LIKELY_TEST, place };
	if (place && named)
		return (Finding){ ROLE_TEST, place };
	if (g_hash_table_contains(tests->in_programs, library))
		return product;

	if (place)
		return is_installed(library) ? product : (Finding){ ROLE_TEST, place };
	if (test_code_alone_links(tests, library))
		return (Finding){ ROLE_LIKELY_TEST, "only tests link it" };
	if (test_target_is_named(tests, library, DOUBLE_WORDS))
		return (Finding){ ROLE_LIKELY_TEST, "it is named as a double, and no product links it" };
	return product;
}

static const Finding *examine(TestCode *tests, const Target *target)
{
	Finding *finding = g_hash_table_lookup(tests->findings, target->name);
	if (finding)
		return finding;

	const Target *own = project_find_target(tests->project, target->name);
	if (own)
		target = own;

	finding = g_new0(Finding, 1);
	if (is_program(target))
		finding->role = is_test_program(tests, target) ? ROLE_TEST : ROLE_PRODUCT;
	else
		*finding = examine_library(tests, target);
	g_hash_table_insert(tests->findings, g_strdup(target->name), finding);
	return finding;
}

bool test_code_has_target(TestCode *tests, const Target *target)
{
	return examine(tests, target)->role != ROLE_PRODUCT;
}

bool test_code_is_suggested_by(const TestCode *tests, const char *name_or_path)
{
	return name_has_word(test_path_in_project(tests, name_or_path), TEST_WORDS);
}

/* Whether the user includes the header that goes with `file`, as clock.h does with clock.c. */
static bool includes_header_of(const TestCode *tests, const Target *user, const char *file)
{
	g_autofree char *stem = path_stem(file);
	for (guint i = 0; i < MIN(user->sources->len, MAX_SOURCES_READ); i++) {
		const char *source = ((const Item *)user->sources->pdata[i])->value;
		if (g_str_equal(source, file))
			continue;

		const SourceUnit *unit = source_units_get(tests->context->units, source);
		FOR_EACH (const char *, header, unit->files) {
			g_autofree char *header_stem = path_stem(header);
			if (source_is_header(header) && g_str_equal(header_stem, stem))
				return true;
		}
	}
	return false;
}

/* An installed benchmark may use what lies beside it. */
static bool shares_folder(const TestCode *tests, const Target *user, const char *folder)
{
	g_autofree char *own = test_folder_of_target(tests, user);
	return folder && g_strcmp0(own, folder) == 0;
}

/* As with fakeroot and its library: to stand in for something is what the product is for. */
static bool are_installed_as_doubles(const Target *user, const Target *library)
{
	if (!is_installed(user) || !is_installed(library))
		return false;

	g_auto(GStrv) words = g_strsplit(DOUBLE_WORDS, " ", -1);
	for (char **word = words; *word; word++)
		if (strcasestr(user->name, *word) && name_has_word(library->name, *word))
			return true;
	return false;
}

const char *test_code_bars_library(TestCode *tests, const Target *user, const Target *library)
{
	const Finding *finding = examine(tests, library);
	if (finding->role == ROLE_PRODUCT || test_code_has_target(tests, user))
		return NULL;

	g_autofree char *folder = test_folder_of_target(tests, library);
	if (shares_folder(tests, user, folder) && !test_target_is_named(tests, library, DOUBLE_WORDS))
		return NULL;

	if (finding->role == ROLE_LIKELY_TEST) {
		if (are_installed_as_doubles(user, library) && !has_original(tests, library))
			return NULL;
		FOR_EACH (const Item *, source, library->sources)
			if (includes_header_of(tests, user, source->value))
				return NULL;
	}

	return report_format(tests->context->report, "%s is test code (%s), and %s is not",
	                     library->name, finding->why, user->name);
}

/* A test program may compile a product's source along with its own, but a test library is there for
 * its sources. */
bool test_code_alone_compiles(TestCode *tests, const char *file)
{
	const GPtrArray *owners = context_owners(tests->context, file);
	FOR_EACH (const Target *, owner, owners)
		if (hands_out_sources(owner) && test_code_has_target(tests, owner))
			return true;

	FOR_EACH (const Target *, owner, owners)
		if (is_program(owner) || !test_code_has_target(tests, owner))
			return false;
	return owners->len > 0;
}

static bool has_product_owner(TestCode *tests, const char *file)
{
	FOR_EACH (const Target *, owner, context_owners(tests->context, file))
		if (!test_code_has_target(tests, owner))
			return true;
	return false;
}

static const char *describe_test_file(TestCode *tests, const Target *user, const char *file)
{
	g_autofree char *folder = test_folder_of_file(tests, file);
	if (folder && !shares_folder(tests, user, folder))
		return report_format(tests->context->report, "it lies in %s/", folder);

	/* The author's own mark outweighs a file that is named like its header. */
	const GPtrArray *owners = context_owners(tests->context, file);
	FOR_EACH (const Target *, owner, owners)
		if (target_is_library(owner) && test_target_mark(owner))
			return report_format(tests->context->report, "%s is declared %s", owner->name,
			                     test_target_mark(owner));

	const char *why = NULL;
	bool compiled = owners->len > 0;
	if (test_code_alone_compiles(tests, file))
		why = "only a library for tests compiles it";
	else if (compiled && test_code_is_suggested_by(tests, file))
		why = "only tests compile it";
	else if (name_has_word(path_name(file), DOUBLE_WORDS " test tests unittest") &&
	         !name_has_word(path_name(file), "self"))
		why = "it is named so, and no product compiles it";

	return why && !includes_header_of(tests, user, file) ? why : NULL;
}

const char *test_code_bars_file(TestCode *tests, const Target *user, const char *file)
{
	if (has_product_owner(tests, file) || test_code_has_target(tests, user))
		return NULL;

	const char *why = describe_test_file(tests, user, file);
	if (!why)
		return NULL;
	return report_format(tests->context->report, "%s is test code (%s), and %s is not", file, why,
	                     user->name);
}
