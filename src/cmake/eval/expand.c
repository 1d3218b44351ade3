/* Turns arguments as written into their values, in CMake's three stages. In a macro whose parameter
 * `kind` is C, and with C_FLAGS set to "-g;-O2":
 *
 *     ${${kind}_FLAGS}     as written
 *     ${C_FLAGS}           substitute() replaces the macro's parameters, as text
 *     -g;-O2               expand_text() resolves escapes and references, innermost first
 *     -g  -O2              add_argument() splits an unquoted argument as a list
 *
 * The end of the file has the like for the templates of configure_file(). */
#include "cmake/eval/interpreter.h"
#include "project/value.h"

#include <inttypes.h>

#define MAX_NESTED_REFERENCES 64
#define MAX_RECYCLED_WORDS 4096

const char *variable(const Evaluator *ev, const char *name)
{
	return variables_get(ev->variables, name);
}

const char *variable_text(const Evaluator *ev, const char *name)
{
	const char *value = variable(ev, name);
	return value ? value : "";
}

void set_variable(Evaluator *ev, const char *name, const char *value)
{
	if (ev->halted)
		return;

	size_t length = value ? strlen(value) : 0;
	if (limits_allow_value(ev, length) && limits_hold(ev, 0))
		variables_set(ev->variables, name, value);
}

void take_variable(Evaluator *ev, const char *name, char *value)
{
	set_variable(ev, name, value);
	g_free(value);
}

void set_number(Evaluator *ev, const char *name, int64_t number)
{
	char text[24];
	g_snprintf(text, sizeof text, "%" PRId64, number);
	set_variable(ev, name, text);
}

static bool slice_is(const char *start, size_t length, const char *text)
{
	return !strncmp(start, text, length) && !text[length];
}

/* The new text that stands for ${name} in a macro; NULL if that is an ordinary reference. */
static char *macro_value(const Substitution *macro, const char *name, size_t length)
{
	guint parameters = words_count(macro->signature) - 1;
	for (guint i = 0; i < parameters; i++)
		if (slice_is(name, length, word(macro->signature, i + 1)))
			return g_strdup(word(macro->values, i));

	if (!g_str_has_prefix(name, "ARG"))
		return NULL;
	if (slice_is(name, length, "ARGC"))
		return g_strdup_printf("%u", words_count(macro->values));
	if (slice_is(name, length, "ARGN"))
		return words_list(macro->values, parameters);
	if (slice_is(name, length, "ARGV"))
		return words_list(macro->values, 0);

	/* ARGV0, ARGV1 and so on */
	if (!g_str_has_prefix(name, "ARGV"))
		return NULL;
	const char *digits = name + strlen("ARGV");
	if (digits + strspn(digits, G_CSET_DIGITS) != name + length)
		return NULL;

	guint64 index = g_ascii_strtoull(digits, NULL, 10);
	if (index >= words_count(macro->values))
		return NULL;
	return g_strdup(word(macro->values, index));
}

/* Replaces the references to a macro's parameters, after those of any macro that defined it. */
static char *substitute(Evaluator *ev, const Substitution *macro, const char *text)
{
	g_autofree char *from_outer = NULL;
	if (macro->outer) {
		from_outer = substitute(ev, macro->outer, text);
		text = from_outer;
	}

	GString *out = g_string_new(NULL);
	for (;;) {
		const char *reference = strstr(text, "${");
		if (!reference || !limits_in_time(ev))
			break;

		const char *name = reference + strlen("${");
		size_t length = strcspn(name, "}$");
		g_autofree char *value = NULL;
		if (name[length] == '}')
			value = macro_value(macro, name, length);

		if (value) {
			g_string_append_len(out, text, reference - text);
			text_add(ev, out, value);
			text = name + length + 1;
		} else {
			/* Keep the "${", and look on inside it. */
			g_string_append_len(out, text, name - text);
			text = name;
			limits_allow_value(ev, out->len);
		}
	}

	g_string_append(out, text);
	return g_string_free(out, false);
}

/* A reference whose name is still being read, at the end of the output. */
typedef struct {
	size_t name_start;
	char kind; /* the character after the '$' of "${", "$ENV{" or "$CACHE{" */
} Reference;

static const char *look_up(const Evaluator *ev, char kind, const char *name)
{
	if (kind == 'E')
		return g_hash_table_lookup(ev->environment, name);
	if (kind == 'C')
		return variables_get_cached(ev->variables, name);
	return variable(ev, name);
}

static void close_reference(Evaluator *ev, const Reference *reference, GString *out)
{
	const char *name = out->str + reference->name_start;
	const char *value = look_up(ev, reference->kind, name);
	bool is_line = !value && ev->frame && g_str_equal(name, "CMAKE_CURRENT_LIST_LINE");
	g_string_truncate(out, reference->name_start);
	if (is_line)
		g_string_append_printf(out, "%u", ev->frame->command->line);
	else if (value)
		text_add(ev, out, value);
}

static size_t reference_opening_length(const char *at)
{
	if (at[0] != '$')
		return 0;
	if (at[1] == '{')
		return strlen("${");
	if (g_str_has_prefix(at, "$ENV{"))
		return strlen("$ENV{");
	if (g_str_has_prefix(at, "$CACHE{"))
		return strlen("$CACHE{");
	return 0;
}

/* Adds what a backslash followed by `c` stands for. */
static void add_escaped(GString *out, char c)
{
	switch (c) {
	case 't':
		g_string_append_c(out, '\t');
		break;
	case 'n':
		g_string_append_c(out, '\n');
		break;
	case 'r':
		g_string_append_c(out, '\r');
		break;
	case '\n': /* the line is continued */
		break;
	default:
		/* "\;" stays as it is until the value is split as a list. */
		if (c == ';' || g_ascii_isalnum(c))
			g_string_append_c(out, '\\');
		g_string_append_c(out, c);
	}
}

static void expand_text(Evaluator *ev, const char *at, GString *out)
{
	Reference open[MAX_NESTED_REFERENCES];
	unsigned depth = 0;
	while (*at) {
		size_t plain = strcspn(at, "$\\}"), opening = reference_opening_length(at);
		if (plain) {
			g_string_append_len(out, at, plain);
			at += plain;
		} else if (opening && depth < MAX_NESTED_REFERENCES) {
			open[depth++] = (Reference){ out->len, at[1] };
			at += opening;
		} else if (*at == '}' && depth) {
			close_reference(ev, &open[--depth], out);
			at++;
		} else if (*at == '\\' && at[1]) {
			add_escaped(out, at[1]);
			at += 2;
		} else {
			g_string_append_c(out, *at++);
		}
	}
}

/* The value of an argument that is one plain reference, as most are; else NULL. */
static const char *lone_reference(Evaluator *ev, const char *text)
{
	if (text[0] != '$' || text[1] != '{')
		return NULL;

	const char *name = text + strlen("${");
	size_t length = strcspn(name, "$\\}");
	if (name[length] != '}' || name[length + 1] != '\0')
		return NULL;

	g_string_truncate(ev->expansion, 0);
	g_string_append_len(ev->expansion, name, length);
	return variable(ev, ev->expansion->str);
}

/* The value lasts until the next expansion, or until a variable changes. */
static const char *expand_argument(Evaluator *ev, const char *text, const Substitution *macro)
{
	g_autofree char *substituted = NULL;
	if (macro) {
		substituted = substitute(ev, macro, text);
		text = substituted;
	}

	const char *value = lone_reference(ev, text);
	if (value)
		return value;

	g_string_truncate(ev->expansion, 0);
	expand_text(ev, text, ev->expansion);
	return ev->expansion->str;
}

static void add_argument(Evaluator *ev, const CmakeArgument *argument, const Substitution *macro,
                         Words *words)
{
	static const char *const special[] = {
		[ARGUMENT_UNQUOTED] = "$\\;", [ARGUMENT_QUOTED] = "$\\", [ARGUMENT_BRACKET] = ""
	};

	/* An argument with nothing to expand or split is its own value, and needs no copy. */
	size_t plain = strcspn(argument->text, special[argument->form]);
	bool is_plain = argument->text[plain] == '\0';
	if (is_plain && (plain > 0 || argument->form != ARGUMENT_UNQUOTED))
		words_borrow(words, argument->text, plain);
	else if (argument->form == ARGUMENT_QUOTED)
		words_add(words, expand_argument(ev, argument->text, macro));
	else
		words_add_elements(words, expand_argument(ev, argument->text, macro));
}

Words *expand_arguments(Evaluator *ev, const CmakeCommand *command, const Substitution *macro,
                        GByteArray *quoted)
{
	GPtrArray *spare = ev->spare_words;
	Words *words;
	if (spare->len)
		words = g_ptr_array_steal_index_fast(spare, spare->len - 1);
	else
		words = words_new();

	for (unsigned i = 0; i < command->argument_count && !ev->halted; i++) {
		guint before = words_count(words);
		add_argument(ev, &command->arguments[i], macro, words);

		if (quoted) {
			if (quoted->len < words_count(words))
				g_byte_array_set_size(quoted, words_count(words));
			for (guint j = before; j < words_count(words); j++)
				quoted->data[j] = command->arguments[i].form != ARGUMENT_UNQUOTED;
		}
		if (words->size > ARGUMENTS_IN_VALUES * ev->value_limit)
			limits_allow_value(ev, words->size);
	}
	return words;
}

void recycle_arguments(Evaluator *ev, Words *words)
{
	if (words_count(words) > MAX_RECYCLED_WORDS) {
		words_free(words);
		return;
	}
	words_clear(words);
	g_ptr_array_add(ev->spare_words, words);
}

/* Handles the @NAME@ or ${NAME} at `at`, and gives its length; 0 if there is none. */
static size_t add_template_reference(Evaluator *ev, const char *at, bool only_at_signs,
                                     GString *out)
{
	const char *start;
	char closer;
	if (*at == '@') {
		start = at + strlen("@");
		closer = '@';
	} else if (!only_at_signs && g_str_has_prefix(at, "${")) {
		start = at + strlen("${");
		closer = '}';
	} else {
		return 0;
	}

	const char *end = start;
	while (g_ascii_isalnum(*end) || (*end && strchr("_/.+-", *end)))
		end++;
	if (end == start || *end != closer)
		return 0;

	g_autofree char *name = g_strndup(start, end - start);
	text_add(ev, out, variable_text(ev, name));
	return end + 1 - at;
}

/* Handles a "#cmakedefine NAME ..." or "#cmakedefine01 NAME", and gives the length that it took. */
static size_t add_template_definition(Evaluator *ev, const char *at, GString *out)
{
	if (!g_str_has_prefix(at, "#cmakedefine"))
		return 0;

	const char *start = at + strlen("#cmakedefine");
	bool numeric = g_str_has_prefix(start, "01");
	if (numeric)
		start += strlen("01");

	start += strspn(start, " \t");
	g_autofree char *name = g_strndup(start, strcspn(start, " \t\r\n"));
	bool on = !value_is_off(variable(ev, name));
	if (!on && !numeric) {
		g_string_append_printf(out, "/* #undef %s */", name);
		return strcspn(at, "\n");
	}

	if (on && limits_hold(ev, strlen(name)))
		g_hash_table_add(ev->project->configured_macros, (char *)project_keep(ev->project, name));

	g_string_append_printf(out, "#define %s", name);
	if (numeric)
		g_string_append(out, on ? " 1" : " 0");
	return start + strlen(name) - at;
}

char *expand_template(Evaluator *ev, const char *text, bool only_at_signs)
{
	GString *out = g_string_new(NULL);
	for (const char *at = text; *at;) {
		size_t length;
		if (*at == '#')
			length = add_template_definition(ev, at, out);
		else
			length = add_template_reference(ev, at, only_at_signs, out);

		if (!length)
			g_string_append_c(out, *at++);
		at += length;
	}
	return g_string_free(out, false);
}
