/* CMake's variables: nested scopes over a cache. Entering a scope copies nothing: each name has a
 * stack of values, and a scope lists the names that it must pop. */
#pragma once

#include "base/base.h"

typedef struct Variables Variables;

Variables *variables_new(void);
void variables_free(Variables *variables);
/* About the memory that they take. */
size_t variables_size(const Variables *variables);

void variables_enter_scope(Variables *variables);
void variables_leave_scope(Variables *variables);

/* NULL when unset. A value lasts until its variable changes. */
const char *variables_get(const Variables *variables, const char *name);
const char *variables_get_normal(const Variables *variables, const char *name);
const char *variables_get_cached(const Variables *variables, const char *name);

/* These copy `value`; NULL unsets. */
void variables_set(Variables *variables, const char *name, const char *value);
void variables_set_in_parent(Variables *variables, const char *name, const char *value);
void variables_set_cached(Variables *variables, const char *name, const char *value);

/* Costs only the length of `text`, which must not lie in the value. `separator` goes between two
 * texts that are not empty. Returns the new length. */
size_t variables_append(Variables *variables, const char *name, const char *separator,
                        const char *text);

/* The names that have a value, sorted, in a new array. */
GPtrArray *variables_names(const Variables *variables, bool only_cached);
