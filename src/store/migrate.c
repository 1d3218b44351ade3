/* The database's user_version is the number of the last file schema/NNN-*.sql applied to it. */
#include "store/connection.h"
#include "store/remask.h"

#include <stdlib.h>

#define APPLICATION_ID 0x424c4e53 /* "BLNS" */

/* The scripts' paths, in order. */
static GPtrArray *list_migrations(void)
{
	g_auto(GStrv) names = g_resources_enumerate_children("/buildlens/schema", 0, NULL);
	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	for (char **name = names; *name; name++)
		if (g_str_has_suffix(*name, ".sql"))
			g_ptr_array_add(paths, g_strconcat("schema/", *name, NULL));
	strings_sort(paths);
	return paths;
}

static int64_t migration_number(const char *path)
{
	return g_ascii_strtoll(path + strlen("schema/"), NULL, 10);
}

bool migrations_check(Db *db, StoreFormat *format, GError **error)
{
	g_autoptr(GPtrArray) paths = list_migrations();
	int64_t ours = migration_number(paths->pdata[paths->len - 1]);
	g_autoptr(Rows) rows =
		db_query(db, "SELECT user_version, application_id, EXISTS (SELECT 1 FROM sqlite_schema)"
	                 " FROM pragma_user_version, pragma_application_id");
	if (!rows_next(rows)) {
		db_check(db, error);
		return false;
	}

	int64_t version = rows_int(rows, 0);
	if (version > ours)
		return fail(error, ERROR_INPUT,
		            "%s was written by a newer buildlens (its format is %" G_GINT64_FORMAT
		            ", and this version reads up to %" G_GINT64_FORMAT "); it was left untouched",
		            db->store->folder, version, ours);
	if (rows_int(rows, 1) != APPLICATION_ID && rows_int(rows, 2))
		return fail(error, ERROR_INPUT, "%s/" STORE_DATABASE " is another program's database",
		            db->store->folder);

	if (version == ours)
		*format = STORE_FORMAT_CURRENT;
	else
		*format = version ? STORE_FORMAT_OLDER : STORE_FORMAT_EMPTY;
	return true;
}

bool migrations_apply(Store *store, GError **error)
{
	g_autoptr(GPtrArray) paths = list_migrations();
	g_autoptr(Db) db = store_write(store);
	int64_t version = db_integer(db, "PRAGMA user_version");
	FOR_EACH (const char *, path, paths) {
		if (migration_number(path) <= version)
			continue;
		g_autoptr(GBytes) script = embedded_file(path);
		g_autofree char *stamp =
			g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %" G_GINT64_FORMAT,
		                    APPLICATION_ID, migration_number(path));
		db_script(db, g_bytes_get_data(script, NULL));
		db_script(db, stamp);
	}
	remask_reports(db);
	return db_commit(db, error);
}
