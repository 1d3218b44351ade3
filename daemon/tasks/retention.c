#include "daemon/tasks/retention.h"

#include "base/files.h"
#include "daemon/folders.h"
#include "daemon/tasks/retention_folders.h"
#include "store/log_files.h"
#include "store/times.h"
#include "store/upkeep.h"

#include <stdio.h>
#include <sys/stat.h>

#define PERIOD_SECONDS 60
/* Between two batches, so that uploads get the database. */
#define BREATH_SECONDS 0.01
/* Mirrors and workspaces get the part of retention-size that builds leave. But builds come to fill
 * any size, and then every build would need a new clone, so those are sure of one part in so many.
 */
#define PARTS_OF_SIZE 4

static bool commit(Db *db)
{
	g_autoptr(GError) error = NULL;
	if (!db_commit(db, &error))
		service_log("retention: %s", error->message);
	return !error;
}

static int64_t room_for_folders(Service *service, int64_t size)
{
	g_autoptr(Db) db = store_read(service->store);
	return MAX(size - retention_builds_bytes(db), size / PARTS_OF_SIZE);
}

static int64_t last_too_many(Service *service, int64_t room)
{
	g_autoptr(Db) db = store_read(service->store);
	return retention_last_past_size(db, room);
}

static bool delete_batch(Service *service, int64_t before, int64_t last)
{
	g_autoptr(Db) db = store_write(service->store);
	return retention_delete_some(db, before, last) && commit(db);
}

static bool delete_builds(Service *service, int64_t before, int64_t last)
{
	bool deleted = false;
	while (service_pause(service, BREATH_SECONDS) && delete_batch(service, before, last))
		deleted = true;
	return deleted;
}

/* The transaction keeps a project's next build away from its folders meanwhile. */
static void tidy(Service *service, const char *bin)
{
	g_autoptr(Db) db = store_write(service->store);
	g_autoptr(GPtrArray) emptied = retention_tidy(db);
	FOR_EACH (const char *, project, emptied) {
		for (ProjectFolder kind = 0; kind < FOLDER_COUNT; kind++) {
			g_autofree char *path = project_folder(service, project, kind);
			retention_discard(path, bin);
		}
	}
	commit(db);
}

static void delete_unclaimed_logs(Service *service, int64_t before)
{
	g_autofree char *folder =
		g_build_filename(store_folder(service->store), UNCLAIMED_FOLDER, NULL);
	g_autoptr(GPtrArray) paths = files_list(folder);
	FOR_EACH (const char *, path, paths) {
		struct stat file;
		if (stat(path, &file) == 0 && file.st_mtime < before)
			remove(path);
	}
}

static void run_once(Service *service, bool is_first)
{
	const ServiceConfig *config = &service->config->service;
	g_autofree char *bin = g_build_filename(store_folder(service->store), "discarded", NULL);
	bool deleted = false;

	if (config->retention_days) {
		int64_t before = time_now() - config->retention_days * DAY_SECONDS;
		deleted |= delete_builds(service, before, 0);
		delete_unclaimed_logs(service, before);
		retention_discard_idle_workspaces(service, before, bin);
	}

	if (config->retention_bytes) {
		int64_t size = config->retention_bytes;
		int64_t taken = retention_fit_folders(service, room_for_folders(service, size), bin);
		deleted |= delete_builds(service, G_MININT64, last_too_many(service, size - taken));
	}

	if (deleted || is_first)
		tidy(service, bin);
	files_remove_tree(bin);
}

static void sweep_logs(Service *service)
{
	g_autoptr(GPtrArray) folders = log_files_folders(service->store);
	FOR_EACH (const char *, folder, folders) {
		g_autoptr(GError) error = NULL;
		int moved = log_files_sweep(service->store, folder, &error);
		if (error)
			service_log("retention: %s", error->message);
		else if (moved)
			service_log("the database does not know %d of the logs in %s; they are now in "
			            "%s/" UNCLAIMED_FOLDER,
			            moved, folder, store_folder(service->store));

		if (error || !service_pause(service, BREATH_SECONDS))
			return;
	}
}

static void *run(void *data)
{
	Service *service = data;
	const ServiceConfig *config = &service->config->service;
	logs_sweep(service->store);
	sweep_logs(service);

	bool deletes = config->retention_days || config->retention_bytes;
	if (deletes)
		run_once(service, true);

	while (service_pause(service, PERIOD_SECONDS)) {
		logs_sweep(service->store);
		if (deletes)
			run_once(service, false);
	}
	return NULL;
}

GThread *retention_start(Service *service)
{
	return g_thread_new("retention", run, service);
}
