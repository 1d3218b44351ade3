/* From arguments as written to their values: a macro's parameters, escapes, references, lists. */
#include "cmake/eval/interpreter.h"
#include "project/value.h"

#include <inttypes.h>

#define MAX_NESTED_REFERENCES 64
#define MAX_RECYCLED_WORDS 4096
#define ARGUMENTS_IN_VALUES 4 /* the most that a command's arguments may take */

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
	if (!ev->halted && limits_allow_value(ev, value ? strlen(value) : 0) && limits_hold(ev, 0))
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
	if (slice_is(name, length, "ARGN") || slice_is(name, length, "ARGV"))
		return words_list(macro->values, name[3] == 'N' ? parameters : 0);
	if (name[3] != 'V' || strspn(name + 4, "0123456789") != length - 4)
		return NULL;
	guint64 index = g_ascii_strtoull(name + 4, NULL, 10);
	return index < words_count(macro->values) ? g_strdup(word(macro->values, index)) : NULL;
}

static char *substitute(Evaluator *ev, const Substitution *macro, const char *text)
{
	g_autofree char *from_outer = macro->outer ? substitute(ev, macro->outer, text) : NULL;
	const char *at = from_outer ? from_outer : text;
	GString *out = g_string_new(NULL);
	for (const char *reference; (reference = strstr(at, "${")) && limits_in_time(ev);) {
		const char *name = reference + 2;
		size_t length = strcspn(name, "}$");
		g_autofree char *value = name[length] == '}' ? macro_value(macro, name, length) : NULL;
		g_string_append_len(out, at, (value ? reference : name) - at);
		text_add(ev, out, value ? value : "");
		at = value ? name + length + 1 : name;
	}
	return g_string_free(g_string_append(out, at), false);
}

/* A reference whose name is still being read, at the end of the output. */
typedef struct {
	size_t name_start;
	char kind; /* what follows the '$' */
} Reference;

static const char *look_up(const Evaluator *ev, char kind, const char *name)
{
	if (kind == 'E')
		return g_hash_table_lookup(ev->environment, name);
	return kind == 'C' ? variables_get_cached(ev->variables, name) : variable(ev, name);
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
	return at[1] == '{'                      ? 2
	       : g_str_has_prefix(at, "$ENV{")   ? 5
	       : g_str_has_prefix(at, "$CACHE{") ? 7
	                                         : 0;
}

/* "\;" stays as it is until the value is split as a list. */
static void add_escaped(GString *out, char c)
{
	if (c == 't' || c == 'n' || c == 'r') {
		g_string_append_c(out, c == 't' ? '\t' : c == 'n' ? '\n' : '\r');
	} else if (c != '\n') {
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
	size_t length = strcspn(text + 2, "$\\}");
	if (text[2 + length] != '}' || text[3 + length])
		return NULL;
	g_string_append_len(g_string_truncate(ev->expansion, 0), text + 2, length);
	return variable(ev, ev->expansion->str);
}

/* The value lasts until the next expansion, or until a variable changes. */
static const char *expand_argument(Evaluator *ev, const char *text, const Substitution *macro)
{
	g_autofree char *substituted = macro ? substitute(ev, macro, text) : NULL;
	const char *value = lone_reference(ev, substituted ? substituted : text);
	if (value)
		return value;
	expand_text(ev, substituted ? substituted : text, g_string_truncate(ev->expansion, 0));
	return ev->expansion->str;
}

static void add_argument(Evaluator *ev, const CmakeArgument *argument, const Substitution *macro,
                         Words *words)
{
	static const char *const special[] = {
		[ARGUMENT_UNQUOTED] = "$\\;", [ARGUMENT_QUOTED] = "$\\", [ARGUMENT_BRACKET] = ""
	};
	size_t plain = strcspn(argument->text, special[argument->form]);
	if (!argument->text[plain] && (plain || argument->form != ARGUMENT_UNQUOTED))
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
	Words *words = spare->len ? g_ptr_array_steal_index_fast(spare, spare->len - 1) : words_new();
	for (unsigned i = 0; i < command->argument_count && !ev->halted; i++) {
		guint before = words_count(words);
		add_argument(ev, &command->arguments[i], macro, words);
		if (quoted && quoted->len < words_count(words))
			g_byte_array_set_size(quoted, words_count(words));
		for (guint j = before; quoted && j < words_count(words); j++)
			quoted->data[j] = command->arguments[i].form != ARGUMENT_UNQUOTED;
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
	bool braced = !only_at_signs && g_str_has_prefix(at, "${");
	if (!braced && *at != '@')
		return 0;
	const char *start = at + 1 + braced, *end = start;
	while (g_ascii_isalnum(*end) || (*end && strchr("_/.+-", *end)))
		end++;
	if (end == start || *end != (braced ? '}' : '@'))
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
	start += numeric ? 2 : 0;
	start += strspn(start, " \t");
	g_autofree char *name = g_strndup(start, strcspn(start, " \t\r\n"));
	bool on = !value_is_off(variable(ev, name));
	if (!on && !numeric) {
		g_string_append_printf(out, "/* #undef %s */", name);
		return strcspn(at, "\n");
	}
	g_string_append_printf(out, "#define %s%s", name, !numeric ? "" : on ? " 1" : " 0");
	return start + strlen(name) - at;
}

char *expand_template(Evaluator *ev, const char *text, bool only_at_signs)
{
	GString *out = g_string_new(NULL);
	for (const char *at = text; *at;) {
		size_t length = *at == '#' ? add_template_definition(ev, at, out)
		                           : add_template_reference(ev, at, only_at_signs, out);
		if (!length)
			g_string_append_c(out, *at++);
		at += length;
	}
	return g_string_free(out, false);
}
