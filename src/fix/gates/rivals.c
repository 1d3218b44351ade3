/* app.c includes store.h, and three files define store_open():
 *
 *     legacy/db.c     includes its own header     another function of the same name: set aside
 *     store_disk.c    includes store.h            a reading
 *     store_memory.c  includes store.h            another reading
 *
 * Nothing in the project says which of the last two is meant, and the program would behave
 * differently. So the report shows both, and has no patch. A file called store.c would have won. */
#include "fix/gates/rivals.h"

#include "base/files.h"
#include "fix/gates/definitions.h"
#include "fix/gates/doubles.h"
#include "fix/gates/test_code.h"
#include "fix/gates/variants.h"
#include "fix/locate/code_facts.h"
#include "fix/locate/other_branch.h"
#include "project/graph.h"
#include "symbols/source_bodies.h"

#define MAX_RIVALS 32   /* a name that more files define, such as main, is no choice among them */
#define MAX_PROGRAMS 64 /* of a library's users, to see what they choose */

/* What speaks for a definition. */
typedef struct {
	const SourceMatch *match;
	const Target *library; /* or NULL */
	bool includes_header;  /* the one that the user sees */
	bool named_like_header;
	bool named_like_test;
	bool only_tests_link; /* and it is not installed */
	bool is_canned;
} Rival;

/* A new array of the strong definitions, one for each file. */
static GPtrArray *list_definitions(const Missing *symbol)
{
	GPtrArray *found = g_ptr_array_new();
	g_autoptr(GPtrArray) files = g_ptr_array_new();
	FOR_EACH (SourceMatch *, match, symbol->matches) {
		if (!definition_can_be_linked(match) || match->is_inline || match->entity->weak ||
		    match->entity->instantiation || strings_have(files, match->file))
			continue;
		if (found->len == MAX_RIVALS)
			break;

		g_ptr_array_add(files, (char *)match->file);
		g_ptr_array_add(found, match);
	}
	return found;
}

/* The same; NULL unless there are several. */
static GPtrArray *find_definitions(const Missing *symbol)
{
	g_autoptr(GPtrArray) found = list_definitions(symbol);
	return found->len > 1 ? g_steal_pointer(&found) : NULL;
}

static bool any_is_linked(const FixContext *context, const GPtrArray *definitions)
{
	FOR_EACH (const SourceMatch *, match, definitions)
		if (facts_linked_owner(context, match->file))
			return true;
	return false;
}

static bool is_double(const FixContext *context, const Missing *symbol, const Target *product,
                      const SourceMatch *match)
{
	if (doubles_bar_definition(context, symbol, product, match))
		return true;

	const Target *library = definition_library(symbol, match);
	if (library)
		return test_code_bars_library(context->tests, product, library);
	return test_code_bars_file(context->tests, product, match->file);
}

/* The definition that a program has in its link; NULL if it has none. */
static const SourceMatch *find_choice(const FixContext *context, const Target *program,
                                      const GPtrArray *definitions)
{
	g_autoptr(GPtrArray) line = graph_link_line(context->view->project, program);
	g_ptr_array_insert(line, 0, (Target *)program);
	FOR_EACH (const Target *, part, line)
		FOR_EACH (const SourceMatch *, match, definitions)
			if (array_has(context_owners(context, match->file), part))
				return match;
	return NULL;
}

/* What the users of a library choose. */
typedef struct {
	GPtrArray *all, *of_tests; /* of SourceMatch */
} Choices;

static void find_choices(const FixContext *context, const Target *library,
                         const GPtrArray *definitions, Choices *choices)
{
	guint count = 0;
	g_autoptr(GPtrArray) dependents = graph_dependents(context->view->project, library);
	FOR_EACH (const Target *, program, dependents) {
		if (!target_is_linked(program) || array_has(context->failed, program))
			continue;
		if (count++ == MAX_PROGRAMS)
			break;

		const SourceMatch *choice = find_choice(context, program, definitions);
		if (!choice)
			continue;
		array_add_once(choices->all, choice);
		if (test_code_has_target(context->tests, program))
			array_add_once(choices->of_tests, choice);
	}
}

static bool only_tests_failed(const FixContext *context)
{
	FOR_EACH (const Target *, failed, context->failed)
		if (!test_code_has_target(context->tests, failed))
			return false;
	return true;
}

static void move_use_to_programs(FixContext *context, Missing *symbol, const GPtrArray *definitions)
{
	const Target *library = symbol->users->pdata[0];
	const char *why =
		report_format(context->report, "each program that links %s chooses its own `%s`",
	                  library->name, symbol->parsed->qualified);
	context_add_evidence(context, "%s", why);
	FOR_EACH (const SourceMatch *, match, definitions)
		missing_add_objection(symbol,
		                      (Objection){ .file = match->file, .user = library, .why = why });

	symbol->left_open_by = library;
	g_ptr_array_set_size(symbol->users, 0);
	g_ptr_array_extend(symbol->users, (GPtrArray *)context->failed, NULL, NULL);
}

void rivals_leave_choice_to_programs(FixContext *context, Missing *symbol)
{
	const Target *library = symbol->users->pdata[0];
	if (!target_is_library(library) || !context->failed->len || array_has(context->failed, library))
		return;
	g_autoptr(GPtrArray) definitions = list_definitions(symbol);
	if (!definitions->len || any_is_linked(context, definitions))
		return;

	/* A file that nothing compiles is nobody's choice: it was left out of the library. */
	g_autoptr(GPtrArray) doubles = g_ptr_array_new();
	bool has_real = false;
	FOR_EACH (SourceMatch *, match, definitions) {
		if (is_double(context, symbol, library, match))
			g_ptr_array_add(doubles, match);
		else if (context_owners(context, match->file)->len)
			has_real = true;
	}

	g_autoptr(GPtrArray) all = g_ptr_array_new();
	g_autoptr(GPtrArray) of_tests = g_ptr_array_new();
	find_choices(context, library, definitions, &(Choices){ all, of_tests });
	bool chooses_double = all->len == 1 && array_has(doubles, all->pdata[0]);
	bool test_has_double = all->len && doubles->len && only_tests_failed(context);
	bool is_open = has_real && (all->len > 1 || chooses_double || test_has_double);
	bool is_open_for_tests = test_has_double && doubles->len == definitions->len;
	if (!is_open && !is_open_for_tests)
		return;

	move_use_to_programs(context, symbol, definitions);
	if (!test_has_double)
		return;

	/* A test does as the other tests do, and takes a double if there are none. */
	const GPtrArray *wanted = of_tests->len ? of_tests : doubles;
	FOR_EACH (const SourceMatch *, match, definitions)
		if (!array_has(wanted, match))
			definition_set_aside(context, symbol, match, NULL);
}

/* Another definition than that of `file`, which the program takes from a library. */
static const SourceMatch *find_displaced(const FixContext *context, const Missing *symbol,
                                         const Target *program, const char *file)
{
	g_autoptr(GPtrArray) all = g_ptr_array_new();
	g_ptr_array_extend(all, symbol->matches, NULL, NULL);
	g_ptr_array_extend(all, symbol->set_aside, NULL, NULL);

	bool is_defined = false;
	g_autoptr(GPtrArray) others = g_ptr_array_new();
	FOR_EACH (SourceMatch *, match, all) {
		if (!definition_can_be_linked(match))
			continue;
		if (g_str_equal(match->file, file))
			is_defined = true;
		else if (!match->entity->weak && !match->is_inline)
			g_ptr_array_add(others, match);
	}

	/* An object of the program itself wins over any library. */
	const SourceMatch *choice =
		is_defined && others->len ? find_choice(context, program, others) : NULL;
	return choice && !target_has_source(program, choice->file) ? choice : NULL;
}

const char *rivals_bar_file(const FixContext *context, const Target *library, const char *file)
{
	library = project_find_target(context->view->project, library->name);
	if (!library || !target_is_library(library))
		return NULL;

	g_autoptr(GPtrArray) dependents = graph_dependents(context->view->project, library);
	FOR_EACH (const Missing *, symbol, context->missing) {
		/* A library may have the definition that it needs itself. */
		if (array_has(symbol->users, library))
			continue;

		for (guint i = 0; i < MIN(dependents->len, MAX_PROGRAMS); i++) {
			const Target *program = dependents->pdata[i];
			if (!target_is_linked(program) || array_has(context->failed, program))
				continue;

			const SourceMatch *choice = find_displaced(context, symbol, program, file);
			if (choice)
				return report_format(
					context->report, "%s takes `%s` from %s, and would get another with %s",
					program->name, symbol->parsed->qualified, choice->file, library->name);
		}
	}
	return NULL;
}

static Rival describe(const FixContext *context, const Missing *symbol, const SourceMatch *match,
                      const SourceMatch *seen)
{
	Rival rival = { .match = match, .library = definition_library(symbol, match) };
	if (seen && source_is_header(seen->file)) {
		g_autofree char *header = path_stem(seen->file);
		g_autofree char *own = path_stem(match->file);
		const SourceUnit *unit = source_units_get(context->units, match->file);
		rival.includes_header = unit_has_file(unit, seen->file);

		/* Another folder may have a header of the same name. */
		const char *namesake =
			source_units_resolve(context->units, match->file, path_name(seen->file));
		bool has_other = namesake && !g_str_equal(namesake, seen->file) && !rival.includes_header;
		rival.named_like_header = g_str_equal(header, own) && !has_other;
	}

	rival.named_like_test = test_code_is_suggested_by(context->tests, match->file);
	if (rival.library) {
		rival.named_like_test |= test_code_is_suggested_by(context->tests, rival.library->name);
		rival.only_tests_link = test_code_alone_links(context->tests, rival.library) &&
		                        !target_property(rival.library, PROPERTY_INSTALLED);
	}
	rival.is_canned = definition_is_canned(match->outline, match->entity);
	return rival;
}

static bool belongs_to_header(const Rival *rival)
{
	return rival->includes_header || rival->named_like_header;
}

static bool product_links(const FixContext *context, const Rival *rival)
{
	if (!rival->library || rival->only_tests_link)
		return false;
	if (target_property(rival->library, PROPERTY_INSTALLED))
		return true;

	g_autoptr(GPtrArray) dependents = graph_dependents(context->view->project, rival->library);
	return dependents->len > 0;
}

static bool looks_like_double(const FixContext *context, const Rival *rival, const Rival *other)
{
	if (!rival->only_tests_link || !rival->is_canned || other->is_canned)
		return false;

	/* The real one may have been dropped from its list. */
	bool is_unlisted = !context_owners(context, other->match->file)->len;
	return product_links(context, other) ||
	       (is_unlisted && !rival->named_like_header && !other->named_like_test);
}

typedef enum {
	STANDING_EQUAL,
	STANDING_OUTRANKED, /* but a person may still mean it */
	STANDING_NAMESAKE,
	STANDING_DOUBLE,
} Standing;

static Standing standing_against(const FixContext *context, const Rival *rival, const Rival *other)
{
	if (belongs_to_header(other) != belongs_to_header(rival))
		return belongs_to_header(other) ? STANDING_NAMESAKE : STANDING_EQUAL;

	/* A name counts for nothing against what a definition does and who uses it. */
	if (looks_like_double(context, rival, other))
		return STANDING_DOUBLE;
	if (looks_like_double(context, other, rival))
		return STANDING_EQUAL;

	if (other->named_like_header && !rival->named_like_header) {
		if (rival->only_tests_link || rival->named_like_test)
			return STANDING_DOUBLE;
		/* Objects that only tests take may be their double, whatever they are called. */
		if (other->only_tests_link && other->library->type == TARGET_OBJECT)
			return STANDING_EQUAL;
		if (rival->library && test_code_alone_compiles(context->tests, other->match->file))
			return STANDING_EQUAL;
		return product_links(context, rival) ? STANDING_EQUAL : STANDING_OUTRANKED;
	}
	if (rival->named_like_header && !other->named_like_header)
		return STANDING_EQUAL;

	if (rival->named_like_test != other->named_like_test)
		return rival->named_like_test ? STANDING_DOUBLE : STANDING_EQUAL;
	if (rival->only_tests_link && product_links(context, other))
		return STANDING_OUTRANKED;
	return STANDING_EQUAL;
}

static const char *describe_standing(const FixContext *context, Standing standing,
                                     const Rival *rival, const Rival *winner,
                                     const SourceMatch *seen)
{
	if (standing == STANDING_NAMESAKE)
		return report_format(context->report,
		                     "%s declares what %s defines, and %s only has its name", seen->file,
		                     winner->match->file, rival->match->file);
	if (standing == STANDING_DOUBLE)
		return report_format(context->report, "%s stands in for %s in tests", rival->match->file,
		                     winner->match->file);
	return NULL;
}

void rivals_set_aside(FixContext *context, Missing *symbol)
{
	g_autoptr(GPtrArray) definitions = find_definitions(symbol);
	if (!definitions || any_is_linked(context, definitions) || g_str_equal(symbol->name, "main"))
		return;

	const SourceMatch *seen = declaration_seen(context, symbol);
	g_autofree Rival *rivals = g_new(Rival, definitions->len);
	FOR_EACH (const SourceMatch *, match, definitions)
		rivals[match_at] = describe(context, symbol, match, seen);

	for (const Rival *rival = rivals; rival < rivals + definitions->len; rival++) {
		for (const Rival *other = rivals; other < rivals + definitions->len; other++) {
			Standing standing = standing_against(context, rival, other);
			if (standing == STANDING_EQUAL || !array_has(symbol->matches, other->match))
				continue;

			const char *why = describe_standing(context, standing, rival, other, seen);
			definition_set_aside(context, symbol, rival->match, why);
			break;
		}
	}
}

static void conclude_choice(FixContext *context, const Missing *symbol, const GPtrArray *names,
                            Reason reason)
{
	const Target *user = symbol->users->pdata[0];
	g_autofree char *list = strings_enumerate(names, 3);
	g_autofree char *title = g_strdup_printf("%s uses %s, which %s define differently", user->name,
	                                         symbol->parsed->qualified, list);
	g_autofree char *advice = g_strdup_printf(
		"Each would link, and nothing in the project says which is meant. Give %s one of them.",
		user->name);
	context_conclude(context, reason, title, advice);
}

static void show_readings(FixContext *context, Missing *symbol, const GPtrArray *readings,
                          Reason reason)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	FOR_EACH (const SourceMatch *, match, readings) {
		const Target *library = definition_library(symbol, match);
		const char *name = library ? library->name : match->file;
		context_account(context, symbol, name, facts_place(context, match));
		g_ptr_array_add(names, (char *)name);
	}
	conclude_choice(context, symbol, names, reason);
}

static const SourceMatch *find_in_library(const Missing *symbol, bool weak)
{
	FOR_EACH (const SourceMatch *, match, symbol->matches)
		if (definition_can_be_linked(match) && !match->is_inline && match->entity->weak == weak &&
		    definition_library(symbol, match))
			return match;
	return NULL;
}

void rivals_weigh_defaults(FixContext *context, Missing *symbol)
{
	const SourceMatch *weak = find_in_library(symbol, true);
	const SourceMatch *strong = find_in_library(symbol, false);
	if (!weak || !strong || facts_linked_owner(context, weak->file) ||
	    facts_linked_owner(context, strong->file))
		return;

	const Target *library = definition_library(symbol, strong);
	if (library == definition_library(symbol, weak))
		return;

	g_autoptr(GPtrArray) dependents = graph_dependents(context->view->project, library);
	if (dependents->len && rivals_explain_files(context, symbol, weak, strong))
		return;

	const char *why = report_format(
		context->report, "%s has only a weak default, which %s replaces", weak->file, strong->file);
	definition_set_aside(context, symbol, weak, why);
}

static bool read_alike(const SourceMatch *one, const SourceMatch *other)
{
	return definitions_read_alike(one->outline, one->entity, other->outline, other->entity);
}

bool rivals_explain_files(FixContext *context, Missing *symbol, const SourceMatch *one,
                          const SourceMatch *other)
{
	if (read_alike(one, other))
		return false;

	g_autoptr(GPtrArray) readings = g_ptr_array_new();
	g_ptr_array_add(readings, (SourceMatch *)one);
	g_ptr_array_add(readings, (SourceMatch *)other);
	bool is_compiled = definition_library(symbol, one);
	show_readings(context, symbol, readings,
	              is_compiled ? REASON_MISSING_DEPENDENCY : REASON_MISSING_SOURCE);
	return true;
}

/* The set of libraries that have to be linked anyway, as no other has one of the symbols. */
static GHashTable *find_needed_libraries(const FixContext *context)
{
	GHashTable *needed = g_hash_table_new(NULL, NULL);
	FOR_EACH (const Missing *, symbol, context->missing) {
		g_autoptr(GPtrArray) definitions = find_definitions(symbol);
		if (definitions)
			continue;
		FOR_EACH (const Definer *, definer, symbol->definers)
			g_hash_table_add(needed, (Target *)definer->target);
	}
	return needed;
}

/* A library is a reading. A file that no target compiles is one only against a library which no
 * product links either, since then both look equally forgotten. A file that only a library for
 * tests compiles may be the double, or the real one that the product has lost. */
static GPtrArray *find_readings(const FixContext *context, const Missing *symbol,
                                const GPtrArray *definitions)
{
	bool in_doubt = true;
	GPtrArray *readings = g_ptr_array_new();
	FOR_EACH (SourceMatch *, match, definitions) {
		const Target *library = definition_library(symbol, match);
		if (!library)
			continue;
		g_ptr_array_add(readings, match);
		in_doubt = in_doubt && test_code_alone_links(context->tests, library);
	}

	for (guint i = 0; readings->len && i < definitions->len; i++) {
		SourceMatch *match = definitions->pdata[i];
		if (definition_library(symbol, match))
			continue;
		if ((in_doubt && !context_owners(context, match->file)->len) ||
		    test_code_alone_compiles(context->tests, match->file))
			g_ptr_array_add(readings, match);
	}
	return readings;
}

static bool all_users_are_tests(const FixContext *context, const Missing *symbol)
{
	FOR_EACH (const Target *, user, symbol->users)
		if (!test_code_has_target(context->tests, user))
			return false;
	return true;
}

static void explain_variants(FixContext *context, Missing *symbol)
{
	g_autoptr(GPtrArray) definitions = list_definitions(symbol);
	if (definitions->len != 1 || any_is_linked(context, definitions))
		return;

	const SourceMatch *definition = definitions->pdata[0];
	g_autoptr(GPtrArray) libraries = variants_find(context, symbol, definition);
	if (!libraries || all_users_are_tests(context, symbol))
		return;

	g_autoptr(GPtrArray) names = g_ptr_array_new();
	FOR_EACH (const Target *, library, libraries) {
		context_account(context, symbol, library->name, facts_place(context, definition));
		g_ptr_array_add(names, (char *)library->name);
	}
	conclude_choice(context, symbol, names, REASON_MISSING_DEPENDENCY);
}

static void explain_symbol(FixContext *context, Missing *symbol, GHashTable *needed)
{
	g_autoptr(GPtrArray) definitions = find_definitions(symbol);
	if (!definitions || any_is_linked(context, definitions) || all_users_are_tests(context, symbol))
		return;

	g_autoptr(GPtrArray) readings = find_readings(context, symbol, definitions);
	if (readings->len > 1)
		other_branch_drop_fallbacks(context, symbol, readings);

	bool differ = false;
	FOR_EACH (const SourceMatch *, match, readings) {
		if (g_hash_table_contains(needed, definition_library(symbol, match)))
			return;
		differ = differ || !read_alike(match, readings->pdata[0]);
	}
	if (differ)
		show_readings(context, symbol, readings, REASON_MISSING_DEPENDENCY);
}

void rivals_explain(FixContext *context)
{
	g_autoptr(GHashTable) needed = find_needed_libraries(context);
	FOR_EACH (Missing *, symbol, context->missing) {
		if (symbol->taken_by || !symbol->users->len)
			continue;

		explain_variants(context, symbol);
		explain_symbol(context, symbol, needed);
	}
}
