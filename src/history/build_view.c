#include "history/build_view.h"

#include "history/history.h"
#include "store/builds.h"

static cJSON *load(Store *store, const char *id, GError **error)
{
	g_autoptr(Db) db = store_read(store);
	g_autoptr(Build) build = builds_get(db, build_id_parse(id));
	g_autoptr(cJSON) json = build ? build_to_json(build) : NULL;
	if (build)
		cJSON_AddItemToObject(json, "report", builds_get_report_json(db, build->id));
	if (!db_check(db, error))
		return NULL;
	if (!build)
		fail(error, ERROR_NOT_FOUND, "there is no build %.40s", id);
	return g_steal_pointer(&json);
}

cJSON *build_view(Store *store, const char *id, GError **error)
{
	g_autoptr(cJSON) json = load(store, id, error);
	if (!json_get(json, "report"))
		return g_steal_pointer(&json);
	cJSON *history = history_describe(store, build_id_parse(id), error);
	return cJSON_AddItemToObject(json, "history", history) ? g_steal_pointer(&json) : NULL;
}
