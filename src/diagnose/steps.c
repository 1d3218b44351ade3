/* Ninja prints "FAILED:" and then the command's whole output, and MSBuild names the project on each
 * line, so their errors join a step at once. Make names the failed output only afterwards, and
 * under -j other commands print in between:
 *
 *     1  net/conn.c:8:1: error: unknown type name 'frame'
 *     2  util/log.c:3:9: error: 'level' undeclared
 *     3  make[2]: *** [util/CMakeFiles/util.dir/log.c.o] Error 1
 *     4  make[2]: *** [net/CMakeFiles/net.dir/conn.c.o] Error 1
 *
 * So errors wait in `scan->pending` until a failure claims those that fit its output. Lines 1 and 2
 * wait. Line 3 makes a step for the target util and claims line 2, whose source matches its object.
 * Line 4 claims line 1 for net in the same way.
 *
 * Not every error fails a build. Those of a feature check (a probe, such as try_compile) are
 * dropped. Those that the build carries on after are excused, and are forgotten unless a failure
 * soon needs them. */
#include "diagnose/steps.h"

#include "base/object_path.h"
#include "diagnose/facts.h"
#include "diagnose/paths.h"

enum {
	/* How many lines below it a failure may still claim a suspect line, or an excused error. */
	SUSPECT_REACH_LINES = 30,
	EXCUSED_REACH_LINES = 100,
	/* Keeps the passes over the waiting errors short. */
	MAX_LEFT_WAITING = 200,
	/* How far below "Test #1 ... Failed" a loader's error still belongs to that test. */
	TEST_OUTPUT_REACH_LINES = 6,
	/* A loader's message with the lines after it that say where it looked. */
	DYLD_MESSAGE_LINES = 5,
	OTHER_MESSAGE_LINES = 2,
};

static const char *const probe_names[] = { "cmTC_",    "conftest",      "CMakeScratch",
	                                       "CMakeTmp", "meson-private", "TryCompile",
	                                       "/ffconf.", "CompilerId",    "config.tests" };

/* Whether a waiting diagnostic may have come from the command that `failure` reports. */
typedef bool (*ClaimTest)(const Diagnostic *diagnostic, const Diagnostic *failure);

typedef enum {
	SKIP_EXCUSED,
	TAKE_EXCUSED,
} ClaimMode;

void step_free(Step *step)
{
	g_ptr_array_unref(step->diagnostics);
	g_free(step);
}

static Step *new_step(Scan *scan, const char *target)
{
	Step *step = g_new0(Step, 1);
	step->target = target;
	step->diagnostics = g_ptr_array_new();
	g_ptr_array_add(scan->steps, step);
	return step;
}

static void join(Step *step, Diagnostic *diagnostic)
{
	diagnostic->step = step;
	g_ptr_array_add(step->diagnostics, diagnostic);
}

static const char *keep_owned(Scan *scan, char *text)
{
	return scan_keep(scan, scan_hold(scan, text));
}

static bool names_probe(const char *text)
{
	if (!text)
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(probe_names); i++)
		if (strstr(text, probe_names[i]))
			return true;
	return false;
}

/* The step of the project that MSBuild or Visual Studio names for this line, or NULL. */
static Step *project_step(Scan *scan, const Diagnostic *diagnostic)
{
	/* Visual Studio starts a line with a lane, such as "3>", in place of the project's name. */
	const char *project = scan->project;
	if (!project) {
		if (!scan->line.lane)
			return NULL;
		if (!diagnostic->code && !diagnostic->file)
			return NULL;
		project = g_hash_table_lookup(scan->lanes, GUINT_TO_POINTER(scan->line.lane));
	}
	if (scan->cmake.open)
		return NULL;
	if (!project && !diagnostic->code)
		return NULL;

	char *key = g_strdup(project);
	if (!key)
		key = g_strdup_printf("%u>", scan->line.lane);

	Step *step = g_hash_table_lookup(scan->projects, key);
	if (!step)
		step = new_step(scan, scan_keep(scan, project));
	g_hash_table_insert(scan->projects, key, step);
	return step;
}

/* Guesses an error's target from the "Linking" and "Building" lines above it. */
static const char *announced_target(Scan *scan, const Diagnostic *diagnostic)
{
	if (kind_group(diagnostic->kind) == GROUP_LINK) {
		if (scan->above.linking->len)
			return keep_owned(scan, log_target_of_output(scan->above.linking->str));
		if (diagnostic->object)
			return keep_owned(scan, object_path_target(diagnostic->object));
		return NULL;
	}

	if (!diagnostic->unit)
		return NULL;
	for (GList *object = scan->above.objects.tail; object; object = object->prev)
		if (log_object_matches_unit(object->data, diagnostic->unit))
			return keep_owned(scan, object_path_target(object->data));
	return NULL;
}

static bool is_from_compiler_or_linker(const Diagnostic *diagnostic)
{
	return kind_group(diagnostic->kind) == GROUP_COMPILE ||
	       kind_group(diagnostic->kind) == GROUP_LINK;
}

void steps_place(Scan *scan, Diagnostic *diagnostic)
{
	bool from_probe = names_probe(diagnostic->file) || names_probe(diagnostic->object) ||
	                  names_probe(scan->project) || (scan->in_probe && scan->open_step);
	if (from_probe && diagnostic->transcript_at == 0)
		scan->starts_in_probe = true;

	/* CMake's own verdict may come from a module that is named after a probe. */
	if (from_probe && !scan->starts_in_probe) {
		bool from_cmake = scan->cmake.open || g_strcmp0(diagnostic->tool, "cmake") == 0;
		if (!from_cmake) {
			diagnostic->dropped = true;
			return;
		}
	}

	/* A running test may print anything: a parser's test prints compile errors. */
	bool from_test = scan->above.test->len || scan->in_tests;
	if (from_test && is_from_compiler_or_linker(diagnostic))
		diagnostic->role = ROLE_SUSPECT;

	/* What a CMake error quotes is a failure. What a CMake warning quotes is not. */
	if (scan->cmake.error && diagnostic->role == ROLE_FAULT)
		diagnostic->certain = true;
	if (scan->cmake.open && !scan->cmake.error && !scan->project)
		diagnostic->dropped = true;

	/* CTest's verdict may be far below the output of a test that could not start. */
	const Diagnostic *previous = scan_recent(scan, TEST_OUTPUT_REACH_LINES);
	bool after_failed_test = previous && previous->kind == KIND_TEST_FAILED;
	if (after_failed_test && kind_group(diagnostic->kind) == GROUP_LOAD)
		diagnostic->certain = true;

	Step *step = scan->open_step;
	if (!step)
		step = project_step(scan, diagnostic);
	if (step) {
		join(step, diagnostic);
		return;
	}

	if (!diagnostic->target && !scan->cmake.open)
		diagnostic->target = announced_target(scan, diagnostic);
	g_ptr_array_add(scan->pending, diagnostic);
}

void steps_excuse(Scan *scan, Excuse excuse)
{
	/* Go back from the newest, and stop well into those that an earlier call has dealt with. */
	guint settled = 0;
	for (guint i = scan->pending->len; i-- > 0 && settled < MAX_LEFT_WAITING;) {
		Diagnostic *diagnostic = scan->pending->pdata[i];
		if (diagnostic->certain || diagnostic->excused)
			settled++;
		if (diagnostic->certain)
			continue;

		diagnostic->excused = true;
		if (excuse == EXCUSE_FOR_GOOD || diagnostic->role == ROLE_SUSPECT)
			diagnostic->dropped = true;
		if (excuse == EXCUSE_BUT_SOURCES && !diagnostic->unit)
			diagnostic->dropped = true;
	}
}

/* Whether a waiting diagnostic can no longer explain a failure at line `now`. */
static bool is_stale(const Diagnostic *diagnostic, int64_t now)
{
	if (diagnostic->dropped)
		return true;

	int64_t age = now - diagnostic->log_line;
	if (diagnostic->excused && age > EXCUSED_REACH_LINES)
		return true;
	if (diagnostic->role != ROLE_SUSPECT)
		return false;

	/* The errors that follow from these may come much later. */
	if (diagnostic->kind == KIND_VEXING_PARSE || diagnostic->kind == KIND_DISK_FULL)
		return false;
	if (diagnostic->link || diagnostic->certain || diagnostic->team_rule)
		return false;
	return age > SUSPECT_REACH_LINES;
}

void steps_end_link(Scan *scan, Diagnostic *draft)
{
	scan->links++;
	draft->link = scan->links;

	for (guint i = scan->pending->len; i-- > 0;) {
		Diagnostic *diagnostic = scan->pending->pdata[i];
		if (diagnostic->link)
			break; /* the end of the link before */
		if (is_stale(diagnostic, scan->line.number))
			continue;
		if (kind_group(diagnostic->kind) == GROUP_COMPILE)
			continue;

		diagnostic->link = draft->link;
		if (kind_group(diagnostic->kind) == GROUP_LINK)
			diagnostic->excused = false;
	}
}

static void forget_stale(Scan *scan)
{
	guint kept = 0;
	FOR_EACH (Diagnostic *, diagnostic, scan->pending)
		if (!is_stale(diagnostic, scan->line.number))
			scan->pending->pdata[kept++] = diagnostic;
	g_ptr_array_set_size(scan->pending, kept);
}

/* Moves the waiting diagnostics that `fits` accepts into the step. False if there were none. */
static bool claim(Scan *scan, Step *step, const Diagnostic *failure, ClaimTest fits, ClaimMode mode)
{
	guint before = step->diagnostics->len;
	guint kept = 0;

	FOR_EACH (Diagnostic *, diagnostic, scan->pending) {
		bool skipped = diagnostic->excused && mode == SKIP_EXCUSED;
		if (!skipped && fits(diagnostic, failure))
			join(step, diagnostic);
		else
			scan->pending->pdata[kept++] = diagnostic;
	}
	g_ptr_array_set_size(scan->pending, kept);

	return step->diagnostics->len > before;
}

static bool is_of_its_source(const Diagnostic *diagnostic, const Diagnostic *failure)
{
	return diagnostic->unit && log_object_matches_unit(failure->output, diagnostic->unit);
}

static bool is_of_no_source(const Diagnostic *diagnostic, G_GNUC_UNUSED const Diagnostic *failure)
{
	return !diagnostic->unit && !diagnostic->link && kind_group(diagnostic->kind) != GROUP_LINK;
}

static bool is_of_no_link(const Diagnostic *diagnostic, G_GNUC_UNUSED const Diagnostic *failure)
{
	return !diagnostic->link && kind_group(diagnostic->kind) != GROUP_LINK;
}

static bool is_of_its_link(const Diagnostic *diagnostic, const Diagnostic *failure)
{
	return diagnostic->link == failure->link && !diagnostic->unit;
}

static bool is_any(G_GNUC_UNUSED const Diagnostic *diagnostic,
                   G_GNUC_UNUSED const Diagnostic *failure)
{
	return true;
}

/* The finished link that has an object of the failed target, or else the oldest; 0 for none. */
static unsigned choose_link(const Scan *scan, const char *target)
{
	unsigned oldest = 0;
	FOR_EACH (const Diagnostic *, diagnostic, scan->pending) {
		if (!diagnostic->link || diagnostic->excused)
			continue;
		if (!oldest)
			oldest = diagnostic->link;
		if (!diagnostic->object)
			continue;

		g_autofree char *owner = object_path_target(diagnostic->object);
		if (owner && g_strcmp0(owner, target) == 0)
			return diagnostic->link;
	}
	return oldest;
}

/* Claims the errors for a failure that names its output, trying the closest fit first. */
static void claim_for_output(Scan *scan, Step *step, Diagnostic *failure)
{
	if (log_path_is_object(failure->output)) {
		if (claim(scan, step, failure, is_of_its_source, TAKE_EXCUSED))
			return;
		if (claim(scan, step, failure, is_of_no_source, SKIP_EXCUSED))
			return;
		claim(scan, step, failure, is_of_no_link, SKIP_EXCUSED);
		return;
	}

	/* CMakeFiles/ holds the stamps of custom targets, and never the output of a link. */
	if (strstr(failure->output, "CMakeFiles/")) {
		if (claim(scan, step, failure, is_of_no_link, SKIP_EXCUSED))
			return;
	}

	failure->link = choose_link(scan, step->target);
	if (claim(scan, step, failure, is_of_its_link, SKIP_EXCUSED))
		return;
	if (claim(scan, step, failure, is_any, SKIP_EXCUSED))
		return;
	claim(scan, step, failure, is_any, TAKE_EXCUSED);
}

/* Empties the waiting list. Each finished link becomes a step; the other errors join `rest`. */
static void settle_waiting(Scan *scan, Step *rest)
{
	Step *link_step = NULL;
	unsigned link = 0;

	FOR_EACH (Diagnostic *, diagnostic, scan->pending) {
		if (diagnostic->excused)
			continue;
		if (!diagnostic->link) {
			join(rest, diagnostic);
			continue;
		}

		if (diagnostic->link != link) {
			link = diagnostic->link;
			link_step = new_step(scan, NULL);
		}
		join(link_step, diagnostic);
	}
	g_ptr_array_set_size(scan->pending, 0);
}

/* After "*** [bin/tool] Error 1", the parent Make says "*** [CMakeFiles/app.dir/all] Error 2". That
 * is no new failure, but it names the target, which the output's name may not show. Returns whether
 * `failure` is such a line. */
static bool renames_last_step(Scan *scan, const Diagnostic *failure)
{
	const char *output = failure->output;
	if (!output || !strstr(output, ".dir") || !g_str_equal(log_path_name(output), "all"))
		return false;

	Diagnostic *last = scan_recent(scan, SCAN_CONTEXT_LINES);
	if (last && last->kind == KIND_MISSING_INPUT && !last->step) {
		last->target = keep_owned(scan, object_path_target(output));
		scan->last = NULL;
	}

	Step *step = scan->last_step;
	if (step && step->failure) {
		bool knows_target = strstr(step->failure->text, ".dir");
		if (!knows_target && step->failure->output)
			step->target = keep_owned(scan, object_path_target(output));
	}
	scan->last_step = NULL;
	return true;
}

static const char *failed_target(Scan *scan, const Diagnostic *failure)
{
	char *target = NULL;
	if (failure->object)
		target = object_path_target(failure->object);
	if (!target && failure->output)
		target = log_target_of_output(failure->output);

	if (!target)
		return failure->target;
	return keep_owned(scan, target);
}

void steps_close(Scan *scan, Diagnostic *failure)
{
	bool output_follows =
		g_strcmp0(failure->tool, "ninja") == 0 || g_strcmp0(failure->tool, "bazel") == 0;

	/* Inside a step's output, this is only the failure of a tool that the step ran. */
	if (scan->open_step && !output_follows && failure->role != ROLE_JOB_FAILED)
		return;

	scan->open_step = NULL;
	g_string_truncate(scan->above.unit, 0);
	if (renames_last_step(scan, failure))
		return;
	forget_stale(scan);

	Step *step = project_step(scan, failure);
	if (!step)
		step = new_step(scan, NULL);
	if (!step->target)
		step->target = failed_target(scan, failure);

	if (output_follows && failure->role == ROLE_FAILURE) {
		/* A command in Ninja's console pool prints before its "FAILED:". */
		claim(scan, step, failure, is_of_no_source, SKIP_EXCUSED);
		step->delimited = true;
		scan->open_step = step;
	} else if (failure->output) {
		claim_for_output(scan, step, failure);
	} else {
		/* A first failure that nothing else explains falls back on the excused errors. */
		bool explained = false;
		FOR_EACH (const Diagnostic *, diagnostic, scan->pending)
			if (!diagnostic->excused)
				explained = true;
		if (!explained && !scan->ending.failed)
			claim(scan, step, failure, is_any, TAKE_EXCUSED);
		settle_waiting(scan, step);
	}

	if (scan->pending->len > MAX_LEFT_WAITING)
		settle_waiting(scan, new_step(scan, NULL));

	if (!step->failure)
		step->failure = failure;
	join(step, failure);
	scan->last_step = step;
}

bool steps_ends_probe(Scan *scan, const Diagnostic *failure)
{
	/* "ninja: build stopped" ends the output of a probe that Ninja ran. */
	bool by_ninja = g_strcmp0(failure->tool, "ninja") == 0;
	if (by_ninja && failure->role == ROLE_STOP && scan->in_probe) {
		scan->in_probe = false;
		scan->open_step = NULL;
		return true;
	}

	if (failure->role != ROLE_FAILURE || scan->starts_in_probe)
		return false;
	scan->in_probe =
		names_probe(failure->output) || names_probe(failure->object) || names_probe(scan->project);
	if (!scan->in_probe)
		return false;

	/* Under Ninja the probe's errors are still to come. Under the others they are waiting. */
	if (by_ninja)
		scan->open_step = new_step(scan, NULL);
	else
		steps_excuse(scan, EXCUSE_FOR_GOOD);
	return true;
}

/* A link's output may have any name, but its objects lie in the target's folder. */
static char *target_of_link_command(const char *command, const char *guess)
{
	/* These options always point into the target's own folder. */
	const char *option = strstr(command, "--intdir=");
	if (!option)
		option = strstr(command, "--dependency-file=");
	if (option) {
		char *target = object_path_target(option);
		if (target)
			return target;
	}

	/* Objects may also come from object libraries. Take the guess if it has one, else the last. */
	char *found = NULL;
	for (const char *at = strstr(command, "CMakeFiles"); at; at = strstr(at + 1, "CMakeFiles")) {
		g_autofree char *word = g_strndup(at, strcspn(at, " "));
		char *target = object_path_target(word);
		if (!target)
			continue;

		g_free(found);
		found = target;
		if (g_strcmp0(found, guess) == 0)
			break;
	}
	return found;
}

bool steps_take_command(Scan *scan)
{
	Step *step = scan->open_step;
	if (!step || !step->failure || !step->failure->output)
		return false;

	/* The command stands directly below "FAILED:". */
	if (step->diagnostics->pdata[step->diagnostics->len - 1] != step->failure)
		return false;
	int line_above = (int)scan->transcript.lines->len - 2;
	if (step->failure->transcript_at != line_above)
		return false;

	const char *text = scan->text->str;
	if (!scan_refine(scan, &(Diagnostic){ 0 }, "command", text))
		return false;
	transcript_last(&scan->transcript)->routine = true;

	const char *output = step->failure->output;
	if (log_path_is_object(output)) {
		facts_read_compile_command(scan->report, text);
	} else if (!strstr(output, ".dir") && (strstr(text, " -o ") || strstr(text, "/out:"))) {
		const char *target = keep_owned(scan, target_of_link_command(text, step->target));
		if (target)
			step->target = target;
	}
	return true;
}

/* Whether this is a failed link whose lines may be mixed with those of another. */
static bool is_undelimited_link(const Step *step)
{
	if (step->delimited || !step->target)
		return false;
	if (!step->failure || !step->failure->output)
		return false;
	return !log_path_is_object(step->failure->output);
}

void steps_untangle_links(Scan *scan)
{
	g_autoptr(GHashTable) link_of_target = g_hash_table_new(g_str_hash, g_str_equal);
	FOR_EACH (Step *, step, scan->steps)
		if (is_undelimited_link(step))
			g_hash_table_insert(link_of_target, (char *)step->target, step);

	FOR_EACH (Step *, step, scan->steps) {
		if (!is_undelimited_link(step))
			continue;

		guint kept = 0;
		FOR_EACH (Diagnostic *, diagnostic, step->diagnostics) {
			g_autofree char *owner = NULL;
			if (kind_group(diagnostic->kind) == GROUP_LINK && diagnostic->object)
				owner = object_path_target(diagnostic->object);

			Step *other_link = NULL;
			if (owner && !g_str_equal(owner, step->target))
				other_link = g_hash_table_lookup(link_of_target, owner);

			if (other_link)
				join(other_link, diagnostic);
			else
				step->diagnostics->pdata[kept++] = diagnostic;
		}
		g_ptr_array_set_size(step->diagnostics, kept);
	}
}

/* Whether the log stops with this message. */
static bool ends_the_log(const Scan *scan, const Diagnostic *diagnostic)
{
	int lines = OTHER_MESSAGE_LINES;
	if (g_strcmp0(diagnostic->tool, "dyld") == 0)
		lines = DYLD_MESSAGE_LINES;
	return diagnostic->transcript_at >= (int)scan->transcript.lines->len - lines;
}

void steps_finish(Scan *scan)
{
	forget_stale(scan);

	/* A suspect line needs a failure after it, unless the log ends there: then it is the failure.
	 */
	FOR_EACH (Diagnostic *, diagnostic, scan->pending) {
		if (diagnostic->role != ROLE_SUSPECT || diagnostic->kind == KIND_UNKNOWN)
			continue;
		if (diagnostic->team_rule || is_from_compiler_or_linker(diagnostic))
			continue;
		if (ends_the_log(scan, diagnostic))
			diagnostic->role = ROLE_FAULT;
	}

	settle_waiting(scan, new_step(scan, NULL));
	g_hash_table_remove_all(scan->projects);
}
