#include "cmake/eval/option_watch.h"

#include "project/value.h"

#define MAX_CHANGES 10 /* that are considered for one if() */
#define MAX_AT_ONCE 3
#define ANY_OTHER G_MAXUINT
#define PLATFORM "WIN32 UNIX APPLE LINUX ANDROID IOS MSVC MINGW CYGWIN XCODE"
#define OPERATORS "NOT AND OR DEFINED TARGET EXISTS COMMAND POLICY IS_DIRECTORY IN_LIST MATCHES"
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

void watch_enter(Evaluator *ev)
{
	const char *name = ev->frame->command->name;
	if (strstr(name, "subdirectory") || g_str_equal(name, "include"))
		return;
	if (!ev->watch->wanted && g_hash_table_contains(ev->watch->leads->wanted, ev->frame->command))
		ev->watch->wanted = ev->frame;
}

void watch_leave(Evaluator *ev)
{
	if (ev->watch->wanted == ev->frame)
		ev->watch->wanted = NULL;
}

static bool is_comparison(const char *text)
{
	return g_str_has_suffix(text, "EQUAL") || g_str_has_suffix(text, "LESS") ||
	       g_str_has_suffix(text, "GREATER") || g_str_equal(text, "MATCHES");
}

/* The platform is a fact of the log, never an assumption. */
static bool is_changeable(const Evaluator *ev, const char *name)
{
	if (!g_ascii_isalpha(*name) || name[strspn(name, NAME_CHARACTERS)] || value_is_on(name) ||
	    value_is_off(name) || is_comparison(name) || name_among(name, PLATFORM " " OPERATORS))
		return false;
	if (g_str_has_prefix(name, "CMAKE_") || g_str_has_prefix(name, "ARG"))
		return g_str_equal(name, "CMAKE_BUILD_TYPE");
	return !strpbrk(name, G_CSET_a_2_z) || !ev->watch->wanted ||
	       g_hash_table_contains(ev->declared, name);
}

static void add_change(const Evaluator *ev, const char *name, const char *value, Words *changes)
{
	if (words_count(changes) == 2 * MAX_CHANGES || !is_changeable(ev, name))
		return;
	words_add(changes, name);
	words_add(changes, value ? value : value_is_off(variable(ev, name)) ? "ON" : "OFF");
}

/* Adds a name and a value for each change that might turn a condition. */
static void add_changes(Evaluator *ev, const CmakeCommand *command, const Substitution *macro,
                        Words *changes)
{
	g_autoptr(Words) words = expand_arguments(ev, command, macro, NULL);
	for (guint i = 0; i < words_count(words); i++) {
		if (name_among(word(words, i), "TARGET EXISTS COMMAND POLICY IS_DIRECTORY")) {
			i++;
		} else if (is_comparison(word(words, i + 1)) || word_is(words, i + 1, "IN_LIST")) {
			bool listed = word_is(words, i + 1, "IN_LIST");
			add_change(ev, word(words, listed ? i + 2 : i), word(words, listed ? i : i + 2),
			           changes);
			i += 2;
		} else {
			add_change(ev, word(words, i), NULL, changes);
		}
	}
	for (unsigned i = 0; i < command->argument_count; i++) {
		const char *text = command->arguments[i].text;
		if (!g_str_has_prefix(text, "${") || !g_str_has_suffix(text, "}"))
			continue;
		g_autofree char *name = g_strndup(text + 2, strlen(text) - 3);
		bool compared =
			i + 2 < command->argument_count && is_comparison(command->arguments[i + 1].text);
		add_change(ev, name, compared ? command->arguments[i + 2].text : NULL, changes);
	}
}

static unsigned branch_under(Evaluator *ev, const Body *body, unsigned index, const Words *changes,
                             unsigned chosen)
{
	variables_enter_scope(ev->variables);
	for (guint i = 0; chosen >> i; i++)
		if (chosen >> i & 1)
			set_variable(ev, word(changes, 2 * i), word(changes, 2 * i + 1));
	unsigned branch = run_choose_branch(ev, body, index);
	variables_leave_scope(ev->variables);
	return branch;
}

/* The setting that makes <package>_FOUND false; NULL for any other variable. */
static char *package_switch(const Evaluator *ev, const char *name)
{
	if (!g_str_has_suffix(name, "_FOUND"))
		return NULL;
	g_autofree char *sought = g_strndup(name, strlen(name) - strlen("_FOUND"));
	FOR_EACH (const Call *, call, ev->project->packages)
		if (call->arguments[0] && !g_ascii_strcasecmp(call->arguments[0], sought))
			return g_strconcat(DISABLE_PACKAGE, call->arguments[0], NULL);
	return NULL;
}

static void propose(Evaluator *ev, const char *name, const char *value)
{
	g_autofree char *disabling = value_is_off(value) ? package_switch(ev, name) : NULL;
	if (disabling) {
		name = disabling;
		value = "ON";
	}
	GPtrArray *list =
		variables_get_normal(ev->variables, name) ? ev->watch->derived : ev->watch->settings;
	g_autofree char *prefix = g_strconcat(name, "=", NULL);
	FOR_EACH (const char *, earlier, list)
		if (g_str_has_prefix(earlier, prefix))
			return;
	g_ptr_array_add(list, g_strconcat(prefix, value, NULL));
	if (list == ev->watch->settings && !g_hash_table_contains(ev->declared, name))
		g_ptr_array_add(ev->watch->derived,
		                g_strconcat(prefix, value, NULL)); /* it may be either */
}

/* Proposes the fewest changes under which the if() takes the branch `sought`. */
static void solve(Evaluator *ev, const Body *body, unsigned index, unsigned taken, unsigned sought)
{
	const Script *script = body->script;
	g_autoptr(Words) changes = words_new();
	for (unsigned at = index; script->file->steps[at].kind != STEP_END;
	     at = script->file->steps[at].next)
		add_changes(ev, &script->file->commands[at], body->substitution, changes);
	guint count = words_count(changes) / 2;
	for (int size = 1; size <= MAX_AT_ONCE; size++) {
		for (unsigned chosen = 1; chosen < 1U << count; chosen++) {
			if (__builtin_popcount(chosen) != size || !limits_step(ev))
				continue;
			unsigned branch = branch_under(ev, body, index, changes, chosen);
			if (sought == ANY_OTHER ? branch == taken : branch != sought)
				continue;
			for (guint i = 0; i < count; i++)
				if (chosen >> i & 1)
					propose(ev, word(changes, 2 * i), word(changes, 2 * i + 1));
			return;
		}
	}
}

/* Inside a wanted wrapper, whatever may declare a target leads on. */
static bool leads_on(Evaluator *ev, const Body *body, unsigned first, unsigned end)
{
	for (unsigned i = first; ev->watch->wanted && i < end; i++)
		if (call_declares(ev, body->script->file->commands[i].name))
			return true;
	return leads_within(ev->watch->leads->wanted, body->script, first, end);
}

/* Whether a branch undoes a setting, or returns before what is wanted. */
static bool bars_way(Evaluator *ev, const Body *body, unsigned first, unsigned end)
{
	const Script *script = body->script;
	for (unsigned i = first + 1; i < end; i++) {
		if (script->file->steps[i].kind == STEP_IF)
			i = blocks_end(script->file, i);
		else if (g_hash_table_contains(ev->watch->leads->avoided, &script->file->commands[i]))
			return true;
		else if (name_among(script->file->commands[i].name, "return continue"))
			return ev->watch->wanted || leads_on(ev, body, end, script->file->command_count);
	}
	return false;
}

void watch_branch(Evaluator *ev, const Body *body, unsigned index, unsigned taken)
{
	const BlockStep *steps = body->script->file->steps;
	bool runs = steps[taken].kind != STEP_END;
	if (runs && leads_on(ev, body, taken, steps[taken].next))
		return;
	unsigned sought = index;
	while (steps[sought].kind != STEP_END && !leads_on(ev, body, sought, steps[sought].next))
		sought = steps[sought].next;
	if (steps[sought].kind == STEP_END) {
		if (!runs || !bars_way(ev, body, taken, steps[taken].next))
			return;
		sought = ANY_OTHER;
	}
	if (g_hash_table_add(ev->watch->tried, (CmakeCommand *)ev->frame->command))
		solve(ev, body, index, taken, sought);
}
