#include "store/commits.h"

#include "store/commit_graph.h"
#include "store/sql.h"

static int64_t find_id(Db *db, const char *project, const char *hash)
{
	return db_integer(db, "SELECT id FROM commits WHERE project = ? AND hash = ?",
	                  sql_text(project), sql_text(hash));
}

bool commits_was_read(Db *db, const char *project, const char *hash)
{
	return db_integer(db, "SELECT parents NOT NULL FROM commits WHERE project = ? AND hash = ?",
	                  sql_text(project), sql_text(hash));
}

void commits_put(Db *db, const char *project, const Commit *commit)
{
	g_autofree char *parents = strings_join(commit->parents, " ");
	int64_t id = db_integer(db,
	                        "INSERT INTO commits (project, hash, time, subject, author, parents)"
	                        " VALUES (?1, ?2, ?3, ?4, ?5, ?6)"
	                        " ON CONFLICT DO UPDATE SET (time, subject, author, parents) = (?3, "
	                        "?4, ?5, ?6) RETURNING id",
	                        sql_text(project), sql_text(commit->hash), sql_int(commit->time),
	                        sql_text(commit->subject), sql_text(commit->author), sql_text(parents));
	FOR_EACH (const char *, parent, commit->parents)
		db_run(db, "INSERT OR IGNORE INTO commit_children VALUES (?, ?)", sql_text(parent),
		       sql_int(id));
	g_autofree char *paths = strings_join(commit->files, "\n");
	if (*paths)
		db_run(db, "INSERT OR REPLACE INTO commit_files VALUES (?, ?)", sql_int(id),
		       sql_text(paths));
}

void commits_resolve(Db *db, const char *project, const char *short_hash, const char *hash)
{
	int64_t from = find_id(db, project, short_hash);
	int64_t to = find_id(db, project, hash);
	if (!from || from == to)
		return;
	db_run(db, "UPDATE runs SET node = ? WHERE node = ?", sql_int(to), sql_int(from));
	db_run(db, "UPDATE OR IGNORE arrivals SET node = ? WHERE node = ?", sql_int(to), sql_int(from));
	db_run(db, "DELETE FROM commits WHERE id = ?", sql_int(from));
}

static void clear_places_above(Db *db, const char *project, int64_t place)
{
	db_run(db, "UPDATE commits SET place = NULL WHERE project = ? AND place > ?", sql_text(project),
	       sql_int(place));
}

void commits_name_main_branch(Db *db, const char *project, const char *name)
{
	if (db_run(db,
	           "INSERT INTO main_branches (project, name) VALUES (?1, ?2)"
	           " ON CONFLICT DO UPDATE SET name = ?2, last_read = 0 WHERE name != ?2",
	           sql_text(project), sql_text(name)))
		clear_places_above(db, project, INT64_MIN);
}

static void set_place(Db *db, const Node *node, int64_t place)
{
	db_run(db, "UPDATE commits SET place = ? WHERE id = ?", sql_int(place), sql_int(node->id));
}

/* A build of an old commit may have brought ancestors of the branch's oldest. */
static void extend_downwards(Db *db, const char *project)
{
	g_autoptr(CommitGraph) graph = commit_graph_open(db, project);
	Node *node = commit_graph_get(
		graph,
		db_integer(
			db,
			"SELECT id FROM commits WHERE project = ? AND place NOT NULL ORDER BY place LIMIT 1",
			sql_text(project)));
	for (int64_t place = node ? node->place : 0; node && (node = node_parent(graph, node, 0));)
		set_place(db, node, --place);
}

void commits_advance_main(Db *db, const char *project, const char *hash, bool is_hearsay)
{
	extend_downwards(db, project);
	g_autoptr(CommitGraph) graph = commit_graph_open(db, project);
	const Node *top = commit_graph_top(graph);
	const Node *tip = commit_graph_find(graph, hash);
	const Node *junction = tip;
	g_autoptr(GPtrArray) fresh = g_ptr_array_new();
	for (; junction && !junction->has_place; junction = node_parent(graph, junction, 0))
		g_ptr_array_add(fresh, (Node *)junction);
	if (!tip || !fresh->len || (is_hearsay && top && junction != top && tip->time <= top->time))
		return;

	/* What lies above the junction was pushed away by force. Without a junction, as in shallow
	 * clones, the new commits go on top, and history sees that no parent leads across the gap. */
	const Node *below = junction ? junction : top;
	int64_t place = below ? below->place : 0;
	clear_places_above(db, project, place);
	for (guint i = fresh->len; i-- > 0;)
		set_place(db, fresh->pdata[i], ++place);
}

void commits_cut_main(Db *db, const char *project, const char *hash, int64_t last_build)
{
	g_autoptr(CommitGraph) graph = commit_graph_open(db, project);
	const Node *tip = commit_graph_find(graph, hash);
	if (!tip || !tip->has_place)
		return;

	clear_places_above(db, project, tip->place);
	db_run(db,
	       "UPDATE main_branches SET last_read = coalesce((SELECT max(id) FROM arrivals"
	       " WHERE project = ?1 AND lane = ?2 AND id > last_read AND"
	       " (SELECT max(build) FROM runs WHERE node = arrivals.node) <= ?3), last_read)"
	       " WHERE project = ?1",
	       sql_text(project), sql_text(commit_graph_main_lane(graph)), sql_int(last_build));
}

void commits_settle_arrivals(Db *db, const char *project, const char *hash, const char *lane)
{
	db_run(db,
	       "UPDATE main_branches SET last_read = max(last_read,"
	       " coalesce((SELECT id FROM arrivals WHERE node = ? AND lane = ?), 0)) WHERE project = ?",
	       sql_int(find_id(db, project, hash)), sql_text(lane), sql_text(project));
}

void commits_tidy(Db *db)
{
	db_run(db, "DELETE FROM commits WHERE id < coalesce((SELECT min(node) FROM runs), ?)",
	       sql_int(INT64_MAX));
}
