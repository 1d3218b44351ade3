/* The table of outside libraries goes by names alone, so it comes last. A project may have a
 * crc32() of its own, a namespace `benchmark`, or be RocksDB. But it may also carry a copy of zlib
 * that this build leaves out, or declare a Fortran routine of BLAS for itself. */
#include "fix/gates/own_symbols.h"

#include "base/files.h"
#include "base/text.h"
#include "fix/choose/outside.h"
#include "fix/gates/definitions.h"
#include "fix/locate/code_facts.h"
#include "symbols/source_bodies.h"
#include "symbols/source_guards.h"

/* Folders with copies of other projects, and with stand-ins for what some system lacks. */
#define BORROWED_FOLDERS \
	"third_party third-party thirdparty 3rdparty 3rd_party vendor vendored external externals " \
	"extern deps contrib bundled submodules compat missing replace win32 windows"

/* The prototypes of C's functions on `double`, which the standard lets a program write itself. */
#define A_DOUBLE "\\s*double(\\s+\\w+)?\\s*"
#define MATHS_PROTOTYPE \
	"^(extern\\s+)?double\\s+(" \
	"(a?(sin|cos|tan)h?|exp(2|m1)?|log(2|10|1p)?|sqrt|cbrt|erfc?|[lt]gamma|ceil|floor|trunc|" \
	"round|rint)\\s*\\(" A_DOUBLE "|(atan2|pow|hypot|fmod|fmin|fmax)\\s*\\(" A_DOUBLE "," A_DOUBLE \
	")\\)"

/* The table of outside libraries has no headers for the C library's parts, as none can be missing.
 */
static const struct {
	const char *item, *headers;
} system_headers[] = {
	{ "m", "math.h tgmath.h complex.h cmath" },
	{ "pthread", "pthread.h" },
	{ "dl", "dlfcn.h" },
};

static bool is_borrowed(const FixContext *context, const char *file)
{
	const char *within = path_below(context->view->project->source_folder, file);
	g_autofree char *lower = g_ascii_strdown(within ? within : file, -1);
	g_auto(GStrv) parts = g_strsplit(lower, "/", -1);
	for (char **part = parts; part[0] && part[1]; part++)
		if (name_among(*part, BORROWED_FOLDERS))
			return true;
	return false;
}

/* A borrowed file counts too, if this build compiles its neighbours. */
static const SourceMatch *find_own_definition(const FixContext *context, const Missing *symbol)
{
	FOR_EACH (const SourceMatch *, match, symbol->matches) {
		if (!definition_can_be_linked(match))
			continue;
		if (!is_borrowed(context, match->file))
			return match;

		g_autofree char *folder = path_folder(match->file);
		g_autoptr(GPtrArray) neighbours = context_compiled_in(context, folder);
		if (neighbours->len && symbol->parsed->parameters)
			return match;
	}
	return NULL;
}

static bool is_header_of(const FixContext *context, const KnownLibrary *library, const char *path)
{
	for (const char *tail = path; tail; tail = strchr(tail, '/')) {
		tail += *tail == '/';
		if (known_library_for_header(tail, context->view->project->system) == library)
			return true;
	}
	return false;
}

static bool includes_header_of(const FixContext *context, const KnownLibrary *library,
                               const char *file)
{
	g_autoptr(GPtrArray) includes = source_includes(context->view->tree, file);
	FOR_EACH (const char *, header, includes)
		if (known_library_for_header(header, context->view->project->system) == library)
			return true;
	return false;
}

/* The compiler has then compared the file's prototype with the system's, so it only repeats it. */
static bool includes_system_header_of(const FixContext *context, const KnownLibrary *library,
                                      const char *file)
{
	g_autoptr(GPtrArray) includes = source_includes(context->view->tree, file);
	for (size_t row = 0; row < G_N_ELEMENTS(system_headers); row++) {
		if (!outside_is_item(library, system_headers[row].item))
			continue;

		FOR_EACH (const char *, header, includes)
			if (name_among(header, system_headers[row].headers) &&
			    !source_units_resolve(context->units, file, header))
				return true;
	}
	return false;
}

static bool has_standard_prototype(const Entity *declaration)
{
	g_autofree char *head =
		g_strndup(declaration->start, declaration->head_end - declaration->start);
	return g_regex_match_simple(MATHS_PROTOTYPE, head, G_REGEX_RAW, 0);
}

/* As in "#ifndef HAVE_LOG2": it is declared only where the system lacks it. */
static bool is_fallback(const SourceMatch *declaration)
{
	g_autoptr(GPtrArray) guards =
		source_guards(declaration->outline->file, declaration->entity->name);
	FOR_EACH (const char *, guard, guards)
		if (strstr(guard, "HAVE_") || strstr(guard, "WIN32") || strstr(guard, "_MSC_VER"))
			return true;
	return false;
}

/* The target by which the project builds that very library, if the failed link has it. */
static const Target *find_own_build(const FixContext *context, const KnownLibrary *library)
{
	if (known_library_is_system(library))
		return NULL;

	FOR_EACH (const Target *, target, context->in_link) {
		if (target->imported || !target_is_library(target) || !target->sources->len)
			continue;
		if (outside_is_item(library, target->name))
			return target;
		FOR_EACH (const char *, alias, target->aliases)
			if (outside_is_item(library, alias))
				return target;
	}
	return NULL;
}

/* Whether the file that uses the symbol defines other functions of that library, in C. */
static bool is_part_of_library(const FixContext *context, const Missing *symbol)
{
	if (known_library_is_system(symbol->known) || symbol->parsed->parameters)
		return false;

	guint count = 0;
	FOR_EACH (const char *, file, symbol->user_files) {
		const Outline *outline = source_index_outline(context->sources, file);
		for (guint i = 0; outline && i < outline->entities->len; i++) {
			const Entity *entity = outline->entities->pdata[i];
			if (entity->kind == ENTITY_FUNCTION && entity->defined && !entity->local &&
			    known_library_for_symbol(entity->leaf, context->view->project->system) ==
			        symbol->known)
				count++;
		}
	}
	return count > 1;
}

/* The index has only what stands outside functions. */
static bool is_declared_in_body(const FixContext *context, const Missing *symbol)
{
	FOR_EACH (const char *, file, symbol->user_files) {
		const Outline *outline = source_index_outline(context->sources, file);
		if (outline && outline_declares_in_body(outline, symbol->parsed->leaf))
			return true;
	}
	return false;
}

/* Why the symbol is the project's own, in the report's pool; NULL if it may be the library's. */
static const char *why_own(const FixContext *context, const Missing *symbol,
                           const SourceMatch *seen)
{
	Report *report = context->report;
	const char *name = symbol->parsed->qualified;
	const SourceMatch *definition = find_own_definition(context, symbol);
	bool has_types = symbol->parsed->parameters || *symbol->parsed->scope;
	bool declared = seen ? !is_fallback(seen) : !symbol->user_files->len;
	if (definition && (has_types || declared || is_declared_in_body(context, symbol)))
		return report_format(report, "`%s` is the project's own, from %s", name, definition->file);

	if (!seen || !source_is_header(seen->file) || is_borrowed(context, seen->file))
		return NULL;

	const Target *own_build = find_own_build(context, symbol->known);
	if (own_build)
		return report_format(report, "the project builds that library itself, as %s",
		                     own_build->name);

	if (is_part_of_library(context, symbol))
		return report_format(report, "the project is %s itself", symbol->known->title);

	bool is_fortran = g_str_has_suffix(name, "_");
	if (is_fortran || is_fallback(seen) || has_standard_prototype(seen->entity) ||
	    is_header_of(context, symbol->known, seen->file) ||
	    includes_header_of(context, symbol->known, seen->file) ||
	    includes_system_header_of(context, symbol->known, seen->file))
		return NULL;
	return report_format(report, "`%s` is the project's own, declared in %s", name, seen->file);
}

static void set_aside_library(FixContext *context, Missing *symbol, const char *why)
{
	/* Where a library of the project has it, nobody would have thought of the outside one. */
	if (!missing_has_library(symbol)) {
		const Target *user = symbol->users->pdata[0];
		g_autofree char *summary =
			g_strdup_printf("link %s to %s from outside", user->name, symbol->known->title);
		context_reject(context, summary, why);
	}

	missing_add_objection(symbol, (Objection){ .outside = symbol->known, .why = why });
	symbol->known = NULL;
}

/* The user takes the declaration from the library's own header, which the definition never sees. */
static void set_aside_own_namesakes(FixContext *context, Missing *symbol)
{
	const char *user_file = symbol->user_files->pdata[0];
	for (guint i = symbol->matches->len; i-- > 0;) {
		const SourceMatch *match = symbol->matches->pdata[i];
		if (!definition_can_be_linked(match) || is_borrowed(context, match->file) ||
		    facts_linked_owner(context, match->file))
			continue;
		if (!includes_header_of(context, symbol->known, user_file) ||
		    includes_header_of(context, symbol->known, match->file))
			continue;

		const char *why =
			report_format(context->report, "%s takes `%s` from %s, and %s only has the same name",
		                  user_file, symbol->name, symbol->known->title, match->file);
		definition_set_aside(context, symbol, match, why);
	}
}

void own_symbols_decide(FixContext *context, Missing *symbol)
{
	if (!symbol->known || !symbol->matches->len || g_str_equal(symbol->name, "main") ||
	    array_has(context->prebuilt, symbol->known))
		return;

	const SourceMatch *seen = declaration_seen(context, symbol);
	const char *why = why_own(context, symbol, seen);
	if (why)
		set_aside_library(context, symbol, why);
	else if (!seen && symbol->user_files->len)
		set_aside_own_namesakes(context, symbol);
}
