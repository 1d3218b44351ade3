#include "history/summary.h"

#define MOST_JOBS 4
#define MOST_SYMBOLS 2
#define MOST_FILES 2

bool story_is_by_arrival(const Story *story)
{
	return story->streak->back.by_arrival || story->streak->on.by_arrival;
}

/* A merge only passes on what the commits of its other side did, so those stand in for it. */
static Suspect find_breaker(CommitGraph *graph, const Trail *back, const cJSON *cause)
{
	g_autoptr(GPtrArray) written = g_ptr_array_new();
	FOR_EACH (Node *, node, back->suspects)
		if (node->parents->len < 2)
			g_ptr_array_add(written, node);
	if (back->suspects->len)
		g_ptr_array_extend(written, back->merged, NULL, NULL);

	Suspect suspect = suspect_find(graph, written, cause);
	if (suspect.files->len || written->len == back->suspects->len)
		return suspect;

	g_ptr_array_unref(suspect.files);
	return suspect_find(graph, back->suspects, cause);
}

Story story_new(CommitGraph *graph, const Sighting *sighting, const Streak *streak,
                const cJSON *cause)
{
	Story story = { .sighting = sighting, .streak = streak };

	/* Without ancestry there may be commits in between that we never heard of: blame nobody. */
	if (!streak->back.bad || story_is_by_arrival(&story))
		return story;

	story.breaker = find_breaker(graph, &streak->back, cause);
	if (streak->on.is_certain)
		story.mender = suspect_find(graph, streak->on.suspects, cause);
	return story;
}

void story_clear(Story *story)
{
	g_clear_pointer(&story->breaker.files, g_ptr_array_unref);
	g_clear_pointer(&story->mender.files, g_ptr_array_unref);
}

/* Appends `before`, the commit's hash as people write it, and `after`. */
static void say(GString *text, const char *before, const Node *node, const char *after)
{
	int length = strlen(node->hash) >= 40 ? 7 : (int)strlen(node->hash);
	g_string_append_printf(text, "%s%.*s%s", before, length, node->hash, after);
}

static void say_suspect(GString *text, const char *before, const Suspect *suspect)
{
	say(text, before, suspect->node, "");
	if (suspect->node->author)
		g_string_append_printf(text, " (%s)", suspect->node->author);
	if (suspect->node->subject)
		g_string_append_printf(text, " \"%s\"", suspect->node->subject);

	g_autofree char *files = strings_enumerate(suspect->files, MOST_FILES);
	g_string_append_printf(text, "%s%s.", *files ? ", which touches " : "", files);
}

static void say_since(GString *text, const Trail *back)
{
	if (back->good || back->unseen)
		say(text, " since ", back->bad, "");
	else
		say(text, " at ", back->bad, ", or earlier");
}

static void say_beginning(GString *text, const Story *story)
{
	const Streak *streak = story->streak;
	const Trail *back = &streak->back;
	if (streak->blame == BLAME_THIS_CHANGE) {
		g_string_append(text, story->sighting->run->pull ? "It is new in this pull request,"
		                                                 : "It is new on this branch,");
		say_since(text, back);
	} else if (streak->blame == BLAME_BASE && streak->on.is_certain) {
		g_string_append_printf(text, "It comes from %s, fixed there since: rebase. It was there",
		                       streak->base);
		say_since(text, back);
	} else if (streak->blame == BLAME_BASE) {
		g_string_append_printf(text, "Already broken on %s", streak->base);
		say_since(text, back);
	} else if (streak->blame == BLAME_UNKNOWN) {
		say(text, "The base has no build that tells whose it is. First seen at ", back->bad, "");
	} else if (streak->standing == STANDING_NEW) {
		say(text, story->breaker.node == back->bad ? "New in " : "New: first seen at ", back->bad,
		    "");
	} else {
		g_string_append(text, "Already broken");
		say_since(text, back);
	}

	if (back->good)
		say(text, "; the last good commit is ", back->good, "");
	if (back->unseen && back->is_certain && !back->good)
		say(text, "; ", back->unseen, " fails without it");
	else if (back->unseen)
		say(text, "; at ", back->unseen, " another failure may have hidden it");
	g_string_append_c(text, '.');
}

static void say_course(GString *text, const Story *story)
{
	const Trail *on = &story->streak->on;
	if (story->streak->standing == STANDING_UNKNOWN)
		g_string_append(text, "No earlier build tells whether it is new.");
	else
		say_beginning(text, story);
	if (story->breaker.node)
		say_suspect(text, " The suspect is ", &story->breaker);

	if (story->mender.node)
		say_suspect(text, " Fixed by ", &story->mender);
	else if (on->good)
		say(text, " It passes again at ", on->good, ".");
	else if (on->unseen)
		say(text, " It is not seen at ", on->unseen, ", which fails for another cause.");
}

void summary_put_story(GString *text, const Story *story)
{
	const Streak *streak = story->streak;
	if (streak->blame == BLAME_MACHINE)
		g_string_append(text, "A failure of the machine, not of the code.");
	else if (streak->blame == BLAME_FLAKY && streak->base)
		g_string_append_printf(
			text, "It is flaky on %s, where it has failed and passed on one commit.", streak->base);
	else if (streak->blame == BLAME_FLAKY)
		g_string_append_printf(text, "Flaky: %s also passed on this commit.",
		                       story->sighting->run->job);
	else
		say_course(text, story);
}

void summary_put_symbols(GString *text, const GPtrArray *symbols)
{
	g_autofree char *names = strings_enumerate(symbols, MOST_SYMBOLS);
	g_string_append_printf(text, "%sFor %s: ", text->len ? " " : "", names);
}

void summary_put_jobs(GString *text, const JobSplit *jobs)
{
	g_autofree char *failing = strings_enumerate(jobs->failing, MOST_JOBS);
	g_autofree char *passing = strings_enumerate(jobs->passing, MOST_JOBS);
	if (jobs->only)
		g_string_append_printf(text, " Only %s: it breaks %s", jobs->only, failing);
	else if (*passing || jobs->failing->len > 1)
		g_string_append_printf(text, " It breaks %s", failing);
	else
		return;

	if (*passing)
		g_string_append_printf(text, ", while %s %s", passing,
		                       jobs->passing->len > 1 ? "pass" : "passes");
	g_string_append_c(text, '.');
}
