/* The trace has a line of JSON for each command that ran. It gives the command's `frame`, its depth
 * within its folder, but neither its caller nor its folder; this file works out both.
 *
 * Say that net/CMakeLists.txt calls my_library() at frame 1, and add_library() follows at frame 2.
 * The folder's stack then holds both lines, and the first is the second's caller. A later line at
 * frame 1 of another file means that we have entered a subfolder, or are back in an outer one.
 *
 * A large project runs a million commands, and few matter. So a line is only skimmed for its
 * command and depth, and parsed when it, or a call below it, is wanted. */
#include "cmake/tree/trace.h"

#include "base/files.h"
#include "base/json.h"
#include "project/value.h"

#include <stdlib.h>

typedef struct {
	const char *start;
	size_t length;
	const Call *call; /* once it has been asked for */
} Line;

typedef struct {
	char *list_file; /* its CMakeLists.txt, in JSON's spelling */
	char *path;
	guint base;    /* the depth of the add_subdirectory that led here */
	GArray *stack; /* of Line: the running command of each frame */
	bool probe;    /* the project of a try_compile, which newer versions trace too */
} Folder;

struct Trace {
	const BuildTree *tree;
	Project *project;
	GMappedFile *file;
	const char *rest, *end;
	GPtrArray *folders; /* of Folder, outermost first */
	Line line;
	GString *command;
	GStrv words;
	GHashTable *defined; /* the names of functions and macros, in lower case */
};

/* The built-in commands that run further commands in the same folder. */
static const char *const calling_commands[] = {
	"include", "find_package", "project", "enable_language", "cmake_language", NULL,
};

static void free_folder(void *data)
{
	Folder *folder = data;
	g_free(folder->list_file);
	g_free(folder->path);
	g_array_unref(folder->stack);
	g_free(folder);
}

Trace *trace_open(const char *path, const BuildTree *tree, Project *project, GError **error)
{
	GMappedFile *file = g_mapped_file_new(path, false, error);
	if (!file)
		return NULL;

	Trace *trace = g_new0(Trace, 1);
	trace->tree = tree;
	trace->project = project;
	trace->file = file;

	size_t length = g_mapped_file_get_length(file);
	trace->rest = length ? g_mapped_file_get_contents(file) : "";
	trace->end = trace->rest + length;

	trace->folders = g_ptr_array_new_with_free_func(free_folder);
	trace->command = g_string_new(NULL);
	trace->defined = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return trace;
}

void trace_free(Trace *trace)
{
	g_mapped_file_unref(trace->file);
	g_ptr_array_unref(trace->folders);
	g_string_free(trace->command, true);
	g_strfreev(trace->words);
	g_hash_table_unref(trace->defined);
	g_free(trace);
}

/* What follows `key`. Inside a JSON string a quote is escaped, so no argument can look like one. */
static const char *skim(const Line *line, const char *key)
{
	const char *found = memmem(line->start, line->length, key, strlen(key));
	return found ? found + strlen(key) : NULL;
}

static guint skim_number(const Line *line, const char *key)
{
	const char *digits = skim(line, key);
	return digits ? strtoul(digits, NULL, 10) : 0;
}

/* Still in JSON's spelling, which is enough to compare by. */
static char *skim_string(const Line *line, const char *key)
{
	const char *start = skim(line, key);
	if (!start)
		return g_strdup("");

	const char *end = memchr(start, '"', line->start + line->length - start);
	if (!end)
		return g_strdup("");
	return g_strndup(start, end - start);
}

static char *skim_file(const Line *line)
{
	return skim_string(line, ",\"file\":\"");
}

static cJSON *parse(const Line *line)
{
	return json_parse(line->start, line->length, NULL);
}

static const char *file_of(const cJSON *json)
{
	const char *file = json_get_string(json, "file");
	return file ? file : "";
}

static Folder *innermost(const Trace *trace)
{
	if (!trace->folders->len)
		return NULL;
	return trace->folders->pdata[trace->folders->len - 1];
}

static void enter_folder(Trace *trace, guint base, bool probe)
{
	g_autoptr(cJSON) json = parse(&trace->line);
	Folder *folder = g_new(Folder, 1);
	*folder = (Folder){ .list_file = skim_file(&trace->line),
		                .path = g_path_get_dirname(file_of(json)),
		                .base = base,
		                .stack = g_array_new(false, true, sizeof(Line)),
		                .probe = probe };
	g_ptr_array_add(trace->folders, folder);
}

/* Before CMake 3.24 a line has only its depth within its folder. It can belong to a folder if it
 * is that folder's own file, follows a command of the same file, or begins the body of a call. */
static bool may_run_in(const Folder *folder, const Line *line, guint frame, bool after_call)
{
	g_autofree char *file = skim_file(line);
	if (frame == 1)
		return g_str_equal(file, folder->list_file) || skim(line, ",\"defer\":");
	if (frame > folder->stack->len)
		return after_call && frame == folder->stack->len + 1;

	g_autofree char *sibling = skim_file(&g_array_index(folder->stack, Line, frame - 1));
	return g_str_equal(file, sibling);
}

/* Leaves or enters folders until the innermost is that of the current line. `previous` is the
 * command before it. */
static void find_folder(Trace *trace, guint frame, const char *previous)
{
	const char *built_in = previous;
	if (*built_in == '_')
		built_in++;
	bool after_call = trace_defines(trace, previous) || g_strv_contains(calling_commands, built_in);

	/* Since CMake 3.24 a line has its depth from the very top too, which tells the folder's. */
	guint depth = skim_number(&trace->line, ",\"global_frame\":");
	guint base = depth > frame ? depth - frame : 0;

	for (guint i = trace->folders->len; i > 0; i--) {
		const Folder *folder = trace->folders->pdata[i - 1];
		if (depth && folder->base != base)
			continue;

		bool is_certain = depth && frame > 1;
		bool is_innermost = i == trace->folders->len;
		if (is_certain || may_run_in(folder, &trace->line, frame, after_call && is_innermost)) {
			g_ptr_array_set_size(trace->folders, (int)i);
			return;
		}
	}

	const Folder *outer = innermost(trace);
	if (!outer)
		enter_folder(trace, base, false);
	else if (frame == 1)
		enter_folder(trace, base, outer->probe || g_str_has_prefix(built_in, "try_"));
}

/* Scripts that fill the cache run before the top CMakeLists.txt. */
static bool is_before_project(const Trace *trace)
{
	return !trace->folders->len && !skim(&trace->line, "/CMakeLists.txt\",\"frame\":");
}

/* Returns whether the line is a command of the project. */
static bool read_line(Trace *trace)
{
	guint frame = skim_number(&trace->line, ",\"frame\":");
	if (!frame || is_before_project(trace))
		return false;

	find_folder(trace, frame, trace->command->str);
	g_autofree char *command = skim_string(&trace->line, ",\"cmd\":\"");
	g_string_assign(trace->command, command);
	g_string_ascii_down(trace->command);

	Folder *folder = innermost(trace);
	g_array_set_size(folder->stack, MIN(frame - 1, folder->stack->len));
	g_array_append_val(folder->stack, trace->line);
	if (folder->probe)
		return false;

	if (g_str_equal(trace->command->str, "function") || g_str_equal(trace->command->str, "macro")) {
		g_autofree char *name = skim_string(&trace->line, "\"args\":[\"");
		g_hash_table_add(trace->defined, g_ascii_strdown(name, -1));
	}
	return true;
}

bool trace_next(Trace *trace)
{
	g_clear_pointer(&trace->words, g_strfreev);
	for (const char *end; (end = memchr(trace->rest, '\n', trace->end - trace->rest));) {
		trace->line = (Line){ trace->rest, end - trace->rest, NULL };
		trace->rest = end + 1;
		if (read_line(trace))
			return true;
	}
	return false;
}

const char *trace_command(const Trace *trace)
{
	return trace->command->str;
}

bool trace_defines(const Trace *trace, const char *command)
{
	return g_hash_table_contains(trace->defined, command);
}

bool trace_mentions(const Trace *trace, const char *text)
{
	return skim(&trace->line, text);
}

static GStrv read_arguments(const cJSON *json, bool split)
{
	g_autoptr(GStrvBuilder) arguments = g_strv_builder_new();
	g_autoptr(GString) element = g_string_new(NULL);
	const cJSON *list = json_get(json, "args"), *argument;
	cJSON_ArrayForEach(argument, list)
	{
		const char *text = cJSON_IsString(argument) ? argument->valuestring : "";
		if (!split) {
			g_strv_builder_add(arguments, text);
			continue;
		}

		for (const char *rest = list_start(text); list_next(&rest, element);)
			if (element->len)
				g_strv_builder_add(arguments, element->str);
	}
	return g_strv_builder_end(arguments);
}

const char *const *trace_words(Trace *trace)
{
	if (!trace->words) {
		g_autoptr(cJSON) json = parse(&trace->line);
		trace->words = read_arguments(json, false);
	}
	return (const char *const *)trace->words;
}

static const Call *new_call(const Trace *trace, const Line *line, const Call *caller)
{
	g_autoptr(cJSON) json = parse(line);
	g_autofree char *spelled = skim_string(line, ",\"cmd\":\"");
	g_autofree char *command = g_ascii_strdown(spelled, -1);
	g_autofree char *file = build_tree_model_path(trace->tree, trace_folder(trace), file_of(json));
	g_auto(GStrv) arguments = read_arguments(json, true);
	return project_new_call(trace->project, command, file, json_get_integer(json, "line"),
	                        (const char *const *)arguments, caller);
}

const Call *trace_call(Trace *trace)
{
	GArray *stack = innermost(trace)->stack;
	const Call *caller = NULL;
	for (guint i = 0; i < stack->len; i++) {
		Line *line = &g_array_index(stack, Line, i);
		if (!line->call)
			line->call = new_call(trace, line, caller);
		caller = line->call;
	}
	return caller;
}

const char *trace_folder(const Trace *trace)
{
	return innermost(trace)->path;
}

guint trace_folder_depth(const Trace *trace)
{
	return trace->folders->len - 1;
}
