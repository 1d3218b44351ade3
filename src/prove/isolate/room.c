#include "prove/isolate/room.h"

#include "base/files.h"

#include <glib/gstdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* How much a proof will rebuild is not known before. This is enough for several large links. */
#define AMPLE_BYTES (G_GINT64_CONSTANT(8) << 30)
#define LEAST_BYTES (64 << 20)
#define BLOCK_BYTES 512

typedef struct {
	char *folder;
	dev_t device;
	int64_t spare;
} Place;

int64_t room_used(const char *path, int64_t most)
{
	GStatBuf status;
	if (g_lstat(path, &status) != 0)
		return 0;

	int64_t bytes = status.st_blocks * BLOCK_BYTES;
	g_autoptr(GDir) listing = S_ISDIR(status.st_mode) ? g_dir_open(path, 0, NULL) : NULL;
	for (const char *name; listing && bytes <= most && (name = g_dir_read_name(listing));) {
		g_autofree char *child = g_build_filename(path, name, NULL);
		bytes += room_used(child, most - bytes);
	}
	return bytes;
}

static int64_t room_left(const char *folder)
{
	struct statvfs disk;
	return statvfs(folder, &disk) == 0 ? (int64_t)(disk.f_bavail * disk.f_frsize) : 0;
}

static void add_place(GArray *places, const BuildTree *home, const char *folder, int64_t needed)
{
	g_autofree char *real = folder ? realpath(folder, NULL) : NULL;
	GStatBuf status;
	if (!real || g_stat(real, &status) != 0 || access(real, W_OK | X_OK) != 0)
		return;
	if (path_below(home->top, real) || path_below(home->real_folder, real))
		return;

	/* One disk has one figure, though others write to it while we look. */
	int64_t spare = MIN(room_left(real) - needed, AMPLE_BYTES);
	for (guint i = 0; i < places->len; i++) {
		const Place *other = &g_array_index(places, Place, i);
		if (g_str_equal(other->folder, real))
			return;
		if (other->device == status.st_dev)
			spare = other->spare;
	}

	if (spare >= LEAST_BYTES) {
		Place place = { g_steal_pointer(&real), status.st_dev, spare };
		g_array_append_val(places, place);
	}
}

static int most_room_first(const void *left, const void *right)
{
	const Place *a = left, *b = right;
	return (a->spare < b->spare) - (a->spare > b->spare);
}

GPtrArray *room_find(const BuildTree *home, const char *cache_folder, bool cache_first,
                     int64_t needed)
{
	if (cache_folder)
		g_mkdir_with_parents(cache_folder, 0700);

	g_autoptr(GArray) places = g_array_new(false, false, sizeof(Place));
	g_autofree char *beside_build = g_path_get_dirname(home->real_folder);
	const char *const choices[] = { cache_first ? cache_folder : NULL,
		                            g_get_tmp_dir(),
		                            "/var/tmp",
		                            "/tmp",
		                            cache_folder,
		                            beside_build };
	for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
		add_place(places, home, choices[i], needed);
	g_array_sort(places, most_room_first);

	GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
	for (guint i = 0; i < places->len; i++)
		g_ptr_array_add(folders, g_array_index(places, Place, i).folder);
	return folders;
}
