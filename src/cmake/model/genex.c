#include "cmake/model/genex.h"

#include "project/value.h"

#define MAX_NESTING 100
#define MAX_EXPRESSIONS 200000
#define MAX_BYTES (16 << 20)

/* A property whose value is being evaluated, within those that asked for it. */
typedef struct OpenProperty {
	const Target *target;
	const char *name;
	const struct OpenProperty *outer;
} OpenProperty;

typedef struct {
	const GenexContext *context;
	unsigned nesting, expressions;
	size_t bytes; /* read from properties or made so far, in all */
	const OpenProperty *property;
} Evaluation;

/* One $<name:parameter,parameter...>, its parameters evaluated. */
typedef struct {
	Evaluation *evaluation;
	const GenexContext *context;
	const char *name;
	char **parameters; /* end with NULL */
	guint count;
	GString *out;
} Expression;

static const char *evaluate_until(Evaluation *evaluation, const char *at, const char *stops,
                                  GString *out);

static const char *parameter(const Expression *expression, guint index)
{
	return index < expression->count ? expression->parameters[index] : "";
}

static void give_truth(const Expression *expression, bool truth)
{
	g_string_append_c(expression->out, truth ? '1' : '0');
}

static void give_joined(const Expression *expression, guint first, const char *separator)
{
	for (guint i = first; i < expression->count; i++)
		g_string_append_printf(expression->out, "%s%s", i > first ? separator : "",
		                       expression->parameters[i]);
}

static bool has_parameter(const Expression *expression, guint first, const char *text)
{
	for (guint i = first; i < expression->count; i++)
		if (!g_ascii_strcasecmp(expression->parameters[i], text))
			return true;
	return false;
}

/* $<CONFIG> gives the fact, and $<CONFIG:a,b> tests it. */
static void give_or_test(const Expression *expression, const char *fact)
{
	if (expression->count)
		give_truth(expression, has_parameter(expression, 0, fact ? fact : ""));
	else
		g_string_append(expression->out, fact ? fact : "");
}

static const char *compiler_of(const Expression *expression)
{
	return expression->context->compiler ? expression->context->compiler : "GNU";
}

static void run_nothing(const Expression *expression)
{
	(void)expression;
}

static void run_content(const Expression *expression)
{
	give_joined(expression, 0, ",");
}

static void run_link_only(const Expression *expression)
{
	if (!expression->context->for_compiling)
		run_content(expression);
}

static void run_libraries(const Expression *expression)
{
	give_joined(expression, 1, ";");
}

static void run_objects(const Expression *expression)
{
	g_string_append_printf(expression->out, "$<TARGET_OBJECTS:%s>", parameter(expression, 0));
}

static void run_bool(const Expression *expression)
{
	give_truth(expression, !value_is_off(parameter(expression, 0)));
}

static void run_and(const Expression *expression)
{
	give_truth(expression, !has_parameter(expression, 0, "0") && !has_parameter(expression, 0, ""));
}

static void run_or(const Expression *expression)
{
	give_truth(expression, has_parameter(expression, 0, "1"));
}

static void run_not(const Expression *expression)
{
	give_truth(expression, !has_parameter(expression, 0, "1"));
}

static void run_if(const Expression *expression)
{
	bool holds = g_str_equal(parameter(expression, 0), "1");
	g_string_append(expression->out, parameter(expression, holds ? 1 : 2));
}

static void run_strequal(const Expression *expression)
{
	give_truth(expression, g_str_equal(parameter(expression, 0), parameter(expression, 1)));
}

static void run_equal(const Expression *expression)
{
	give_truth(expression, g_ascii_strtoll(parameter(expression, 0), NULL, 0) ==
	                           g_ascii_strtoll(parameter(expression, 1), NULL, 0));
}

static void run_version(const Expression *expression)
{
	int order = version_compare(parameter(expression, 0), parameter(expression, 1));
	give_truth(expression, order_satisfies(order, expression->name + strlen("VERSION_")));
}

static void run_in_list(const Expression *expression)
{
	g_autoptr(GString) element = g_string_new(NULL);
	bool found = false;
	for (const char *rest = parameter(expression, 1); !found && list_next(&rest, element);)
		found = g_str_equal(element->str, parameter(expression, 0));
	give_truth(expression, found);
}

static void run_join(const Expression *expression)
{
	g_autoptr(GString) element = g_string_new(NULL);
	const char *separator = "";
	for (const char *rest = parameter(expression, 0); list_next(&rest, element);) {
		if (element->len && expression->out->len < MAX_BYTES) {
			g_string_append_printf(expression->out, "%s%s", separator, element->str);
			separator = parameter(expression, 1);
		}
	}
}

static void run_remove_duplicates(const Expression *expression)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GString) element = g_string_new(NULL);
	for (const char *rest = parameter(expression, 0); list_next(&rest, element);)
		if (g_hash_table_add(seen, g_strdup(element->str)))
			g_string_append_printf(expression->out, "%s%s", g_hash_table_size(seen) > 1 ? ";" : "",
			                       element->str);
}

static void run_case(const Expression *expression)
{
	size_t from = expression->out->len;
	run_content(expression);

	bool upper = g_str_equal(expression->name, "UPPER_CASE");
	for (char *at = expression->out->str + from; *at; at++) {
		if (upper)
			*at = g_ascii_toupper(*at);
		else
			*at = g_ascii_tolower(*at);
	}
}

static void run_configuration(const Expression *expression)
{
	give_or_test(expression, expression->context->project->configuration);
}

static void run_platform(const Expression *expression)
{
	give_or_test(expression, expression->context->project->system);
}

static void run_compiler(const Expression *expression)
{
	give_or_test(expression, compiler_of(expression));
}

static void run_compiler_version(const Expression *expression)
{
	const char *version = expression->context->compiler_version;
	give_or_test(expression, version ? version : "99");
}

static void run_language(const Expression *expression)
{
	give_or_test(expression, has_parameter(expression, 0, "C") ? "C" : "CXX");
}

static void run_language_and_compiler(const Expression *expression)
{
	const char *language = parameter(expression, 0);
	give_truth(expression, (g_str_equal(language, "C") || g_str_equal(language, "CXX")) &&
	                           has_parameter(expression, 1, compiler_of(expression)));
}

static const Target *named_target(const Expression *expression)
{
	return project_find_target(expression->context->project, parameter(expression, 0));
}

static void run_target_exists(const Expression *expression)
{
	give_truth(expression, named_target(expression));
}

static void run_name_if_exists(const Expression *expression)
{
	if (named_target(expression))
		run_content(expression);
}

static void run_target_file(const Expression *expression)
{
	const Target *target = named_target(expression);
	if (target)
		g_string_append(expression->out, target->artifact ? target->artifact : target->name);
}

static void run_property(const Expression *expression)
{
	if (!expression->count)
		return;

	const Target *target =
		expression->count > 1 ? named_target(expression) : expression->context->target;
	const char *name = parameter(expression, expression->count - 1);
	Evaluation *evaluation = expression->evaluation;

	/* A property that names itself would grow until it met a limit. */
	for (const OpenProperty *open = evaluation->property; open; open = open->outer)
		if (open->target == target && g_str_equal(open->name, name))
			return;

	g_autofree char *value = target ? genex_target_property(target, name) : NULL;
	if (!value)
		return;

	OpenProperty property = { target, name, evaluation->property };
	evaluation->property = &property;
	evaluation->bytes += strlen(value);
	evaluate_until(evaluation, value, "", expression->out);
	evaluation->property = property.outer;
}

/* A name that starts with '*' stands for any that ends with the rest. */
static const struct {
	const char *name;
	void (*run)(const Expression *expression);
	const char *text; /* the value of a constant */
} operators[] = {
	{ "0", run_nothing, NULL },
	{ "1", run_content, NULL },
	{ "", run_nothing, NULL }, /* the condition was an unknown expression */
	{ "BUILD_INTERFACE", run_content, NULL },
	{ "BUILD_LOCAL_INTERFACE", run_content, NULL },
	{ "INSTALL_INTERFACE", run_nothing, NULL },
	{ "INSTALL_PREFIX", run_nothing, NULL },
	{ "LINK_ONLY", run_link_only, NULL },
	{ "COMPILE_ONLY", run_content, NULL },
	{ "HOST_LINK", run_content, NULL },
	{ "DEVICE_LINK", run_nothing, NULL },
	{ "LINK_LIBRARY", run_libraries, NULL },
	{ "LINK_GROUP", run_libraries, NULL },
	{ "BOOL", run_bool, NULL },
	{ "AND", run_and, NULL },
	{ "OR", run_or, NULL },
	{ "NOT", run_not, NULL },
	{ "IF", run_if, NULL },
	{ "STREQUAL", run_strequal, NULL },
	{ "EQUAL", run_equal, NULL },
	{ "VERSION_LESS", run_version, NULL },
	{ "VERSION_LESS_EQUAL", run_version, NULL },
	{ "VERSION_EQUAL", run_version, NULL },
	{ "VERSION_GREATER_EQUAL", run_version, NULL },
	{ "VERSION_GREATER", run_version, NULL },
	{ "IN_LIST", run_in_list, NULL },
	{ "JOIN", run_join, NULL },
	{ "REMOVE_DUPLICATES", run_remove_duplicates, NULL },
	{ "LOWER_CASE", run_case, NULL },
	{ "UPPER_CASE", run_case, NULL },
	{ "GENEX_EVAL", run_content, NULL },
	{ "TARGET_GENEX_EVAL", run_libraries, NULL },
	{ "SHELL_PATH", run_content, NULL },
	{ "CONFIG", run_configuration, NULL },
	{ "CONFIGURATION", run_configuration, NULL },
	{ "PLATFORM_ID", run_platform, NULL },
	{ "*_COMPILER_ID", run_compiler, NULL },
	{ "*_COMPILER_VERSION", run_compiler_version, NULL },
	{ "COMPILE_LANGUAGE", run_language, NULL },
	{ "LINK_LANGUAGE", run_language, NULL },
	{ "*_LANG_AND_ID", run_language_and_compiler, NULL },
	{ "TARGET_OBJECTS", run_objects, NULL },
	{ "TARGET_NAME", run_content, NULL },
	{ "TARGET_EXISTS", run_target_exists, NULL },
	{ "TARGET_NAME_IF_EXISTS", run_name_if_exists, NULL },
	{ "TARGET_FILE", run_target_file, NULL },
	{ "TARGET_LINKER_FILE", run_target_file, NULL },
	{ "TARGET_PROPERTY", run_property, NULL },
	{ "TARGET_POLICY", NULL, "1" },
	{ "COMPILE_FEATURES", NULL, "1" },
	{ "ANGLE-R", NULL, ">" },
	{ "COMMA", NULL, "," },
	{ "SEMICOLON", NULL, ";" },
	{ "QUOTE", NULL, "\"" },
};

static void apply(const Expression *expression)
{
	for (size_t i = 0; i < G_N_ELEMENTS(operators); i++) {
		const char *name = operators[i].name;
		bool matches;
		if (*name == '*')
			matches = g_str_has_suffix(expression->name, name + 1);
		else
			matches = g_str_equal(expression->name, name);
		if (!matches)
			continue;

		if (operators[i].run)
			operators[i].run(expression);
		else
			g_string_append(expression->out, operators[i].text);
		return;
	}
	if (expression->context->unknown)
		g_ptr_array_add(expression->context->unknown, g_strdup(expression->name));
}

/* expression ::= '$<' text (':' text (',' text)*)? '>'    One that is not closed gives nothing. */
static const char *evaluate_expression(Evaluation *evaluation, const char *at, GString *out)
{
	g_autoptr(GString) name = g_string_new(NULL);
	g_autoptr(GPtrArray) parameters = g_ptr_array_new_with_free_func(g_free);
	at = evaluate_until(evaluation, at + 2, ":>", name);
	while (*at && *at != '>') {
		GString *value = g_string_new(NULL);
		at = evaluate_until(evaluation, at + 1, ",>", value);
		g_ptr_array_add(parameters, g_string_free(value, false));
	}

	if (!*at)
		return at;

	size_t before = out->len;
	apply(&(Expression){ evaluation, evaluation->context, name->str, (char **)parameters->pdata,
	                     parameters->len, out });
	evaluation->bytes += out->len - before;
	return at + 1;
}

static const char *evaluate_until(Evaluation *evaluation, const char *at, const char *stops,
                                  GString *out)
{
	evaluation->nesting++;
	while (*at && !strchr(stops, *at)) {
		if (at[0] != '$' || at[1] != '<')
			g_string_append_c(out, *at++);
		else if (evaluation->nesting > MAX_NESTING || evaluation->bytes > MAX_BYTES ||
		         ++evaluation->expressions > MAX_EXPRESSIONS)
			at += strlen(at);
		else
			at = evaluate_expression(evaluation, at, out);
	}
	evaluation->nesting--;
	return at;
}

char *genex_evaluate(const char *text, const GenexContext *context)
{
	GString *out = g_string_new(NULL);
	evaluate_until(&(Evaluation){ .context = context }, text, "", out);
	return g_string_free(out, false);
}

GPtrArray *genex_property_items(const Target *target, const char *name)
{
	if (g_str_has_prefix(name, "INTERFACE_"))
		name += strlen("INTERFACE_");
	if (g_str_equal(name, "LINK_LIBRARIES"))
		return target->links;
	if (g_str_equal(name, "SOURCES"))
		return target->sources;
	if (g_str_equal(name, "INCLUDE_DIRECTORIES"))
		return target->includes;
	if (g_str_equal(name, "COMPILE_DEFINITIONS"))
		return target->definitions;
	return NULL;
}

char *genex_target_property(const Target *target, const char *name)
{
	if (g_str_equal(name, "TYPE"))
		return g_strdup(target_type_name(target->type));
	if (g_str_equal(name, "NAME"))
		return g_strdup(target->name);
	if (g_str_equal(name, "IMPORTED"))
		return g_strdup(target->imported ? "TRUE" : "FALSE");

	const GPtrArray *items = genex_property_items(target, name);
	if (!items)
		return g_strdup(target_property(target, name));

	Scope left_out = g_str_has_prefix(name, "INTERFACE_") ? SCOPE_PRIVATE : SCOPE_INTERFACE;
	g_autoptr(GPtrArray) values = g_ptr_array_new();
	FOR_EACH (const Item *, item, items)
		if (item->scope != left_out)
			g_ptr_array_add(values, (char *)item->value);
	return values->len ? strings_join(values, ";") : NULL;
}
