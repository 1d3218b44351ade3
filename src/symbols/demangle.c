#include "symbols/demangle.h"

#include "base/process.h"
#include "symbols/tool.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

enum {
	/* Back-references let a short name stand for gigabytes. Past this it stays mangled. */
	LONGEST_READABLE_NAME = 1 << 16,
	LONGEST_MSVC_NAME = 4096, /* MSVC itself writes a hash for a longer one */
	COMMAND_BYTES = 96 << 10,
	UNDNAME_SECONDS = 30,
};

typedef struct {
	GString *text;
	jmp_buf give_up;
} Printer;

static void print_piece(const char *piece, size_t length, void *data)
{
	Printer *printer = data;
	g_string_append_len(printer->text, piece, (gssize)length);
	/* The callback interface allocates nothing, so nothing is lost by leaving it. */
	if (printer->text->len > LONGEST_READABLE_NAME)
		longjmp(printer->give_up, 1);
}

static bool print_itanium(const char *name, GString *text)
{
	Printer printer = { .text = text };
	if (setjmp(printer.give_up))
		return false;
	return cplus_demangle_v3_callback(name, DMGL_PARAMS | DMGL_ANSI, print_piece, &printer);
}

static char *demangle_itanium(const char *name)
{
	const char *mangled = name + g_str_has_prefix(name, "__Z"); /* Mach-O */
	g_autoptr(GString) text = g_string_new(NULL);
	bool done = g_str_has_prefix(mangled, "_Z") && print_itanium(mangled, text);
	return g_strdup(done ? text->str : name);
}

static const char *msvc_name(const char *name)
{
	name += g_str_has_prefix(name, "__imp_") ? strlen("__imp_") : 0;
	return *name == '?' && strlen(name) <= LONGEST_MSVC_NAME && !strchr(name, '\n') ? name : NULL;
}

/* For each name llvm-undname prints that name, its readable form if it has one, and a blank line.
 * `slots` point at the strings to replace. */
static void run_undname(const char *program, const GPtrArray *slots)
{
	g_autoptr(GPtrArray) argv = g_ptr_array_new();
	g_ptr_array_add(argv, (char *)program);
	FOR_EACH (char **, slot, slots)
		g_ptr_array_add(argv, (char *)msvc_name(*slot));
	g_ptr_array_add(argv, NULL);
	g_autoptr(GString) output = g_string_new(NULL);
	ProcessOptions options = {
		.deadline = g_get_monotonic_time() + UNDNAME_SECONDS * G_TIME_SPAN_SECOND,
		.output = output,
	};
	process_run((const char *const *)argv->pdata, &options, NULL);
	char *rest = output->str;

	FOR_EACH (char **, slot, slots) {
		if (g_strcmp0(strsep(&rest, "\n"), msvc_name(*slot)) != 0)
			return;
		const char *readable = strsep(&rest, "\n");
		if (!readable || !*readable)
			continue;

		bool imported = **slot == '_';
		g_free(*slot);
		*slot = g_strconcat(imported ? "__declspec(dllimport) " : "", readable, NULL);
		strsep(&rest, "\n");
	}
}

static void demangle_msvc(GPtrArray *names)
{
	g_autofree char *program = NULL;
	for (guint next = 0; next < names->len;) {
		g_autoptr(GPtrArray) slots = g_ptr_array_new();
		for (size_t bytes = 0; next < names->len && bytes < COMMAND_BYTES; next++) {
			if (msvc_name(names->pdata[next])) {
				g_ptr_array_add(slots, &names->pdata[next]);
				bytes += strlen(names->pdata[next]) + 1;
			}
		}

		if (!slots->len || (!program && !(program = tool_find("llvm-undname"))))
			return;
		run_undname(program, slots);
	}
}

GPtrArray *demangle_all(const GPtrArray *names)
{
	GPtrArray *readable = g_ptr_array_new_full(names->len, g_free);
	FOR_EACH (const char *, name, names)
		g_ptr_array_add(readable, demangle_itanium(name));
	demangle_msvc(readable);
	return readable;
}

char *demangle(const char *name)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_ptr_array_add(names, (char *)name);
	g_autoptr(GPtrArray) readable = demangle_all(names);
	return g_ptr_array_steal_index(readable, 0);
}
