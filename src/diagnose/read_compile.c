/* A compiler's message spans lines: the includes and instantiations that led to it, the code that
 * it quotes, and notes. */
#include "diagnose/paths.h"
#include "diagnose/readers.h"

/* How many lines below its error each part of a message may stand. */
enum {
	NOTE_REACH_LINES = 2,
	CARET_LINES = 2, /* exactly: the code, then the caret */
	WARNING_REACH_LINES = 3,
	CRASH_PLACE_REACH_LINES = 6,
	SOURCE_REACH_LINES = 8,
	INSTANTIATION_REACH_LINES = 4 * SCAN_CONTEXT_LINES,
};

static Diagnostic *recent_compile_error(const Scan *scan, int lines)
{
	Diagnostic *last = scan_recent(scan, lines);
	if (!last || kind_group(last->kind) != GROUP_COMPILE)
		return NULL;
	return last;
}

static bool is_users_file(const char *file)
{
	return file && (log_path_is_source(file) || !log_path_is_outside(file));
}

static bool read_unit(Scan *scan, Diagnostic *draft)
{
	if (log_path_is_source(draft->file))
		g_string_assign(scan->above.unit, log_path_name(draft->file));
	return true;
}

/* GCC lists the includes from the innermost outwards, and starts only the first line with "In".
 * Clang lists them the other way round, and starts each so. */
static bool read_included_from(Scan *scan, Diagnostic *draft)
{
	GString *includer = scan->above.includer;
	bool starts_with_in = g_str_has_prefix(draft->text, "In ");
	if (starts_with_in && !strstr(scan->above.previous->str, "In file included from"))
		g_string_truncate(includer, 0);

	if (!log_path_is_outside(draft->file) && (starts_with_in || !includer->len))
		g_string_printf(includer, "%s:%u", draft->file, draft->line);
	return read_unit(scan, draft);
}

static void set_includer(Scan *scan, Diagnostic *draft)
{
	if (!draft->file || log_path_is_source(draft->file) || !log_path_is_outside(draft->file))
		return;

	Diagnostic place = { 0 };
	scan_refine(scan, &place, "place", scan->above.includer->str);
	draft->includer = place.file;
	draft->includer_line = place.line;
}

/* MSVC names the source after an error in a header. */
static bool read_unit_after(Scan *scan, Diagnostic *draft)
{
	Diagnostic *error = recent_compile_error(scan, NOTE_REACH_LINES);
	if (!error)
		return true;

	error->unit = scan_keep(scan, log_path_name(draft->file));
	if (!error->includer && !log_path_is_outside(draft->file))
		error->includer = scan_keep(scan, draft->file);
	return true;
}

/* GCC lists the instantiations before the error, from the innermost outwards. */
static bool read_required_from(Scan *scan, Diagnostic *draft)
{
	if (!scan->above.origin->len && is_users_file(draft->file))
		g_string_printf(scan->above.origin, "%s:%u:%u", draft->file, draft->line, draft->column);
	return read_unit(scan, draft);
}

static bool read_new_scope(Scan *scan, Diagnostic *draft)
{
	g_string_truncate(scan->above.origin, 0);
	return read_unit(scan, draft);
}

/* Clang, MSVC and nvcc list them after it. */
static bool read_instantiation_note(Scan *scan, Diagnostic *draft)
{
	Diagnostic *error = recent_compile_error(scan, INSTANTIATION_REACH_LINES);
	if (!error)
		return true;
	scan_read_on(scan, scan->line.number);

	/* The steps of an instantiation inside a library tell the reader nothing. */
	if (is_users_file(draft->file) && draft->message != draft->text)
		notes_add(scan, draft);

	/* Move an error in a system header to the user's line that instantiated the template. */
	bool in_system_header = error->file && !is_users_file(error->file);
	if (error->kind == KIND_COMPILE_ERROR && in_system_header && is_users_file(draft->file)) {
		error->file = scan_keep(scan, draft->file);
		error->line = draft->line;
		error->column = draft->column;
		error->source = NULL;
	}

	if (!error->unit && log_path_is_source(draft->file))
		error->unit = scan_keep(scan, log_path_name(draft->file));
	return true;
}

/* MSBuild gives a note's place a line of its own. */
static bool read_note_under_place(Scan *scan, Diagnostic *draft)
{
	if (!scan_refine(scan, draft, "note-place", scan->above.previous->str))
		return false;
	return read_instantiation_note(scan, draft);
}

/* For a vexing parse, GCC and Clang point at the parenthesis after the variable's name. */
static void set_source(Scan *scan, Diagnostic *error, const char *source)
{
	error->source = scan_keep(scan, source);
	if (error->kind != KIND_VEXING_PARSE || error->name)
		return;
	if (!error->column || error->column > strlen(source) || source[error->column - 1] != '(')
		return;

	const char *end = source + error->column - 1;
	while (end > source && end[-1] == ' ')
		end--;
	const char *start = end;
	while (start > source && (g_ascii_isalnum(start[-1]) || start[-1] == '_'))
		start--;
	if (start < end)
		error->name = scan_keep(scan, scan_hold(scan, g_strndup(start, end - start)));
}

static bool read_numbered_source(Scan *scan, Diagnostic *draft)
{
	Diagnostic *error = scan_recent(scan, SOURCE_REACH_LINES);
	const char *bar = strstr(scan->line.text, "| ");
	if (error && !error->source && bar && draft->line && error->line == draft->line)
		set_source(scan, error, bar + 2);
	return true;
}

/* Without line numbers, the code is the line above the caret. */
static bool read_caret(Scan *scan, G_GNUC_UNUSED Diagnostic *draft)
{
	Diagnostic *error = recent_compile_error(scan, CARET_LINES);
	if (!error || error->source || scan->line.number - error->log_line != CARET_LINES)
		return true;

	const char *code = scan->above.previous->str;
	size_t log_indent = MIN(error->indent, strspn(code, " "));
	set_source(scan, error, code + log_indent);
	return true;
}

static bool read_compile_error(Scan *scan, Diagnostic *draft)
{
	/* An error that names no source file belongs to the last one that was named. */
	GString *unit = scan->above.unit;
	if (!draft->unit && draft->file && log_path_is_source(draft->file))
		draft->unit = draft->file;
	if (draft->unit)
		g_string_assign(unit, log_path_name(draft->unit));

	draft->unit = NULL;
	if (unit->len && kind_group(draft->kind) != GROUP_LINK)
		draft->unit = unit->str;

	/* Move an error in a system header to the user's line that instantiated the template. */
	GString *origin = scan->above.origin;
	if (origin->len && draft->kind == KIND_COMPILE_ERROR && !is_users_file(draft->file))
		rule_match(rules_of("place")->pdata[0], origin->str, scan->captures, draft);
	g_string_truncate(origin, 0);

	set_includer(scan, draft);
	return true;
}

static bool read_in_compile_step(Scan *scan, G_GNUC_UNUSED Diagnostic *draft)
{
	if (!scan->open_step)
		return false;

	const Diagnostic *failure = scan->open_step->failure;
	return failure && failure->output && log_path_is_object(failure->output);
}

/* The notes and instantiations that follow are the warning's, and not those of the last error. */
static bool read_warning(Scan *scan, G_GNUC_UNUSED Diagnostic *draft)
{
	g_string_truncate(scan->above.origin, 0);
	if (recent_compile_error(scan, INT_MAX))
		scan->last = NULL;
	return true;
}

static bool read_crash_place(Scan *scan, Diagnostic *draft)
{
	Diagnostic *crash = recent_compile_error(scan, CRASH_PLACE_REACH_LINES);
	if (crash && !crash->file) {
		crash->file = scan_keep(scan, draft->file);
		crash->line = draft->line;
	}
	return true;
}

/* MSVC's C2220 only says that the next warning counts as an error. */
static bool read_msvc_warning(Scan *scan, Diagnostic *draft)
{
	Diagnostic *error = recent_compile_error(scan, WARNING_REACH_LINES);
	if (error && g_strcmp0(error->code, "C2220") == 0 && !error->name && !draft->flagged) {
		error->name = scan_keep(scan, draft->code);
		error->message = scan_keep(scan, draft->message);
		error->file = scan_keep(scan, draft->file);
		error->line = draft->line;
		error->column = draft->column;
	} else {
		read_warning(scan, draft);
	}

	if (draft->role == ROLE_CONTEXT)
		return true;
	return read_compile_error(scan, draft);
}

/* C2228 says that the left of a dot is no class. A note that it is a function shows why: the
 * variable's declaration was a vexing parse. */
static bool read_function_type_note(Scan *scan, G_GNUC_UNUSED Diagnostic *draft)
{
	Diagnostic *error = recent_compile_error(scan, NOTE_REACH_LINES);
	if (error && g_strcmp0(error->code, "C2228") == 0)
		error->kind = KIND_VEXING_PARSE;
	return true;
}

const NamedReader compile_readers[] = {
	{ "unit", read_unit },
	{ "included-from", read_included_from },
	{ "unit-after", read_unit_after },
	{ "new-scope", read_new_scope },
	{ "required-from", read_required_from },
	{ "instantiation-note", read_instantiation_note },
	{ "note-under-place", read_note_under_place },
	{ "numbered-source", read_numbered_source },
	{ "caret", read_caret },
	{ "compile-error", read_compile_error },
	{ "in-compile-step", read_in_compile_step },
	{ "warning", read_warning },
	{ "crash-place", read_crash_place },
	{ "msvc-warning", read_msvc_warning },
	{ "function-type-note", read_function_type_note },
	{ NULL, NULL },
};
