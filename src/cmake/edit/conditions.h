/* The conditions under which a command runs. edit.h has the part that the fixers use. */
#pragma once

#include "cmake/edit/calls.h"
#include "cmake/edit/edit.h"

#define PLATFORM_NAMES \
	"WIN32 UNIX APPLE LINUX MSVC MINGW CMAKE_SYSTEM_NAME CMAKE_SYSTEM CMAKE_HOST_SYSTEM_NAME " \
	"CMAKE_HOST_WIN32 CMAKE_HOST_UNIX CMAKE_HOST_APPLE"

struct ConditionReader {
	SourceTree *tree;
	const Project *project;
	Scripts *scripts;
	GHashTable *assignments; /* a variable to a GArray of CallText that set it; NULL until needed */
};

/* Appends the conditions in the command's own file or function. */
void conditions_add_at(GPtrArray *conditions, const CallText *written);

/* A new array of Condition: those of `call` and of every frame and folder around it. */
GPtrArray *conditions_of_call(Scripts *scripts, const Project *project, const Call *call);

/* The option that a text such as WITH_${NAME} means: the only one that fits, or the one whose
 * variable part is in `subject`. NULL if there is none. */
const Option *option_with_computed_name(const Project *project, const char *text,
                                        const char *subject);
/* Adds such options of the loop or function around `written`, which is the command of `frame`. */
void conditions_add_computed(GPtrArray *conditions, const Project *project, const CallText *written,
                             const Call *frame);

/* New text for an if() that holds where all `conditions` do. */
char *conditions_join(const GPtrArray *conditions);

/* New text for an if() that holds where `text` does not. */
char *condition_opposite(const char *text);

/* The if() with that text, as the only command of a new file. */
CmakeFile *condition_parse(const char *text);
