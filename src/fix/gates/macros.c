/* A macro comes from the compiler, a target's definitions, its flags, a #cmakedefine or a header:
 *
 *     #ifdef __linux__              in the project's platform.h
 *     #define HAS_EPOLL 1
 *
 * So code under "#if HAS_EPOLL" depends on the platform, and is left out for Windows. A macro that
 * none of these decides may be anything. */
#include "fix/gates/macros.h"

#include "base/text.h"
#include "project/graph.h"
#include "project/value.h"

#define MAX_DEPTH 4          /* of macros that a header defines under other macros */
#define MAX_DEFINES_READ 256 /* for one place */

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

/* NULL for a macro that does not tell the platform. */
static const char *systems_defining(const char *macro)
{
	for (size_t row = 0; row < G_N_ELEMENTS(platform_macros); row++)
		if (name_among(macro, platform_macros[row].macros))
			return platform_macros[row].systems;
	return NULL;
}

bool macro_tells_platform(const char *macro)
{
	return systems_defining(macro);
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

/* The reading of the #if lines around one place. */
typedef struct Reading {
	const FixContext *context;
	const SourceUnit *unit;
	GPtrArray *asked; /* gains each macro's name; or NULL */
	const Compilation *present;
	const Project *other; /* NULL if only the names are wanted */
	guint *defines_read;
	unsigned depth;
	const char *file; /* of the place */
	size_t offset;
} Reading;

static Truth look_up(const char *name, void *data);

/* Whether a directive defines `name`; if so, `value` tells whether as other than 0. */
static bool read_define(const Token *directive, const char *name, Truth *value)
{
	const char *word = directive_word(directive);
	if (!g_str_has_prefix(word, "define"))
		return false;

	g_autoptr(GArray) array = tokens_between(word, directive->start + directive->length);
	const Token *tokens = &g_array_index(array, Token, 0);
	if (array->len < 2 || !token_is(&tokens[1], name))
		return false;

	if (array->len == 2)
		*value = TRUTH_YES;
	else if (array->len == 3 && tokens[2].kind == TOKEN_NUMBER)
		*value = token_is(&tokens[2], "0") ? TRUTH_NO : TRUTH_YES;
	else
		*value = TRUTH_UNKNOWN;
	return true;
}

/* In the place's own file only earlier lines count, so an include guard is not defined yet. */
static Truth look_in_file(const Reading *reading, const char *file, const char *name)
{
	g_autoptr(GBytes) text = tree_read(reading->context->view->tree, file);
	const char *start = text ? g_bytes_get_data(text, NULL) : "";
	Lexer lexer;
	lexer_start(&lexer, start, text ? g_bytes_get_size(text) : 0);
	lexer.verbatim = true;

	Truth defined = TRUTH_NO;
	for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
		Reading inner = *reading;
		inner.depth++;
		inner.file = file;
		inner.offset = token.start - start;
		if (g_str_equal(file, reading->file) && inner.offset >= reading->offset)
			break;

		Truth value;
		if (!read_define(&token, name, &value))
			continue;
		if (inner.depth > MAX_DEPTH || ++*reading->defines_read > MAX_DEFINES_READ)
			return TRUTH_UNKNOWN;

		Truth compiled = source_is_compiled(text, token.start, look_up, &inner);
		defined = MAX(defined, MIN(compiled, value));
	}
	return defined;
}

static Truth look_in_headers(const Reading *reading, const char *name)
{
	const GPtrArray *definitions = g_hash_table_lookup(reading->unit->macros, name);
	if (!definitions)
		return TRUTH_UNKNOWN;

	g_autoptr(GPtrArray) files = g_ptr_array_new();
	FOR_EACH (const Macro *, macro, definitions)
		strings_add_once(files, macro->file);

	Truth defined = TRUTH_NO;
	FOR_EACH (const char *, file, files) {
		Truth there = look_in_file(reading, file, name);
		defined = MAX(defined, there);
	}
	return defined;
}

/* Whether the evaluator saw a -D for the macro in the target's flags, or a #cmakedefine that is on.
 */
static bool is_configured(const Project *estimate, const Target *present, const char *macro)
{
	const Target *target = estimate ? project_find_target(estimate, present->name) : NULL;
	if (!target)
		return false;
	if (g_hash_table_contains(estimate->configured_macros, macro))
		return true;

	static const char *const flags[] = { "CMAKE_C_FLAGS", "CMAKE_CXX_FLAGS", "CMAKE_CUDA_FLAGS" };
	for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
		if (words_define_macro(target_property(target, flags[i]), macro))
			return true;
	return false;
}

static Truth look_in_build(const Compilation *present, const Project *other, const char *name)
{
	const char *systems = systems_defining(name);
	if (systems && g_strv_contains(major_systems, other->system))
		return name_among(other->system, systems) ? TRUTH_YES : TRUTH_NO;

	const Target *there = project_find_target(other, present->target->name);
	if (find_definition(other, there, name) || is_configured(other, there, name))
		return TRUTH_YES;
	if (find_definition(present->project, present->target, name) ||
	    is_configured(present->estimate, present->target, name))
		return TRUTH_NO;

	const Option *option = find_option_for(other, name);
	if (!option)
		return TRUTH_UNKNOWN;
	return value_is_off(option->value) ? TRUTH_NO : TRUTH_YES;
}

static Truth look_up(const char *name, void *data)
{
	const Reading *reading = data;
	if (reading->asked && !strings_have(reading->asked, name))
		g_ptr_array_add(reading->asked, g_strdup(name));

	Truth truth = TRUTH_UNKNOWN;
	if (reading->other)
		truth = look_in_build(reading->present, reading->other, name);
	return truth == TRUTH_UNKNOWN ? look_in_headers(reading, name) : truth;
}

static Truth read_place(Reading reading, const char *file, GBytes *text, const char *place)
{
	guint defines_read = 0;
	reading.defines_read = &defines_read;
	reading.unit = source_units_get(reading.context->units, file);
	reading.file = file;
	reading.offset = place - (const char *)g_bytes_get_data(text, NULL);
	return source_is_compiled(text, place, look_up, &reading);
}

void macros_find_around(GPtrArray *macros, const FixContext *context, const char *file,
                        GBytes *text, const char *place)
{
	read_place((Reading){ .context = context, .asked = macros }, file, text, place);
}

bool macros_leave_out(const FixContext *context, const Compilation *present, const Project *other,
                      const char *file, GBytes *text, const char *place)
{
	Reading reading = { .context = context, .present = present, .other = other };
	if (read_place(reading, file, text, place) != TRUTH_NO)
		return false;

	/* The place is compiled now. If the reading denies that, a macro comes from somewhere else. */
	reading.other = present->project;
	if (present->estimate && project_find_target(present->estimate, present->target->name))
		reading.other = present->estimate;
	return !project_find_target(reading.other, present->target->name) ||
	       read_place(reading, file, text, place) != TRUTH_NO;
}

void macro_add_conditions(GPtrArray *conditions, ConditionReader *reader,
                          const Compilation *present, const char *macro)
{
	const Item *definition = find_definition(present->project, present->target, macro);
	if (definition) {
		g_autoptr(GPtrArray) around = conditions_around(reader, definition->call);
		conditions_add_all(conditions, around);
		conditions_add_expressions(conditions, reader, definition->call, macro);
	}

	const Option *option = find_option_for(present->project, macro);
	if (option)
		conditions_add_option(conditions, option);

	if (definition || is_configured(present->estimate, present->target, macro))
		conditions_add_for_macro(conditions, reader, macro);
	if (present->estimate && g_hash_table_contains(present->estimate->configured_macros, macro))
		conditions_add_variable(conditions, reader, macro);
}
