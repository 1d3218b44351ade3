/* A cause's history in plain sentences. They quote job names and commits, so they are users' text.
 */
#pragma once

#include "history/blame.h"
#include "history/jobs.h"
#include "history/suspect.h"

/* All that is known of one part of a cause. */
typedef struct {
	const Sighting *sighting;
	const Streak *streak;
	Suspect breaker, mender;
} Story;

/* `cause` is the sighting's, as in a report. */
Story story_new(CommitGraph *graph, const Sighting *sighting, const Streak *streak,
                const cJSON *cause);
void story_clear(Story *story);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Story, story_clear)

bool story_is_by_arrival(const Story *story);

/* Whose it is, where it began, and what ended it. */
void summary_put_story(GString *text, const Story *story);
/* "For a and b: ", before the story of one part of several. */
void summary_put_symbols(GString *text, const GPtrArray *symbols);
void summary_put_jobs(GString *text, const JobSplit *jobs);
