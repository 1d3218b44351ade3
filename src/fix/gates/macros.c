/* A macro comes from the compiler, a target's definitions, its flags, a #cmakedefine or a header:
 *
 *     #ifdef __linux__              in the project's platform.h
 *     #define HAS_EPOLL 1
 *
 * So code under "#if HAS_EPOLL" depends on the platform, and is left out for Windows. In
 * "#if LOG_LEVEL > LOG_INFO", both numbers are traced in the same way. A macro that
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

typedef struct {
	Truth truth;   /* whether the macro is defined, and not as 0 */
	gint64 number; /* 0 also for one that is not known */
} Value;

static const Value unknown_value = { TRUTH_UNKNOWN, 0 };

static Value value_of_text(const char *text)
{
	gint64 number = 0;
	bool is_zero = read_level(text, &number) && !number;
	return (Value){ is_zero ? TRUTH_NO : TRUTH_YES, number };
}

static bool has_number(Value value)
{
	return value.truth == TRUTH_NO || value.number;
}

static unsigned order_of(gint64 number, gint64 bound)
{
	if (number == bound)
		return ORDER_SAME;
	return number < bound ? ORDER_BELOW : ORDER_ABOVE;
}

bool definition_is_of(const Item *definition, const char *macro)
{
	return g_str_has_prefix(definition->value, macro) &&
	       strcspn(definition->value, "=") == strlen(macro);
}

bool definitions_have(const GPtrArray *definitions, const char *text)
{
	FOR_EACH (const Item *, definition, definitions)
		if (g_str_equal(definition->value, text))
			return true;
	return false;
}

static const Item *find_among(const GPtrArray *definitions, const char *macro, Scope useless)
{
	FOR_EACH (const Item *, item, definitions)
		if (item->scope != useless && definition_is_of(item, macro))
			return item;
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
	GPtrArray *asked; /* of AskedMacro, which it gains; or NULL */
	const Compilation *present;
	const Project *other; /* NULL if only the names are wanted */
	guint *defines_read;
	unsigned depth;
	const char *file; /* of the place */
	size_t offset;
} Reading;

static Truth look_up(const MacroQuestion *question, void *data);

/* Whether a directive defines `name`; if so, it sets `value`. */
static bool read_define(const Token *directive, const char *name, Value *value)
{
	const char *word = directive_word(directive);
	if (!g_str_has_prefix(word, "define"))
		return false;

	g_autoptr(GArray) array = tokens_between(word, directive->start + directive->length);
	const Token *tokens = &g_array_index(array, Token, 0);
	if (array->len < 2 || !token_is(&tokens[1], name))
		return false;

	*value = unknown_value;
	if (array->len == 2) {
		value->truth = TRUTH_YES;
	} else if (array->len == 3 && tokens[2].kind == TOKEN_NUMBER) {
		g_autofree char *text = token_text(&tokens[2]);
		*value = value_of_text(text);
	}
	return true;
}

/* Where two #define lines may both be compiled, the number is not known. */
static Value either(Value one, Value other)
{
	if (one.truth == TRUTH_NO)
		return other;
	if (other.truth == TRUTH_NO)
		return one;
	return (Value){ MAX(one.truth, other.truth), 0 };
}

/* In the place's own file only earlier lines count, so an include guard is not defined yet. */
static Value look_in_file(const Reading *reading, const char *file, const char *name)
{
	g_autoptr(GBytes) text = tree_read(reading->context->view->tree, file);
	const char *start = text ? g_bytes_get_data(text, NULL) : "";
	Lexer lexer;
	lexer_start(&lexer, start, text ? g_bytes_get_size(text) : 0);
	lexer.verbatim = true;

	Value defined = { TRUTH_NO, 0 };
	for (Token token; (token = lexer_next(&lexer)).kind != TOKEN_END;) {
		Reading inner = *reading;
		inner.depth++;
		inner.file = file;
		inner.offset = token.start - start;
		if (g_str_equal(file, reading->file) && inner.offset >= reading->offset)
			break;

		Value value;
		if (!read_define(&token, name, &value))
			continue;
		if (inner.depth > MAX_DEPTH || ++*reading->defines_read > MAX_DEFINES_READ)
			return unknown_value;

		Truth compiled = source_is_compiled(text, token.start, look_up, &inner);
		if (compiled != TRUTH_YES)
			value = (Value){ MIN(compiled, value.truth), 0 };
		defined = either(defined, value);
	}
	return defined;
}

static Value look_in_headers(const Reading *reading, const char *name)
{
	const GPtrArray *definitions = g_hash_table_lookup(reading->unit->macros, name);
	if (!definitions)
		return unknown_value;

	g_autoptr(GPtrArray) files = g_ptr_array_new();
	FOR_EACH (const Macro *, macro, definitions)
		strings_add_once(files, macro->file);

	Value defined = { TRUTH_NO, 0 };
	FOR_EACH (const char *, file, files)
		defined = either(defined, look_in_file(reading, file, name));
	return defined;
}

/* New text: what the target's definitions or flags give the macro; NULL if they lack it. */
static char *find_given(const Project *project, const Target *present, const char *macro)
{
	const Target *target = project ? project_find_target(project, present->name) : NULL;
	if (!target)
		return NULL;

	const Item *definition = find_definition(project, target, macro);
	char *value = definition ? words_macro_value(definition->value, macro) : NULL;
	static const char *const flags[] = { "CMAKE_C_FLAGS", "CMAKE_CXX_FLAGS", "CMAKE_CUDA_FLAGS" };
	for (size_t i = 0; !value && i < G_N_ELEMENTS(flags); i++)
		value = words_macro_value(target_property(target, flags[i]), macro);
	return value;
}

static bool is_given(const Compilation *present, const char *macro)
{
	g_autofree char *estimated = find_given(present->estimate, present->target, macro);
	return estimated || find_definition(present->project, present->target, macro);
}

/* Whether the evaluator saw a #cmakedefine for the macro that is on. */
static bool is_configured(const Project *estimate, const char *macro)
{
	return estimate && g_hash_table_contains(estimate->configured_macros, macro);
}

static Value look_in_build(const Reading *reading, const char *name)
{
	const Compilation *present = reading->present;
	const Project *other = reading->other;
	const char *systems = systems_defining(name);
	if (systems && g_strv_contains(major_systems, other->system))
		return (Value){ name_among(other->system, systems) ? TRUTH_YES : TRUTH_NO, 0 };

	g_autofree char *given = find_given(other, present->target, name);
	if (given)
		return value_of_text(given);

	const Option *option = find_option_for(other, name);
	gint64 level = 0;
	if (option)
		read_level(option->value, &level);
	if (is_configured(other, name))
		return (Value){ TRUTH_YES, level };
	if (is_configured(present->estimate, name))
		return (Value){ TRUTH_NO, 0 };

	/* A header may have a default for what the build no longer gives. */
	if (is_given(present, name))
		return g_hash_table_contains(reading->unit->macros, name) ? look_in_headers(reading, name)
		                                                          : (Value){ TRUTH_NO, 0 };
	if (!option)
		return unknown_value;
	return (Value){ value_is_off(option->value) ? TRUTH_NO : TRUTH_YES, level };
}

/* Of a macro, or of a number. */
static Value find_value(const Reading *reading, const char *word)
{
	if (g_ascii_isdigit(*word))
		return value_of_text(word);

	Value value = reading->other ? look_in_build(reading, word) : unknown_value;
	return value.truth == TRUTH_UNKNOWN ? look_in_headers(reading, word) : value;
}

static void free_asked(void *asked)
{
	g_free(((AskedMacro *)asked)->name);
	g_free(asked);
}

GPtrArray *asked_macros_new(void)
{
	return g_ptr_array_new_with_free_func(free_asked);
}

static void note_asked(GPtrArray *all, const char *name, unsigned accepts, gint64 bound)
{
	FOR_EACH (const AskedMacro *, known, all)
		if (g_str_equal(known->name, name) && known->accepts == accepts && known->bound == bound)
			return;

	AskedMacro *asked = g_new(AskedMacro, 1);
	*asked = (AskedMacro){ g_strdup(name), accepts, bound };
	g_ptr_array_add(all, asked);
}

static Truth look_up(const MacroQuestion *question, void *data)
{
	const Reading *reading = data;
	Value bound = question->compared ? find_value(reading, question->compared) : unknown_value;
	if (reading->asked)
		note_asked(reading->asked, question->name, has_number(bound) ? question->accepts : 0,
		           bound.number);

	Value value = find_value(reading, question->name);
	if (!question->compared)
		return value.truth;
	if (!has_number(value) || !has_number(bound))
		return TRUTH_UNKNOWN;
	return question->accepts & order_of(value.number, bound.number) ? TRUTH_YES : TRUTH_NO;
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

/* The #if line's comparison in CMake's words, or its opposite: whichever holds now. */
static void add_option_condition(GPtrArray *conditions, const Option *option,
                                 const AskedMacro *asked)
{
	gint64 level;
	if (!asked->accepts || !read_level(option->value, &level)) {
		conditions_add_option(conditions, option);
		return;
	}

	static const char *const words[ORDER_ANY] = {
		[ORDER_BELOW] = "LESS",    [ORDER_BELOW | ORDER_SAME] = "LESS_EQUAL",
		[ORDER_ABOVE] = "GREATER", [ORDER_ABOVE | ORDER_SAME] = "GREATER_EQUAL",
		[ORDER_SAME] = "EQUAL",    [ORDER_BELOW | ORDER_ABOVE] = "EQUAL",
	};
	unsigned holds = asked->accepts;
	if (!(holds & order_of(level, asked->bound)))
		holds ^= ORDER_ANY;

	const char *negation = holds == (ORDER_BELOW | ORDER_ABOVE) ? "NOT " : "";
	g_autofree char *text = g_strdup_printf("%s%s %s %" G_GINT64_FORMAT, negation, option->name,
	                                        words[holds], asked->bound);
	conditions_add(conditions, text, false);
}

void macro_add_conditions(GPtrArray *conditions, ConditionReader *reader,
                          const Compilation *present, const AskedMacro *asked)
{
	const char *macro = asked->name;
	const Item *definition = find_definition(present->project, present->target, macro);
	if (definition) {
		g_autoptr(GPtrArray) around = conditions_around(reader, definition->call);
		conditions_add_all(conditions, around);
		conditions_add_expressions(conditions, reader, definition->call, macro);
	}

	const Option *option = find_option_for(present->project, macro);
	if (option)
		add_option_condition(conditions, option, asked);

	bool is_from_template = is_configured(present->estimate, macro);
	if (is_from_template || is_given(present, macro) || g_str_equal(macro, "NDEBUG"))
		conditions_add_for_macro(conditions, reader, macro);
	if (is_from_template && !(option && asked->accepts))
		conditions_add_variable(conditions, reader, macro);
}
