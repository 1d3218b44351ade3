/* Commands that set variables from their arguments. */
#include "cmake/eval/commands/commands.h"
#include "project/value.h"

#define FEW_KEYWORDS \
	64 /* each one past these counts as a step, as it is compared with all before */

/* Handles a name of the form ENV{name}. */
static bool set_environment(Evaluator *ev, const char *name, const char *value)
{
	if (!g_str_has_prefix(name, "ENV{") || !g_str_has_suffix(name, "}"))
		return false;

	g_autofree char *inner = g_strndup(name + strlen("ENV{"), strlen(name) - strlen("ENV{}"));
	if (!*value)
		g_hash_table_remove(ev->environment, inner);
	else if (limits_hold(ev, strlen(name) + strlen(value)))
		g_hash_table_insert(ev->environment, g_strdup(inner), g_strdup(value));
	return true;
}

static void store_cached(Evaluator *ev, const char *name, const char *value, bool option)
{
	if (!limits_allow_value(ev, strlen(value)))
		return;
	variables_set_cached(ev->variables, name, value);

	bool is_new = g_hash_table_add(ev->declared, g_strdup(name));
	if (is_new && option && !g_str_has_prefix(name, "CMAKE_"))
		project_add_option(ev->project, name, "", current_call(ev));
	if (!(ev->policies & POLICY_CACHE_KEEPS_VARIABLE) && variables_get_normal(ev->variables, name))
		set_variable(ev, name, NULL);
}

void declare_cached(Evaluator *ev, const char *name, const char *value, bool option)
{
	const char *given = variables_get_cached(ev->variables, name);
	if (!given || !g_hash_table_contains(ev->declared, name))
		store_cached(ev, name, given ? given : value, option);
}

/* The words from the second up to `end`, as a list. One word, the usual case, is not copied. */
static const char *value_before(const Words *args, guint end, char **joined)
{
	if (end == 2)
		return word(args, 1);
	*joined = words_join(args, 1, end, ";");
	return *joined;
}

/* set(<name> <value>... [PARENT_SCOPE | CACHE <type> <help> [FORCE]]) */
static void run_set(Evaluator *ev, const Words *args)
{
	const char *name = word(args, 0);
	guint count = words_count(args);
	if (!count || set_environment(ev, name, word(args, 1)))
		return;
	if (count == 1) {
		set_variable(ev, name, NULL);
		return;
	}

	g_autofree char *joined = NULL;
	if (word_is(args, count - 1, "PARENT_SCOPE")) {
		const char *value = NULL;
		if (count > 2)
			value = value_before(args, count - 1, &joined);
		if (!value || limits_allow_value(ev, strlen(value)))
			variables_set_in_parent(ev->variables, name, value);
		return;
	}

	/* CACHE only counts as the third word from the end, or the fourth with FORCE. */
	bool force = count > 4 && word_is(args, count - 1, "FORCE");
	guint cache = force ? count - 4 : count - 3;
	if (count < 4 || !word_is(args, cache, "CACHE")) {
		set_variable(ev, name, value_before(args, count, &joined));
		return;
	}

	const char *value = value_before(args, cache, &joined);
	bool internal = word_is(args, cache + 1, "INTERNAL");
	if (force || internal)
		store_cached(ev, name, value, !internal);
	else
		declare_cached(ev, name, value, true);
}

static void run_unset(Evaluator *ev, const Words *args)
{
	if (word_is(args, 1, "CACHE"))
		variables_set_cached(ev->variables, word(args, 0), NULL);
	else if (word_is(args, 1, "PARENT_SCOPE"))
		variables_set_in_parent(ev->variables, word(args, 0), NULL);
	else if (!set_environment(ev, word(args, 0), ""))
		set_variable(ev, word(args, 0), NULL);
}

static void run_option(Evaluator *ev, const Words *args)
{
	const char *name = word(args, 0);
	if (!(ev->policies & POLICY_OPTION_YIELDS) || !variables_get_normal(ev->variables, name))
		declare_cached(ev, name, value_is_on(word(args, 2)) ? "ON" : "OFF", true);
}

typedef enum {
	KEYWORD_FLAG,
	KEYWORD_SINGLE,
	KEYWORD_MULTIPLE,
} KeywordKind;

typedef struct {
	const char *name;
	KeywordKind kind;
	bool seen, lacks_value;
	GString *value; /* NULL until it has one */
} Keyword;

static void clear_keyword(void *data)
{
	Keyword *keyword = data;
	if (keyword->value)
		g_string_free(keyword->value, true);
}

static Keyword *find_keyword(const GArray *keywords, const char *name)
{
	for (guint i = 0; i < keywords->len; i++) {
		Keyword *keyword = &g_array_index(keywords, Keyword, i);
		if (*keyword->name == *name && g_str_equal(keyword->name, name))
			return keyword;
	}
	return NULL;
}

static void add_keyword_value(Keyword *keyword, const char *text, bool escape)
{
	keyword->lacks_value = false;
	if (!keyword->value)
		keyword->value = g_string_new(NULL);
	else if (keyword->kind == KEYWORD_SINGLE)
		g_string_truncate(keyword->value, 0);
	else
		g_string_append_c(keyword->value, ';');
	if (!escape || keyword->kind == KEYWORD_SINGLE) {
		g_string_append(keyword->value, text);
		return;
	}

	for (; *text; text++) {
		if (*text == ';')
			g_string_append_c(keyword->value, '\\');
		g_string_append_c(keyword->value, *text);
	}
}

/* Gives each value to the keyword before it, or to `unparsed` if that takes no more. */
static void sort_arguments(Evaluator *ev, const Words *values, GArray *keywords, Keyword *unparsed,
                           bool escape)
{
	Keyword *current = unparsed;
	for (guint i = 0; i < words_count(values); i++) {
		if (i % ELEMENTS_PER_CHECK == 0 && !limits_step(ev))
			return;

		Keyword *keyword = find_keyword(keywords, word(values, i));
		if (!keyword) {
			add_keyword_value(current, word(values, i), escape);
			if (current->kind == KEYWORD_SINGLE)
				current = unparsed;
		} else if (keyword->kind == KEYWORD_FLAG) {
			keyword->seen = true;
			current = unparsed;
		} else {
			keyword->seen = true;
			keyword->lacks_value = true;
			current = keyword;
		}
	}
}

static void publish_keyword(Evaluator *ev, const char *prefix, const Keyword *keyword)
{
	g_autofree char *name = g_strconcat(prefix, "_", keyword->name, NULL);
	if (keyword->kind == KEYWORD_FLAG)
		set_variable(ev, name, keyword->seen ? "TRUE" : "FALSE");
	else if (keyword->value && (keyword->kind == KEYWORD_MULTIPLE || keyword->value->len))
		set_variable(ev, name, keyword->value->str);
	else if (variables_get_normal(ev->variables, name))
		set_variable(ev, name, NULL);
}

static void publish_keywords(Evaluator *ev, const char *prefix, const GArray *keywords)
{
	g_autoptr(GPtrArray) lacking = g_ptr_array_new();
	for (guint i = 0; i < keywords->len && limits_in_time(ev); i++) {
		const Keyword *keyword = &g_array_index(keywords, Keyword, i);
		publish_keyword(ev, prefix, keyword);
		if (keyword->lacks_value)
			g_ptr_array_add(lacking, (char *)keyword->name);
	}

	strings_sort(lacking);
	g_autofree char *name = g_strconcat(prefix, "_KEYWORDS_MISSING_VALUES", NULL);
	take_variable(ev, name, lacking->len ? strings_join(lacking, ";") : NULL);
}

static void add_function_arguments(Evaluator *ev, guint64 first, Words *values)
{
	guint64 count = g_ascii_strtoull(variable_text(ev, "ARGC"), NULL, 10);
	for (guint64 i = first; i < count && limits_allow_value(ev, values->size / ARGUMENTS_IN_VALUES);
	     i++) {
		g_autofree char *name = g_strdup_printf("ARGV%" G_GUINT64_FORMAT, i);
		if (!variable(ev, name))
			return;
		words_add(values, variable(ev, name));
	}
}

/* cmake_parse_arguments([PARSE_ARGV <first>] <prefix> <flags> <singles> <multiples> <value>...) */
static void run_parse_arguments(Evaluator *ev, const Words *args)
{
	bool from_function = word_is(args, 0, "PARSE_ARGV");
	guint prefix = from_function ? 2 : 0;
	g_autoptr(Words) values = words_new();
	if (from_function)
		add_function_arguments(ev, g_ascii_strtoull(word(args, 1), NULL, 10), values);
	for (guint i = prefix + 4; i < words_count(args); i++)
		words_add_elements(values, word(args, i));

	g_autoptr(Words) names = words_new();
	g_autoptr(GArray) keywords = g_array_new(false, false, sizeof(Keyword));
	g_array_set_clear_func(keywords, clear_keyword);
	for (KeywordKind kind = KEYWORD_FLAG; kind <= KEYWORD_MULTIPLE; kind++) {
		guint first = words_count(names);
		words_add_elements(names, word(args, prefix + 1 + kind));
		for (guint i = first; i < words_count(names); i++) {
			if (i >= FEW_KEYWORDS && !limits_step(ev))
				break;
			if (!find_keyword(keywords, word(names, i)))
				g_array_append_vals(keywords, &(Keyword){ word(names, i), .kind = kind }, 1);
		}
	}

	Keyword unparsed = { "UNPARSED_ARGUMENTS", .kind = KEYWORD_MULTIPLE };
	sort_arguments(ev, values, keywords, &unparsed, from_function);
	publish_keywords(ev, word(args, prefix), keywords);
	publish_keyword(ev, word(args, prefix), &unparsed);
	clear_keyword(&unparsed);
}

/* separate_arguments(<name> [<mode> [PROGRAM [SEPARATE_ARGS]] <command line>]) */
static void run_separate_arguments(Evaluator *ev, const Words *args)
{
	const char *name = word(args, 0);
	if (words_count(args) == 1) {
		if (variable(ev, name))
			take_variable(ev, name, g_strdelimit(g_strdup(variable(ev, name)), " ", ';'));
		return;
	}

	const char *line = word(args, MAX(words_count(args) - 1, 2));
	g_auto(GStrv) parts = NULL;
	bool parsed = g_shell_parse_argv(line, NULL, &parts, NULL);
	take_variable(ev, name, parsed ? g_strjoinv(";", parts) : g_strdup(""));
}

const Builtin variable_commands[] = {
	{ "set", run_set },
	{ "unset", run_unset },
	{ "option", run_option },
	{ "cmake_parse_arguments", run_parse_arguments },
	{ "separate_arguments", run_separate_arguments },
	{ 0 },
};
