/* A thread measures, several times a second. The kernel's own limits would not do: a control group
 * needs rights that a service or a container seldom has, and a limit on address space is for one
 * process, and breaks sanitizers and nvcc. They would also make the compiler fail, which looks like
 * the fault of a patch. */
#include "prove/commit/limits.h"

#include "prove/isolate/room.h"

#include <sys/statvfs.h>
#include <unistd.h>

#define TICK (200 * G_TIME_SPAN_MILLISECOND)
#define USUAL_MEMORY_PERCENT 75
#define USUAL_DISK_BYTES (G_GINT64_CONSTANT(200) << 30)
/* What stays free for the service's database: this much, or on a small disk this share. */
#define RESERVE_BYTES (G_GINT64_CONSTANT(1) << 30)
#define RESERVE_PERCENT 5
/* After adding up the workspace, wait this many times as long as it took. */
#define REST_FACTOR 20

/* Of /proc/PID/stat, counted from the field after the name; and of /proc/PID/statm. */
enum {
	STAT_PARENT = 1,
	STATM_RESIDENT = 1,
	STATM_SHARED = 2
};

struct LimitWatch {
	const char *workspace;
	int64_t memory_bytes, disk_bytes, reserve_bytes;
	GCancellable *outer, *cancellable;
	GAsyncQueue *ended; /* gets one item */
	GThread *thread;
	Limit passed;
};

/* A field of a file that holds numbers, perhaps after a name in parentheses. 0 if there is none. */
static int64_t read_number(const char *folder, const char *name, guint field)
{
	g_autofree char *path = g_build_filename(folder, name, NULL);
	g_autofree char *text = NULL;
	if (!g_file_get_contents(path, &text, NULL, NULL))
		return 0;

	char *name_end = strrchr(text, ')');
	g_auto(GStrv) fields =
		g_strsplit(g_strchug(name_end ? name_end + 1 : text), " ", (int)field + 2);
	return g_strv_length(fields) > field ? g_ascii_strtoll(fields[field], NULL, 10) : 0;
}

/* The machine's memory, or the less that a container, systemd or Slurm grants us. */
static int64_t memory_to_be_had(void)
{
	int64_t bytes = (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
	g_autofree char *groups = NULL;
	g_file_get_contents("/proc/self/cgroup", &groups, NULL, NULL);
	g_auto(GStrv) parts =
		g_regex_split_simple("^0::(.*)$", groups ? groups : "", G_REGEX_MULTILINE, 0);
	g_autofree char *group = g_strconcat("/sys/fs/cgroup", parts[0] ? parts[1] : NULL, NULL);

	for (; strlen(group) >= strlen("/sys/fs/cgroup"); *strrchr(group, '/') = '\0') {
		int64_t limit = read_number(group, "memory.max", 0);
		if (limit > 0)
			bytes = MIN(bytes, limit);
	}
	return bytes;
}

static bool is_our_descendant(GHashTable *parents, void *pid)
{
	/* Numbers that were used again during the listing could form a circle. */
	for (guint left = g_hash_table_size(parents); pid && left; left--) {
		pid = g_hash_table_lookup(parents, pid);
		if (GPOINTER_TO_INT(pid) == getpid())
			return true;
	}
	return false;
}

/* Mapped files, such as the compiler itself and a linker's inputs, do not count. */
static int64_t memory_in_use(void)
{
	g_autoptr(GHashTable) parents = g_hash_table_new(NULL, NULL);
	g_autoptr(GDir) listing = g_dir_open("/proc", 0, NULL);
	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		if (!g_ascii_isdigit(*name))
			continue;
		g_autofree char *folder = g_build_filename("/proc", name, NULL);
		g_hash_table_insert(parents, GINT_TO_POINTER(g_ascii_strtoll(name, NULL, 10)),
		                    GINT_TO_POINTER(read_number(folder, "stat", STAT_PARENT)));
	}

	int64_t pages = 0;
	GHashTableIter processes;
	void *pid;
	g_hash_table_iter_init(&processes, parents);
	while (g_hash_table_iter_next(&processes, &pid, NULL)) {
		if (!is_our_descendant(parents, pid))
			continue;
		g_autofree char *folder = g_strdup_printf("/proc/%d", GPOINTER_TO_INT(pid));
		pages += read_number(folder, "statm", STATM_RESIDENT);
		pages -= read_number(folder, "statm", STATM_SHARED);
	}
	return pages * sysconf(_SC_PAGESIZE);
}

static bool is_disk_nearly_full(LimitWatch *watch)
{
	struct statvfs disk;
	if (statvfs(watch->workspace, &disk) != 0)
		return false;
	int64_t total = (int64_t)(disk.f_blocks * disk.f_frsize);
	watch->reserve_bytes = MIN(RESERVE_BYTES, total / 100 * RESERVE_PERCENT);
	return (int64_t)(disk.f_bavail * disk.f_frsize) < watch->reserve_bytes;
}

static Limit measure(LimitWatch *watch, int64_t *next_walk)
{
	if (memory_in_use() > watch->memory_bytes)
		return LIMIT_MEMORY;
	if (is_disk_nearly_full(watch))
		return LIMIT_FREE_SPACE;

	int64_t start = g_get_monotonic_time();
	if (start < *next_walk)
		return LIMIT_NONE;
	int64_t bytes = room_used(watch->workspace, watch->disk_bytes);
	*next_walk = start + (g_get_monotonic_time() - start) * REST_FACTOR;
	return bytes > watch->disk_bytes ? LIMIT_WORKSPACE : LIMIT_NONE;
}

static void *watch_limits(void *data)
{
	LimitWatch *watch = data;
	int64_t next_walk = 0;
	while (!g_async_queue_timeout_pop(watch->ended, TICK)) {
		watch->passed = measure(watch, &next_walk);
		if (watch->passed || g_cancellable_is_cancelled(watch->outer)) {
			g_cancellable_cancel(watch->cancellable);
			break;
		}
	}
	return NULL;
}

LimitWatch *limit_watch_start(const char *workspace, int64_t memory_bytes, int64_t disk_bytes,
                              GCancellable *outer)
{
	if (!memory_bytes)
		memory_bytes = memory_to_be_had() / 100 * USUAL_MEMORY_PERCENT;

	LimitWatch *watch = g_new(LimitWatch, 1);
	*watch = (LimitWatch){ .workspace = workspace,
		                   .memory_bytes = memory_bytes,
		                   .disk_bytes = disk_bytes ? disk_bytes : USUAL_DISK_BYTES,
		                   .outer = outer,
		                   .cancellable = g_cancellable_new(),
		                   .ended = g_async_queue_new() };
	watch->thread = g_thread_new("limits", watch_limits, watch);
	return watch;
}

GCancellable *limit_watch_cancellable(const LimitWatch *watch)
{
	return watch->cancellable;
}

/* GLib puts a no-break space before the unit, which nobody would search for. */
static char *size_text(int64_t bytes)
{
	g_autofree char *size = g_format_size_full(bytes, G_FORMAT_SIZE_IEC_UNITS);
	return g_str_to_ascii(size, "C");
}

static char *describe(const LimitWatch *watch)
{
	g_autofree char *memory = size_text(watch->memory_bytes);
	g_autofree char *disk = size_text(watch->disk_bytes);
	g_autofree char *reserve = size_text(watch->reserve_bytes);
	if (watch->passed == LIMIT_MEMORY)
		return g_strdup_printf("the memory limit of %s (max-memory) was passed", memory);
	if (watch->passed == LIMIT_WORKSPACE)
		return g_strdup_printf("the disk limit of %s (max-disk) was passed", disk);
	return g_strdup_printf("the workspace's disk had less than %s free", reserve);
}

Limit limit_watch_end(LimitWatch *watch, char **words)
{
	g_async_queue_push(watch->ended, watch);
	g_thread_join(watch->thread);

	Limit passed = watch->passed;
	if (passed)
		*words = describe(watch);
	g_async_queue_unref(watch->ended);
	g_object_unref(watch->cancellable);
	g_free(watch);
	return passed;
}
