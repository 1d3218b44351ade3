/*     #ifdef WITH_ZIP               target_compile_definitions(app PRIVATE WITH_ZIP)
 *     size = compressBound(n);      stands under if(WITH_ZIP)
 *
 * So the use of zlib has the condition WITH_ZIP, and the model under WITH_ZIP=OFF shows that it is
 * not compiled there. A macro that the model does not decide may be anything. */
#include "fix/gates/uses.h"

#include "base/files.h"
#include "base/text.h"
#include "fix/choose/outside.h"
#include "project/graph.h"
#include "project/value.h"
#include "symbols/source_guards.h"

#define MAX_USES 64 /* further ones are taken to be like these */

/* The macros that tell the platform, with the major systems that define each. */
static const struct {
	const char *macros, *systems;
} platform_macros[] = {
	{ "__linux__ __linux linux __gnu_linux__ __GLIBC__", "Linux" },
	{ "__unix__ __unix", "Linux" },
	{ "_WIN32 _WIN64 WIN32 _MSC_VER", "Windows" },
	{ "__APPLE__ __MACH__", "Darwin" },
	{ "__FreeBSD__ __OpenBSD__ __NetBSD__ __ANDROID__ __EMSCRIPTEN__ __CYGWIN__ __sun _AIX", "" },
};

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
	GPtrArray *macros;      /* of char *: all that the #if lines around the places ask about */
	GPtrArray *rival_files; /* of const char * */
};

static void clear_use(void *data)
{
	g_bytes_unref(((Use *)data)->text);
}

static Truth note_macro(const char *name, void *data)
{
	GPtrArray *macros = data;
	if (!strings_have(macros, name))
		g_ptr_array_add(macros, g_strdup(name));
	return TRUTH_UNKNOWN;
}

static void add_use(Uses *uses, const char *file, GBytes *text, const char *place)
{
	Use use = { file, g_bytes_ref(text), place };
	g_array_append_val(uses->places, use);
	source_is_compiled(text, place, note_macro, uses->macros);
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

	guint before = uses->places->len;
	for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;)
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
		.macros = g_ptr_array_new_with_free_func(g_free),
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

/* NULL for a macro that does not tell the platform. */
static const char *systems_defining(const char *macro)
{
	for (size_t row = 0; row < G_N_ELEMENTS(platform_macros); row++)
		if (name_among(macro, platform_macros[row].macros))
			return platform_macros[row].systems;
	return NULL;
}

bool uses_ask_for_platform(const Uses *uses)
{
	FOR_EACH (const char *, macro, uses->macros)
		if (systems_defining(macro))
			return true;
	return false;
}

static const Item *find_among(const GPtrArray *definitions, const char *macro, Scope useless)
{
	size_t length = strlen(macro);
	FOR_EACH (const Item *, item, definitions) {
		if (item->scope == useless || strncmp(item->value, macro, length) != 0)
			continue;

		const char *rest = item->value + length;
		if (!*rest || (*rest == '=' && !g_str_equal(rest, "=0")))
			return item;
	}
	return NULL;
}

/* The definition by which the target has the macro, its own or a library's; NULL without. */
static const Item *find_definition(const Project *project, const Target *target, const char *macro)
{
	const Item *found = find_among(target->definitions, macro, SCOPE_INTERFACE);
	g_autoptr(GPtrArray) libraries = graph_declared(project, target);
	for (guint i = 0; !found && i < libraries->len; i++)
		found =
			find_among(((const Target *)libraries->pdata[i])->definitions, macro, SCOPE_PRIVATE);
	return found;
}

/* #cmakedefine gives a macro the name of its option, at most with a prefix. */
static const Option *find_option_for(const Project *project, const char *macro)
{
	FOR_EACH (const Option *, option, project->options) {
		if (!g_str_has_suffix(macro, option->name))
			continue;

		size_t prefix = strlen(macro) - strlen(option->name);
		if (!prefix || macro[prefix - 1] == '_')
			return option;
	}
	return NULL;
}

static void add_all(GPtrArray *conditions, GPtrArray *more)
{
	FOR_EACH (const Condition *, condition, more)
		conditions_add(conditions, condition->text, condition->in_function);
	g_ptr_array_unref(more);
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

GPtrArray *uses_conditions(const Uses *uses, ConditionReader *reader)
{
	GPtrArray *conditions = conditions_new();
	g_autoptr(GPtrArray) files = g_ptr_array_new();
	for (guint i = 0; !uses->some_unknown && i < uses->places->len; i++)
		strings_add_once(files, g_array_index(uses->places, Use, i).file);

	FOR_EACH (const char *, file, files) {
		const Target *compiler = find_compiler(uses, file);
		FOR_EACH (const char *, macro, uses->macros) {
			const Item *definition = find_definition(uses->present, compiler, macro);
			const Option *option = find_option_for(uses->present, macro);
			if (definition) {
				add_all(conditions, conditions_around(reader, definition->call));
				conditions_add_expressions(conditions, reader, definition->call, macro);
			}
			if (option)
				conditions_add_option(conditions, option);
		}

		FOR_EACH (const Item *, source, uses->user->sources) {
			if (!g_str_equal(source->value, file))
				continue;

			add_all(conditions, conditions_around_source(reader, source));
			conditions_add_expressions(conditions, reader, source->call, path_name(file));
		}
	}
	return conditions;
}

/* One target in two configurations. */
typedef struct {
	const Project *present, *other;
	const Target *here, *there;
} Comparison;

static Truth look_up_macro(const char *name, void *data)
{
	const Comparison *comparison = data;
	const char *systems = systems_defining(name);
	if (systems && g_strv_contains(major_systems, comparison->other->system))
		return name_among(comparison->other->system, systems) ? TRUTH_YES : TRUTH_NO;

	if (find_definition(comparison->other, comparison->there, name))
		return TRUTH_YES;
	if (find_definition(comparison->present, comparison->here, name))
		return TRUTH_NO;

	const Option *option = find_option_for(comparison->other, name);
	if (!option)
		return TRUTH_UNKNOWN;
	return value_is_off(option->value) ? TRUTH_NO : TRUTH_YES;
}

static bool is_left_out(const Uses *uses, const Use *use, const Project *other)
{
	const Target *here = find_compiler(uses, use->file);
	const Target *there = project_find_target(other, here->name);
	if (!there)
		return false;
	if (target_has_source(here, use->file) && !target_has_source(there, use->file))
		return true;

	Comparison comparison = { uses->present, other, here, there };
	return source_is_compiled(use->text, use->place, look_up_macro, &comparison) == TRUTH_NO;
}

bool uses_are_left_out(const Uses *uses, const Project *other)
{
	for (guint i = 0; i < uses->places->len; i++)
		if (!is_left_out(uses, &g_array_index(uses->places, Use, i), other))
			return false;
	return uses->places->len && !uses->some_unknown;
}
