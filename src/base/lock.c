#include "base/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

#define POLL_MICROSECONDS 20000

static bool take_turn(int descriptor, int kind, const char *path, int64_t deadline,
                      GCancellable *cancellable, GError **error)
{
	while (descriptor < 0 || flock(descriptor, kind | LOCK_NB) != 0) {
		if (descriptor < 0 || errno != EWOULDBLOCK)
			return fail(error, ERROR_SYSTEM, "cannot lock %s: %s", path, g_strerror(errno));
		if (g_cancellable_is_cancelled(cancellable))
			return fail(error, ERROR_CANCELLED, "interrupted");
		if (deadline && g_get_monotonic_time() > deadline)
			return fail(error, ERROR_TIMEOUT, "the time limit ran out while waiting for %s", path);
		g_usleep(POLL_MICROSECONDS);
	}
	return true;
}

static FileLock open_and_lock(int kind, const char *path, int64_t deadline,
                              GCancellable *cancellable, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_mkdir_with_parents(folder, 0700);
	g_auto(FileLock) lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	return take_turn(lock, kind, path, deadline, cancellable, error) ? g_steal_fd(&lock) : -1;
}

FileLock file_lock(const char *path, int64_t deadline, GCancellable *cancellable, GError **error)
{
	return open_and_lock(LOCK_EX, path, deadline, cancellable, error);
}

FileLock file_lock_shared(const char *path, GCancellable *cancellable, GError **error)
{
	return open_and_lock(LOCK_SH, path, 0, cancellable, error);
}
