/* Linking is not enough to choose: a test double, a weak copy and a static twin all link. */
#pragma once

#include "fix/context.h"

/* How well `library` suits `user`, from what the project's other targets do and from what the
 * library is. Higher is better; only differences mean something. */
int link_score(const FixContext *context, const Target *user, const Target *library);

/* Whether CMake would refuse the link: only static libraries may form a cycle. */
bool link_is_impossible(const Project *project, const Target *user, const Target *library);

/* How many targets link `library` directly; with `folder`, only those declared there. */
unsigned library_count_users(const Project *project, const Target *library, const char *folder);

bool looks_like_test_double(const char *name);
