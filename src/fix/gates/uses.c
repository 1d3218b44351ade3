/*     #ifdef WITH_ZIP               target_compile_definitions(app PRIVATE WITH_ZIP)
 *     size = compressBound(n);      stands under if(WITH_ZIP)
 *
 * So the use of zlib has the condition WITH_ZIP, and the model under WITH_ZIP=OFF shows that it is
 * not compiled there. A macro that the model does not decide may be anything. */
#include "fix/gates/uses.h"

#include "base/files.h"
#include "base/text.h"
#include "fix/choose/outside.h"
#include "fix/gates/macros.h"

#define MAX_USES 64 /* further ones are taken to be like these */

typedef struct {
	const char *file;
	GBytes *text;
	const char *place;
} Use;

struct Uses {
	const FixContext *context;
	const Project *present;
	const Target *user;
	const KnownLibrary *library;
	GArray *places;         /* of Use */
	bool some_unknown;      /* a symbol is used where no text shows it */
	GPtrArray *macros;      /* of AskedMacro: all that the #if lines around the places ask about */
	GPtrArray *rival_files; /* of const char * */
};

static void clear_use(void *data)
{
	g_bytes_unref(((Use *)data)->text);
}

static void add_use(Uses *uses, const char *file, GBytes *text, const char *place)
{
	Use use = { file, g_bytes_ref(text), place };
	g_array_append_val(uses->places, use);
	macros_find_around(uses->macros, uses->context, file, text, place);
}

static bool is_declaration(const Missing *symbol, const char *file, size_t offset)
{
	FOR_EACH (const SourceMatch *, match, symbol->matches)
		if (g_str_equal(match->file, file) &&
		    (size_t)(match->entity->name - match->outline->text) == offset)
			return true;
	return false;
}

static void find_in_file(Uses *uses, const Missing *symbol, const char *file)
{
	g_autoptr(GBytes) text = tree_read(uses->context->view->tree, file);
	const char *start = text ? g_bytes_get_data(text, NULL) : "";
	Lexer lexer;
	lexer_start(&lexer, start, text ? g_bytes_get_size(text) : 0);
	lexer.verbatim = true;

	/* Apple's linker puts an underscore before a C name. */
	const char *name = symbol->parsed->leaf;
	if (*name == '_' && !strstr(start, name))
		name++;

	/* Without an #if, one place is as good as another. */
	bool has_if = g_regex_match_simple("#[ \\t]*if", start, G_REGEX_RAW, 0);
	guint before = uses->places->len;
	for (Token token; has_if && (token = lexer_next(&lexer)).kind != TOKEN_END;)
		if (token_is(&token, name) && uses->places->len < MAX_USES &&
		    !is_declaration(symbol, file, token.start - start))
			add_use(uses, file, text, token.start);

	/* A macro or an inline function hides the name, so only the file is known. */
	if (uses->places->len == before && text)
		add_use(uses, file, text, start);
	else if (!text)
		uses->some_unknown = true;
}

/* The #include that the compiler stopped at. */
static void find_include(Uses *uses)
{
	const Cause *cause = uses->context->cause;
	const char *file = context_find_file(uses->context, cause->file);
	g_autoptr(GBytes) text = file ? tree_read(uses->context->view->tree, file) : NULL;
	const char *place = text ? g_bytes_get_data(text, NULL) : NULL;
	for (unsigned line = 1; place && line < cause->line; line++) {
		place = strchr(place, '\n');
		place += place != NULL;
	}
	if (place)
		add_use(uses, file, text, place);
}

static bool has_file(const GPtrArray *matches, const char *file)
{
	FOR_EACH (const SourceMatch *, match, matches)
		if (match->kind == MATCH_DEFINITION && g_str_equal(match->file, file))
			return true;
	return false;
}

/* A variable or a pkg-config target does not show by its name which library it is. */
static bool is_under_another_name(const FixContext *context, const Gain *gain)
{
	FOR_EACH (const Missing *, symbol, context->missing)
		if (symbol->known && outside_is_item(symbol->known, gain->value))
			return false;
	return gain_is_outside(gain);
}

static bool brings(const Gain *gain, const Missing *symbol)
{
	if (gain->kind == GAIN_SOURCE)
		return has_file(symbol->matches, gain->value) || has_file(symbol->set_aside, gain->value);
	if (symbol->known && outside_is_item(symbol->known, gain->value))
		return true;

	FOR_EACH (const Definer *, definer, symbol->definers)
		if (gain->provider && g_str_equal(definer->target->name, gain->provider->name))
			return true;
	return false;
}

static void add_rival_files(Uses *uses, const GPtrArray *matches, const char *own)
{
	FOR_EACH (const SourceMatch *, match, matches)
		if (match->kind == MATCH_DEFINITION && !match->local && !g_str_equal(match->file, own) &&
		    !context_owners(uses->context, match->file)->len)
			strings_add_once(uses->rival_files, match->file);
}

Uses *uses_find(const FixContext *context, const Project *present, const Gain *gain)
{
	Uses *uses = g_new(Uses, 1);
	*uses = (Uses){
		.context = context,
		.present = present,
		.user = gain->user,
		.places = g_array_new(false, false, sizeof(Use)),
		.macros = asked_macros_new(),
		.rival_files = g_ptr_array_new(),
	};
	g_array_set_clear_func(uses->places, clear_use);

	bool brings_any_outside = is_under_another_name(context, gain);
	FOR_EACH (const Missing *, symbol, context->missing) {
		bool is_brought = brings(gain, symbol) || (symbol->known && brings_any_outside);
		if (!is_brought || uses->places->len >= MAX_USES)
			continue;

		if (gain->kind == GAIN_SOURCE) {
			add_rival_files(uses, symbol->matches, gain->value);
			add_rival_files(uses, symbol->set_aside, gain->value);
		} else if (symbol->known) {
			uses->library = symbol->known;
		}

		if (context->cause->kind == KIND_MISSING_HEADER)
			find_include(uses);
		else if (!symbol->user_files->len)
			uses->some_unknown = true;
		FOR_EACH (const char *, file, symbol->user_files)
			find_in_file(uses, symbol, file);
	}
	return uses;
}

void uses_free(Uses *uses)
{
	g_array_unref(uses->places);
	g_ptr_array_unref(uses->macros);
	g_ptr_array_unref(uses->rival_files);
	g_free(uses);
}

const KnownLibrary *uses_library(const Uses *uses)
{
	return uses->library;
}

const GPtrArray *uses_rival_files(const Uses *uses)
{
	return uses->rival_files;
}

bool uses_file_includes(const FixContext *context, const char *source, const char *file)
{
	return source_is_code(source) && !source_is_header(source) && !g_str_equal(source, file) &&
	       unit_has_file(source_units_get(context->units, source), file);
}

bool uses_ask_about_macros(const Uses *uses)
{
	return uses->macros->len;
}

bool uses_ask_for_platform(const Uses *uses)
{
	FOR_EACH (const AskedMacro *, macro, uses->macros)
		if (macro_tells_platform(macro->name))
			return true;
	return false;
}

/* The target that compiles the file may be a user of the one that gains, as with a new source. */
static const Target *find_compiler(const Uses *uses, const char *file)
{
	const GPtrArray *owners = context_owners(uses->context, file);
	if (!owners->len || target_has_source(uses->user, file))
		return uses->user;

	FOR_EACH (const Target *, owner, owners) {
		const Target *present = project_find_target(uses->present, owner->name);
		if (present && array_has(uses->context->in_link, owner))
			return present;
	}
	return uses->user;
}

GPtrArray *uses_conditions(const Uses *uses, ConditionReader *reader, const Project *estimate)
{
	GPtrArray *conditions = conditions_new();
	g_autoptr(GPtrArray) files = g_ptr_array_new();
	for (guint i = 0; !uses->some_unknown && i < uses->places->len; i++)
		strings_add_once(files, g_array_index(uses->places, Use, i).file);

	FOR_EACH (const char *, file, files) {
		Compilation present = { uses->present, estimate, find_compiler(uses, file) };
		FOR_EACH (const AskedMacro *, macro, uses->macros)
			macro_add_conditions(conditions, reader, &present, macro);

		FOR_EACH (const Item *, source, uses->user->sources) {
			if (!g_str_equal(source->value, file))
				continue;

			g_autoptr(GPtrArray) around = conditions_around_source(reader, source);
			conditions_add_all(conditions, around);
			conditions_add_expressions(conditions, reader, source->call, path_name(file));
		}
	}
	return conditions;
}

static bool is_left_out(const Uses *uses, const Use *use, const Project *estimate,
                        const Project *other)
{
	const Target *here = find_compiler(uses, use->file);
	const Target *there = project_find_target(other, here->name);
	if (!there)
		return false;
	if (target_has_source(here, use->file) && !target_has_source(there, use->file))
		return true;

	Compilation present = { uses->present, estimate, here };
	return macros_leave_out(uses->context, &present, other, use->file, use->text, use->place);
}

bool uses_are_left_out(const Uses *uses, const Project *estimate, const Project *other)
{
	for (guint i = 0; i < uses->places->len; i++)
		if (!is_left_out(uses, &g_array_index(uses->places, Use, i), estimate, other))
			return false;
	return uses->places->len && !uses->some_unknown;
}
