/* A file that no target compiles may be forgotten, or be meant for another build:
 *
 *     list(FILTER sources EXCLUDE REGEX "legacy")         a script takes it out
 *
 *     if(BOARD STREQUAL "rev1")
 *       list(APPEND sources boards/rev1/pins.c)           it is named for another branch
 */
#include "fix/gates/left_out.h"

#include "base/files.h"
#include "base/text.h"
#include "fix/locate/platforms.h"

/* Words of conditions that say nothing of what a branch is for. */
#define DULL_WORDS "and or strequal matches cmake system name with use enable build have lib src"
#define MIN_TELLING_WORD 3 /* letters */

static bool names_file(const char *text, const void *file)
{
	return g_str_equal(path_name(text), path_name(file));
}

/* A word that the user's present sources have too, such as the project's name, tells nothing. */
static bool sets_apart(const char *word, const char *file, const Target *user)
{
	g_autoptr(GRegex) pattern = path_word_pattern(word);
	FOR_EACH (const Item *, source, user->sources)
		if (g_regex_match(pattern, source->value, 0, NULL))
			return false;
	return g_regex_match(pattern, file, 0, NULL);
}

/* Whether the path has a word of what the condition asks for. */
static bool is_named_for(const char *file, const Target *user, const char *condition)
{
	g_autofree char *lower = g_ascii_strdown(condition, -1);
	g_auto(GStrv) terms = g_strsplit(lower, " and ", -1);
	for (char **term = terms; *term; term++) {
		if (g_str_has_prefix(*term, "not "))
			continue;

		g_strcanon(*term, G_CSET_a_2_z G_CSET_DIGITS, ' ');
		g_auto(GStrv) words = g_strsplit(*term, " ", -1);
		for (char **word = words; *word; word++)
			if (strlen(*word) >= MIN_TELLING_WORD && !name_among(*word, DULL_WORDS) &&
			    sets_apart(*word, file, user))
				return true;
	}
	return false;
}

static const char *why_of_other_branch(const FixContext *context, const Gain *gain)
{
	/* A patch that widens the condition itself has its own rules. */
	const ProjectView *view = context->view;
	if (context->cause->reason == REASON_OPTION_DISABLED ||
	    platform_fit(gain->value, view->project->system) > 0)
		return NULL;

	const Target *user = project_find_target(view->project, gain->user->name);
	g_autoptr(ConditionReader) reader = condition_reader_new(view->tree, view->project);
	g_autoptr(GPtrArray) words =
		branch_words_find(reader, context->in_link, user, names_file, gain->value);
	FOR_EACH (const BranchWord *, word, words)
		if (is_named_for(gain->value, user, word->condition))
			return report_format(context->report, "%s:%u lists %s only if %s", word->script,
			                     word->line, gain->value, word->condition);
	return NULL;
}

/* To undo what a script does on purpose is the maintainer's choice. A main() is taken out of a
 * library's list so that the program can have it. */
const char *left_out_bars_gain(const FixContext *context, const Gain *gain)
{
	if (gain->kind != GAIN_SOURCE || context_owners(context, gain->value)->len)
		return NULL;

	/* A file that has moved, or that comes with its folder, keeps the conditions that it has. */
	if (context->cause->reason == REASON_WRONG_NAME ||
	    !project_find_target(context->view->project, gain->user->name))
		return NULL;
	FOR_EACH (const Missing *, symbol, context->missing)
		if (g_str_equal(symbol->name, "main"))
			return NULL;

	g_autofree char *place = scripts_find_exclusion(context->view, gain->value);
	if (!place)
		return why_of_other_branch(context, gain);
	return report_format(context->report, "%s leaves %s out of this build on purpose", place,
	                     gain->value);
}
