/* The folders are read from the disk, so that those of a section or project that has left the
 * configuration count too. */
#include "daemon/tasks/retention_folders.h"

#include "base/files.h"
#include "base/lock.h"
#include "daemon/folders.h"

#include <stdio.h>
#include <sys/stat.h>

typedef struct {
	ProjectFolder kind;
	char *path; /* of workspaces: one section's */
	char *project;
	int64_t last_use;
} Folder;

static void folder_free(void *data)
{
	Folder *folder = data;
	g_free(folder->path);
	g_free(folder->project);
	g_free(folder);
}

static void add_folder(GPtrArray *folders, ProjectFolder kind, const char *path,
                       const char *project)
{
	struct stat status;
	if (lstat(path, &status) != 0 || !S_ISDIR(status.st_mode))
		return;

	Folder *folder = g_new(Folder, 1);
	*folder = (Folder){ kind, g_strdup(path), g_strdup(project), status.st_mtime };
	g_ptr_array_add(folders, folder);

	g_autofree char *lock_path = kind == FOLDER_WORKSPACES ? workspace_lock_of(path) : NULL;
	if (lock_path && stat(lock_path, &status) == 0)
		folder->last_use = status.st_mtime;
}

static void add_folders(GPtrArray *folders, const Service *service, ProjectFolder kind)
{
	g_autofree char *parent = projects_folder(service, kind);
	g_autoptr(GPtrArray) paths = files_list(parent);
	FOR_EACH (const char *, path, paths) {
		g_autofree char *project =
			kind == FOLDER_MIRROR ? path_stem(path) : g_path_get_basename(path);
		if (kind != FOLDER_WORKSPACES) {
			add_folder(folders, kind, path, project);
			continue;
		}

		g_autoptr(GPtrArray) sections = files_list(path);
		FOR_EACH (const char *, section, sections)
			add_folder(folders, kind, section, project);
	}
}

void retention_discard(const char *path, const char *bin)
{
	g_autofree char *name = g_uuid_string_random();
	g_autofree char *place = g_build_filename(bin, name, NULL);
	if (access(path, F_OK) == 0 && g_mkdir_with_parents(bin, 0700) == 0)
		rename(path, place);
}

static bool discard_unless_in_use(Service *service, const Folder *folder, const char *bin)
{
	if (folder->kind == FOLDER_WORKSPACES) {
		g_autofree char *lock_path = workspace_lock_of(folder->path);
		g_auto(FileLock) lock = file_lock(lock_path, g_get_monotonic_time(), NULL, NULL);
		if (lock >= 0)
			retention_discard(folder->path, bin);
		return lock >= 0;
	}

	/* No task can start while we are the writer. */
	g_autoptr(Db) db = store_write_lazily(service->store);
	if (queue_works_on_project(db, folder->project) || !db_check(db, NULL))
		return false;
	retention_discard(folder->path, bin);
	return true;
}

void retention_discard_idle_workspaces(Service *service, int64_t before, const char *bin)
{
	g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(folder_free);
	add_folders(folders, service, FOLDER_WORKSPACES);
	FOR_EACH (const Folder *, folder, folders)
		if (folder->last_use < before)
			discard_unless_in_use(service, folder, bin);
}

/* Every suggestion and proof needs its mirror, so mirrors have the first claim to the room. */
static int compare_claims(const void *a, const void *b)
{
	const Folder *left = *(Folder *const *)a, *right = *(Folder *const *)b;
	if (left->kind != right->kind)
		return (int)left->kind - (int)right->kind;
	return (left->last_use < right->last_use) - (left->last_use > right->last_use);
}

/* 0 if it cannot be told. */
static int64_t bytes_on_disk(const char *path, GCancellable *cancellable)
{
	g_autoptr(GFile) file = g_file_new_for_path(path);
	guint64 bytes = 0;
	g_file_measure_disk_usage(file, G_FILE_MEASURE_NO_XDEV, cancellable, NULL, NULL, &bytes, NULL,
	                          NULL, NULL);
	return (int64_t)bytes;
}

int64_t retention_fit_folders(Service *service, int64_t room, const char *bin)
{
	g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(folder_free);
	for (ProjectFolder kind = 0; kind < FOLDER_COUNT; kind++)
		add_folders(folders, service, kind);
	g_ptr_array_sort(folders, compare_claims);

	int64_t kept = 0;
	FOR_EACH (const Folder *, folder, folders) {
		int64_t bytes = bytes_on_disk(folder->path, service->stopping);
		if (bytes <= room - kept) {
			kept += bytes;
		} else if (discard_unless_in_use(service, folder, bin)) {
			g_autofree char *size = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
			service_log("retention-size leaves no room for %s (%s); it is deleted, and will be "
			            "made again when it is needed",
			            folder->path, size);
		}
	}
	return kept;
}
