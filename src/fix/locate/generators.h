/* Which commands make a header while the project builds, and which targets run them. */
#pragma once

#include "project/project.h"

typedef struct {
	const Call *call; /* add_custom_command or add_custom_target */
	char *path;       /* absolute */
} Output;

/* The declared outputs of a project, which must outlive it. */
typedef struct Generators Generators;

Generators *generators_new(const Project *project);
void generators_free(Generators *generators);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Generators, generators_free)

bool generators_are_none(const Generators *generators);
/* A new array of the Outputs that `#include <header>` can mean. If none has the header's folders
 * too, those that have its name. */
GPtrArray *generators_find(const Generators *generators, const char *header);

/* Whether it is a step such as `docs` or `distclean`, which is only run by hand. It may name a
 * generated file, but no build should wait for it. */
bool target_is_chore(const Project *project, const Target *target);

/* Appends the Targets whose build runs `call`; those that do nothing else come first. */
void generators_add_makers(const Project *project, const Call *call, GPtrArray *makers);

/* A new array of the arguments that follow one of `keywords` in a generator's call. */
GPtrArray *generator_arguments(const Call *call, const char *keywords);
/* New text: `path` made absolute, from the build folder in which `call` runs. */
char *generator_path(const Project *project, const Call *call, const char *path);
/* Whether the compiler finds the absolute `path` as `header` under a model's include `folder`. */
bool generated_is_under(const Project *project, const char *path, const char *folder,
                        const char *header);
