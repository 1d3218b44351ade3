/* Routes for those who run the service: health, metrics, the tasks set aside, the API's own
 * description. */
#include "daemon/metrics.h"
#include "daemon/service.h"
#include "store/upkeep.h"

#include <sys/statvfs.h>

static bool get_health(Request *request, G_GNUC_UNUSED GError **error)
{
	g_autoptr(cJSON) json = cJSON_CreateObject();
	if (store_is_corrupt(request_service(request)->store)) {
		json_put_string(json, "status", "corrupt");
		json_put_string(json, "error", "the database is corrupt; restore a backup");
		return reply_json(request, 503, json);
	}

	json_put_string(json, "status", "ok");
	return reply_json(request, 200, json);
}

static bool measure(Service *service, GError **error)
{
	Metrics *metrics = service->metrics;
	g_autoptr(Db) db = store_read(service->store);
	metrics_set(metrics, "info", "version", BUILDLENS_VERSION, 1);
	for (Lane lane = 0; lane < LANE_COUNT; lane++)
		metrics_set(metrics, "queue_length", "lane", lane_name(lane), queue_length(db, lane));
	metrics_set(metrics, "tasks_set_aside", NULL, NULL, queue_count_set_aside(db));
	metrics_set(metrics, "database_bytes", NULL, NULL, store_database_bytes(db));
	struct statvfs disk;
	if (statvfs(store_folder(service->store), &disk) == 0)
		metrics_set(metrics, "disk_free_bytes", NULL, NULL, (double)disk.f_bavail * disk.f_frsize);

	/* The figure that tells of corruption must get out, even if the others cannot be read. */
	bool corrupt = store_is_corrupt(service->store);
	metrics_set(metrics, "database_corrupt", NULL, NULL, corrupt);
	return corrupt || db_check(db, error);
}

static bool get_metrics(Request *request, GError **error)
{
	Service *service = request_service(request);
	if (!measure(service, error))
		return false;
	g_autofree char *text = metrics_render(service->metrics);
	return reply_bytes(request, 200, "text/plain; version=0.0.4; charset=utf-8", text,
	                   strlen(text));
}

static bool get_set_aside(Request *request, GError **error)
{
	g_autoptr(Db) db = store_read(request_service(request)->store);
	g_autoptr(cJSON) json = cJSON_CreateObject();
	cJSON_AddItemToObject(json, "tasks", queue_list_set_aside(db));
	return db_check(db, error) && reply_json(request, 200, json);
}

static bool revive(Request *request, GError **error)
{
	g_autoptr(Db) db = store_write(request_service(request)->store);
	g_autoptr(cJSON) json = cJSON_CreateObject();
	cJSON_AddNumberToObject(json, "revived", queue_revive(db));
	return db_commit(db, error) && reply_json(request, 200, json);
}

static bool get_schema(Request *request, GError **error)
{
	const char *name = request_part(request, "name");
	g_autofree char *path = g_strconcat("schema/", name, NULL);
	g_autoptr(GBytes) file =
		g_str_has_suffix(name, ".json") && !strchr(name, '/') ? embedded_file(path) : NULL;
	if (!file)
		return fail(error, ERROR_NOT_FOUND, "there is no such schema");
	return reply_bytes(request, 200, "application/json", g_bytes_get_data(file, NULL),
	                   g_bytes_get_size(file));
}

static const Route routes[] = {
	{ "GET", "/healthz", ACCESS_OPEN, .handle = get_health },
	{ "GET", "/metrics", ACCESS_READ, .handle = get_metrics },
	{ "GET", "/api/v1/set-aside", ACCESS_WRITE, .handle = get_set_aside },
	{ "POST", "/api/v1/set-aside/retry", ACCESS_WRITE, .handle = revive },
	{ "GET", "/api/v1/schema/{name}", ACCESS_READ, .handle = get_schema },
	{ 0 },
};

const ServicePart part_admin = { .routes = routes };
