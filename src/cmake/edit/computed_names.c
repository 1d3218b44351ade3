/* A script may put an option's name together:
 *
 *     foreach(codec wav flac)
 *       string(TOUPPER ${codec} CODEC)
 *       if(WITH_${CODEC})
 *         add_library(codec_${codec} ...)
 *
 * WITH_${CODEC} fits WITH_WAV and WITH_FLAC. For codec_flac it is the second, since the part that
 * the variable stands for is in the target's name. */
#include "base/text.h"
#include "cmake/edit/conditions.h"
#include "project/value.h"

#define MIN_FIXED_PART 3 /* characters; a name that is all variables would fit every option */

/* A pattern for the names that `text` may put together, with a group for each variable; or NULL. */
static GRegex *pattern_of(const char *text)
{
	if (!strstr(text, "${"))
		return NULL;

	g_autoptr(GRegex) computed = g_regex_new("\\w*(?:\\$\\{\\w+\\}\\w*)+", G_REGEX_RAW, 0, NULL);
	g_autoptr(GMatchInfo) match = NULL;
	if (!g_regex_match(computed, text, 0, &match))
		return NULL;

	g_autofree char *name = g_match_info_fetch(match, 0);
	g_auto(GStrv) parts = g_regex_split_simple("(?:\\$\\{\\w+\\})+", name, G_REGEX_RAW, 0);
	g_autofree char *fixed = g_strjoinv("", parts);
	if (strlen(fixed) < MIN_FIXED_PART)
		return NULL;

	g_autofree char *groups = g_strjoinv("(.+)", parts);
	g_autofree char *pattern = g_strconcat("^", groups, "$", NULL);
	return g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
}

static char *plain_form(const char *name)
{
	return g_strdelimit(g_ascii_strdown(name, -1), "-./+", '_');
}

/* The length of what the last variable stands for, if `subject` has that; else 0. */
static size_t length_shared(const GMatchInfo *match, const char *subject)
{
	g_autofree char *value = g_match_info_fetch(match, g_match_info_get_match_count(match) - 1);
	g_autofree char *part = plain_form(value);
	g_autofree char *whole = plain_form(subject);
	return strstr(whole, part) ? strlen(part) : 0;
}

const Option *option_with_computed_name(const Project *project, const char *text,
                                        const char *subject)
{
	g_autoptr(GRegex) pattern = pattern_of(text);
	if (!pattern)
		return NULL;

	const Option *best = NULL;
	size_t longest = 0;
	guint count = 0;
	FOR_EACH (const Option *, option, project->options) {
		g_autoptr(GMatchInfo) match = NULL;
		if (!g_regex_match(pattern, option->name, 0, &match))
			continue;

		count++;
		size_t length = length_shared(match, subject);
		if (!best || length > longest) {
			best = option;
			longest = length;
		}
	}
	return count == 1 || longest ? best : NULL;
}

void conditions_add_computed(GPtrArray *conditions, const Project *project, const CallText *written,
                             const Call *frame)
{
	const CmakeCommand *command = definition_around(written);
	if (!command)
		command = loop_around(written);
	if (!command || !frame->arguments[0])
		return;

	/* The name may go through another variable before an if() asks about it. */
	for (; command < written->command; command++) {
		if (!name_among(command->name, "if elseif set"))
			continue;

		for (unsigned i = 0; i < command->argument_count; i++) {
			const Option *option =
				option_with_computed_name(project, command->arguments[i].text, frame->arguments[0]);
			if (option && (value_is_on(option->value) || value_is_off(option->value)))
				conditions_add_option(conditions, option);
		}
	}
}
