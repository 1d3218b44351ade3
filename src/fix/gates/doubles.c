/* That only tests link a library says little: so they do with a new one, or with one whose link the
 * product has lost. A double also has a role, and a sign.
 *
 *     orders.c        includes bank.h, and calls bank_charge()
 *     offline.c       defines bank_charge() as "return 1"
 *     orders_spec     links both
 *
 * The role: a test gives it to the product's code, behind a header that is not its own. The sign:
 * it gives a canned answer, a test steers it, it lies with that test, its text says so, or the test
 * adds it to a library that it links. */
#include "fix/gates/doubles.h"

#include "base/files.h"
#include "fix/gates/definitions.h"
#include "fix/gates/test_code.h"
#include "project/graph.h"
#include "symbols/source_bodies.h"

#define MAX_TESTS 32        /* of those that have the definition */
#define MAX_SOURCES_READ 16 /* of one test */

#define SPEAKS_OF_A_DOUBLE \
	"(?<![a-z])(fake|mock|stub|dummy|canned|pretend|stands?.in|test.double|test.only|" \
	"(for|in|by|under) (the |unit )*test)"

/* A program of any kind may switch a function off for itself, in a folder of its own. */
static bool keeps_canned_answer(const FixContext *context, const Target *program,
                                const SourceMatch *match)
{
	if (!*program->folder || !path_below(program->folder, match->file))
		return false;
	FOR_EACH (const Target *, target, context->in_link)
		if (path_below(program->folder, target->folder))
			return false;
	return definition_is_canned(match->outline, match->entity);
}

/* A new array of the programs that may have the definition as a double; NULL if a product relies
 * on it, or may come to. */
static GPtrArray *find_tests_with(const FixContext *context, const SourceMatch *match)
{
	g_autoptr(GPtrArray) tests = g_ptr_array_new();
	FOR_EACH (const Target *, owner, context_owners(context, match->file)) {
		bool is_library = target_is_library(owner);
		if (is_library && (target_property(owner, PROPERTY_INSTALLED) ||
		                   !test_code_alone_links(context->tests, owner)))
			return NULL;
		if (!is_library && !test_code_has_target(context->tests, owner) &&
		    !keeps_canned_answer(context, owner, match))
			return NULL;

		g_autoptr(GPtrArray) holders = graph_dependents(context->view->project, owner);
		g_ptr_array_add(holders, (Target *)owner);
		FOR_EACH (const Target *, holder, holders)
			if (holder->type == TARGET_EXECUTABLE && tests->len < MAX_TESTS)
				array_add_once(tests, holder);
	}
	return g_steal_pointer(&tests);
}

/* Whether the test runs the product's code that makes the reference. */
static bool runs_use(const FixContext *context, const Missing *symbol, const Target *product,
                     const Target *test)
{
	g_autoptr(GPtrArray) parts = graph_link_line(context->view->project, test);
	g_ptr_array_add(parts, (Target *)test);
	FOR_EACH (const Target *, part, parts) {
		if (part == product || strings_have(part->object_libraries, product->name))
			return true;
		FOR_EACH (const char *, file, symbol->user_files)
			if (target_has_source(product, file) && target_has_source(part, file))
				return true;
	}
	return false;
}

static bool have_same_stem(const char *one, const char *other)
{
	g_autofree char *one_stem = path_stem(one);
	g_autofree char *other_stem = path_stem(other);
	return g_ascii_strcasecmp(one_stem, other_stem) == 0;
}

static bool have_same_folder(const char *one, const char *other)
{
	g_autofree char *folder = path_folder(one);
	return path_below(folder, other) == path_name(other);
}

static bool lies_with_use(const Missing *symbol, const char *file)
{
	FOR_EACH (const char *, user_file, symbol->user_files)
		if (have_same_folder(user_file, file))
			return true;
	return false;
}

static bool offers_header(const Target *library, const char *header)
{
	FOR_EACH (const Item *, folder, library->includes)
		if (folder->scope != SCOPE_PRIVATE && path_below(folder->value, header))
			return true;
	return false;
}

/* By its name, or because it lies with the definition and apart from the use. */
static bool owns_header(const Missing *symbol, const SourceMatch *match, const char *header)
{
	if (have_same_stem(match->file, header))
		return true;
	if (have_same_folder(match->file, header) && !lies_with_use(symbol, header))
		return true;

	const Target *library = definition_library(symbol, match);
	if (!library)
		return false;
	if (have_same_stem(library->name, header))
		return true;
	FOR_EACH (const Item *, source, library->sources)
		if (have_same_stem(source->value, header))
			return true;
	return *library->folder && path_below(library->folder, header) &&
	       path_below(library->folder, match->file) && offers_header(library, header) &&
	       !lies_with_use(symbol, header);
}

static bool file_names(const FixContext *context, const char *file, const char *word)
{
	g_autoptr(GBytes) text = tree_read(context->view->tree, file);
	const char *start = text ? g_bytes_get_data(text, NULL) : "";
	return strstr(start, word) && tokens_have_word(start, start + strlen(start), word);
}

static bool unit_names(const FixContext *context, const char *source, const char *word)
{
	FOR_EACH (const char *, file, source_units_get(context->units, source)->files)
		if (file_names(context, file, word))
			return true;
	return false;
}

/* What the definition's file offers to `test_file`, and the product's header knows nothing of. */
static const char *find_control(const FixContext *context, const SourceMatch *match,
                                const char *header, const char *test_file)
{
	FOR_EACH (const Entity *, entity, match->outline->entities) {
		bool is_symbol = entity->kind == ENTITY_FUNCTION || entity->kind == ENTITY_DATA;
		if (is_symbol && entity->defined && !entity->local &&
		    file_names(context, test_file, entity->leaf) &&
		    !unit_names(context, header, entity->leaf))
			return entity->leaf;
	}
	return NULL;
}

/* Whether only tests compile the file, which is not the definition's own. */
static bool is_test_source(const FixContext *context, const SourceMatch *match, const char *file)
{
	FOR_EACH (const Target *, owner, context_owners(context, file))
		if (!test_code_has_target(context->tests, owner))
			return false;
	return !source_is_header(file) && !g_str_equal(file, match->file);
}

/* `header` is NULL where the user declares the symbol for itself. */
static const char *describe_sign(const FixContext *context, const Missing *symbol,
                                 const SourceMatch *match, const char *header,
                                 const Target *product, const Target *test)
{
	if (header && definition_is_canned(match->outline, match->entity))
		return "it gives a canned answer";
	if (g_regex_match_simple(SPEAKS_OF_A_DOUBLE, match->outline->text,
	                         G_REGEX_CASELESS | G_REGEX_RAW, 0))
		return "its own text says so";

	/* Had the file been the library's, a test that links the library would not have listed it. */
	if (target_is_library(product) && target_has_source(test, match->file)) {
		g_autoptr(GPtrArray) line = graph_link_line(context->view->project, test);
		if (array_has(line, product))
			return "the test links that library, and adds the file itself";
	}

	for (guint i = 0; i < MIN(test->sources->len, MAX_SOURCES_READ); i++) {
		const char *file = ((const Item *)test->sources->pdata[i])->value;
		if (!is_test_source(context, match, file))
			continue;

		const char *control = header ? find_control(context, match, header, file) : NULL;
		if (control && outline_has_state(match->outline))
			return report_format(context->report, "the test steers it by `%s`", control);
		if (have_same_folder(file, match->file) && symbol->user_files->len &&
		    !lies_with_use(symbol, file))
			return "it lies with that test";
	}
	return NULL;
}

const char *doubles_bar_definition(const FixContext *context, const Missing *symbol,
                                   const Target *product, const SourceMatch *match)
{
	g_autoptr(GPtrArray) tests = find_tests_with(context, match);
	if (!tests || !tests->len)
		return NULL;

	const SourceMatch *seen = declaration_seen(context, symbol);
	const char *header = seen && source_is_header(seen->file) ? seen->file : NULL;
	if (header && owns_header(symbol, match, header))
		return NULL;

	FOR_EACH (const Target *, test, tests) {
		if (!runs_use(context, symbol, product, test))
			continue;

		const char *sign = describe_sign(context, symbol, match, header, product, test);
		if (sign)
			return report_format(context->report,
			                     "%s is a double that %s gives to the code of %s (%s)", match->file,
			                     test->name, product->name, sign);
	}
	return NULL;
}
