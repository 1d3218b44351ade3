/* Linkers spread the user of a symbol over the lines before or after its name. */
#include "base/object_path.h"
#include "diagnose/paths.h"
#include "diagnose/readers.h"
#include "diagnose/steps.h"

#define PROVIDER_REACH_LINES 3  /* from a symbol's error down to the library that has it */
#define MAX_CRASH_DIAGNOSTICS 4 /* that Clang prints for one crash */

/* Splits an archive from its member: "libnet.a(conn.o)", with Apple's "libnet.a[3](conn.o)" and
 * nvlink's "libnet.a:conn.o". */
static void split_member(Scan *scan, Diagnostic *draft)
{
	if (draft->object)
		rule_match(rules_of("member")->pdata[0], draft->object, scan->captures, draft);

	/* Under MinGW, CMake packs a target's own objects into one archive. */
	if (draft->library && g_str_equal(log_path_name(draft->library), "objects.a")) {
		g_autofree char *folder =
			g_strndup(draft->library, strlen(draft->library) - strlen("objects.a"));
		draft->object = scan_hold(scan, g_strconcat(folder, draft->object, NULL));
		draft->library = NULL;
	}
}

static bool read_member(Scan *scan, Diagnostic *draft)
{
	split_member(scan, draft);
	return true;
}

static bool read_in_function(Scan *scan, Diagnostic *draft)
{
	g_string_assign(scan->above.object, draft->object);
	g_string_assign(scan->above.function, draft->function);
	return true;
}

/* GNU ld's place, in `output`, is any of "a.o:a.c:(.text+0x5)", "a.c:7" and "liba.so". */
static bool read_gnu_reference(Scan *scan, Diagnostic *draft)
{
	const Rule *rule = draft->rule;
	if (draft->output)
		scan_refine(scan, draft, "gnu-place", draft->output);
	draft->rule = rule;
	draft->output = NULL;
	if (!draft->object && !draft->library && scan->above.object->len) {
		draft->object = scan->above.object->str;
		draft->function = scan->above.function->str;
	}

	if (strstr(draft->text, "gold") || strstr(draft->text, ": error: "))
		draft->tool = "ld.gold";
	split_member(scan, draft);
	return true;
}

/* lld and ld64 list a symbol's uses below its error. This gives the diagnostic that the next use is
 * to fill: the error itself while it has no use, and then a copy of it for each further one. */
static Diagnostic *next_use(Scan *scan, bool starts_use)
{
	Diagnostic *last = scan_recent(scan, SCAN_CONTEXT_LINES);
	if (!last || !last->symbol || scan_is_full(scan))
		return NULL;

	bool is_filled = last->object || last->library || (starts_use && last->file);
	if (!is_filled)
		return last;

	Diagnostic copy = *last;
	copy.object = NULL;
	copy.library = NULL;
	copy.function = NULL;
	copy.file = NULL;
	copy.line = 0;
	copy.notes = NULL;
	copy.log_line = scan->line.number;
	return scan_add(scan, &copy);
}

static bool read_use(Scan *scan, Diagnostic *draft)
{
	Diagnostic *last = scan_recent(scan, SCAN_CONTEXT_LINES);
	if (last && !last->target && draft->object)
		last->target = scan_keep(scan, scan_hold(scan, object_path_target(draft->object)));
	if (!last || !last->symbol)
		return false;

	split_member(scan, draft);
	Diagnostic *use = next_use(scan, draft->file != NULL);
	if (use && draft->file) {
		use->file = scan_keep(scan, draft->file);
		use->line = draft->line;
	}

	if (use && (draft->object || draft->library)) {
		use->object = scan_keep(scan, draft->object);
		use->library = scan_keep(scan, draft->library);
		use->function = scan_keep(scan, draft->function);
	}
	return true;
}

static bool read_apple_use(Scan *scan, Diagnostic *draft)
{
	const Diagnostic *last = scan_recent(scan, 1);
	if (!last || g_strcmp0(last->tool, "ld64") != 0)
		return false;
	return read_use(scan, draft);
}

static bool read_skipped_library(Scan *scan, Diagnostic *draft)
{
	g_string_assign(scan->above.skipped_library, draft->subject);
	return true;
}

/* A library that was there, but for another architecture, is not missing. */
static bool read_was_skipped(Scan *scan, Diagnostic *draft)
{
	return draft->subject && g_str_equal(scan->above.skipped_library->str, draft->subject);
}

/* GNU ld names the library that has the symbol on the next line. */
static bool read_names_provider(Scan *scan, Diagnostic *draft)
{
	Diagnostic *last = scan_recent(scan, PROVIDER_REACH_LINES);
	if (last && last->symbol)
		last->name = scan_keep(scan, log_path_name(draft->subject));
	return true;
}

/* Where link.exe's other messages have the object, its last one has the output. */
static bool read_link_output(G_GNUC_UNUSED Scan *scan, Diagnostic *draft)
{
	draft->output = draft->object;
	if (g_strcmp0(draft->output, "LINK") == 0)
		draft->output = NULL;
	draft->object = NULL;
	return true;
}

/* Clang words the crash of a linker like one of its own, and only then says whose it was. */
static void blame_crash_on_linker(Scan *scan)
{
	guint count = scan->diagnostics->len;
	for (guint back = 1; back <= MIN(count, MAX_CRASH_DIAGNOSTICS); back++) {
		Diagnostic *above = scan->diagnostics->pdata[count - back];
		if (above->kind != KIND_COMPILER_CRASH || above->file)
			break;
		above->kind = KIND_LINK_ERROR;
		above->unit = NULL;
	}
}

static bool read_link_end(Scan *scan, Diagnostic *draft)
{
	if (strstr(draft->text, "due to signal"))
		blame_crash_on_linker(scan);
	steps_end_link(scan, draft);
	g_string_truncate(scan->above.object, 0);
	g_string_truncate(scan->above.skipped_library, 0);
	return true;
}

void link_blame_needed_library(Scan *scan, const Diagnostic *error)
{
	if (error->kind != KIND_UNDEFINED_SYMBOL || !error->library)
		return;

	guint count = scan->diagnostics->len;
	for (guint back = 1; back <= MIN(count, SCAN_CONTEXT_LINES); back++) {
		Diagnostic *above = scan->diagnostics->pdata[count - back];
		if (above->kind == KIND_LIBRARY_NOT_FOUND && above->library &&
		    g_str_equal(log_path_name(above->library), log_path_name(error->library)))
			above->role = ROLE_FAULT;
	}
}

const NamedReader link_readers[] = {
	{ "member", read_member },
	{ "in-function", read_in_function },
	{ "gnu-reference", read_gnu_reference },
	{ "use", read_use },
	{ "apple-use", read_apple_use },
	{ "skipped-library", read_skipped_library },
	{ "was-skipped", read_was_skipped },
	{ "names-provider", read_names_provider },
	{ "link-output", read_link_output },
	{ "link-end", read_link_end },
	{ NULL, NULL },
};
