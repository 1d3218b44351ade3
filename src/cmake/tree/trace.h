/* Steps through CMake's json-v1 trace, and keeps the stack of calls. */
#pragma once

#include "cmake/tree/build_tree.h"
#include "project/project.h"

typedef struct Trace Trace;

/* The Calls that it makes belong to `project`. */
Trace *trace_open(const char *path, const BuildTree *tree, Project *project, GError **error);
void trace_free(Trace *trace);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Trace, trace_free)

/* The functions below speak of the command that this arrives at. */
bool trace_next(Trace *trace);

/* In lower case. */
const char *trace_command(const Trace *trace);
/* Whether a function or macro has that name by now. A built-in one is then at "_name". */
bool trace_defines(const Trace *trace, const char *command);
/* Whether its line of JSON holds `text`; far cheaper than a look at the arguments. */
bool trace_mentions(const Trace *trace, const char *text);
/* The arguments with their variables expanded, and lists not yet split. */
const char *const *trace_words(Trace *trace);
const Call *trace_call(Trace *trace);

/* The absolute folder of the CMakeLists.txt that is running, and how many folders enclose it. */
const char *trace_folder(const Trace *trace);
guint trace_folder_depth(const Trace *trace);
