#include "prove/build/steps.h"

#define LINE_PREFIX "buildlens: step: "

static const struct {
	const char *name, *words;
} steps[] = {
	[PROOF_QUEUED] = { "queued", "waiting for its turn" },
	[PROOF_LAUNCHING] = { "launching", "waiting for the launcher" },
	[PROOF_FETCHING] = { "fetching", "fetching the commit" },
	[PROOF_CONFIGURING] = { "configuring", "configuring" },
	[PROOF_BUILDING_WITHOUT_PATCH] = { "building-without-patch", "building without the patch" },
	[PROOF_BUILDING_WITH_PATCH] = { "building-with-patch", "building with the patch" },
};

const char *proof_step_name(ProofStep step)
{
	return steps[step].name;
}

const char *proof_step_words(ProofStep step)
{
	return steps[step].words;
}

char *proof_step_line(ProofStep step)
{
	return g_strconcat(LINE_PREFIX, steps[step].name, NULL);
}

bool proof_step_parse(const char *line, ProofStep *step)
{
	/* A launcher may put something before each line. */
	const char *start = strstr(line, LINE_PREFIX);
	for (size_t i = 0; start && i < G_N_ELEMENTS(steps); i++) {
		if (g_str_equal(start + strlen(LINE_PREFIX), steps[i].name)) {
			*step = i;
			return true;
		}
	}
	return false;
}
