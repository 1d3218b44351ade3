/* string(<subcommand> ...) */
#include "base/json.h"
#include "cmake/eval/commands/commands.h"
#include "project/value.h"

static char *concatenated(const Words *args, guint first)
{
	return words_join(args, first, G_MAXUINT, "");
}

char *digest_named(const char *name, const void *bytes, size_t length)
{
	GChecksumType type = G_CHECKSUM_SHA256;
	if (g_str_equal(name, "MD5"))
		type = G_CHECKSUM_MD5;
	else if (g_str_equal(name, "SHA1"))
		type = G_CHECKSUM_SHA1;
	else if (g_str_equal(name, "SHA384"))
		type = G_CHECKSUM_SHA384;
	else if (g_str_equal(name, "SHA512"))
		type = G_CHECKSUM_SHA512;
	return g_compute_checksum_for_data(type, bytes, length);
}

static char *text_without_genex(const char *text)
{
	g_autoptr(GString) outside = g_string_new(NULL);
	for (unsigned open = 0; *text; text++) {
		if (text[0] == '$' && text[1] == '<')
			open++;
		else if (!open)
			g_string_append_c(outside, *text);
		else if (*text == '>')
			open--;
	}

	g_autoptr(Words) elements = words_new();
	words_add_elements(elements, outside->str);
	return words_list(elements, 0);
}

char *text_converted(const char *action, const char *text)
{
	if (g_str_equal(action, "TOLOWER"))
		return g_ascii_strdown(text, -1);
	if (g_str_equal(action, "TOUPPER"))
		return g_ascii_strup(text, -1);
	if (g_str_equal(action, "GENEX_STRIP"))
		return text_without_genex(text);
	if (g_str_equal(action, "MAKE_C_IDENTIFIER"))
		return g_strcanon(g_strconcat(g_ascii_isdigit(*text) ? "_" : "", text, NULL),
		                  G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS, '_');
	if (!g_str_equal(action, "HEX"))
		return g_strstrip(g_strdup(text));

	GString *hex = g_string_new(NULL);
	for (; *text; text++)
		g_string_append_printf(hex, "%02x", (guchar)*text);
	return g_string_free(hex, false);
}

static void run_convert(Evaluator *ev, const Words *args)
{
	if (words_count(args) > 2)
		take_variable(ev, word(args, 2), text_converted(word(args, 0), word(args, 1)));
}

static void run_digest(Evaluator *ev, const Words *args)
{
	take_variable(ev, word(args, 1),
	              digest_named(word(args, 0), word(args, 2), strlen(word(args, 2))));
}

static void run_append(Evaluator *ev, const Words *args)
{
	g_autofree char *more = concatenated(args, 2);
	if (words_count(args) > 2)
		limits_allow_value(ev, variables_append(ev->variables, word(args, 1), "", more));
}

static void run_prepend(Evaluator *ev, const Words *args)
{
	g_autofree char *more = concatenated(args, 2);
	if (words_count(args) > 2)
		take_variable(ev, word(args, 1), g_strconcat(more, variable_text(ev, word(args, 1)), NULL));
}

static void run_concat(Evaluator *ev, const Words *args)
{
	take_variable(ev, word(args, 1), concatenated(args, 2));
}

static void run_join(Evaluator *ev, const Words *args)
{
	if (limits_allow_value(ev, words_count(args) * strlen(word(args, 1))))
		take_variable(ev, word(args, 2), words_join(args, 3, G_MAXUINT, word(args, 1)));
}

static void run_length(Evaluator *ev, const Words *args)
{
	set_number(ev, word(args, 2), (int64_t)strlen(word(args, 1)));
}

static void run_substring(Evaluator *ev, const Words *args)
{
	const char *text = word(args, 1);
	size_t length = strlen(text), start = MIN(g_ascii_strtoull(word(args, 2), NULL, 10), length);
	size_t wanted = g_ascii_strtoull(word(args, 3), NULL, 10); /* -1 wraps round to the most */
	take_variable(ev, word(args, 4), g_strndup(text + start, MIN(wanted, length - start)));
}

/* FIND <text> <sought> <name> [REVERSE] */
static void run_find(Evaluator *ev, const Words *args)
{
	g_autofree char *text = g_strdup(word(args, 1));
	g_autofree char *sought = g_strdup(word(args, 2));

	/* Reversing both lets strstr(), which takes linear time, find the last match. */
	bool backwards = word_is(args, 4, "REVERSE");
	if (backwards) {
		g_strreverse(text);
		g_strreverse(sought);
	}

	const char *found = strstr(text, sought);
	int64_t index = -1;
	if (found && backwards)
		index = (int64_t)(strlen(found) - strlen(sought));
	else if (found)
		index = found - text;
	set_number(ev, word(args, 3), index);
}

/* REPLACE <sought> <new> <name> <text>... */
static void run_replace(Evaluator *ev, const Words *args)
{
	const char *sought = word(args, 1);
	size_t length = strlen(sought);
	g_autofree char *text = concatenated(args, 4);
	g_autoptr(GString) out = g_string_new(NULL);

	const char *at = text;
	while (length && !ev->halted) {
		const char *found = strstr(at, sought);
		if (!found)
			break;
		g_string_append_len(out, at, found - at);
		text_add(ev, out, word(args, 2));
		at = found + length;
	}

	g_string_append(out, at);
	set_variable(ev, word(args, 3), out->str);
}

static char *matches_in(Evaluator *ev, const char *pattern, const char *text, bool all)
{
	GString *out = g_string_new(NULL);
	const char *end = text + strlen(text);
	Match match, last = { 0 };
	while (pattern_search(ev, pattern, text, end - text, &match)) {
		if (out->len)
			g_string_append_c(out, ';');
		g_string_append_len(out, match.start[0], match.end[0] - match.start[0]);
		text = match.end[0];
		last = match;
		if (!all || match.end[0] == match.start[0])
			break;
	}
	pattern_publish(ev, last.start[0] ? &last : NULL);
	return g_string_free(out, false);
}

/* REGEX REPLACE <pattern> <new> <name> <text>...
 * REGEX MATCH|MATCHALL <pattern> <name> <text>... */
static void run_regex(Evaluator *ev, const Words *args)
{
	const char *pattern = word(args, 2);
	if (word_is(args, 1, "REPLACE")) {
		g_autofree char *text = concatenated(args, 5);
		take_variable(ev, word(args, 4), pattern_replace(ev, pattern, word(args, 3), text));
	} else {
		g_autofree char *text = concatenated(args, 4);
		take_variable(ev, word(args, 3),
		              matches_in(ev, pattern, text, word_is(args, 1, "MATCHALL")));
	}
}

static void run_repeat(Evaluator *ev, const Words *args)
{
	g_autoptr(GString) out = g_string_new(NULL);
	int64_t times = *word(args, 1) ? g_ascii_strtoll(word(args, 2), NULL, 10) : 0;
	while (times-- > 0 && !ev->halted)
		text_add(ev, out, word(args, 1));
	set_variable(ev, word(args, 3), out->str);
}

static void run_compare(Evaluator *ev, const Words *args)
{
	int order = strcmp(word(args, 2), word(args, 3));
	bool holds;
	if (word_is(args, 1, "NOTEQUAL"))
		holds = order != 0;
	else
		holds = order_satisfies(order, word(args, 1));
	set_number(ev, word(args, 4), holds);
}

static void run_ascii(Evaluator *ev, const Words *args)
{
	g_autoptr(GString) out = g_string_new(NULL);
	for (guint i = 1; i + 1 < words_count(args); i++)
		g_string_append_c(out, (char)g_ascii_strtoll(word(args, i), NULL, 10));
	set_variable(ev, word(args, words_count(args) - 1), out->str);
}

static void run_configure(Evaluator *ev, const Words *args)
{
	take_variable(ev, word(args, 2), expand_template(ev, word(args, 1), words_have(args, "@ONLY")));
}

/* Two runs must give one model, so these are only different from one another within a run. */
static void run_random(Evaluator *ev, const Words *args)
{
	const char *name = word(args, 1);
	if (word_is(args, 0, "RANDOM"))
		name = word(args, words_count(args) - 1);

	ev->random_values++;
	take_variable(ev, name, g_strdup_printf("%05u", ev->random_values));
}

static const char *json_type_name(const cJSON *value)
{
	if (cJSON_IsObject(value))
		return "OBJECT";
	if (cJSON_IsArray(value))
		return "ARRAY";
	if (cJSON_IsString(value))
		return "STRING";
	if (cJSON_IsNumber(value))
		return "NUMBER";
	if (cJSON_IsBool(value))
		return "BOOLEAN";
	return "NULL";
}

/* JSON <name> [ERROR_VARIABLE <name>] GET|LENGTH|MEMBER|TYPE <json> <member or index>... */
static char *json_answer(const Words *args, guint mode, const cJSON *value)
{
	/* MEMBER takes its last word as an index, even into an object. */
	bool wants_name = word_is(args, mode, "MEMBER");
	for (guint i = mode + 2; value && i < words_count(args); i++) {
		bool is_last = i + 1 == words_count(args);
		if (cJSON_IsArray(value) || (wants_name && is_last))
			value = cJSON_GetArrayItem(value, (int)g_ascii_strtoll(word(args, i), NULL, 10));
		else
			value = cJSON_GetObjectItemCaseSensitive(value, word(args, i));
	}
	if (!value)
		return NULL;

	if (wants_name)
		return g_strdup(value->string);
	if (word_is(args, mode, "LENGTH"))
		return g_strdup_printf("%d", cJSON_GetArraySize(value));
	if (word_is(args, mode, "TYPE"))
		return g_strdup(json_type_name(value));

	if (cJSON_IsNull(value))
		return g_strdup("");
	if (cJSON_IsBool(value))
		return g_strdup(cJSON_IsTrue(value) ? "ON" : "OFF");
	if (cJSON_IsString(value))
		return g_strdup(value->valuestring);
	return json_print(value, false);
}

static void run_json(Evaluator *ev, const Words *args)
{
	bool has_error_variable = word_is(args, 2, "ERROR_VARIABLE");
	guint mode = has_error_variable ? 4 : 2;
	if (!name_among(word(args, mode), "GET LENGTH MEMBER TYPE")) {
		note_skipped(ev, "string(JSON %s) is not evaluated", word(args, mode));
		return;
	}

	g_autoptr(cJSON) root = json_parse(word(args, mode + 1), strlen(word(args, mode + 1)), NULL);
	g_autofree char *answer = json_answer(args, mode, root);
	set_variable(ev, word(args, 1), answer ? answer : "NOTFOUND");
	if (has_error_variable)
		set_variable(ev, word(args, 3), answer ? "NOTFOUND" : "no such member");
}

static void run_string(Evaluator *ev, const Words *args)
{
	static const Builtin subcommands[] = {
		{ "REGEX", run_regex },
		{ "REPLACE", run_replace },
		{ "APPEND", run_append },
		{ "FIND", run_find },
		{ "TOLOWER TOUPPER STRIP GENEX_STRIP MAKE_C_IDENTIFIER HEX", run_convert },
		{ "LENGTH", run_length },
		{ "SUBSTRING", run_substring },
		{ "PREPEND", run_prepend },
		{ "CONCAT", run_concat },
		{ "JOIN", run_join },
		{ "REPEAT", run_repeat },
		{ "COMPARE", run_compare },
		{ "ASCII", run_ascii },
		{ "CONFIGURE", run_configure },
		{ DIGESTS, run_digest },
		{ "RANDOM TIMESTAMP UUID", run_random },
		{ "JSON", run_json },
		{ 0 },
	};
	run_subcommand(ev, subcommands, args);
}

const Builtin string_commands[] = { { "string", run_string }, { 0 } };
