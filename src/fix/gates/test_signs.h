/* For test_code.c: what a name, a folder or a condition says about being for tests. */
#pragma once

#include "fix/gates/test_code.h"

/* A library of such a name is a double, even if nothing links it yet. */
#define DOUBLE_WORDS "mock mocks mocked fake fakes gmock"
#define CONDITION_WORDS \
	"test tests testing unittest unittests example examples samples demo demos bench benchmark " \
	"benchmarks fuzz fuzzing fuzzers"
#define TEST_WORDS \
	DOUBLE_WORDS " " CONDITION_WORDS " tester testlib testutil testutils testharness gtest stub " \
				 "stubs dummy sample spec fixture fixtures fuzzer"

struct TestCode {
	const FixContext *context;
	const Project *project;
	ConditionReader *conditions;
	GRegex *frameworks;
	GHashTable *findings; /* a target's name to its Finding */

	/* The sets of Targets that installed ones, other programs and tests depend on. They are filled
	 * when first needed. */
	GHashTable *in_installed, *in_programs, *in_tests;
};

/* Words end at anything but a letter, and before a capital as in MockClock. */
bool name_has_word(const char *text, const char *words);
/* The project's own place in its repository says nothing about its parts. */
const char *test_path_in_project(const TestCode *tests, const char *path);
char *test_folder_of_file(const TestCode *tests, const char *file);
/* The folder of its script, or else that of all its sources. */
char *test_folder_of_target(const TestCode *tests, const Target *target);
/* The wrapper's argument that keeps it for tests, such as TESTONLY; or NULL. */
const char *test_target_mark(const Target *target);
/* What the target's place says, in the report's pool; NULL if that is no place for tests. */
const char *test_place_describe(TestCode *tests, const Target *target);
/* Whether its name has one of the words, or the path of each of its sources does. */
bool test_target_is_named(const TestCode *tests, const Target *target, const char *words);
