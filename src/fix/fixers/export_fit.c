#include "fix/fixers/export_fit.h"

#include "fix/gates/test_code.h"
#include "fix/locate/code_uses.h"
#include "project/graph.h"
#include "symbols/source_guards.h"

/* New strings: the macros that the #if lines around the definitions of `name` want to be set. */
static GPtrArray *find_switches(const ExportScope *scope, const SourceUnit *unit, const char *name)
{
	GPtrArray *switches = g_ptr_array_new_with_free_func(g_free);
	const GPtrArray *definitions = g_hash_table_lookup(unit->macros, name);
	const Macro *macro = definitions ? definitions->pdata[0] : NULL;
	g_autoptr(GBytes) bytes = macro ? tree_read(scope->context->view->tree, macro->file) : NULL;
	if (!bytes)
		return switches;

	const char *text = g_bytes_get_data(bytes, NULL);
	g_autofree char *escaped = g_regex_escape_string(name, -1);
	g_autofree char *pattern = g_strdup_printf("#[ \\t]*define[ \\t]+%s\\b", escaped);
	g_autoptr(GRegex) define = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	for (g_regex_match(define, text, 0, &match); g_match_info_matches(match);
	     g_match_info_next(match, NULL)) {
		int start;
		g_match_info_fetch_pos(match, 0, &start, NULL);
		g_autoptr(GPtrArray) guards = source_guards(bytes, text + start);
		FOR_EACH (const char *, guard, guards)
			if (*guard != '!')
				g_ptr_array_add(switches, g_strdup(guard));
	}
	return switches;
}

/* Whether one of the macros is defined while the target is compiled, and not for its users. */
static bool sets_switch(const Target *target, const GPtrArray *switches)
{
	const char *symbol = target_property(target, "DEFINE_SYMBOL");
	g_autofree char *usual = g_strconcat(target->name, "_EXPORTS", NULL);
	if (strings_have(switches, symbol ? symbol : g_strdelimit(usual, "-.+", '_')))
		return true;

	FOR_EACH (const Item *, item, target->definitions) {
		g_autofree char *name = g_strndup(item->value, strcspn(item->value, "="));
		if (item->scope == SCOPE_PRIVATE && strings_have(switches, name))
			return true;
	}
	return false;
}

static bool library_sets_switch(const ExportScope *scope, const GPtrArray *switches)
{
	const Project *project = scope->context->view->project;
	g_autoptr(GPtrArray) parts = graph_link_line(project, scope->library);
	FOR_EACH (const char *, name, scope->library->object_libraries)
		if (project_find_target(project, name))
			g_ptr_array_add(parts, project_find_target(project, name));

	FOR_EACH (const Target *, part, parts)
		if (part->type != TARGET_SHARED && sets_switch(part, switches))
			return true;
	return sets_switch(scope->library, switches);
}

static bool is_generated_as(const ProjectView *view, const Target *library, const char *name)
{
	g_autofree char *macro = NULL;
	g_autofree char *header = NULL;
	return scripts_find_export_header(view, library, &macro, &header) && g_str_equal(macro, name);
}

static bool is_another_librarys(const ExportScope *scope, const SourceUnit *unit, const char *name,
                                const GPtrArray *switches)
{
	const ProjectView *view = scope->context->view;
	bool is_generated = !g_hash_table_contains(unit->macros, name);
	if (library_sets_switch(scope, switches) || is_generated_as(view, scope->library, name))
		return false;

	FOR_EACH (const Target *, other, view->project->targets) {
		if (other->type != TARGET_SHARED || other->imported || other == scope->library)
			continue;
		if (is_generated ? is_generated_as(view, other, name) : sets_switch(other, switches))
			return true;
	}
	return false;
}

static bool library_defines(const ExportScope *scope, const Entity *declared)
{
	g_autofree char *member = g_strconcat(declared->leaf, "::", NULL);
	g_autoptr(GPtrArray) files = code_files_of(scope->library);
	FOR_EACH (const char *, file, files) {
		const Outline *outline = source_index_outline(scope->context->sources, file);
		for (guint at = 0; outline && !source_is_header(file) && at < outline->entities->len;
		     at++) {
			const Entity *entity = outline->entities->pdata[at];
			if (entity->defined && (g_str_equal(entity->leaf, declared->leaf) ||
			                        g_str_has_suffix(entity->qualifier, member)))
				return true;
		}
	}
	return false;
}

/* Whether `file` has the macro on something that the library defines. */
static bool is_in_use(const ExportScope *scope, const char *file, const char *text)
{
	const Outline *outline = source_index_outline(scope->context->sources, file);
	for (guint at = 0; outline && at < outline->entities->len; at++) {
		const Entity *entity = outline->entities->pdata[at];
		if (entity->kind <= ENTITY_CLASS &&
		    g_strcmp0(export_mark_read(scope, file, entity).text, text) == 0 &&
		    library_defines(scope, entity))
			return true;
	}
	return false;
}

static bool speaks_of_tests(const char *macro)
{
	return g_regex_match_simple("(^|_)(UNIT)?TEST(S|ING)?(_|$)", macro, G_REGEX_RAW, 0);
}

/* A library for tests has such words in all its macros. */
static bool is_only_for_tests(const ExportScope *scope, const char *name, const GPtrArray *switches)
{
	TestCode *tests = scope->context->tests;
	bool all_are_tests = switches->len > 0;
	FOR_EACH (const char *, macro, switches)
		all_are_tests = all_are_tests && speaks_of_tests(macro);
	if ((!all_are_tests && !speaks_of_tests(name)) ||
	    test_code_is_suggested_by(tests, scope->library->name))
		return false;

	FOR_EACH (const Target *, failed, scope->context->failed)
		if (!test_code_has_target(tests, failed))
			return true;
	return false;
}

bool export_macro_is_unfit(const ExportScope *scope, const char *file, const char *text)
{
	const SourceUnit *unit = source_units_get(scope->context->units, file);
	g_autofree char *name = g_strndup(text, strcspn(text, "("));
	if (strstr(text, "DEPRECATED") || strstr(text, "deprecated") ||
	    unit_macro_has(unit, name, "deprecated"))
		return true;

	g_autoptr(GPtrArray) switches = find_switches(scope, unit, name);
	return is_only_for_tests(scope, name, switches) ||
	       (is_another_librarys(scope, unit, name, switches) && !is_in_use(scope, file, text));
}
