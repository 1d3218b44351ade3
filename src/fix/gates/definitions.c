#include "fix/gates/definitions.h"

#include "base/files.h"
#include "fix/choose/outside.h"
#include "fix/gates/copies.h"
#include "fix/gates/doubles.h"
#include "fix/gates/namesakes.h"
#include "fix/gates/own_symbols.h"
#include "fix/gates/rivals.h"
#include "fix/gates/test_code.h"
#include "fix/locate/code_facts.h"
#include "project/graph.h"

bool definition_can_be_linked(const SourceMatch *match)
{
	return match->kind == MATCH_DEFINITION && !match->local && !source_is_header(match->file);
}

bool declaration_is_seen(const FixContext *context, const Missing *symbol, const SourceMatch *match)
{
	return match->kind == MATCH_DECLARATION && symbol->user_files->len &&
	       missing_users_see(context, symbol, match->file);
}

const SourceMatch *declaration_seen(const FixContext *context, const Missing *symbol)
{
	const SourceMatch *found = NULL;
	FOR_EACH (const SourceMatch *, match, symbol->matches) {
		if (!declaration_is_seen(context, symbol, match))
			continue;
		if (source_is_header(match->file))
			return match;
		found = match;
	}
	return found;
}

const Target *definition_library(const Missing *symbol, const SourceMatch *match)
{
	FOR_EACH (const Definer *, definer, symbol->definers)
		if (definer->source == match && target_is_library(definer->target))
			return definer->target;
	return NULL;
}

static void report_link(FixContext *context, const Target *user, const Target *library,
                        const char *why)
{
	g_autofree char *summary = g_strdup_printf("link %s to %s", user->name, library->name);
	context_reject(context, summary, why);
}

static void report_definition(FixContext *context, const Missing *symbol, const SourceMatch *match,
                              const char *why)
{
	const Target *user = symbol->users->pdata[0];
	const Target *library = definition_library(symbol, match);
	if (library) {
		report_link(context, user, library, why);
		return;
	}

	g_autofree char *summary =
		g_strdup_printf("add %s to the sources of %s", match->file, user->name);
	context_reject(context, summary, why);
}

void definition_set_aside(FixContext *context, Missing *symbol, const SourceMatch *match,
                          const char *why)
{
	if (why) {
		report_definition(context, symbol, match, why);
		missing_add_objection(symbol, (Objection){ .file = match->file, .why = why });
	}

	for (guint i = symbol->definers->len; i-- > 0;)
		if (((const Definer *)symbol->definers->pdata[i])->source == match)
			g_ptr_array_remove_index(symbol->definers, i);

	guint at;
	if (g_ptr_array_find(symbol->matches, match, &at))
		g_ptr_array_add(symbol->set_aside, g_ptr_array_steal_index(symbol->matches, at));
}

static bool is_objected_to(const Missing *symbol, const Target *library)
{
	FOR_EACH (const Objection *, objection, symbol->objections)
		if (objection->file && target_has_source(library, objection->file))
			return true;
	return false;
}

/* The first user that is no test; NULL if all are. */
static const Target *find_product_user(const FixContext *context, const Missing *symbol)
{
	FOR_EACH (const Target *, user, symbol->users)
		if (!test_code_has_target(context->tests, user))
			return user;
	return NULL;
}

/* Whatever its name and place, a library with a main() that only tests link is their runner. */
static const char *why_barred(const FixContext *context, const Missing *symbol, const Target *user,
                              const Target *library)
{
	const char *why = test_code_bars_library(context->tests, user, library);
	if (why || !g_str_equal(symbol->name, "main") || symbol->known ||
	    !test_code_alone_links(context->tests, library))
		return why;
	return report_format(context->report, "%s has the main() of tests, and %s is none",
	                     library->name, user->name);
}

static void set_aside_test_libraries(FixContext *context, Missing *symbol, const Target *user)
{
	g_autoptr(GPtrArray) unwanted = g_ptr_array_new();
	for (guint i = symbol->definers->len; i-- > 0;) {
		const Definer *definer = symbol->definers->pdata[i];
		if (!target_is_library(definer->target) || facts_in_link(context, definer->target))
			continue;

		const char *why = why_barred(context, symbol, user, definer->target);
		if (!why)
			continue;

		report_link(context, user, definer->target, why);
		missing_add_objection(symbol, (Objection){ .library = definer->target, .why = why });
		const SourceMatch *source = definer->source;
		g_ptr_array_remove_index(symbol->definers, i);

		/* A product's file may also be compiled for tests, and then stays a candidate. */
		bool is_runner = g_str_equal(symbol->name, "main");
		if (source && !definition_library(symbol, source) &&
		    (is_runner || test_code_bars_file(context->tests, user, source->file)))
			g_ptr_array_add(unwanted, (SourceMatch *)source);
	}
	FOR_EACH (const SourceMatch *, match, unwanted)
		definition_set_aside(context, symbol, match, NULL);
}

static void set_aside_test_files(FixContext *context, Missing *symbol, const Target *user)
{
	for (guint i = symbol->matches->len; i-- > 0;) {
		const SourceMatch *match = symbol->matches->pdata[i];
		if (!definition_can_be_linked(match) || definition_library(symbol, match) ||
		    facts_linked_owner(context, match->file))
			continue;

		const char *why = test_code_bars_file(context->tests, user, match->file);
		if (why)
			definition_set_aside(context, symbol, match, why);
	}
}

static void set_aside_doubles(FixContext *context, Missing *symbol, const Target *user)
{
	for (guint i = symbol->matches->len; i-- > 0;) {
		const SourceMatch *match = symbol->matches->pdata[i];
		if (!definition_can_be_linked(match) || facts_linked_owner(context, match->file))
			continue;

		const char *why = doubles_bar_definition(context, symbol, user, match);
		if (why)
			definition_set_aside(context, symbol, match, why);
	}
}

/* Whether the file lies with the program's other sources, or bears its name. */
static bool lies_with(const Target *program, const char *file)
{
	g_autofree char *folder = path_folder(file);
	g_autofree char *stem = path_stem(file);
	if (strstr(stem, program->name) || g_str_equal(path_name(folder), program->name))
		return true;
	if (g_str_equal(stem, "main") && g_str_equal(folder, program->folder))
		return true;

	FOR_EACH (const Item *, source, program->sources)
		if (path_below(folder, source->value) == path_name(source->value))
			return true;
	return false;
}

/* Any main() links, and makes another program. */
static void set_aside_foreign_mains(FixContext *context, Missing *symbol)
{
	const Target *program = symbol->users->len ? symbol->users->pdata[0] : NULL;
	for (guint i = symbol->matches->len; program && i-- > 0;) {
		const SourceMatch *match = symbol->matches->pdata[i];
		if (definition_can_be_linked(match) && !context_owners(context, match->file)->len &&
		    !lies_with(program, match->file))
			definition_set_aside(context, symbol, match, NULL);
	}
}

/* A library that is built later on shows the definitions that were set aside once more. */
static void drop_known_objections(Missing *symbol)
{
	for (guint i = symbol->definers->len; i-- > 0;) {
		const Definer *definer = symbol->definers->pdata[i];
		if (!definer->source && is_objected_to(symbol, definer->target))
			g_ptr_array_remove_index(symbol->definers, i);
	}
}

void definitions_set_aside(FixContext *context)
{
	FOR_EACH (Missing *, symbol, context->missing) {
		if (symbol->taken_by || !symbol->users->len)
			continue;

		drop_known_objections(symbol);
		namesakes_set_aside(context, symbol);
		rivals_leave_choice_to_programs(context, symbol);

		const Target *product = find_product_user(context, symbol);
		if (product) {
			set_aside_test_libraries(context, symbol, product);
			set_aside_test_files(context, symbol, product);
			set_aside_doubles(context, symbol, product);
		}
		if (g_str_equal(symbol->name, "main"))
			set_aside_foreign_mains(context, symbol);

		own_symbols_decide(context, symbol);
		if (product) {
			rivals_weigh_defaults(context, symbol);
			rivals_set_aside(context, symbol);
		}
	}
}

static bool brings_file(const GPtrArray *libraries, const char *file)
{
	FOR_EACH (const Target *, library, libraries)
		if (target_has_source(library, file))
			return true;
	return false;
}

/* `brought` are the libraries that are new in the failed link. */
static bool meets_objection(const Objection *objection, const Gain *gain, const GPtrArray *brought)
{
	if (objection->user && !g_str_equal(objection->user->name, gain->user->name))
		return false;
	if (gain->kind == GAIN_SOURCE)
		return g_strcmp0(objection->file, gain->value) == 0;
	if (objection->outside)
		return gain_is_outside(gain) && outside_is_item(objection->outside, gain->value);
	if (objection->file)
		return brings_file(brought, objection->file);

	FOR_EACH (const Target *, library, brought)
		if (g_str_equal(library->name, objection->library->name))
			return true;
	return false;
}

static bool is_in_failed_link(const FixContext *context, const Target *target)
{
	const Target *own = project_find_target(context->view->project, target->name);
	return own && (array_has(context->in_link, own) || facts_in_link(context, own));
}

static const char *find_objection(const FixContext *context, const Project *project,
                                  const Gain *gain)
{
	if (!is_in_failed_link(context, gain->user))
		return NULL;

	g_autoptr(GPtrArray) brought = NULL;
	brought = gain->provider ? graph_brought_by(project, gain->provider) : g_ptr_array_new();
	for (guint i = brought->len; i-- > 1;)
		if (is_in_failed_link(context, brought->pdata[i]))
			g_ptr_array_remove_index(brought, i);

	FOR_EACH (const Missing *, symbol, context->missing)
		FOR_EACH (const Objection *, objection, symbol->objections)
			if (meets_objection(objection, gain, brought))
				return objection->why;
	return NULL;
}

static bool defines_main(const FixContext *context, const char *file)
{
	const Outline *outline = source_index_outline(context->sources, file);
	for (guint i = 0; outline && i < outline->entities->len; i++) {
		const Entity *entity = outline->entities->pdata[i];
		if (entity->defined && !entity->conditional && !*entity->scope &&
		    g_str_equal(entity->leaf, "main"))
			return true;
	}
	return false;
}

/* The file is another program's, and only happens to have a function of the wanted name. */
static const char *why_other_program(const FixContext *context, const Gain *gain)
{
	bool wants_main = false;
	FOR_EACH (const Missing *, symbol, context->missing)
		if (g_str_equal(symbol->name, "main"))
			wants_main = true;

	if (wants_main || !context->missing->len || !is_in_failed_link(context, gain->user) ||
	    !defines_main(context, gain->value))
		return NULL;
	return report_format(context->report, "%s has a main() of its own", gain->value);
}

static const char *why_barred_source(const FixContext *context, const Project *project,
                                     const Gain *gain)
{
	const char *why = test_code_bars_file(context->tests, gain->user, gain->value);
	if (!why)
		why = copies_bar_file(context->copies, project, gain->user, gain->value);
	if (!why)
		why = rivals_bar_file(context, gain->user, gain->value);
	return why ? why : why_other_program(context, gain);
}

const char *definitions_bar_library(const FixContext *context, const Project *patched,
                                    const Target *user, const Target *library)
{
	g_autoptr(GPtrArray) brought = graph_dependencies(patched, library);
	g_ptr_array_insert(brought, 0, (Target *)library);

	/* What a product links already was not the patch's choice. */
	const Target *own = project_find_target(context->view->project, user->name);
	g_autoptr(GPtrArray) had = own ? graph_dependencies(context->view->project, own) : NULL;
	FOR_EACH (const Target *, part, brought) {
		const char *why = test_code_bars_library(context->tests, user, part);
		if (why &&
		    !(had && array_has(had, project_find_target(context->view->project, part->name))))
			return why;
	}
	return copies_bar_library(context->copies, patched, user, library);
}

const char *definitions_bar_gain(const FixContext *context, const Change *change, const Gain *gain)
{
	if (gain->kind == GAIN_ORDER && gain->provider)
		return test_code_bars_library(context->tests, gain->user, gain->provider);
	if (gain->kind == GAIN_ORDER)
		return NULL;

	/* An estimate says what was gained, but the build tree knows better what that is. */
	const Project *project = change->estimated ? context->view->project : change->after;
	Gain real = *gain;
	real.user = project_find_target(project, gain->user->name);
	if (!real.user)
		return NULL;
	if (gain->kind == GAIN_LINK)
		real.provider = project_find_target(project, gain->value);

	const char *why = find_objection(context, project, &real);
	if (why)
		return why;
	if (gain->kind == GAIN_SOURCE)
		return why_barred_source(context, project, &real);
	return real.provider ? definitions_bar_library(context, project, real.user, real.provider)
	                     : NULL;
}
