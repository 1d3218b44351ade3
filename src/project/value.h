/* CMake's values, which are all text: lists, truth and versions. */
#pragma once

#include "base/base.h"

/* Steps through a list, empty elements included; an empty text has none. A ';' inside square
 * brackets does not divide, and "\;" reads as ';'.
 *     for (const char *rest = list_start(text); list_next(&rest, element);) ... */
const char *list_start(const char *text);
bool list_next(const char **rest, GString *element);

/* 1, ON, YES, TRUE or Y, in either case. */
bool value_is_on(const char *value);
/* NULL, "", 0, OFF, NO, FALSE, N, IGNORE, NOTFOUND or *-NOTFOUND. Much is neither on nor off. */
bool value_is_off(const char *value);

/* Below, at or above 0, like strcmp. Missing parts count as 0. */
int version_compare(const char *a, const char *b);
/* Whether `order`, from a comparison, fits LESS, LESS_EQUAL, EQUAL, GREATER_EQUAL or GREATER. */
bool order_satisfies(int order, const char *relation);

/* `path` made absolute from `base`, and tidied, as new text. */
char *path_resolve(const char *base, const char *path);
