#include "diagnose/steps.h"

#include "base/object_path.h"
#include "diagnose/facts.h"
#include "diagnose/paths.h"

enum {
	SUSPECT_REACH_LINES = 30,
	PARDON_REACH_LINES = 100,
	MAX_LEFT_WAITING = 200,
};

static const char *const probe_marks[] = { "cmTC_",    "conftest",      "CMakeScratch",
	                                       "CMakeTmp", "meson-private", "TryCompile",
	                                       "/ffconf.", "CompilerId" };

typedef bool (*Claim)(const Diagnostic *diagnostic, const Diagnostic *failure);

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
	for (size_t i = 0; text && i < G_N_ELEMENTS(probe_marks); i++)
		if (strstr(text, probe_marks[i]))
			return true;
	return false;
}

/* The step of the project that MSBuild or Visual Studio names for this line, or NULL. */
static Step *project_step(Scan *scan, const Diagnostic *diagnostic)
{
	const char *project = scan->project;
	if (!project && (!scan->line.lane || !(diagnostic->code || diagnostic->file)))
		return NULL;
	if (!project)
		project = g_hash_table_lookup(scan->lanes, GUINT_TO_POINTER(scan->line.lane));
	if (scan->cmake.open || (!project && !diagnostic->code))
		return NULL;
	char *key = project ? g_strdup(project) : g_strdup_printf("%u>", scan->line.lane);
	Step *step = g_hash_table_lookup(scan->projects, key);
	if (!step)
		step = new_step(scan, scan_keep(scan, project));
	g_hash_table_insert(scan->projects, key, step);
	return step;
}

/* Without a failure that names it, the progress lines tell the target. */
static const char *announced_target(Scan *scan, const Diagnostic *diagnostic)
{
	if (kind_group(diagnostic->kind) == GROUP_LINK) {
		if (scan->leads.linking->len)
			return keep_owned(scan, log_target_of_output(scan->leads.linking->str));
		return diagnostic->object ? keep_owned(scan, object_path_target(diagnostic->object)) : NULL;
	}
	for (GList *link = scan->leads.objects.tail; link && diagnostic->unit; link = link->prev)
		if (log_object_matches_unit(link->data, diagnostic->unit))
			return keep_owned(scan, object_path_target(link->data));
	return NULL;
}

static bool is_of_a_build_tool(const Diagnostic *diagnostic)
{
	return kind_group(diagnostic->kind) == GROUP_COMPILE ||
	       kind_group(diagnostic->kind) == GROUP_LINK;
}

void steps_place(Scan *scan, Diagnostic *diagnostic)
{
	bool probe = names_probe(diagnostic->file) || names_probe(diagnostic->object) ||
	             names_probe(scan->project) || (scan->in_probe && scan->open_step);
	scan->starts_in_probe |= probe && diagnostic->transcript_at == 0;
	/* CMake's own verdict may come from a module that is named after a probe. */
	if (probe && !scan->starts_in_probe && !scan->cmake.open &&
	    g_strcmp0(diagnostic->tool, "cmake") != 0) {
		diagnostic->dropped = true;
		return;
	}
	if (scan->leads.test->len && is_of_a_build_tool(diagnostic))
		diagnostic->role = ROLE_SUSPECT; /* a test of a parser may print anything */
	diagnostic->certain |= scan->cmake.error && diagnostic->role == ROLE_FAULT;
	/* CTest's verdict may be far below the output of a test that could not start. */
	const Diagnostic *above = scan_recent(scan, 6);
	diagnostic->certain |=
		kind_group(diagnostic->kind) == GROUP_LOAD && above && above->kind == KIND_TEST_FAILED;
	if (scan->cmake.open && !scan->cmake.error && !scan->project)
		diagnostic->dropped = true;
	Step *step = scan->open_step ? scan->open_step : project_step(scan, diagnostic);
	if (step) {
		join(step, diagnostic);
		return;
	}
	if (!diagnostic->target && !scan->cmake.open)
		diagnostic->target = announced_target(scan, diagnostic);
	g_ptr_array_add(scan->pending, diagnostic);
}

void steps_pardon(Scan *scan, Pardon pardon)
{
	/* A pardon reaches back to the one before. */
	for (guint i = scan->pending->len, seen = 0; i-- > 0 && seen < MAX_LEFT_WAITING;) {
		Diagnostic *diagnostic = scan->pending->pdata[i];
		seen += diagnostic->certain || diagnostic->pardoned;
		if (diagnostic->certain)
			continue;
		diagnostic->pardoned = true;
		bool for_good = pardon == PARDON_ALL || (pardon == PARDON_BUT_SOURCES && !diagnostic->unit);
		diagnostic->dropped |= for_good || diagnostic->role == ROLE_SUSPECT;
	}
}

static bool is_stale(const Diagnostic *diagnostic, int64_t now)
{
	int64_t age = now - diagnostic->log_line;
	bool lasting = diagnostic->kind == KIND_VEXING_PARSE || diagnostic->kind == KIND_DISK_FULL ||
	               diagnostic->link || diagnostic->certain || diagnostic->team_rule;
	return diagnostic->dropped || (diagnostic->pardoned && age > PARDON_REACH_LINES) ||
	       (diagnostic->role == ROLE_SUSPECT && !lasting && age > SUSPECT_REACH_LINES);
}

void steps_end_link(Scan *scan, Diagnostic *draft)
{
	draft->link = ++scan->links;
	for (guint i = scan->pending->len; i-- > 0;) {
		Diagnostic *diagnostic = scan->pending->pdata[i];
		if (diagnostic->link)
			break;
		if (is_stale(diagnostic, scan->line.number) ||
		    kind_group(diagnostic->kind) == GROUP_COMPILE)
			continue;
		diagnostic->link = draft->link;
		diagnostic->pardoned &= kind_group(diagnostic->kind) != GROUP_LINK;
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

/* Moves the waiting diagnostics that `claims` accepts into the step; false for none. */
static bool claim(Scan *scan, Step *step, const Diagnostic *failure, Claim claims,
                  bool pardoned_too)
{
	guint kept = 0, before = step->diagnostics->len;
	FOR_EACH (Diagnostic *, diagnostic, scan->pending)
		if ((pardoned_too || !diagnostic->pardoned) && claims(diagnostic, failure))
			join(step, diagnostic);
		else
			scan->pending->pdata[kept++] = diagnostic;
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
		if (!diagnostic->link || diagnostic->pardoned)
			continue;
		g_autofree char *owner = diagnostic->object ? object_path_target(diagnostic->object) : NULL;
		if (owner && g_strcmp0(owner, target) == 0)
			return diagnostic->link;
		oldest = oldest ? oldest : diagnostic->link;
	}
	return oldest;
}

static void claim_for_output(Scan *scan, Step *step, Diagnostic *failure)
{
	if (log_path_is_object(failure->output)) {
		if (!claim(scan, step, failure, is_of_its_source, true) &&
		    !claim(scan, step, failure, is_of_no_source, false))
			claim(scan, step, failure, is_of_no_link, false);
		return;
	}
	/* CMake puts the stamps of custom targets there, and no output of a link. */
	if (strstr(failure->output, "CMakeFiles/") && claim(scan, step, failure, is_of_no_link, false))
		return;
	failure->link = choose_link(scan, step->target);
	if (!claim(scan, step, failure, is_of_its_link, false) &&
	    !claim(scan, step, failure, is_any, false))
		claim(scan, step, failure, is_any, true);
}

/* Each finished link becomes a step, and so do the other errors together, in `rest`. */
static void settle_waiting(Scan *scan, Step *rest)
{
	Step *link_step = NULL;
	unsigned link = 0;
	FOR_EACH (Diagnostic *, diagnostic, scan->pending) {
		if (diagnostic->pardoned)
			continue;
		if (diagnostic->link && diagnostic->link != link) {
			link = diagnostic->link;
			link_step = new_step(scan, NULL);
		}
		join(diagnostic->link ? link_step : rest, diagnostic);
	}
	g_ptr_array_set_size(scan->pending, 0);
}

/* Make's next line up names the folder of the target, which the output's name may not show. */
static bool renames_last_step(Scan *scan, const Diagnostic *failure)
{
	const char *output = failure->output;
	if (!output || !strstr(output, ".dir") || !g_str_equal(log_path_name(output), "all"))
		return false;
	Step *step = scan->last_step;
	const Diagnostic *inner = step ? step->failure : NULL;
	Diagnostic *last = scan_recent(scan, SCAN_CONTEXT_LINES);
	if (last && last->kind == KIND_MISSING_INPUT && !last->step) {
		last->target = keep_owned(scan, object_path_target(output));
		scan->last = NULL;
	}
	if (inner && !strstr(inner->text, ".dir") && inner->output)
		step->target = keep_owned(scan, object_path_target(output));
	scan->last_step = NULL;
	return true;
}

static const char *failed_target(Scan *scan, const Diagnostic *failure)
{
	char *target = failure->object ? object_path_target(failure->object) : NULL;
	if (!target && failure->output)
		target = log_target_of_output(failure->output);
	return target ? keep_owned(scan, target) : failure->target;
}

void steps_close(Scan *scan, Diagnostic *failure)
{
	bool output_follows =
		g_strcmp0(failure->tool, "ninja") == 0 || g_strcmp0(failure->tool, "bazel") == 0;
	if (scan->open_step && !output_follows && failure->role != ROLE_JOB_FAILED)
		return; /* a tool that the step ran */
	scan->open_step = NULL;
	g_string_truncate(scan->leads.unit, 0);
	if (renames_last_step(scan, failure))
		return;
	forget_stale(scan);
	Step *step = project_step(scan, failure);
	step = step ? step : new_step(scan, NULL);
	step->target = step->target ? step->target : failed_target(scan, failure);
	if (output_follows && failure->role == ROLE_FAILURE) {
		/* A step on the console prints before Ninja does. */
		claim(scan, step, failure, is_of_no_source, false);
		step->delimited = true;
		scan->open_step = step;
	} else if (failure->output) {
		claim_for_output(scan, step, failure);
	} else {
		bool explained = false;
		FOR_EACH (const Diagnostic *, diagnostic, scan->pending)
			explained |= !diagnostic->pardoned;
		if (!explained && !scan->ending.failed)
			claim(scan, step, failure, is_any, true);
		settle_waiting(scan, step);
	}
	if (scan->pending->len > MAX_LEFT_WAITING)
		settle_waiting(scan, new_step(scan, NULL));
	step->failure = step->failure ? step->failure : failure;
	join(step, failure);
	scan->last_step = step;
}

bool steps_ends_probe(Scan *scan, const Diagnostic *failure)
{
	bool by_ninja = g_strcmp0(failure->tool, "ninja") == 0;
	if (by_ninja && failure->role == ROLE_STOP && scan->in_probe) {
		scan->in_probe = false;
		scan->open_step = NULL;
		return true;
	}
	if (failure->role != ROLE_FAILURE || scan->starts_in_probe)
		return false;
	scan->in_probe = names_probe(failure->output) || names_probe(scan->project);
	if (scan->in_probe && by_ninja)
		scan->open_step = new_step(scan, NULL);
	else if (scan->in_probe)
		steps_pardon(scan, PARDON_ALL);
	return scan->in_probe;
}

/* A link's output may have any name, but its objects lie in the target's folder. */
static char *target_of_link_command(const char *command, const char *guess)
{
	const char *own = strstr(command, "--intdir=");
	own = own ? own : strstr(command, "--dependency-file=");
	char *found = own ? object_path_target(own) : NULL;
	if (found)
		return found;
	for (const char *at = command; (at = strstr(at, "CMakeFiles")); at++) {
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
	const char *text = scan->text->str;
	if (!step || !step->failure || !step->failure->output ||
	    step->diagnostics->pdata[step->diagnostics->len - 1] != step->failure ||
	    step->failure->transcript_at != (int)scan->transcript.lines->len - 2 ||
	    !scan_refine(scan, &(Diagnostic){ 0 }, "command", text))
		return false;
	transcript_last(&scan->transcript)->routine = true;
	const char *output = step->failure->output;
	if (log_path_is_object(output)) {
		facts_read_compile_command(scan->report, text);
	} else if (!strstr(output, ".dir") && (strstr(text, " -o ") || strstr(text, "/out:"))) {
		const char *target = keep_owned(scan, target_of_link_command(text, step->target));
		step->target = target ? target : step->target;
	}
	return true;
}

static bool is_undelimited_link(const Step *step)
{
	const char *output = step->failure ? step->failure->output : NULL;
	return output && !log_path_is_object(output) && step->target && !step->delimited;
}

void steps_untangle_links(Scan *scan)
{
	g_autoptr(GHashTable) links = g_hash_table_new(g_str_hash, g_str_equal);
	FOR_EACH (Step *, step, scan->steps)
		if (is_undelimited_link(step))
			g_hash_table_insert(links, (char *)step->target, step);
	FOR_EACH (Step *, step, scan->steps) {
		if (!is_undelimited_link(step))
			continue;
		guint kept = 0;
		FOR_EACH (Diagnostic *, diagnostic, step->diagnostics) {
			bool has_owner = kind_group(diagnostic->kind) == GROUP_LINK && diagnostic->object;
			g_autofree char *owner = has_owner ? object_path_target(diagnostic->object) : NULL;
			Step *home = owner ? g_hash_table_lookup(links, owner) : NULL;
			if (home && !g_str_equal(owner, step->target))
				join(home, diagnostic);
			else
				step->diagnostics->pdata[kept++] = diagnostic;
		}
		g_ptr_array_set_size(step->diagnostics, kept);
	}
}

/* Loaders go on to say where they looked. */
static int message_lines(const Diagnostic *diagnostic)
{
	return g_strcmp0(diagnostic->tool, "dyld") == 0 ? 5 : 2;
}

void steps_finish(Scan *scan)
{
	/* A suspect that the log ends with is what ended it. */
	forget_stale(scan);
	FOR_EACH (Diagnostic *, diagnostic, scan->pending)
		if (diagnostic->role == ROLE_SUSPECT && diagnostic->kind != KIND_UNKNOWN &&
		    kind_group(diagnostic->kind) != GROUP_COMPILE && !diagnostic->team_rule &&
		    kind_group(diagnostic->kind) != GROUP_LINK &&
		    diagnostic->transcript_at >=
		        (int)scan->transcript.lines->len - message_lines(diagnostic))
			diagnostic->role = ROLE_FAULT;
	settle_waiting(scan, new_step(scan, NULL));
	g_hash_table_remove_all(scan->projects);
}
