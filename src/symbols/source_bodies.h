/* Questions about what definitions hold, which an outline leaves out. */
#pragma once

#include "symbols/source_outline.h"

/* Whether the file defines data that can change, so that two copies of it can come to differ. */
bool outline_has_state(const Outline *outline);
/* Whether it is such data, or a function with a static variable. */
bool entity_has_state(const Outline *outline, const Entity *entity);

/* Whether two definitions have the same text, comments and layout apart. */
bool definitions_read_alike(const Outline *one_file, const Entity *one, const Outline *other_file,
                            const Entity *other);

/* Whether a function only returns a constant or nothing, whatever it is given. */
bool definition_is_canned(const Outline *outline, const Entity *function);

/* Whether the function's body names the macro, in its code or in an #if. */
bool body_depends_on(const Outline *outline, const Entity *function, const char *macro);

/* Whether a function's body in the file has a declaration of the function `name`. */
bool outline_declares_in_body(const Outline *outline, const char *name);

/* Whether an #if about `macro` chooses among forms of a class or an alias, or adds data to it. */
bool type_depends_on(const Outline *outline, const Entity *type, const char *macro);
