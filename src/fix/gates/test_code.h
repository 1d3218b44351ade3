/* Gate 1: a product never gets test, example or benchmark code. All three are "test code" here. */
#pragma once

#include "fix/context.h"

typedef struct TestCode TestCode;

TestCode *test_code_new(const FixContext *context);
void test_code_free(TestCode *tests);

/* Targets may be of any model of the project, and are known by their names. */
bool test_code_has_target(TestCode *tests, const Target *target);
/* Whether tests link the library, and nothing else does. */
bool test_code_alone_links(TestCode *tests, const Target *library);
/* Whether libraries for tests compile the file, and nothing else does. */
bool test_code_alone_compiles(TestCode *tests, const char *file);
/* Whether a word of the name, such as "mock", or a folder of the path speaks of tests. */
bool test_code_is_suggested_by(const TestCode *tests, const char *name_or_path);

/* Why `user` must not get that library or that file, in the report's pool; NULL if it may. */
const char *test_code_bars_library(TestCode *tests, const Target *user, const Target *library);
const char *test_code_bars_file(TestCode *tests, const Target *user, const char *file);
