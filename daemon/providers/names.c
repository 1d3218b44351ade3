#include "daemon/providers/names.h"

#include "base/text.h"

BuildEvent names_actions_event(const char *name)
{
	if (!name)
		return EVENT_UNKNOWN;
	if (g_str_equal(name, "push"))
		return EVENT_PUSH;
	if (g_str_equal(name, "merge_group"))
		return EVENT_QUEUE;
	if (name_among(name, "schedule workflow_dispatch repository_dispatch"))
		return EVENT_SCHEDULE;

	/* On pull_request_target, the checkout is the base branch. */
	if (g_str_has_prefix(name, "pull_request") && !g_str_equal(name, "pull_request_target"))
		return EVENT_PULL;
	return EVENT_UNKNOWN;
}

BuildEvent names_gitlab_event(const char *source)
{
	if (source && name_among(source, "schedule web"))
		return EVENT_SCHEDULE;
	return g_strcmp0(source, "push") == 0 ? EVENT_PUSH : EVENT_UNKNOWN;
}

void names_read_queue_branch(Build *build, GStringChunk *pool)
{
	const char *branch = build_normal_branch(build->branch);
	if (!branch || !g_str_has_prefix(branch, "gh-readonly-queue/"))
		return;

	g_auto(GStrv) parts =
		g_regex_split_simple("^[^/]+/(.+)/pr-(\\d{1,9})-\\w+$", branch, G_REGEX_RAW, 0);
	if (g_strv_length(parts) < 3)
		return;

	build->event = EVENT_QUEUE;
	if (!build->base_branch)
		build->base_branch = g_string_chunk_insert(pool, parts[1]);
	if (!build->pull)
		build->pull = g_ascii_strtoll(parts[2], NULL, 10);
}

int64_t names_jenkins_pull(const char *name)
{
	bool is_pull =
		name && g_regex_match_simple("^(PR|MR)-\\d{1,9}(-head|-merge)?$", name, G_REGEX_RAW, 0);
	return is_pull ? g_ascii_strtoll(name + strlen("PR-"), NULL, 10) : 0;
}

BuildEvent names_jenkins_event(const char *name)
{
	if (!names_jenkins_pull(name))
		return EVENT_UNKNOWN;
	return g_str_has_suffix(name, "-head") ? EVENT_PUSH : EVENT_PULL;
}

int64_t names_read_time(const char *text)
{
	if (!text)
		return 0;

	/* GLib takes a space before the time, but none before the zone. */
	g_autoptr(GString) plain = g_string_new(text);
	g_string_replace(plain, " UTC", "Z", 1);
	g_string_replace(plain, " +", "+", 1);
	g_string_replace(plain, " -", "-", 1);

	g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
	g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(plain->str, utc);
	return time ? MAX(g_date_time_to_unix(time), 0) : 0;
}
