#include "fix/gates/test_signs.h"

#include "base/files.h"
#include "base/text.h"

#define TEST_FOLDERS \
	"testing testsuite testlib testutil testutils test_util test_utils test-utils test_support " \
	"test-support mock tutorial tutorials example bench benches benchmark fuzz fuzzing"
/* These count as the last word of a name too: Shop.UnitTests, integration-tests. */
#define TEST_FOLDER_ENDS "test tests unittest unittests mocks fakes examples benchmarks fuzzers"
/* Further down, these may be a product's code for documents, counters or sound. */
#define TOP_TEST_FOLDERS "doc docs demos perf samples"
/* An option's help text, such as "Build the example programs". */
#define DESCRIBES_TESTS \
	"^\\W*(whether to )?(build|enable|compile|generate)s? (?:(?!and |or |for |with |self)\\S+ " \
	"){0,2}" \
	"(tests|test suite|examples?|samples|demos?|tutorials?|benchmarks?|fuzzers)( programs| apps| " \
	"code)?\\W*$"
#define ONLY_FOR_TESTS "TESTONLY TEST_ONLY TESTING_ONLY FOR_TESTS FOR_TESTING"

bool name_has_word(const char *text, const char *words)
{
	for (const char *start = text; *start;) {
		const char *end = start;
		while (g_ascii_isalpha(*end) &&
		       !(end > start && g_ascii_isupper(*end) && g_ascii_islower(end[-1])))
			end++;

		g_autofree char *word = g_ascii_strdown(start, end - start);
		if (*word && name_among(word, words))
			return true;
		start = end > start ? end : start + 1;
	}
	return false;
}

const char *test_path_in_project(const TestCode *tests, const char *path)
{
	const char *within = path_below(tests->project->source_folder, path);
	if (within && !path_is_absolute(within))
		return within;
	return path_is_absolute(path) ? path_name(path) : path;
}

static const char *last_word(const char *name)
{
	const char *start = name + strlen(name);
	while (start > name && g_ascii_isalpha(start[-1]) &&
	       !(g_ascii_isupper(*start) && g_ascii_islower(start[-1])))
		start--;
	return start;
}

static bool is_test_folder(const char *name, bool at_top)
{
	if (name_has_word(last_word(name), TEST_FOLDER_ENDS))
		return !name_has_word(name, "self");

	g_autofree char *lower = g_ascii_strdown(name, -1);
	return name_among(lower, TEST_FOLDERS) || (at_top && name_among(lower, TOP_TEST_FOLDERS));
}

/* New text: `folder` up to its last part that is for tests; NULL if it has none. */
static char *test_folder_of(const TestCode *tests, const char *folder)
{
	if (path_is_absolute(folder))
		return NULL;

	char *found = NULL;
	const char *top = test_path_in_project(tests, folder);
	for (const char *part = top; *part;) {
		size_t length = strcspn(part, "/");
		g_autofree char *name = g_strndup(part, length);
		if (is_test_folder(name, part == top)) {
			g_free(found);
			found = g_strndup(folder, part + length - folder);
		}
		part += length + (part[length] == '/');
	}
	return found;
}

char *test_folder_of_file(const TestCode *tests, const char *file)
{
	g_autofree char *folder = path_folder(file);
	return test_folder_of(tests, folder);
}

char *test_folder_of_target(const TestCode *tests, const Target *target)
{
	g_autofree char *found = test_folder_of(tests, target->folder);
	if (found)
		return g_steal_pointer(&found);

	FOR_EACH (const Item *, source, target->sources) {
		if (source_is_header(source->value))
			continue;

		g_free(found);
		found = test_folder_of_file(tests, source->value);
		if (!found)
			return NULL;
	}
	return g_steal_pointer(&found);
}

/* BUILD_TESTING is such a condition, and "BUILD_TESTING OR BUILD_TOOLS" is not. */
static bool asks_for_tests(const TestCode *tests, const char *condition)
{
	const Option *option = project_find_option(tests->project, condition);
	const char *const *declared = option && option->call ? option->call->arguments : NULL;
	if (declared && declared[0] && declared[1] &&
	    g_regex_match_simple(DESCRIBES_TESTS, declared[1], G_REGEX_CASELESS | G_REGEX_RAW, 0))
		return true;

	if (g_str_has_prefix(condition, "NOT ") ||
	    name_has_word(condition, "self no disable skip without"))
		return false;

	g_auto(GStrv) alternatives = g_strsplit(condition, " OR ", -1);
	for (char **alternative = alternatives; *alternative; alternative++)
		if (!name_has_word(*alternative, CONDITION_WORDS))
			return false;
	return true;
}

const char *test_target_mark(const Target *target)
{
	for (const Call *frame = target->call; frame; frame = frame->caller)
		for (const char *const *word = frame->arguments; word && *word; word++)
			if (name_among(*word, ONLY_FOR_TESTS))
				return *word;
	return NULL;
}

const char *test_place_describe(TestCode *tests, const Target *target)
{
	Report *report = tests->context->report;
	g_autofree char *folder = target->imported ? NULL : test_folder_of_target(tests, target);
	if (folder)
		return report_format(report, "it lies in %s/", folder);

	const char *mark = test_target_mark(target);
	if (mark)
		return report_format(report, "it is declared %s", mark);

	/* A target that a patch adds has no call in the scripts that are read here. */
	if (project_find_target(tests->project, target->name) != target)
		return NULL;

	g_autoptr(GPtrArray) conditions = conditions_around(tests->conditions, target->call);
	FOR_EACH (const Condition *, condition, conditions)
		if (asks_for_tests(tests, condition->text))
			return report_format(report, "it is built only if %s", condition->text);
	return NULL;
}

bool test_target_is_named(const TestCode *tests, const Target *target, const char *words)
{
	if (name_has_word(target->name, words))
		return true;

	bool any = false;
	FOR_EACH (const Item *, source, target->sources) {
		if (source_is_header(source->value))
			continue;
		if (!name_has_word(test_path_in_project(tests, source->value), words))
			return false;
		any = true;
	}
	return any;
}
