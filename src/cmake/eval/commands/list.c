/* list(<subcommand> <name> ...) */
#include "base/files.h"
#include "base/text.h"
#include "cmake/eval/commands/commands.h"

static Words *read_list(const Evaluator *ev, const Words *args)
{
	return words_split(variable(ev, word(args, 1)));
}

/* An unset list stays unset. */
static void write_list(Evaluator *ev, const Words *args, const Words *list)
{
	if (words_count(list) || variable(ev, word(args, 1)))
		take_variable(ev, word(args, 1), words_list(list, 0));
}

/* A negative index counts from the end. One that is out of range gives the count or more. */
static guint index_in(const Words *list, const char *text)
{
	int64_t index = g_ascii_strtoll(text, NULL, 10);
	if (index < 0)
		index += words_count(list);
	if (index < 0 || index > words_count(list))
		return G_MAXUINT;
	return (guint)index;
}

/* Closes the gaps that elements set to NULL have left. */
static void write_remaining(Evaluator *ev, const Words *args, Words *list)
{
	guint kept = 0;
	FOR_EACH (char *, element, list->items)
		if (element)
			list->items->pdata[kept++] = element;
	g_ptr_array_set_size(list->items, kept);
	write_list(ev, args, list);
}

static void run_append(Evaluator *ev, const Words *args)
{
	g_autofree char *more = words_list(args, 2);
	if (words_count(args) > 2)
		limits_allow_value(ev, variables_append(ev->variables, word(args, 1), ";", more));
}

static void run_prepend(Evaluator *ev, const Words *args)
{
	g_autofree char *more = words_list(args, 2);
	const char *old = variable_text(ev, word(args, 1));
	if (words_count(args) > 2)
		take_variable(ev, word(args, 1), g_strconcat(more, *old ? ";" : "", old, NULL));
}

static void run_length(Evaluator *ev, const Words *args)
{
	g_autoptr(Words) list = read_list(ev, args);
	set_number(ev, word(args, 2), words_count(list));
}

static void run_get(Evaluator *ev, const Words *args)
{
	g_autoptr(Words) list = read_list(ev, args);
	g_autoptr(GString) chosen = g_string_new(variable(ev, word(args, 1)) ? "" : "NOTFOUND");
	guint last = words_count(args) - 1;
	for (guint i = 2; i < last && words_count(list); i++) {
		if (i > 2)
			text_add(ev, chosen, ";");
		text_add(ev, chosen, word(list, index_in(list, word(args, i))));
	}
	set_variable(ev, word(args, last), chosen->str);
}

static void run_join(Evaluator *ev, const Words *args)
{
	g_autoptr(Words) list = read_list(ev, args);
	if (limits_allow_value(ev, words_count(list) * strlen(word(args, 2))))
		take_variable(ev, word(args, 3), words_join(list, 0, G_MAXUINT, word(args, 2)));
}

static void run_sublist(Evaluator *ev, const Words *args)
{
	g_autoptr(Words) list = read_list(ev, args);
	guint first = index_in(list, word(args, 2));
	int64_t length = g_ascii_strtoll(word(args, 3), NULL, 10);
	guint end = G_MAXUINT;
	if (length >= 0 && length <= words_count(list))
		end = first + (guint)length;
	take_variable(ev, word(args, 4), words_join(list, first, end, ";"));
}

static void run_find(Evaluator *ev, const Words *args)
{
	g_autoptr(Words) list = read_list(ev, args);
	guint index;
	bool found = g_ptr_array_find_with_equal_func(list->items, word(args, 2), g_str_equal, &index);
	set_number(ev, word(args, 3), found ? (int64_t)index : -1);
}

static void run_insert(Evaluator *ev, const Words *args)
{
	g_autoptr(Words) list = read_list(ev, args);
	g_autofree char *more = words_list(args, 3);
	guint index = index_in(list, word(args, 2));
	if (index > words_count(list))
		return;
	g_ptr_array_insert(list->items, index, more);
	write_list(ev, args, list);
}

static void run_pop(Evaluator *ev, const Words *args)
{
	g_autoptr(Words) list = read_list(ev, args);
	guint count = words_count(list);

	/* One element for each variable from the third word on, or one if there is none. */
	guint popped = MAX(words_count(args), 3) - 2;
	for (guint i = 0; i < popped; i++) {
		guint index = word_is(args, 0, "POP_BACK") ? count - 1 - i : i;
		if (2 + i < words_count(args))
			set_variable(ev, word(args, 2 + i), i < count ? word(list, index) : NULL);
		if (i < count)
			list->items->pdata[index] = NULL;
	}
	write_remaining(ev, args, list);
}

/* Projects take the items out of a long list one by one, so a plain one is not split for it. */
static bool remove_in_text(Evaluator *ev, const char *name, const char *item)
{
	const char *list = variable(ev, name);
	if (!list || !*item || strchr(item, ';') || strchr(list, '[') || strchr(list, ']') ||
	    strchr(list, '\\'))
		return false;

	/* With a ';' on both sides of each element, removing one is a search for ";item;". */
	g_autofree char *text = g_strconcat(";", list, ";", NULL);
	g_autofree char *sought = g_strconcat(";", item, ";", NULL);
	g_autoptr(GString) kept = g_string_new(NULL);
	const char *at = text;

	for (const char *found = strstr(at, sought); found; found = strstr(at, sought)) {
		g_string_append_len(kept, at, found - at);
		at = found + strlen(";") + strlen(item);
	}

	/* Leave out the two added semicolons. */
	g_string_append_len(kept, at, strlen(at) - 1);
	set_variable(ev, name, kept->len ? kept->str + 1 : "");
	return true;
}

/* REMOVE_ITEM and REMOVE_DUPLICATES */
static void run_remove(Evaluator *ev, const Words *args)
{
	if (words_count(args) == 3 && remove_in_text(ev, word(args, 1), word(args, 2)))
		return;

	g_autoptr(Words) list = read_list(ev, args);
	g_autoptr(Words) items = words_new();
	g_autoptr(GHashTable) unwanted = g_hash_table_new(value_hash, g_str_equal);
	for (guint i = 2; i < words_count(args); i++) {
		words_add_elements(items, word(args, i));
		g_hash_table_add(unwanted, (char *)word(args, i));
	}
	FOR_EACH (char *, item, items->items)
		g_hash_table_add(unwanted, item);

	bool removes_duplicates = word_is(args, 0, "REMOVE_DUPLICATES");
	for (guint i = 0; i < words_count(list); i++) {
		if (i % ELEMENTS_PER_CHECK == 0 && !limits_in_time(ev))
			break;

		char *element = list->items->pdata[i];
		bool removed;
		if (removes_duplicates)
			removed = !g_hash_table_add(unwanted, element);
		else
			removed = g_hash_table_contains(unwanted, element);
		if (removed)
			list->items->pdata[i] = NULL;
	}
	write_remaining(ev, args, list);
}

static void run_remove_at(Evaluator *ev, const Words *args)
{
	g_autoptr(Words) list = read_list(ev, args);
	for (guint i = 2; i < words_count(args); i++)
		if (index_in(list, word(args, i)) < words_count(list))
			list->items->pdata[index_in(list, word(args, i))] = NULL;
	write_remaining(ev, args, list);
}

static bool element_matches(Evaluator *ev, const char *pattern, const char *element)
{
	return pattern_search(ev, pattern, element, strlen(element), NULL);
}

/* FILTER <name> INCLUDE|EXCLUDE REGEX <pattern> */
static void run_filter(Evaluator *ev, const Words *args)
{
	g_autoptr(Words) list = read_list(ev, args);
	for (guint i = 0; i < words_count(list); i++)
		if (element_matches(ev, word(args, 4), word(list, i)) != word_is(args, 2, "INCLUDE"))
			list->items->pdata[i] = NULL;
	write_remaining(ev, args, list);
}

static void reverse(GPtrArray *items)
{
	for (guint i = 0; i < items->len / 2; i++) {
		void *first = items->pdata[i];
		items->pdata[i] = items->pdata[items->len - 1 - i];
		items->pdata[items->len - 1 - i] = first;
	}
}

static void run_reverse(Evaluator *ev, const Words *args)
{
	g_autoptr(Words) list = read_list(ev, args);
	reverse(list->items);
	write_list(ev, args, list);
}

typedef struct {
	bool by_name;
	int (*compare)(const char *a, const char *b);
} Ordering;

static int compare_elements(const void *a, const void *b, void *data)
{
	const Ordering *ordering = data;
	const char *left = *(char *const *)a, *right = *(char *const *)b;
	if (ordering->by_name)
		return ordering->compare(path_name(left), path_name(right));
	return ordering->compare(left, right);
}

static void run_sort(Evaluator *ev, const Words *args)
{
	g_autoptr(Words) list = read_list(ev, args);
	Ordering ordering = { words_have(args, "FILE_BASENAME"), strcmp };
	if (words_have(args, "NATURAL"))
		ordering.compare = strverscmp;
	else if (words_have(args, "INSENSITIVE"))
		ordering.compare = g_ascii_strcasecmp;

	g_ptr_array_sort_with_data(list->items, compare_elements, &ordering);
	if (words_have(args, "DESCENDING"))
		reverse(list->items);
	write_list(ev, args, list);
}

static char *transformed(Evaluator *ev, const Words *args, const char *element)
{
	if (word_is(args, 2, "APPEND"))
		return g_strconcat(element, word(args, 3), NULL);
	if (word_is(args, 2, "PREPEND"))
		return g_strconcat(word(args, 3), element, NULL);
	if (word_is(args, 2, "REPLACE"))
		return pattern_replace(ev, word(args, 3), word(args, 4), element);
	return text_converted(word(args, 2), element);
}

/* AT <index>..., FOR <first> <last> [<step>], REGEX <pattern>, or nothing for all */
static bool is_selected(Evaluator *ev, const Words *args, guint selector, const Words *list,
                        guint index)
{
	if (word_is(args, selector, "REGEX"))
		return element_matches(ev, word(args, selector + 1), word(list, index));
	if (word_is(args, selector, "FOR")) {
		guint first = index_in(list, word(args, selector + 1));
		guint64 step = MAX(g_ascii_strtoull(word(args, selector + 3), NULL, 10), 1);
		return index >= first && index <= index_in(list, word(args, selector + 2)) &&
		       (index - first) % step == 0;
	}
	if (!word_is(args, selector, "AT"))
		return true;
	if (!limits_step(ev))
		return false;

	guint end = words_find(args, selector, "OUTPUT_VARIABLE");
	for (guint i = selector + 1; i < end; i++)
		if (index_in(list, word(args, i)) == index)
			return true;
	return false;
}

/* TRANSFORM <name> <action> <value>... [<selector>] [OUTPUT_VARIABLE <name>] */
static void run_transform(Evaluator *ev, const Words *args)
{
	g_autoptr(Words) list = read_list(ev, args);
	g_autoptr(GString) out = g_string_new(NULL);

	/* The selector follows the action's own values. */
	guint selector = 3;
	if (word_is(args, 2, "REPLACE"))
		selector += 2;
	else if (name_among(word(args, 2), "APPEND PREPEND"))
		selector += 1;

	for (guint i = 0; i < words_count(list) && !ev->halted; i++) {
		g_autofree char *changed = NULL;
		if (is_selected(ev, args, selector, list, i))
			changed = transformed(ev, args, word(list, i));

		if (i > 0)
			text_add(ev, out, ";");
		text_add(ev, out, changed ? changed : word(list, i));
	}
	set_variable(ev, words_after(args, "OUTPUT_VARIABLE", word(args, 1)), out->str);
}

static void run_list(Evaluator *ev, const Words *args)
{
	static const Builtin subcommands[] = {
		{ "APPEND", run_append },
		{ "LENGTH", run_length },
		{ "GET", run_get },
		{ "FIND", run_find },
		{ "REMOVE_ITEM REMOVE_DUPLICATES", run_remove },
		{ "REMOVE_AT", run_remove_at },
		{ "PREPEND", run_prepend },
		{ "INSERT", run_insert },
		{ "POP_BACK POP_FRONT", run_pop },
		{ "JOIN", run_join },
		{ "SUBLIST", run_sublist },
		{ "FILTER", run_filter },
		{ "REVERSE", run_reverse },
		{ "SORT", run_sort },
		{ "TRANSFORM", run_transform },
		{ 0 },
	};
	run_subcommand(ev, subcommands, args);
}

const Builtin list_commands[] = { { "list", run_list }, { 0 } };
