/* A sandbox shows the whole machine read-only, and something writable at the paths of the user's
 * two trees. With `overlay` that is a layer over each; with `bind` it is a copy of each.
 *
 * Say that Ninja writes ~/app/build/libnet.a in an overlay. The file lands in the scratch folder's
 * "layer-0/upper", and goes with that folder when the sandbox is freed. */
#include "prove/isolate/isolation.h"

#include "base/files.h"
#include "base/process.h"
#include "prove/isolate/bubblewrap.h"
#include "prove/isolate/fetched.h"
#include "prove/isolate/namespace.h"
#include "prove/isolate/replica.h"
#include "prove/isolate/room.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define SCRATCH_PREFIX "buildlens-sandbox-"

static const char *const names[] = { "auto", "overlay", "bind", "copy" };

const char *isolation_name(Isolation isolation)
{
	return names[isolation];
}

bool isolation_parse(const char *name, Isolation *isolation, GError **error)
{
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		if (g_str_equal(name, names[i])) {
			*isolation = i;
			return true;
		}
	return fail(error, ERROR_INPUT, "unknown isolation \"%s\"; use auto, overlay, bind or copy",
	            name);
}

/* The source's top and the build folder, or the one that holds the other; and FetchContent's
 * folder, if it lies in neither. */
static GPtrArray *folders_to_protect(const BuildTree *home)
{
	GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
	bool build_holds_top = path_below(home->real_folder, home->top);
	if (!build_holds_top)
		g_ptr_array_add(folders, g_strdup(home->top));
	if (build_holds_top || !path_below(home->top, home->real_folder))
		g_ptr_array_add(folders, g_strdup(home->real_folder));

	g_autofree char *fetched = fetched_folder(home);
	if (fetched && !path_below(home->top, fetched) && !path_below(home->real_folder, fetched))
		g_ptr_array_add(folders, g_steal_pointer(&fetched));
	return folders;
}

/* Does not wait. */
static FileLock lock_scratch(const char *scratch)
{
	g_autofree char *path = g_build_filename(scratch, "lock", NULL);
	return file_lock(path, g_get_monotonic_time() - 1, NULL, NULL);
}

/* Removes what killed runs have left. A run makes its "tmp" only once it holds the lock. */
static void sweep_scratch(const char *place)
{
	g_autoptr(GDir) listing = g_dir_open(place, 0, NULL);
	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		if (!g_pattern_match_simple(SCRATCH_PREFIX "??????", name))
			continue;

		g_autofree char *scratch = g_build_filename(place, name, NULL);
		GStatBuf status;
		if (g_lstat(scratch, &status) != 0 || !S_ISDIR(status.st_mode) ||
		    status.st_uid != geteuid())
			continue;

		g_autofree char *temporary = g_build_filename(scratch, "tmp", NULL);
		g_autofree char *lock_file = g_build_filename(scratch, "lock", NULL);
		if (!g_file_test(temporary, G_FILE_TEST_IS_DIR) ||
		    !g_file_test(lock_file, G_FILE_TEST_IS_REGULAR))
			continue;

		g_auto(FileLock) lock = lock_scratch(scratch);
		if (lock >= 0)
			files_remove_tree(scratch);
	}
}

static GPtrArray *new_command(const Sandbox *sandbox, const BuilderOptions *options)
{
	GPtrArray *command = bubblewrap_new();
	char *program = sandbox->own_namespace ? program_path(NULL) : NULL;
	if (program) {
		g_ptr_array_remove_index(command, 0);
		g_ptr_array_insert(command, 0, program);
		g_ptr_array_insert(command, 1, g_strdup(NAMESPACE_COMMAND));
	}
	bubblewrap_show_host(command);

	/* tmpfile(), which Make uses, pays no heed to TMPDIR. */
	bubblewrap_add(command, "--bind-try", "/tmp", "/tmp", NULL);
	g_autofree char *temporary = g_build_filename(sandbox->scratch, "tmp", NULL);
	g_mkdir_with_parents(temporary, 0700);
	bubblewrap_add(command, "--bind", sandbox->scratch, sandbox->scratch, "--setenv", "TMPDIR",
	               temporary, NULL);

	/* ccache stops the build if it cannot write to its cache, unless it is told not to try. */
	bubblewrap_add(command, "--setenv", "CCACHE_READONLY", "1", "--setenv", "CCACHE_NOSTATS", "1",
	               "--setenv", "CCACHE_TEMPDIR", temporary, NULL);

	g_autofree char *cache = NULL;
	if (options->cache_folder && g_mkdir_with_parents(options->cache_folder, 0700) == 0)
		cache = realpath(options->cache_folder, NULL);
	if (cache)
		bubblewrap_add(command, "--bind", cache, cache, NULL);
	return command;
}

static void add_overlays(GPtrArray *command, const Sandbox *sandbox, const BuildTree *home,
                         const char *purpose)
{
	g_autoptr(GPtrArray) folders = folders_to_protect(home);
	for (guint i = 0; i < folders->len; i++) {
		g_autofree char *layer = g_strdup_printf("%s/%s-%u", sandbox->scratch, purpose, i);
		bubblewrap_overlay(command, folders->pdata[i], layer);
	}
}

static bool add_copies(Sandbox *sandbox, const BuildTree *home, const BuilderOptions *options,
                       GError **error)
{
	g_autoptr(GPtrArray) folders = folders_to_protect(home);
	g_autofree char *objects = g_build_filename(home->top, ".git", "objects", NULL);
	ReplicaOptions copying = { .skipped = objects,
		                       .deadline = options->deadline,
		                       .cancellable = options->cancellable };

	for (guint i = 0; i < folders->len; i++) {
		g_autofree char *copy = g_strdup_printf("%s/copy-%u", sandbox->scratch, i);
		if (!replica_update(folders->pdata[i], copy, &copying, error))
			return false;
		bubblewrap_add(sandbox->command, "--bind", copy, folders->pdata[i], NULL);
	}

	if (g_file_test(objects, G_FILE_TEST_IS_DIR))
		bubblewrap_add(sandbox->command, "--ro-bind", objects, objects, NULL);
	return true;
}

/* An overlay may mount and still refuse writes, as it does for files of another user. */
static bool probe(const Sandbox *sandbox, const BuildTree *home, const BuilderOptions *options,
                  GError **error)
{
	g_autoptr(GPtrArray) command = new_command(sandbox, options);
	g_autofree char *cache = g_build_filename(home->real_folder, "CMakeCache.txt", NULL);
	g_autofree char *list = g_build_filename(home->real_source, "CMakeLists.txt", NULL);
	const char *const writes[] = { "touch", "-c", "-h", cache, list, NULL };
	const char *const nothing[] = { "true", NULL };

	const char *const *argv = nothing;
	if (sandbox->kind == ISOLATION_OVERLAY) {
		add_overlays(command, sandbox, home, sandbox->own_namespace ? "own-probe" : "probe");
		argv = writes;
	}

	g_autoptr(GString) said = g_string_new(NULL);
	g_autoptr(GError) problem = NULL;
	ProcessOptions running = { .output = said, .errors = said };
	if (process_run(bubblewrap_finish(command, argv), &running, &problem) == 0)
		return true;
	return fail(error, ERROR_NO_SANDBOX, "%s", problem ? problem->message : g_strchomp(said->str));
}

/* A sandbox with its scratch folder in `place`, and as yet nothing over the user's trees. */
static Sandbox *open_in(const char *place, Isolation kind, const BuildTree *home,
                        const BuilderOptions *options, GError **error)
{
	g_autofree char *scratch = g_build_filename(place, SCRATCH_PREFIX "XXXXXX", NULL);
	if (!g_mkdtemp(scratch)) {
		fail(error, ERROR_NO_SANDBOX, "cannot write to %s: %s", place, g_strerror(errno));
		return NULL;
	}

	g_autoptr(Sandbox) sandbox = g_new0(Sandbox, 1);
	sandbox->kind = kind;
	sandbox->lock = lock_scratch(scratch);
	sandbox->scratch = g_steal_pointer(&scratch);

	g_autoptr(GError) of_bubblewrap = NULL;
	sandbox->own_namespace = !probe(sandbox, home, options, &of_bubblewrap);
	if (of_bubblewrap && !probe(sandbox, home, options, error)) {
		g_prefix_error(error, "%s; and without bubblewrap: ", of_bubblewrap->message);
		return NULL;
	}

	sandbox->command = new_command(sandbox, options);
	return g_steal_pointer(&sandbox);
}

/* Tries each place with room for `needed` bytes: not every file system can hold a layer. */
static Sandbox *open_with_room(Isolation kind, int64_t needed, const BuildTree *home,
                               const BuilderOptions *options, GError **error)
{
	g_autoptr(GPtrArray) places = room_find(home, options->cache_folder, false, needed);
	g_autoptr(GError) problem = NULL;
	FOR_EACH (const char *, place, places) {
		Sandbox *sandbox = open_in(place, kind, home, options, problem ? NULL : &problem);
		if (sandbox)
			return sandbox;
	}

	fail(error, ERROR_NO_SANDBOX, "%s isolation does not work here: %s", names[kind],
	     problem ? problem->message : "no folder outside the project has room; set TMPDIR");
	return NULL;
}

static Sandbox *open_with_copies(const BuildTree *home, const BuilderOptions *options,
                                 GError **error)
{
	/* Adding up a large tree takes a while, so first see whether there is any sandbox. */
	Sandbox *trial = open_with_room(ISOLATION_BIND, 0, home, options, error);
	if (!trial)
		return NULL;
	sandbox_free(trial);

	int64_t needed = 0;
	g_autoptr(GPtrArray) folders = folders_to_protect(home);
	FOR_EACH (const char *, folder, folders)
		needed += room_used(folder, G_MAXINT64);

	g_autoptr(Sandbox) sandbox = open_with_room(ISOLATION_BIND, needed, home, options, error);
	g_autoptr(GError) problem = NULL;
	if (!sandbox || add_copies(sandbox, home, options, &problem))
		return g_steal_pointer(&sandbox);

	if (g_error_matches(problem, G_IO_ERROR, G_IO_ERROR_NO_SPACE) ||
	    g_error_matches(problem, BUILDLENS_ERROR, ERROR_NO_SPACE))
		fail(error, ERROR_NO_SANDBOX, "bind isolation does not work here: %s", problem->message);
	else
		g_propagate_error(error, g_steal_pointer(&problem));
	return NULL;
}

Sandbox *sandbox_new(const BuildTree *home, Isolation wanted, const BuilderOptions *options,
                     GError **error)
{
	/* What a killed run left may be the very thing that fills a place. */
	g_autoptr(GPtrArray) places = room_find(home, options->cache_folder, false, ROOM_ANY);
	FOR_EACH (const char *, place, places)
		sweep_scratch(place);

	if (wanted != ISOLATION_BIND) {
		bool may_fall_back = wanted == ISOLATION_AUTO;
		Sandbox *sandbox =
			open_with_room(ISOLATION_OVERLAY, 0, home, options, may_fall_back ? NULL : error);
		if (sandbox)
			add_overlays(sandbox->command, sandbox, home, "layer");
		if (sandbox || !may_fall_back)
			return sandbox;
	}
	return open_with_copies(home, options, error);
}

static void kill_sandbox(GCancellable *cancellable, void *pid)
{
	(void)cancellable;
	kill(GPOINTER_TO_INT(pid), SIGKILL);
}

/* Signals for our group are ours to answer: under nohup, a hang-up must not end bubblewrap. */
static void leave_session(void *data)
{
	(void)data;
	setsid();
}

int sandbox_run(Sandbox *sandbox, const char *const *argv, GCancellable *cancellable,
                GError **error)
{
	/* When bubblewrap is killed, the sandbox's first process falls to us. It ends last. */
	prctl(PR_SET_CHILD_SUBREAPER, 1);

	GPid pid;
	if (!g_spawn_async(NULL, (char **)bubblewrap_finish(sandbox->command, argv), NULL,
	                   G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
	                       G_SPAWN_CHILD_INHERITS_STDIN,
	                   leave_session, NULL, &pid, error))
		return -1;

	gulong handler =
		g_cancellable_connect(cancellable, G_CALLBACK(kill_sandbox), GINT_TO_POINTER(pid), NULL);
	siginfo_t ended = { 0 };
	while (waitid(P_PID, pid, &ended, WEXITED | WNOWAIT) != 0 && errno == EINTR)
		continue;
	g_cancellable_disconnect(cancellable, handler);

	while (wait(NULL) > 0 || errno == EINTR)
		continue;

	if (ended.si_code == CLD_EXITED)
		return ended.si_status;
	return 128 + ended.si_status;
}

void sandbox_free(Sandbox *sandbox)
{
	if (sandbox->scratch)
		files_remove_tree(sandbox->scratch);
	if (sandbox->lock >= 0)
		close(sandbox->lock);
	g_clear_pointer(&sandbox->command, g_ptr_array_unref);
	g_free(sandbox->scratch);
	g_free(sandbox);
}
