/* When an if() passes over a branch that holds a wanted command (see option_leads.c), this finds
 * the fewest variables to change so that it takes that branch. It does not reason about the
 * condition, but evaluates it under trial values, in a scope that is thrown away:
 *
 *     if(WITH_GPU AND BACKEND STREQUAL "cuda")       now WITH_GPU=OFF and BACKEND=cpu
 *
 *     WITH_GPU=ON                   false
 *     BACKEND=cuda                  false
 *     WITH_GPU=ON, BACKEND=cuda     true, so both are proposed
 *
 * The run itself goes on unchanged, and option_search.c gives the proposals to the next one. A
 * branch that returns before a wanted command, or undoes a needed setting, is avoided in the same
 * way. */
#include "cmake/eval/option_watch.h"

#include "project/value.h"

#define MAX_CHANGES 10 /* that are considered for one if() */
#define MAX_AT_ONCE 3  /* of them, in one trial */
#define ANY_OTHER_BRANCH G_MAXUINT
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

/* Whether a word of a condition is a variable that a user might set. */
static bool is_changeable(const Evaluator *ev, const char *name)
{
	if (!g_ascii_isalpha(*name) || name[strspn(name, NAME_CHARACTERS)])
		return false;
	if (value_is_on(name) || value_is_off(name))
		return false;
	if (is_comparison(name) || name_among(name, OPERATORS))
		return false;

	/* The platform is a fact of the log, never an assumption. */
	if (name_among(name, PLATFORM))
		return false;
	if (g_str_has_prefix(name, "CMAKE_") || g_str_has_prefix(name, "ARG"))
		return g_str_equal(name, "CMAKE_BUILD_TYPE");

	/* Inside a wrapper, a name with small letters is the wrapper's own unless it is in the cache.
	 */
	if (ev->watch->wanted && strpbrk(name, G_CSET_a_2_z))
		return g_hash_table_contains(ev->declared, name);
	return true;
}

/* `changes` holds a name, then a value, for each change. A NULL `value` stands for the opposite of
 * the variable's present truth. */
static void add_change(const Evaluator *ev, const char *name, const char *value, Words *changes)
{
	if (words_count(changes) == 2 * MAX_CHANGES || !is_changeable(ev, name))
		return;

	if (!value)
		value = value_is_off(variable(ev, name)) ? "ON" : "OFF";
	words_add(changes, name);
	words_add(changes, value);
}

/* Adds each change that might alter the condition of one if() or elseif(). */
static void add_changes(Evaluator *ev, const CmakeCommand *command, const Substitution *macro,
                        Words *changes)
{
	g_autoptr(Words) words = expand_arguments(ev, command, macro, NULL);
	for (guint i = 0; i < words_count(words); i++) {
		const char *left = word(words, i);
		const char *right = word(words, i + 2);
		if (name_among(left, "TARGET EXISTS COMMAND POLICY IS_DIRECTORY")) {
			i++; /* what follows is no variable */
		} else if (word_is(words, i + 1, "IN_LIST")) {
			add_change(ev, right, left, changes);
			i += 2;
		} else if (is_comparison(word(words, i + 1))) {
			add_change(ev, left, right, changes);
			i += 2;
		} else {
			add_change(ev, left, NULL, changes);
		}
	}

	/* Expanding has hidden the names in if(${NAME}), so take those from the text. */
	for (unsigned i = 0; i < command->argument_count; i++) {
		const char *text = command->arguments[i].text;
		if (!g_str_has_prefix(text, "${") || !g_str_has_suffix(text, "}"))
			continue;

		g_autofree char *name = g_strndup(text + strlen("${"), strlen(text) - strlen("${}"));
		const char *value = NULL;
		if (i + 2 < command->argument_count && is_comparison(command->arguments[i + 1].text))
			value = command->arguments[i + 2].text;
		add_change(ev, name, value, changes);
	}
}

/* The branch that the if() would take under some of the changes: `chosen` has a bit for each. */
static unsigned branch_under(Evaluator *ev, const Body *body, unsigned index, const Words *changes,
                             unsigned chosen)
{
	variables_enter_scope(ev->variables);
	for (guint i = 0; i < words_count(changes) / 2; i++)
		if (chosen & 1U << i)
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
	g_autofree char *disabling = NULL;
	if (value_is_off(value))
		disabling = package_switch(ev, name);
	if (disabling) {
		name = disabling;
		value = "ON";
	}

	/* A normal variable hides the cache, so no -D can change it. */
	OptionWatch *watch = ev->watch;
	bool set_by_project = variables_get_normal(ev->variables, name);
	GPtrArray *list = set_by_project ? watch->derived : watch->settings;

	g_autofree char *prefix = g_strconcat(name, "=", NULL);
	FOR_EACH (const char *, earlier, list)
		if (g_str_has_prefix(earlier, prefix))
			return;
	g_ptr_array_add(list, g_strconcat(prefix, value, NULL));

	/* A variable that is neither set nor declared may be meant for -D, or be set in a branch that
	 * has not run. Propose it as both. */
	if (!set_by_project && !g_hash_table_contains(ev->declared, name))
		g_ptr_array_add(watch->derived, g_strconcat(prefix, value, NULL));
}

/* Proposes the fewest changes under which the if() at `index` takes the branch `sought`. For
 * ANY_OTHER_BRANCH, any but `taken` will do. */
static void solve(Evaluator *ev, const Body *body, unsigned index, unsigned taken, unsigned sought)
{
	const CmakeFile *file = body->script->file;
	g_autoptr(Words) changes = words_new();
	for (unsigned at = index; file->steps[at].kind != STEP_END; at = file->steps[at].next)
		add_changes(ev, &file->commands[at], body->substitution, changes);

	/* Try each change alone, then each pair, and so on. */
	guint count = words_count(changes) / 2;
	for (int size = 1; size <= MAX_AT_ONCE; size++) {
		for (unsigned chosen = 1; chosen < 1U << count; chosen++) {
			if (__builtin_popcount(chosen) != size)
				continue;
			if (!limits_step(ev))
				return;

			unsigned branch = branch_under(ev, body, index, changes, chosen);
			bool solved = branch == sought || (sought == ANY_OTHER_BRANCH && branch != taken);
			if (!solved)
				continue;

			for (guint i = 0; i < count; i++)
				if (chosen & 1U << i)
					propose(ev, word(changes, 2 * i), word(changes, 2 * i + 1));
			return;
		}
	}
}

/* Whether running the commands from `first` up to `end` may bring the goal closer. */
static bool may_reach_goal(Evaluator *ev, const Body *body, unsigned first, unsigned end)
{
	/* A wrapper's body does not name the goal, so there any command that may declare a target does.
	 */
	if (ev->watch->wanted) {
		for (unsigned i = first; i < end; i++)
			if (call_declares(ev, body->script->file->commands[i].name))
				return true;
	}
	return leads_within(ev->watch->leads->wanted, body->script, first, end);
}

/* Whether a branch undoes a needed setting, or leaves before a wanted command has run. */
static bool blocks_goal(Evaluator *ev, const Body *body, unsigned first, unsigned end)
{
	const CmakeFile *file = body->script->file;
	for (unsigned i = first + 1; i < end; i++) {
		/* An inner if() is judged when it runs. */
		if (file->steps[i].kind == STEP_IF) {
			i = blocks_end(file, i);
			continue;
		}

		if (g_hash_table_contains(ev->watch->leads->avoided, &file->commands[i]))
			return true;
		if (name_among(file->commands[i].name, "return continue"))
			return ev->watch->wanted || may_reach_goal(ev, body, end, file->command_count);
	}
	return false;
}

void watch_branch(Evaluator *ev, const Body *body, unsigned index, unsigned taken)
{
	const BlockStep *steps = body->script->file->steps;
	bool runs_a_branch = steps[taken].kind != STEP_END;
	if (runs_a_branch && may_reach_goal(ev, body, taken, steps[taken].next))
		return;

	/* Seek the first branch that leads to the goal, or else a way round one that blocks it. */
	unsigned sought = index;
	while (steps[sought].kind != STEP_END && !may_reach_goal(ev, body, sought, steps[sought].next))
		sought = steps[sought].next;
	if (steps[sought].kind == STEP_END) {
		if (!runs_a_branch || !blocks_goal(ev, body, taken, steps[taken].next))
			return;
		sought = ANY_OTHER_BRANCH;
	}

	bool first_time = g_hash_table_add(ev->watch->tried, (CmakeCommand *)ev->frame->command);
	if (first_time)
		solve(ev, body, index, taken, sought);
}
