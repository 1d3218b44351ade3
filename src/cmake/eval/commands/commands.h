/* CMake's built-in commands. Each file here has a table of them, which ends with an empty row. */
#pragma once

#include "cmake/eval/interpreter.h"

typedef struct {
	const char *names; /* with spaces between them */
	void (*run)(Evaluator *ev, const Words *args);
} Builtin;

extern const Builtin control_commands[], file_commands[], find_commands[], folder_commands[],
	list_commands[], math_commands[], path_commands[], property_commands[], string_commands[],
	target_commands[], variable_commands[];

/* Runs the row that the first argument names, or notes that there is none. */
void run_subcommand(Evaluator *ev, const Builtin *subcommands, const Words *args);
void run_declaring(Evaluator *ev, const DeclaringCommand *command, const Words *args);
void run_nothing(Evaluator *ev, const Words *args);

/* What commands of different files share. */

/* Like set(CACHE) without FORCE. An `option` is listed in the model. */
void declare_cached(Evaluator *ev, const char *name, const char *value, bool option);
/* Makes a new folder the current one; folder_run() then runs its CMakeLists.txt and leaves it. */
void folder_enter(Evaluator *ev, const char *source, const char *binary);
void folder_run(Evaluator *ev, const Script *script);
/* The properties that a folder hands to its subfolders and new targets. */
extern const char *const folder_options[2];
/* Runs a file as include() does. False if it is missing. */
bool include_file(Evaluator *ev, const char *path);
/* The path of <name>.cmake in CMAKE_MODULE_PATH, or NULL. */
char *find_module(const Evaluator *ev, const char *name);
/* The part of `path` as seen from `base`, with ".." where needed. Both are absolute. */
char *path_relative(const char *base, const char *path);
#define DIGESTS "MD5 SHA1 SHA256 SHA384 SHA512"
/* The digest that string(<name>) and file(<name>) give. */
char *digest_named(const char *name, const void *bytes, size_t length);
/* `action` is TOLOWER, TOUPPER, STRIP, GENEX_STRIP, MAKE_C_IDENTIFIER, HEX or a digest. */
char *text_converted(const char *action, const char *text);

/* `kind` is GLOBAL, DIRECTORY, TARGET and so on. A NULL value unsets; a NULL separator replaces. */
void property_put(Evaluator *ev, const char *kind, const char *owner, const char *name,
                  const char *value, const char *separator);
const char *property_get(const Evaluator *ev, const char *kind, const char *owner,
                         const char *name);
/* From name to GString; NULL if the owner has none. */
GHashTable *properties_of(const Evaluator *ev, const char *kind, const char *owner);
