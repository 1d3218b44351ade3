/* Masking a report's text is not enough. A fingerprint may be a hash of text with a secret in it,
 * against which guesses could be tried, and the same cause gets another fingerprint from now on. So
 * the log of each build with a secret is read again, for the fingerprint that its cause has today.
 * Every build with the old one then gets the new one, and so do the cause's notes and its mute. */
#include "store/remask.h"

#include "diagnose/diagnose.h"
#include "report/json.h"
#include "report/mask.h"
#include "secrets/find.h"
#include "store/builds.h"
#include "store/connection.h"

#include <fcntl.h>
#include <unistd.h>

#define FINGERPRINT_DIGITS 16

/* Notes the patterns as applied, and tells whether any is new. */
static bool claim_patterns(Db *db)
{
	g_autoptr(GPtrArray) digests = secrets_list_digests();
	int64_t added = 0;
	FOR_EACH (const char *, digest, digests)
		added += db_run(db, "INSERT OR IGNORE INTO masked_patterns VALUES (?)", sql_text(digest));
	return added > 0;
}

static GArray *new_ids(void)
{
	return g_array_new(false, false, sizeof(int64_t));
}

static GArray *find_builds_with_secrets(Db *db)
{
	GArray *builds = new_ids();
	g_autoptr(Rows) rows = db_query(db, "SELECT build FROM reports ORDER BY build");
	while (rows_next(rows)) {
		int64_t build = rows_int(rows, 0);
		g_autoptr(cJSON) json = builds_get_report_json(db, build);
		if (report_mask_json(json))
			g_array_append_val(builds, build);
	}
	return builds;
}

/* An empty report if the log cannot be read. */
static Report *diagnose_again(const Db *db, const Build *build)
{
	g_autofree char *path = log_path(db->store, &build->log);
	int descriptor = open(path, O_RDONLY | O_CLOEXEC);
	if (descriptor < 0)
		return report_new();

	DiagnoseOptions options = { .encoding = build->encoding, .status = build->status };
	Report *report = diagnose_descriptor(descriptor, &options, NULL);
	close(descriptor);
	return report ? report : report_new();
}

static bool has_mask(const char *text)
{
	return text && strstr(text, SECRET_MASK);
}

/* Gives a masked cause the fingerprint and the words that it has in `today`, its log's report. */
static void renew_cause(Report *report, Cause *cause, const Report *today)
{
	if (report_find_cause(today, cause->fingerprint))
		return;

	/* A title may have been cut in a secret, so that no pattern knows the rest for one. */
	bool title_had_secret =
		has_mask(cause->title) || (has_mask(cause->message) && strstr(cause->title, "..."));

	FOR_EACH (const Cause *, twin, today->causes) {
		if (twin->kind != cause->kind || twin->log_line != cause->log_line)
			continue;
		if (!title_had_secret && !g_str_equal(twin->title, cause->title))
			continue;

		cause->title = report_keep(report, twin->title);
		cause->message = report_keep(report, twin->message);
		cause->subject = report_keep(report, twin->subject);
		cause->excerpt = report_keep(report, twin->excerpt);
		cause->fingerprint = report_keep(report, twin->fingerprint);
		return;
	}

	if (title_had_secret) {
		g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, cause->title, -1);
		cause->fingerprint = report_keep_length(report, hash, FINGERPRINT_DIGITS);
	}
}

/* Rewrites a build's report, and adds each fingerprint that it gives up to `renamed`. */
static void mask_build(Db *db, int64_t id, GHashTable *renamed)
{
	g_autoptr(Build) build = builds_get(db, id);
	g_autoptr(Report) report = builds_get_report(db, id); /* which masks it */
	if (!build || !report)
		return;

	g_autoptr(Report) today = diagnose_again(db, build);
	FOR_EACH (Cause *, cause, report->causes) {
		const char *old = cause->fingerprint;
		if (has_mask(cause->title) || has_mask(cause->message) || has_mask(cause->excerpt))
			renew_cause(report, cause, today);
		if (!g_str_equal(old, cause->fingerprint))
			g_hash_table_insert(renamed, g_strdup(old), g_strdup(cause->fingerprint));
	}
	builds_rewrite_report(db, id, report);
}

static void rename_in_build(Db *db, int64_t id, const char *old, const char *new)
{
	g_autoptr(Report) report = builds_get_report(db, id);
	if (!report)
		return;

	FOR_EACH (Cause *, cause, report->causes)
		if (g_str_equal(cause->fingerprint, old))
			cause->fingerprint = report_keep(report, new);
	builds_rewrite_report(db, id, report);
}

static GArray *find_builds_with_cause(Db *db, const char *fingerprint)
{
	GArray *builds = new_ids();
	g_autoptr(Rows) rows = db_query(db,
	                                "SELECT DISTINCT build FROM failures WHERE fingerprint = ?"
	                                " AND project IN (SELECT name FROM projects)",
	                                sql_text(fingerprint));
	while (rows_next(rows)) {
		int64_t build = rows_int(rows, 0);
		g_array_append_val(builds, build);
	}
	return builds;
}

static void rename_cause(void *old, void *new, void *data)
{
	static const char *const statements[] = {
		"UPDATE cause_notes SET fingerprint = ?2 WHERE fingerprint = ?1",
		"UPDATE OR REPLACE muted_causes SET fingerprint = ?2 WHERE fingerprint = ?1",
		"UPDATE proof_requests SET report = replace(report, ?1, ?2) WHERE instr(report, ?1)",
		"UPDATE proof_results SET report = replace(report, ?1, ?2) WHERE instr(report, ?1)",
	};
	Db *db = data;
	for (size_t i = 0; i < G_N_ELEMENTS(statements); i++)
		db_run(db, statements[i], sql_text(old), sql_text(new));

	g_autoptr(GArray) builds = find_builds_with_cause(db, old);
	for (guint i = 0; i < builds->len; i++)
		rename_in_build(db, g_array_index(builds, int64_t, i), old, new);
}

int64_t remask_reports(Db *db)
{
	if (!claim_patterns(db))
		return 0;

	g_autoptr(GArray) builds = find_builds_with_secrets(db);
	g_autoptr(GHashTable) renamed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	for (guint i = 0; i < builds->len; i++)
		mask_build(db, g_array_index(builds, int64_t, i), renamed);

	g_hash_table_foreach(renamed, rename_cause, db);
	return builds->len;
}
