/* Bounds the steps, time and memory of a run, since the project may be a stranger's. At a limit the
 * run is halted: every command returns early, and the model so far is the result. */
#include "cmake/eval/interpreter.h"

#include <time.h>

#define MAX_STEPS 10000000
#define MAX_VALUE_BYTES (8 << 20)
#define MEMORY_IN_VALUES 64 /* a run may hold this many times the limit on one value */
#define CLOCK_CHECK_MICROSECONDS 100000
#define MAX_CPU_SECONDS 15
#define MAX_CPU_SECONDS_TOGETHER 60
#define LONG_VALUE_BYTES 4096
#define MAX_NOTES 200
#define MAX_NOTE_BYTES 300

static int64_t read_clock(clockid_t clock)
{
	struct timespec now;
	clock_gettime(clock, &now);
	return (int64_t)now.tv_sec * G_USEC_PER_SEC + now.tv_nsec / 1000;
}

static void add_note(Evaluator *ev, char *note, bool is_limit)
{
	GPtrArray *skipped = ev->project->skipped;
	if (!is_limit && skipped->len > MAX_NOTES)
		return;

	if (strlen(note) > MAX_NOTE_BYTES)
		note[MAX_NOTE_BYTES] = '\0';
	if (!g_hash_table_add(ev->noted, g_strdup(note)))
		return;

	/* Name a place in the project, and not one in a stand-in or in generated code. */
	const Frame *frame = ev->frame;
	while (frame && frame->caller && g_path_is_absolute(frame->script->path))
		frame = frame->caller;

	g_autofree char *placed = NULL;
	if (!is_limit && skipped->len == MAX_NOTES)
		placed = g_strdup("more was skipped");
	else if (frame)
		placed = g_strdup_printf("%s:%u: %s", frame->script->path, frame->command->line, note);
	else
		placed = g_strdup(note);

	g_autofree char *valid = g_utf8_make_valid(placed, -1);
	char *line = (char *)project_keep(ev->project, valid);
	if (is_limit)
		g_ptr_array_insert(skipped, 0, line);
	else
		g_ptr_array_add(skipped, line);
}

void note_skipped(Evaluator *ev, const char *format, ...)
{
	va_list values;
	va_start(values, format);
	g_autofree char *note = g_strdup_vprintf(format, values);
	va_end(values);
	add_note(ev, note, false);
}

void note_limit(Evaluator *ev, const char *format, ...)
{
	va_list values;
	va_start(values, format);
	g_autofree char *note = g_strdup_vprintf(format, values);
	va_end(values);
	add_note(ev, note, true);
}

static bool halt(Evaluator *ev, size_t limit, const char *unit)
{
	if (!ev->halted)
		note_limit(ev, "evaluation stopped at its limit of %zu %s", limit, unit);
	ev->halted = true;
	return false;
}

void limits_start(Evaluator *ev)
{
	ev->step_limit = ev->options->step_limit ? ev->options->step_limit : MAX_STEPS;
	ev->value_limit = ev->options->value_limit ? ev->options->value_limit : MAX_VALUE_BYTES;
	ev->cpu_start = read_clock(CLOCK_THREAD_CPUTIME_ID);
}

void limits_finish(Evaluator *ev)
{
	if (ev->options->cpu_spent)
		*ev->options->cpu_spent += read_clock(CLOCK_THREAD_CPUTIME_ID) - ev->cpu_start;
}

bool limits_hold(Evaluator *ev, size_t bytes)
{
	size_t most = MEMORY_IN_VALUES * ev->value_limit;
	ev->held += bytes;
	if (ev->held + variables_size(ev->variables) > most)
		return halt(ev, most >> 20, "MiB of memory");
	return true;
}

/* The thread's clock costs a system call, so it is read only now and then. */
bool limits_in_time(Evaluator *ev)
{
	int64_t now = read_clock(CLOCK_MONOTONIC_COARSE);
	if (now < ev->next_clock_check)
		return !ev->halted;

	ev->next_clock_check = now + CLOCK_CHECK_MICROSECONDS;
	int64_t spent = read_clock(CLOCK_THREAD_CPUTIME_ID) - ev->cpu_start;
	const int64_t *earlier = ev->options->cpu_spent;
	if (spent > MAX_CPU_SECONDS * G_USEC_PER_SEC)
		halt(ev, MAX_CPU_SECONDS, "seconds");
	else if (earlier && *earlier + spent > MAX_CPU_SECONDS_TOGETHER * G_USEC_PER_SEC)
		halt(ev, MAX_CPU_SECONDS_TOGETHER, "seconds for all runs together");
	return !ev->halted;
}

/* One command may go through a long value once for each of its arguments. */
bool limits_allow_value(Evaluator *ev, size_t length)
{
	if (length > ev->value_limit)
		return halt(ev, ev->value_limit >> 20, "MiB in one value");
	if (length < LONG_VALUE_BYTES)
		return true;
	return limits_in_time(ev);
}

bool limits_step(Evaluator *ev)
{
	if (++ev->steps > ev->step_limit)
		halt(ev, ev->step_limit, "steps");
	if (!limits_hold(ev, 0))
		return false;
	return limits_in_time(ev);
}

void text_add(Evaluator *ev, GString *text, const char *more)
{
	size_t length = ev->halted ? 0 : strlen(more);
	if (limits_allow_value(ev, text->len + length))
		g_string_append_len(text, more, length);
}
