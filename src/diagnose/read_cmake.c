/* CMake wraps a message's words and indents them under its heading, so the rules of the family
 * "cmake" see the body joined into one line. The same lines also meet the other rules, which is how
 * the failure of a tool that CMake quotes is found. */
#include "diagnose/paths.h"
#include "diagnose/readers.h"

#define MAX_BODY_BYTES (16 << 10)
#define PACKAGE_REACH_DIAGNOSTICS 4 /* how far back the name of a missing package is sought */

static bool is_cmake_module(const char *file)
{
	return strstr(file, "/Modules/") || strstr(file, "buildsystems/vcpkg.cmake");
}

static void open_message(Scan *scan, Diagnostic *error, const char *start)
{
	scan->cmake = (CMakeMessage){
		.open = true,
		.flat = g_str_has_suffix(start, "set to NOTFOUND."), /* which CMake does not indent */
		.indent = scan->indent,
		.error = error,
		.body = g_string_assign(scan->cmake.body, start),
	};
}

static bool read_cmake_error(Scan *scan, Diagnostic *draft)
{
	cmake_message_end(scan);
	const char *start = draft->message == draft->text ? "" : draft->message;
	draft->certain = true;
	open_message(scan, scan_add(scan, draft), start);
	draft->role = ROLE_CONTEXT;
	return true;
}

static bool read_cmake_warning(Scan *scan, Diagnostic *draft)
{
	cmake_message_end(scan);
	open_message(scan, NULL, g_str_has_suffix(draft->text, ":") ? "" : draft->text);
	return true;
}

/* The user's own call says more than a line of CMake's modules. */
static void read_frame(Scan *scan)
{
	Diagnostic *error = scan->cmake.error;
	Diagnostic frame = { 0 };
	if (!error || !error->file || !scan_refine(scan, &frame, "cmake-frame", scan->text->str))
		return;

	if (is_cmake_module(error->file) && !is_cmake_module(frame.file)) {
		error->file = scan_keep(scan, frame.file);
		error->line = frame.line;
	} else if (!error->includer && !log_path_is_outside(frame.file)) {
		error->includer = scan_keep(scan, frame.file);
		error->includer_line = frame.line;
	}
}

/* A paste may have lost the indentation, and then only the next message shows the end. */
static bool is_past_message(Scan *scan)
{
	CMakeMessage *message = &scan->cmake;
	if (scan->indent > message->indent)
		return false;

	if (!message->body->len)
		message->flat = true;
	if (!message->flat)
		return true;
	return scan_refine(scan, &(Diagnostic){ 0 }, "cmake-end", scan->text->str);
}

void cmake_message_continue(Scan *scan)
{
	CMakeMessage *message = &scan->cmake;
	if (!message->open || scan_refine(scan, &(Diagnostic){ 0 }, "powershell", scan->text->str))
		return;

	if (g_str_has_prefix(scan->text->str, "Call Stack ("))
		message->in_call_stack = true;
	else if (is_past_message(scan))
		cmake_message_end(scan);
	else if (message->in_call_stack)
		read_frame(scan);
	else if (message->body->len < MAX_BODY_BYTES)
		g_string_append_printf(message->body, " %s", scan->text->str);
}

void cmake_message_end(Scan *scan)
{
	CMakeMessage *message = &scan->cmake;
	Diagnostic *error = message->error;
	message->open = false;
	message->error = NULL;
	if (!error)
		return;

	g_string_replace(message->body, "  ", " ", 0);
	Diagnostic draft = *error;
	const char *body = g_strstrip(message->body->str);
	draft.message = *body ? body : error->text;
	scan_refine(scan, &draft, "cmake", draft.message);
	g_autofree Diagnostic *refined = diagnostic_copy(&draft, scan->strings, &scan->string_bytes);
	*error = *refined;
}

/* pkg_check_modules names the package only in the status lines before its error. */
static bool read_subject_from_above(Scan *scan, Diagnostic *draft)
{
	guint count = scan->diagnostics->len;
	for (guint back = 1; back <= MIN(count, PACKAGE_REACH_DIAGNOSTICS) && !draft->subject; back++) {
		const Diagnostic *above = scan->diagnostics->pdata[count - back];
		if (above->kind == KIND_PACKAGE_NOT_FOUND)
			draft->subject = above->subject;
	}
	return true;
}

static bool read_from_find_program(G_GNUC_UNUSED Scan *scan, Diagnostic *draft)
{
	return g_strcmp0(draft->function, "find_program") == 0;
}

static bool read_download_start(Scan *scan, Diagnostic *draft)
{
	g_string_assign(scan->above.download, draft->subject);
	return true;
}

static bool read_download_address(Scan *scan, Diagnostic *draft)
{
	if (!draft->subject && scan->above.download->len)
		draft->subject = scan->above.download->str;
	return true;
}

/* After a toolchain file has failed, CMake goes on to say that it has no compiler. */
static bool read_first_error(Scan *scan, Diagnostic *draft)
{
	FOR_EACH (const Diagnostic *, earlier, scan->pending)
		if (earlier->certain)
			return earlier->order == draft->order;
	return true;
}

const NamedReader cmake_readers[] = {
	{ "cmake-error", read_cmake_error },
	{ "cmake-warning", read_cmake_warning },
	{ "subject-from-above", read_subject_from_above },
	{ "from-find-program", read_from_find_program },
	{ "download-start", read_download_start },
	{ "download-address", read_download_address },
	{ "first-error", read_first_error },
	{ NULL, NULL },
};
