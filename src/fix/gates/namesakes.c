#include "fix/gates/namesakes.h"

#include "base/files.h"
#include "fix/gates/definitions.h"
#include "fix/locate/code_facts.h"

/* A declaration that the user sees and the definition contradicts, if it suits none that is seen.
 */
static const SourceMatch *find_contradicted(const FixContext *context, const Missing *symbol,
                                            const SourceMatch *definition)
{
	const SourceMatch *contradicted = NULL;
	FOR_EACH (const SourceMatch *, match, symbol->matches) {
		if (!declaration_is_seen(context, symbol, match))
			continue;
		if (!source_index_prototypes_differ(context->sources, match->entity, definition->entity))
			return NULL;

		/* The compiler has compared the two, and knows their macros better. */
		if (unit_has_file(source_units_get(context->units, definition->file), match->file))
			return NULL;
		contradicted = match;
	}
	return contradicted;
}

/* A C name carries no types, so the linker takes any function of that name. */
static void set_aside_other_types(FixContext *context, Missing *symbol)
{
	if (symbol->parsed->parameters || symbol->parsed->of_class)
		return;

	for (guint i = symbol->matches->len; i-- > 0;) {
		const SourceMatch *match = symbol->matches->pdata[i];
		if (!definition_can_be_linked(match) || facts_linked_owner(context, match->file))
			continue;

		const SourceMatch *declared = find_contradicted(context, symbol, match);
		if (!declared)
			continue;

		const char *why = report_format(context->report, "%s defines `%s`, but %s declares `%s`",
		                                facts_place(context, match), match->signature,
		                                facts_place(context, declared), declared->signature);
		definition_set_aside(context, symbol, match, why);
	}
}

/* Whether the failed link compiles the source that lies beside the header and has its name. */
static bool links_source_of(const FixContext *context, const char *header)
{
	g_autofree char *folder = path_folder(header);
	g_autofree char *stem = path_stem(header);
	FOR_EACH (const Target *, target, context->in_link) {
		FOR_EACH (const Item *, source, target->sources) {
			if (path_below(folder, source->value) != path_name(source->value) ||
			    source_is_header(source->value))
				continue;

			g_autofree char *source_stem = path_stem(source->value);
			if (g_str_equal(source_stem, stem))
				return true;
		}
	}
	return false;
}

/* The header in which another part of the project declares the definition for itself; or NULL. */
static const char *find_other_header(const FixContext *context, const Missing *symbol,
                                     const SourceMatch *definition)
{
	const SourceUnit *unit = source_units_get(context->units, definition->file);
	const char *other = NULL;
	FOR_EACH (const SourceMatch *, match, symbol->matches) {
		if (match->kind != MATCH_DECLARATION || !unit_has_file(unit, match->file))
			continue;
		if (declaration_is_seen(context, symbol, match))
			return NULL;
		if (source_is_header(match->file))
			other = match->file;
	}
	return other;
}

/* server/config.h and client/config.h both declare parse(), and each has a source of its own. That
 * the server's lacks the body does not make the client's the same function. */
static void set_aside_other_modules(FixContext *context, Missing *symbol)
{
	const SourceMatch *seen = declaration_seen(context, symbol);
	if (!seen || !source_is_header(seen->file))
		return;

	g_autofree char *folder = path_folder(seen->file);
	for (guint i = symbol->matches->len; i-- > 0;) {
		const SourceMatch *match = symbol->matches->pdata[i];
		if (!definition_can_be_linked(match) || facts_linked_owner(context, match->file) ||
		    path_below(folder, match->file) == path_name(match->file))
			continue;

		const char *other = find_other_header(context, symbol, match);
		if (!other || !links_source_of(context, seen->file))
			continue;

		const char *why = report_format(
			context->report, "%s defines what %s declares, and the caller means that of %s",
			match->file, other, seen->file);
		definition_set_aside(context, symbol, match, why);
	}
}

void namesakes_set_aside(FixContext *context, Missing *symbol)
{
	set_aside_other_types(context, symbol);
	set_aside_other_modules(context, symbol);
}
