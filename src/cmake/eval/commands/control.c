/* Commands about the run itself: leaving, policies, messages and code made on the way. */
#include "cmake/eval/commands/commands.h"
#include "project/value.h"

static void run_break(Evaluator *ev, const Words *args)
{
	(void)args;
	ev->flow = FLOW_BREAK;
}

static void run_continue(Evaluator *ev, const Words *args)
{
	(void)args;
	ev->flow = FLOW_CONTINUE;
}

/* CMake stops at a fatal error, so it never runs the return() that some projects put after one. */
static bool follows_fatal_error(const Frame *frame)
{
	if (frame->command == frame->script->file->commands)
		return false;
	const CmakeCommand *before = frame->command - 1;
	return g_str_equal(before->name, "message") && before->argument_count &&
	       g_str_equal(before->arguments[0].text, "FATAL_ERROR");
}

static void run_return(Evaluator *ev, const Words *args)
{
	if (follows_fatal_error(ev->frame))
		return;

	ev->flow = FLOW_RETURN;
	if (word_is(args, 0, "PROPAGATE")) {
		g_clear_pointer(&ev->propagated, words_free);
		ev->propagated = words_copy(args);
		g_ptr_array_remove_index(ev->propagated->items, 0);
	}
}

static void run_message(Evaluator *ev, const Words *args)
{
	bool is_error = name_among(word(args, 0), "FATAL_ERROR SEND_ERROR");
	if (is_error)
		g_ptr_array_add(ev->project->fatal_calls, (Call *)current_call(ev));
	else if (!ev->options->messages)
		return;

	bool has_mode = is_error || name_among(word(args, 0), "STATUS NOTICE WARNING AUTHOR_WARNING "
	                                                      "DEPRECATION VERBOSE DEBUG TRACE");
	guint first = has_mode ? 1 : 0;
	g_autofree char *text = words_join(args, first, G_MAXUINT, "");
	if (ev->options->messages && limits_hold(ev, strlen(text)))
		g_ptr_array_add(ev->options->messages, g_strdup(text));
	if (is_error)
		note_skipped(ev, "went on after the error \"%s\"",
		             g_strstrip(g_strdelimit(text, "\n", ' ')));
}

static const struct {
	const char *name, *since;
	Policy policy;
} policies[] = {
	{ "CMP0054", "3.1", POLICY_QUOTES_ARE_LITERAL },
	{ "CMP0076", "3.13", POLICY_SOURCES_ARE_ABSOLUTE },
	{ "CMP0077", "3.13", POLICY_OPTION_YIELDS },
	{ "CMP0124", "3.21", POLICY_LOOP_VARIABLE_IS_LOCAL },
	{ "CMP0126", "3.21", POLICY_CACHE_KEEPS_VARIABLE },
};

static unsigned policy_named(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(policies); i++)
		if (g_str_equal(name, policies[i].name))
			return policies[i].policy;
	return 0;
}

/* VERSION <least>[...<most>] */
static void run_policy_version(Evaluator *ev, const Words *args)
{
	const char *version = words_after(args, "VERSION", "");
	const char *dots = strstr(version, "...");
	if (dots)
		version = dots + strlen("...");

	ev->policies = 0;
	for (size_t i = 0; i < G_N_ELEMENTS(policies); i++) {
		g_autofree char *fallback = g_strconcat("CMAKE_POLICY_DEFAULT_", policies[i].name, NULL);
		if (version_compare(version, policies[i].since) >= 0 ||
		    g_str_equal(variable_text(ev, fallback), "NEW"))
			ev->policies |= policies[i].policy;
	}
}

static void run_minimum_required(Evaluator *ev, const Words *args)
{
	const char *version = words_after(args, "VERSION", ""), *dots = strstr(version, "...");
	take_variable(ev, "CMAKE_MINIMUM_REQUIRED_VERSION",
	              dots ? g_strndup(version, dots - version) : g_strdup(version));
	run_policy_version(ev, args);
}

static void run_policy_set(Evaluator *ev, const Words *args)
{
	unsigned policy = policy_named(word(args, 1));
	if (word_is(args, 2, "NEW"))
		ev->policies |= policy;
	else
		ev->policies &= ~policy;
}

static void run_policy_get(Evaluator *ev, const Words *args)
{
	set_variable(ev, word(args, 2), policy_named(word(args, 1)) & ~ev->policies ? "OLD" : "NEW");
}

static void run_policy_stack(Evaluator *ev, const Words *args)
{
	GArray *saved = ev->saved_policies;
	if (word_is(args, 0, "PUSH")) {
		g_array_append_val(saved, ev->policies);
	} else if (saved->len) {
		ev->policies = g_array_index(saved, unsigned, saved->len - 1);
		g_array_set_size(saved, saved->len - 1);
	}
}

static void run_policy(Evaluator *ev, const Words *args)
{
	static const Builtin subcommands[] = {
		{ "VERSION", run_policy_version },
		{ "SET", run_policy_set },
		{ "GET", run_policy_get },
		{ "PUSH POP", run_policy_stack },
		{ 0 },
	};
	run_subcommand(ev, subcommands, args);
}

/* Code made on the way has no file that anyone could edit, so it goes by an absolute name. */
static const Script *made_script(Evaluator *ev, const char *code)
{
	g_autoptr(GBytes) text = g_bytes_new(code, strlen(code));
	return disk_make_script(ev, "/buildlens/cmake_language", text);
}

static void run_eval(Evaluator *ev, const Words *args)
{
	g_autofree char *code = words_join(args, 2, G_MAXUINT, " ");
	if (!limits_allow_value(ev, strlen(code)))
		return;
	const Script *script = made_script(ev, code);
	run_range(ev, &(Body){ script, NULL, ev->frame }, 0, script->file->command_count);
}

/* The command after CALL, as code. The references in a deferred call are expanded when it runs. */
static char *call_as_code(const Words *args, guint call, bool deferred)
{
	GString *code = g_string_new(word(args, call + 1));
	g_string_append_c(code, '(');
	for (guint i = call + 2; i < words_count(args); i++) {
		const char *text = word(args, i);
		bool has_reference = deferred && strstr(text, "${") && !strpbrk(text, " \"()#");
		if (has_reference)
			g_string_append_printf(code, "%s ", text);
		else
			g_string_append_printf(code, "[=====[\n%s]=====] ", text);
	}
	return g_string_free(g_string_append_c(code, ')'), false);
}

static void run_call(Evaluator *ev, const Words *args)
{
	g_autofree char *code = call_as_code(args, 0, false);
	const Script *script = made_script(ev, code);
	run_range(ev, &(Body){ script, NULL, ev->frame }, 0, script->file->command_count);
}

/* DEFER [DIRECTORY <folder>] [ID <id>] CALL <command> <argument>... */
static void run_defer(Evaluator *ev, const Words *args)
{
	guint call = words_find(args, 1, "CALL");
	g_autofree char *path =
		disk_resolve(ev, NULL, word_is(args, 1, "DIRECTORY") ? word(args, 2) : ".");
	Folder *folder = g_hash_table_lookup(ev->folders, path);
	g_autofree char *code = call_as_code(args, call, true);
	if (folder && call < words_count(args))
		g_ptr_array_add(g_hash_table_lookup(ev->deferred, folder), (Script *)made_script(ev, code));
}

static void run_language(Evaluator *ev, const Words *args)
{
	static const Builtin subcommands[] = {
		{ "EVAL", run_eval },
		{ "CALL", run_call },
		{ "DEFER", run_defer },
		{ 0 },
	};
	run_subcommand(ev, subcommands, args);
}

const Builtin control_commands[] = {
	{ "break", run_break },
	{ "continue", run_continue },
	{ "return", run_return },
	{ "message", run_message },
	{ "cmake_minimum_required", run_minimum_required },
	{ "cmake_policy", run_policy },
	{ "cmake_language", run_language },
	/* These leave nothing in the model. */
	{ "get_test_property build_command cmake_file_api enable_testing "
	  "include_regular_expression "
	  "link_directories load_cache mark_as_advanced set_tests_properties site_name "
	  "source_group variable_watch target_precompile_headers "
	  "install_files install_programs install_targets make_directory write_file",
	  run_nothing },
	{ 0 },
};
