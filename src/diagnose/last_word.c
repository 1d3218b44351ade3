#include "diagnose/last_word.h"

#include "diagnose/diagnose.h"

/* Errors of the tool itself, after which it has no failed command to name. */
#define GIVES_UP \
	"^(?:ninja: (?:build stopped: (?!interrupted)|error: |fatal: )" \
	"|\\S*make(?:\\.exe)?: \\*\\*\\* .*(?:Stop\\.|Error \\d+)$)"

#define SAYS_NOTHING \
	"^\\s*(?:$|(?:real|user|sys)\\s+\\d|[\\d.]+user |Time Elapsed |\\d+ Warning\\(s\\)" \
	"|\\S*make(?:\\.exe)?(?:\\[\\d+\\])?: (?:Leaving directory|\\*\\*\\* Waiting|Target .* not " \
	"remade)" \
	"|See also \"|\\[Pipeline\\] (?:\\}|// |End of Pipeline)|section_(?:start|end):" \
	"|(?:##\\[|::)endgroup)"

#define CI_ENDING \
	"^(?:Post job cleanup|Cleaning up (?:orphan processes|project directory|file based)" \
	"|Running after.script|Saving cache for|Uploading artifacts|Job succeeded" \
	"|Archiving artifacts|Finished: SUCCESS|(?:~~~ )?Running \\w+ (?:post-command|pre-exit) hook)"

static bool matches(GRegex **regex, const char *pattern, const LogLine *line)
{
	if (g_once_init_enter(regex))
		g_once_init_leave(regex, g_regex_new(pattern, G_REGEX_RAW, 0, NULL));
	return g_regex_match_full(*regex, line->text, (gssize)line->length, 0, 0, NULL, NULL);
}

void last_word_scan_line(LastWord *word, Scan *scan, const LogLine *line)
{
	static GRegex *gives_up, *says_nothing, *ci_ending;

	/* The scan would take the CI's word, and drop the errors. */
	if (word->line && matches(&ci_ending, CI_ENDING, line))
		word->settled = true;
	if (word->settled)
		return;

	/* Where the CI tells of a failure, it saw the exit status and was told to carry on. */
	bool job_had_failed = scan->ending.job_failed;
	scan->ending.job_failed = false;
	scan_line(scan, line);
	bool tool_failed = scan->ending.failed == line->number && !scan->ending.job_failed;
	scan->ending.job_failed |= job_had_failed;

	if (tool_failed || matches(&gives_up, GIVES_UP, line))
		word->line = line->number;
	else if (word->line && !matches(&says_nothing, SAYS_NOTHING, line))
		word->line = 0;
}

bool diagnose_may_end_in_failure(const GString *end)
{
	static const char *const words[] = {
		"build stopped",
		"ninja: error",
		"ninja: fatal",
		"subcommand failed",
		": ***",
		"FAILED",
		"Configuring incomplete",
		"Generate step failed",
		"Errors while running CTest",
		"Build did NOT",
	};
	for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
		if (memmem(end->str, end->len, words[i], strlen(words[i])))
			return true;
	return false;
}
