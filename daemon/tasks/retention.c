#include "daemon/tasks/retention.h"

#include "base/files.h"
#include "base/lock.h"
#include "daemon/folders.h"
#include "store/log_files.h"
#include "store/times.h"
#include "store/upkeep.h"

#include <stdio.h>
#include <sys/stat.h>

#define PERIOD_SECONDS 60
/* Between two batches, so that uploads get the database. */
#define BREATH_SECONDS 0.01

static bool commit(Db *db)
{
	g_autoptr(GError) error = NULL;
	if (!db_commit(db, &error))
		service_log("retention: %s", error->message);
	return !error;
}

static int64_t last_too_many(Service *service)
{
	g_autoptr(Db) db = store_read(service->store);
	return retention_last_past_size(db, service->config->service.retention_bytes);
}

static bool delete_batch(Service *service, int64_t before, int64_t last)
{
	g_autoptr(Db) db = store_write(service->store);
	return retention_delete_some(db, before, last) && commit(db);
}

/* Moving is quick, so it can be done under a lock; deleting a large tree is not. */
static void discard(const char *path, const char *bin)
{
	g_autofree char *name = g_uuid_string_random();
	g_autofree char *place = g_build_filename(bin, name, NULL);
	if (access(path, F_OK) == 0 && g_mkdir_with_parents(bin, 0700) == 0)
		rename(path, place);
}

/* The transaction keeps a project's next build away from its folders meanwhile. */
static void tidy(Service *service, const char *bin)
{
	g_autoptr(Db) db = store_write(service->store);
	g_autoptr(GPtrArray) emptied = retention_tidy(db);
	FOR_EACH (const char *, project, emptied) {
		for (ProjectFolder kind = 0; kind < FOLDER_COUNT; kind++) {
			g_autofree char *path = project_folder(service, project, kind);
			discard(path, bin);
		}
	}
	commit(db);
}

static void discard_idle_workspace(Service *service, const ProjectConfig *project,
                                   const ProofConfig *section, int64_t before, const char *bin)
{
	g_autofree char *workspaces = project_folder(service, project->name, FOLDER_WORKSPACES);
	g_autofree char *path = g_build_filename(workspaces, section->name, NULL);
	g_autofree char *lock_path = workspace_lock_path(service, project, section);
	struct stat lock_file;
	if (stat(lock_path, &lock_file) != 0 || lock_file.st_mtime >= before)
		return;
	g_auto(FileLock) lock = file_lock(lock_path, g_get_monotonic_time(), NULL, NULL);
	if (lock >= 0)
		discard(path, bin);
}

static void run_once(Service *service, bool is_first)
{
	int64_t days = service->config->service.retention_days;
	int64_t before = days ? time_now() - days * DAY_SECONDS : G_MININT64;
	int64_t last = last_too_many(service);
	bool deleted = false;
	while (service_pause(service, BREATH_SECONDS) && delete_batch(service, before, last))
		deleted = true;

	g_autofree char *bin = g_build_filename(store_folder(service->store), "discarded", NULL);
	if (deleted || is_first)
		tidy(service, bin);
	FOR_EACH (const ProjectConfig *, project, service->config->projects)
		FOR_EACH (const ProofConfig *, section, project->proofs)
			discard_idle_workspace(service, project, section, before, bin);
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
