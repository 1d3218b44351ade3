/* Gate 1: a program has one copy of anything with state. */
#pragma once

#include "fix/context.h"

typedef struct Copies Copies;

Copies *copies_new(const FixContext *context);
/* For the model of another configuration, which must outlive it. */
Copies *copies_new_for(const FixContext *context, const Project *project);
void copies_free(Copies *copies);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Copies, copies_free)

/* Whether a source of the library has data that can change. */
bool copies_matter(Copies *copies, const Target *library);

/* Why `user` must not get that library or that file, in the report's pool; NULL if it may. The
 * targets are those of `patched`: the model with the patch, or the view's for a link that is not
 * written yet. */
const char *copies_bar_library(Copies *copies, const Project *patched, const Target *user,
                               const Target *library);
const char *copies_bar_file(Copies *copies, const Project *patched, const Target *user,
                            const char *file);
