/* Bubblewrap builds a new root. We change the mounts where they are, in a mount namespace of our
 * own: what is to be writable gets a mount to itself, and every other mount becomes read-only.
 *
 * There are three processes. The first makes the namespaces, the second is number 1 in them, so
 * that all others die with it, and the third is the program. */
#include "prove/isolate/namespace.h"

#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <mntent.h>
#include <net/if.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAMESPACES (CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWPID | CLONE_NEWIPC)
#define EXIT_NO_SANDBOX 125

typedef struct {
	GPtrArray *before;   /* the mount points that we started with */
	GPtrArray *writable; /* the folders that stay so */
} Mounts;

static void require(bool done, const char *action, const char *path)
{
	if (done)
		return;
	fprintf(stderr, "cannot %s %s: %s\n", action, path, g_strerror(errno));
	_exit(EXIT_NO_SANDBOX);
}

static void write_setting(const char *path, const char *text)
{
	int file = open(path, O_WRONLY | O_CLOEXEC);
	require(file >= 0 && write(file, text, strlen(text)) >= 0, "write", path);
	close(file);
}

/* Root does without a user namespace, in which it could not write to other users' files. */
static void enter_namespaces(void)
{
	if (unshare(NAMESPACES) == 0)
		return;

	g_autofree char *user = g_strdup_printf("%u %u 1", geteuid(), geteuid());
	g_autofree char *group = g_strdup_printf("%u %u 1", getegid(), getegid());
	require(unshare(CLONE_NEWUSER | NAMESPACES) == 0, "make", "a user namespace");
	write_setting("/proc/self/setgroups", "deny");
	write_setting("/proc/self/uid_map", user);
	write_setting("/proc/self/gid_map", group);
}

static void start_loopback(void)
{
	struct ifreq request = { .ifr_name = "lo", .ifr_flags = IFF_UP };
	int control = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	require(control >= 0 && ioctl(control, SIOCSIFFLAGS, &request) == 0, "start", "the loopback");
	close(control);
}

static GPtrArray *list_mounts(void)
{
	GPtrArray *folders = g_ptr_array_new_with_free_func(g_free);
	FILE *table = setmntent("/proc/self/mounts", "re");
	require(table, "read", "/proc/self/mounts");
	for (const struct mntent *entry; (entry = getmntent(table));)
		g_ptr_array_add(folders, g_strdup(entry->mnt_dir));
	endmntent(table);
	return folders;
}

/* A user namespace may not clear these flags, so they have to be named again. */
static bool make_read_only(const char *folder)
{
	struct statvfs status;
	if (statvfs(folder, &status) != 0)
		return false;
	unsigned long kept = status.f_flag & (MS_NOSUID | MS_NODEV | MS_NOEXEC);
	return mount(NULL, folder, NULL, MS_REMOUNT | MS_BIND | MS_RDONLY | kept, NULL) == 0;
}

static void bind_folder(const char *from, const char *to)
{
	require(mount(from, to, NULL, MS_BIND | MS_REC, NULL) == 0, "mount", to);
}

static void bind_writable(Mounts *mounts, char **values)
{
	bind_folder(values[0], values[1]);
	g_ptr_array_add(mounts->writable, values[1]);
}

static void bind_if_there(Mounts *mounts, char **values)
{
	if (g_file_test(values[0], G_FILE_TEST_EXISTS))
		bind_writable(mounts, values);
}

static void bind_read_only(G_GNUC_UNUSED Mounts *mounts, char **values)
{
	/* The root comes last, and goes with all other mounts. */
	if (g_str_equal(values[1], "/"))
		return;
	g_mkdir_with_parents(values[1], 0700);
	bind_folder(values[0], values[1]);
	require(make_read_only(values[1]), "protect", values[1]);
}

static void keep_devices(Mounts *mounts, char **values)
{
	g_ptr_array_add(mounts->writable, values[0]);
}

/* A container that covers parts of /proc allows no new one. Builds manage with the old. */
static void mount_proc(Mounts *mounts, char **values)
{
	mount("proc", values[0], "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, NULL);
	g_ptr_array_add(mounts->writable, values[0]);
}

/* The values are "LOWER --overlay UPPER WORK FOLDER". */
static void mount_overlay(Mounts *mounts, char **values)
{
	const char *folder = values[4];
	FOR_EACH (const char *, other, mounts->before) {
		const char *below = path_below(folder, other);
		errno = EXDEV;
		require(!below || !*below, "lay an overlay over the mount at", other);
	}

	/* By their descriptors, since a comma or a colon in a path would end it. */
	int lower = open(values[0], O_PATH | O_CLOEXEC);
	int upper = open(values[2], O_PATH | O_CLOEXEC);
	int work = open(values[3], O_PATH | O_CLOEXEC);
	g_autofree char *plain = g_strdup_printf(
		"lowerdir=/proc/self/fd/%d,upperdir=/proc/self/fd/%d,workdir=/proc/self/fd/%d", lower,
		upper, work);

	/* A user namespace needs userxattr, which kernels before 5.11 do not know. */
	g_autofree char *unprivileged = g_strconcat(plain, ",userxattr", NULL);
	bool mounted = mount("overlay", folder, "overlay", 0, unprivileged) == 0 ||
	               mount("overlay", folder, "overlay", 0, plain) == 0;
	require(mounted, "mount an overlay on", folder);
	g_ptr_array_add(mounts->writable, values[4]);
}

static void set_variable(G_GNUC_UNUSED Mounts *mounts, char **values)
{
	g_setenv(values[0], values[1], true);
}

/* Those without a function are what we do in any case. */
static const struct {
	const char *name;
	guint values;
	void (*apply)(Mounts *mounts, char **values);
} options[] = {
	{ "--bind", 2, bind_writable },     { "--bind-try", 2, bind_if_there },
	{ "--ro-bind", 2, bind_read_only }, { "--dev", 1, keep_devices },
	{ "--proc", 1, mount_proc },        { "--overlay-src", 5, mount_overlay },
	{ "--setenv", 2, set_variable },    { "--unshare-net", 0, NULL },
	{ "--unshare-pid", 0, NULL },       { "--unshare-ipc", 0, NULL },
	{ "--die-with-parent", 0, NULL },   { "--new-session", 0, NULL },
};

/* Returns the words after the option and its values. */
static char **apply_option(Mounts *mounts, char **words)
{
	size_t row = 0;
	while (row < G_N_ELEMENTS(options) && !g_str_equal(*words, options[row].name))
		row++;
	errno = EINVAL;
	require(row < G_N_ELEMENTS(options) && g_strv_length(words) > options[row].values, "use",
	        *words);

	if (options[row].apply)
		options[row].apply(mounts, words + 1);
	return words + 1 + options[row].values;
}

/* As in bubblewrap, the folder to show is the one from before any of our mounts covered it. */
static void hold_sources(char **words)
{
	for (; words[0] && words[1] && !g_str_equal(words[0], "--"); words++)
		if (g_str_equal(words[0], "--ro-bind"))
			words[1] = g_strdup_printf("/proc/self/fd/%d", open(words[1], O_PATH | O_CLOEXEC));
}

static bool stays_writable(const Mounts *mounts, const char *folder)
{
	FOR_EACH (const char *, writable, mounts->writable)
		if (path_below(writable, folder))
			return true;
	return false;
}

/* Returns the program's own words. */
static char **set_up(char **words)
{
	g_autofree char *directory = g_get_current_dir();
	require(mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0, "detach", "the mounts");
	g_autoptr(GPtrArray) before = list_mounts();
	g_autoptr(GPtrArray) writable = g_ptr_array_new();
	Mounts mounts = { before, writable };
	hold_sources(words);
	while (*words && !g_str_equal(*words, "--"))
		words = apply_option(&mounts, words);
	require(words[0] && words[1], "find", "a program to run");

	/* A mount that we cannot reach, the build cannot reach either. */
	require(make_read_only("/"), "protect", "/");
	FOR_EACH (const char *, folder, before)
		if (!stays_writable(&mounts, folder))
			make_read_only(folder);

	/* Until now, the current folder is the real one beneath the overlay. */
	require(chdir(directory) == 0 || chdir("/") == 0, "enter", directory);
	start_loopback();
	return words + 1;
}

/* Only the child returns. The parent waits for it, and ends as it did. */
static void go_on_in_child(void)
{
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	pid_t child = fork();
	require(child >= 0, "start", "a process");
	if (child == 0)
		return;

	int status = 0;
	for (pid_t ended; (ended = wait(&status)) != child;)
		require(ended >= 0 || errno == EINTR, "wait for", "a process");
	_exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

void namespace_run(char **words)
{
	enter_namespaces();
	go_on_in_child();

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	char **program = set_up(words);
	setsid();
	go_on_in_child();

	execvp(program[0], program);
	require(false, "run", program[0]);
	_exit(EXIT_NO_SANDBOX);
}
