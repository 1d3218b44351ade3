#include "store/failures.h"

#include "report/json.h"
#include "store/sql.h"
#include "store/terms.h"

static void add_line(GString *lines, const char *text)
{
	if (text && *text)
		g_string_append_printf(lines, "%s\n", text);
}

static char *target_lines(const Cause *cause)
{
	GString *lines = g_string_new(NULL);
	add_line(lines, cause->target);
	FOR_EACH (const char *, target, cause->targets)
		add_line(lines, g_strcmp0(target, cause->target) != 0 ? target : NULL);
	return g_string_free(lines, false);
}

static char *symbol_lines(const Cause *cause)
{
	g_autoptr(GString) lines = g_string_new(NULL);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	FOR_EACH (const char *, symbol, cause->symbols)
		add_line(lines, symbol);
	FOR_EACH (const Reference *, reference, cause->references)
		if (reference->mangled && g_hash_table_add(seen, (char *)reference->mangled))
			add_line(lines, reference->mangled);
	return terms_fold(lines->str);
}

static char *word_lines(const Cause *cause)
{
	const char *const fields[] = { cause->title,  cause->message, cause->excerpt, cause->subject,
		                           cause->target, cause->file,    cause->code };
	g_autoptr(GString) lines = g_string_new(NULL);
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
		if (fields[i] && !strstr(lines->str, fields[i]))
			add_line(lines, fields[i]);
	FOR_EACH (const Site *, site, cause->sites)
		if (site->message && g_hash_table_add(seen, (char *)site->message))
			add_line(lines, site->message);
	return terms_fold(lines->str);
}

/* Puts the build's failures into the index, or takes them out, with the statement `change`. */
static void change_index(Db *db, int64_t build, const char *change)
{
	static const TermField fields[] = { TERM_PROJECT, TERM_JOB,  TERM_BRANCH, TERM_PULL,
		                                TERM_CAUSE,   TERM_KIND, TERM_VERDICT };
	g_autoptr(Rows) rows =
		db_query(db,
	             "SELECT project, job, branch, pull, fingerprint, kind, verdict, targets, symbols,"
	             " words, id FROM failures JOIN failure_details ON failure = id"
	             " WHERE build = ? ORDER BY id",
	             sql_int(build));
	while (rows_next(rows)) {
		g_autoptr(GString) terms = g_string_new(NULL);
		for (int i = 0; i < (int)G_N_ELEMENTS(fields); i++)
			terms_add_value(terms, fields[i], rows_text(rows, i));
		g_auto(GStrv) targets = g_strsplit(rows_text(rows, 7), "\n", -1);
		for (char **target = targets; *target; target++)
			terms_add_value(terms, TERM_TARGET, *target);
		terms_add_text(terms, TERM_SYMBOL, rows_text(rows, 8));
		terms_add_text(terms, TERM_WORDS, rows_text(rows, 9));
		db_run(db, change, sql_int(rows_int(rows, 10)), sql_text(terms->str));
	}
}

static void add_to_index(Db *db, int64_t build)
{
	change_index(db, build, "INSERT INTO failure_index (rowid, terms) VALUES (?, ?)");
}

static void remove_from_index(Db *db, int64_t build)
{
	change_index(db, build,
	             "INSERT INTO failure_index (failure_index, rowid, terms) VALUES ('delete', ?, ?)");
}

static void add_rows(Db *db, int64_t id, int64_t build, const Cause *cause)
{
	const Fix *fix = cause->fixes->len ? cause->fixes->pdata[0] : NULL;
	db_run(db,
	       "INSERT INTO failures (id, build, project, commit_id, job, branch, pull, time,"
	       " fingerprint, kind, verdict) SELECT ?, id, project, commit_id, job, branch, pull, time,"
	       " coalesce(?, ''), ?, ? FROM builds WHERE id = ?",
	       sql_int(id), sql_text(cause->fingerprint), sql_text(kind_name(cause->kind)),
	       sql_text(fix ? verdict_name(fix->verdict) : NULL), sql_int(build));

	g_autofree char *title = g_utf8_make_valid(cause->title ? cause->title : "", -1);
	g_autofree char *targets = target_lines(cause);
	g_autofree char *symbols = symbol_lines(cause);
	g_autofree char *words = word_lines(cause);
	g_autoptr(cJSON) json = cause_to_json(cause);
	g_autofree char *text = json_print(json, false);
	db_run(db,
	       "INSERT INTO failure_details (failure, title, targets, symbols, words, json)"
	       " VALUES (?, ?, ?, ?, ?, ?)",
	       sql_int(id), sql_text(title), sql_text(targets), sql_text(symbols), sql_text(words),
	       sql_text(text));
}

void failures_add(Db *db, int64_t build, const Report *report)
{
	int64_t first = (build + 1) * FAILURE_IDS_PER_BUILD - 1;
	/* Rising ids fill the tables' pages to the brim. */
	for (guint place = MIN(report->causes->len, FAILURE_IDS_PER_BUILD); place-- > 0;)
		add_rows(db, first - place, build, report->causes->pdata[place]);
	add_to_index(db, build);
}

void failures_delete(Db *db, int64_t build)
{
	remove_from_index(db, build);
	db_run(db, "DELETE FROM failures WHERE build = ?", sql_int(build));
}

void failures_refresh(Db *db, int64_t build)
{
	remove_from_index(db, build);
	db_run(db,
	       "UPDATE failures SET (job, branch, pull) = (SELECT job, branch, pull FROM builds WHERE "
	       "id = ?1)"
	       " WHERE build = ?1",
	       sql_int(build));
	add_to_index(db, build);
}
