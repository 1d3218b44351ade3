/* A shared library on the link line defines the symbol, and keeps it to itself. */
#include "base/files.h"
#include "fix/code/include_place.h"
#include "fix/code/include_reach.h"
#include "fix/fixers/export_hidden.h"
#include "fix/fixers/fixers.h"
#include "fix/gates/definitions.h"
#include "fix/gates/include_folders.h"
#include "fix/gates/test_code.h"
#include "fix/locate/carriers.h"
#include "fix/locate/code_facts.h"

#define VARIANTS 3

/* The patch that follows the neighbours, and two that make another choice where there is one. */
typedef enum {
	VARIANT_USUAL,
	VARIANT_OTHER_EXTENT, /* the member for the class, or the class for the member */
	VARIANT_OTHER_MACRO,
} Variant;

typedef struct {
	CodeEdit *edit;
	GPtrArray *names, *macros, *evidence; /* of const char * */
	GPtrArray *libraries;
	bool has_internal;
} Patch;

static bool has_marked_member(const Hidden *hidden, const SourceMatch *place, const Entity *class)
{
	FOR_EACH (const Entity *, entity, place->outline->entities)
		if (class_of_member(entity) == class &&
		    export_mark_read(&hidden->scope, place->file, entity).kind == MARK_EXPORT)
			return true;
	return false;
}

static const Entity *choose_extent(const Hidden *hidden, const SourceMatch *place,
                                   const ExportMacro *macro, Variant variant)
{
	const Entity *class = class_of_member(place->entity);
	if (!class || macro->mark.has_extern || macro->mark.wraps_type ||
	    has_marked_member(hidden, place, class))
		return place->entity;
	bool member = (macro->on_members > 0 && macro->on_classes == 0) ||
	              (facts_on_windows(hidden->scope.context) &&
	               library_exports_all(hidden->scope.library) && macro->on_classes == 0);
	return member != (variant == VARIANT_OTHER_EXTENT) ? place->entity : class;
}

static void mark_place(const Hidden *hidden, const SourceMatch *place, const ExportMacro *macro,
                       Variant variant, Patch *patch)
{
	FixContext *context = hidden->scope.context;
	const Entity *entity = choose_extent(hidden, place, macro, variant);
	if (!export_mark_insert(patch->edit, place, entity, &macro->mark))
		return;
	g_autofree char *include = export_macro_include(&hidden->scope, macro, place->file);
	if (include)
		include_add(patch->edit, place->file, place->outline, include);
	g_autofree char *name = entity_qualified_name(entity);
	report_add_line(context->report, patch->names, "%s", name);
	report_add_line(context->report, patch->macros, "%s", macro->mark.text);
	array_add_once(patch->libraries, hidden->scope.library);
	if (macro->seen_in)
		report_add_line(context->report, patch->evidence,
		                "its neighbours in %s are exported with %s", macro->seen_in,
		                macro->mark.text);
	else
		report_add_line(context->report, patch->evidence, "%s defines the export macro %s",
		                macro->header ? macro->header : "generate_export_header()",
		                macro->mark.text);
}

static void add_to_patch(const Hidden *hidden, Variant variant, Patch *patch)
{
	guint choice = variant == VARIANT_OTHER_MACRO && hidden->macros->len > 1;
	const ExportMacro *macro = &g_array_index(hidden->macros, ExportMacro, choice);
	const SourceMatch *definition = hidden->definition;
	/* Where only definitions carry the macro, so does this one. MSVC refuses such a mix. */
	if (definition && definition->kind == MATCH_DEFINITION && !hidden->symbol->parsed->of_class &&
	    g_strcmp0(macro->seen_in, definition->file) == 0 && !definition->entity->instantiation &&
	    !class_of_member(hidden_first_place(hidden)->entity) &&
	    !facts_on_windows(hidden->scope.context)) {
		mark_place(hidden, definition, macro, variant, patch);
		return;
	}
	for (guint at = 0; at < hidden->places->len; at++)
		mark_place(hidden, hidden_first_place(hidden) + at, macro, variant, patch);
}

/* A header that the definition does not include may have the macro already. */
static const SourceMatch *find_unseen_export(const Hidden *hidden)
{
	if (!hidden->definition || hidden_first_place(hidden)->entity != hidden->definition->entity)
		return NULL;
	FOR_EACH (const SourceMatch *, match, hidden->symbol->matches)
		if (match->kind == MATCH_DECLARATION && source_is_header(match->file) &&
		    export_mark_read(&hidden->scope, match->file, match->entity).kind == MARK_EXPORT)
			return match;
	return NULL;
}

static void include_header(const Hidden *hidden, const SourceMatch *header, Patch *patch)
{
	const SourceMatch *definition = hidden->definition;
	Report *report = hidden->scope.context->report;
	g_autofree char *spelling = include_spelling(hidden->scope.context, hidden->definer->target,
	                                             definition->file, header->file);
	include_add(patch->edit, definition->file, definition->outline, spelling);
	report_add_line(report, patch->names, "%s", hidden->symbol->parsed->qualified);
	report_add_line(report, patch->macros, "the declaration in %s", header->file);
	report_add_line(report, patch->evidence, "%s does not include %s, which has the export macro",
	                definition->file, header->file);
	array_add_once(patch->libraries, hidden->scope.library);
}

static const char *advise(const Hidden *hidden, const ExportMark *present)
{
	FixContext *context = hidden->scope.context;
	const Target *library = hidden->scope.library;
	if (library->imported)
		return "The library is built elsewhere. Use a build of it that exports the symbol, or "
			   "another of its interfaces.";
	if (present->kind == MARK_HIDDEN)
		return report_format(context->report,
		                     "It is hidden on purpose, with %s. Use a public interface, or decide "
		                     "to export it.",
		                     present->text);
	const Listing *listing = &hidden->listing;
	if (listing->kind == LISTING_REFUSES)
		return report_format(
			context->report,
			"%s leaves it out, it seems on purpose: %s. Use a public interface, or "
			"decide to export it.",
			listing->file, listing->why);
	if (listing->kind == LISTING_LACKS)
		return report_format(context->report, "Add it to %s, which lists what %s exports.",
		                     listing->file, library->name);
	if (present->kind == MARK_EXPORT)
		return report_format(context->report,
		                     "It has %s already. Check that this exports while %s is compiled, and "
		                     "that no version script or list of exports leaves the symbol out.",
		                     present->text, library->name);
	if (facts_on_windows(context) && library_exports_all(library))
		return "WINDOWS_EXPORT_ALL_SYMBOLS does not cover data: its users must see "
			   "__declspec(dllimport), so it needs an export macro.";
	if (hidden->macros && hidden->macros->len > 0)
		return "Mark it with the library's export macro.";
	return report_format(
		context->report,
		"No export macro of %s was found. Make one with generate_export_header() "
		"and mark the symbol, or add it to the library's version script or .def file.",
		library->name);
}

static void take(Hidden *hidden, const ExportMark *present)
{
	FixContext *context = hidden->scope.context;
	const char *library = hidden->scope.library->name;
	const char *where = hidden->definition ? facts_place(context, hidden->definition)
	                                       : hidden->scope.library->artifact;
	context_account(context, hidden->symbol, library, where);
	context_conclude(context, REASON_NOT_EXPORTED,
	                 report_format(context->report, "%s defines `%s` but does not export it",
	                               library, hidden->symbol->parsed->qualified),
	                 advise(hidden, present));
}

static void add_to_list(const Hidden *hidden, Patch *patch)
{
	FixContext *context = hidden->scope.context;
	listing_add(context, hidden->scope.library, &hidden->listing, patch->edit, patch->evidence);
	report_add_line(context->report, patch->names, "%s", hidden->symbol->parsed->qualified);
	report_add_line(context->report, patch->macros, "a line in %s", hidden->listing.file);
	array_add_once(patch->libraries, hidden->scope.library);
}

/* A header with exported neighbours is public wherever it lies. */
static bool is_outside_public_folders(const Hidden *hidden, const char *header)
{
	const Target *library = hidden->scope.library;
	FOR_EACH (const Item *, folder, library->includes)
		if (folder->scope != SCOPE_PRIVATE && path_below(folder->value, header))
			return false;
	return library_has_public_folder(library) &&
	       g_strcmp0(g_array_index(hidden->macros, ExportMacro, 0).seen_in, header) != 0;
}

static void note_if_internal(const Hidden *hidden, Patch *patch)
{
	FixContext *context = hidden->scope.context;
	const SourceMatch *place = hidden_first_place(hidden);
	const char *why = export_why_internal(context, place);
	if (!why && is_outside_public_folders(hidden, place->file))
		why =
			report_format(context->report, "%s is in no public folder of the library", place->file);

	if (!why || place->entity->instantiation)
		return;

	patch->has_internal = true;
	report_add_line(context->report, patch->evidence, "`%s` looks internal: %s",
	                hidden->symbol->parsed->qualified, why);
}

static void add_to_patches(const Hidden *hidden, const ExportMark *present, Patch *patches)
{
	if (present->kind == MARK_HIDDEN || (hidden_is_left_out(hidden) && !hidden->listing.place))
		return;

	bool with_mark = hidden_needs_mark(hidden, present);
	const SourceMatch *header = with_mark ? find_unseen_export(hidden) : NULL;
	if (with_mark && !header && !hidden->macros->len)
		return;

	for (Variant variant = 0; variant < VARIANTS; variant++) {
		if (header) {
			include_header(hidden, header, patches + variant);
		} else if (with_mark) {
			add_to_patch(hidden, variant, patches + variant);
			note_if_internal(hidden, patches + variant);
		}
		if (hidden_is_left_out(hidden))
			add_to_list(hidden, patches + variant);
	}
}

static void examine(Hidden *hidden, Patch *patches)
{
	g_autoptr(GArray) places = hidden->places = g_array_new(false, false, sizeof(SourceMatch));
	if (!hidden->scope.library->imported)
		hidden_find_places(hidden);

	g_autoptr(GArray) macros = NULL;
	bool has_places = places->len > 0;
	if (has_places) {
		const SourceMatch *source =
			hidden->definition ? hidden->definition : hidden_first_place(hidden);
		macros = export_macros_find(&hidden->scope, hidden_first_place(hidden), source->file);
	}
	hidden->macros = macros;

	ExportMark present = hidden_present_mark(hidden);
	if (has_places)
		hidden_find_listing(hidden, &present);
	if (!hidden_is_left_out(hidden) && !hidden_is_sure(hidden, &present))
		return;

	take(hidden, &present);
	if (macros)
		add_to_patches(hidden, &present, patches);
}

static void propose(FixContext *context, Patch *patch)
{
	g_autofree char *macros = strings_enumerate(patch->macros, 3);
	g_autofree char *summary =
		g_strdup_printf("export %s with %s%s", facts_list(context, patch->names), macros,
	                    patch->has_internal ? ", which makes something internal public" : "");
	Candidate *candidate = code_edit_propose(patch->edit, context, summary);
	if (candidate) {
		candidate->last_resort = patch->has_internal;
		g_ptr_array_extend(candidate->fix->evidence, patch->evidence, NULL, NULL);
		FOR_EACH (const Target *, library, patch->libraries)
			candidate_touch(candidate, library);
	}
	code_edit_free(patch->edit);
	g_ptr_array_unref(patch->names);
	g_ptr_array_unref(patch->macros);
	g_ptr_array_unref(patch->evidence);
	g_ptr_array_unref(patch->libraries);
}

static bool reads_file(const FixContext *context, const SourceMatch *definition, const char *header)
{
	return unit_has_file(source_units_get(context->units, definition->file), header);
}

/* A library hides its helpers so that others may use their names. If the header that the user reads
 * goes with another definition, the hidden one is such a helper. */
static void set_aside_helpers(FixContext *context, Missing *symbol)
{
	const SourceMatch *seen = declaration_seen(context, symbol);
	if (!seen || !source_is_header(seen->file))
		return;

	bool has_own = false;
	FOR_EACH (const Definer *, definer, symbol->definers)
		if (definer->source && definition_can_be_linked(definer->source) &&
		    !test_code_has_target(context->tests, definer->target) &&
		    reads_file(context, definer->source, seen->file))
			has_own = true;

	for (guint i = symbol->definers->len; has_own && i-- > 0;) {
		const Definer *definer = symbol->definers->pdata[i];
		const SourceMatch *source = definer->source;
		if (source && definition_can_be_linked(source) &&
		    !reads_file(context, source, seen->file) && carrier_find(context, definer->target)) {
			definition_set_aside(context, symbol, source, NULL);
			i = symbol->definers->len;
		}
	}
}

void fix_export(FixContext *context)
{
	Patch patches[VARIANTS];
	for (Variant variant = 0; variant < VARIANTS; variant++)
		patches[variant] = (Patch){ code_edit_new(), g_ptr_array_new(), g_ptr_array_new(),
			                        g_ptr_array_new(), .libraries = g_ptr_array_new() };
	FOR_EACH (Missing *, symbol, context->missing) {
		set_aside_helpers(context, symbol);
		FOR_EACH (const Definer *, definer, symbol->definers) {
			Hidden hidden = { { context, carrier_find(context, definer->target) },
				              symbol,
				              definer,
				              .definition = definer->source };
			if (!symbol->taken_by && hidden.scope.library && hidden_is_in_library(&hidden))
				examine(&hidden, patches);
		}
	}
	for (Variant variant = 0; variant < VARIANTS; variant++)
		propose(context, patches + variant);
}
