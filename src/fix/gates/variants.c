/*     add_library(gauge_metric gauge.c)
 *     add_library(gauge_imperial gauge.c)
 *     target_compile_definitions(gauge_imperial PRIVATE IN_MILES)
 *
 * If the wanted function's body asks about IN_MILES, these are two readings. A macro outside the
 * body, such as the one that exports from a DLL, leaves them twins. */
#include "fix/gates/variants.h"

#include "fix/gates/macros.h"
#include "project/graph.h"
#include "symbols/source_bodies.h"

/* Whether `library` has a macro that `other` lacks, and that has a say in the function. A user with
 * that macro has chosen. */
static bool differs_from(const Project *project, const Missing *symbol, const SourceMatch *function,
                         const Target *library, const Target *other)
{
	g_autoptr(GPtrArray) own = graph_definitions(project, library);
	g_autoptr(GPtrArray) others = graph_definitions(project, other);
	g_autoptr(GPtrArray) users = graph_definitions(project, symbol->users->pdata[0]);
	FOR_EACH (const Item *, definition, own) {
		if (definitions_have(others, definition->value) ||
		    definitions_have(users, definition->value))
			continue;

		g_autofree char *macro = g_strndup(definition->value, strcspn(definition->value, "="));
		if (body_depends_on(function->outline, function->entity, macro))
			return true;
	}
	return false;
}

GPtrArray *variants_find(const FixContext *context, const Missing *symbol,
                         const SourceMatch *definition)
{
	g_autoptr(GPtrArray) libraries = g_ptr_array_new();
	FOR_EACH (const Definer *, definer, symbol->definers)
		if (definer->source == definition && target_is_library(definer->target) &&
		    target_has_source(definer->target, definition->file))
			g_ptr_array_add(libraries, (Target *)definer->target);

	const Project *project = context->view->project;
	for (guint i = 1; i < libraries->len; i++) {
		const Target *first = libraries->pdata[0], *other = libraries->pdata[i];
		if (differs_from(project, symbol, definition, first, other) ||
		    differs_from(project, symbol, definition, other, first))
			return g_steal_pointer(&libraries);
	}
	return NULL;
}
