#include "cli/relay.h"

#include "base/process.h"
#include "cli/cli.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define PIECE_BYTES 65536
/* What a pipe can hold when the command ends. A daemon that it started may write on for ever. */
#define LAST_PIECES 16

typedef struct {
	int from, to;
	GString *unfinished; /* the copy takes whole lines, so that the two streams do not mix */
} Stream;

typedef struct {
	sigset_t mask; /* ours, before we blocked any signal */
	int signals;   /* reads the blocked ones */
	bool nohup, merged;
} Setup;

static void prepare_child(void *data)
{
	const Setup *setup = data;
	if (setup->nohup) /* GLib has undone that */
		signal(SIGHUP, SIG_IGN);
	sigprocmask(SIG_SETMASK, &setup->mask, NULL);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
	if (setup->merged)
		dup2(STDOUT_FILENO, STDERR_FILENO);
}

/* Where both streams go to one place, one pipe keeps their order. */
static bool streams_are_merged(void)
{
	struct stat output, errors;
	return fstat(STDOUT_FILENO, &output) == 0 && fstat(STDERR_FILENO, &errors) == 0 &&
	       output.st_dev == errors.st_dev && output.st_ino == errors.st_ino;
}

static bool write_all(int descriptor, const char *bytes, size_t length)
{
	while (length) {
		ssize_t written = write(descriptor, bytes, length);
		if (written < 0 && errno == EAGAIN)
			poll(&(struct pollfd){ descriptor, POLLOUT, 0 }, 1, -1);
		else if (written < 0)
			return false;
		bytes += MAX(written, 0);
		length -= MAX(written, 0);
	}
	return true;
}

static void copy_lines(Stream *stream, OutputCopy *copy, bool all)
{
	GString *text = stream->unfinished;
	const char *last = memrchr(text->str, '\n', text->len);
	size_t length = last ? (size_t)(last + 1 - text->str) : 0;
	if (all || text->len > PIECE_BYTES)
		length = text->len;
	output_copy_add(copy, text->str, length);
	g_string_erase(text, 0, (gssize)length);
}

/* When our reader has gone, closing the pipe lets the command find out as it would without us. */
static void pass_piece(Stream *stream, OutputCopy *copy)
{
	char bytes[PIECE_BYTES];
	ssize_t length = read(stream->from, bytes, sizeof bytes);
	if (length > 0) {
		g_string_append_len(stream->unfinished, bytes, length);
		copy_lines(stream, copy, false);
	}
	if (length <= 0 || !write_all(stream->to, bytes, length)) {
		close(stream->from);
		stream->from = -1;
	}
}

/* Returns whether the command has ended. */
static bool take_signal(int signals, GPid child, Relayed *relayed)
{
	struct signalfd_siginfo info;
	if (read(signals, &info, sizeof info) != sizeof info || info.ssi_signo == SIGPIPE ||
	    info.ssi_signo == SIGXFSZ)
		return false;
	if (info.ssi_signo == SIGCHLD)
		return waitpid(child, &relayed->wait_status, WNOHANG) == child;
	relayed->interrupted = (int)info.ssi_signo;
	if (info.ssi_code != SI_KERNEL) /* a terminal has sent it to the command too */
		kill(child, (int)info.ssi_signo);
	return false;
}

static void relay_streams(Stream *streams, int signals, GPid child, OutputCopy *copy,
                          Relayed *relayed)
{
	bool ended = false;
	for (int pieces_left = LAST_PIECES; pieces_left > 0; pieces_left -= ended) {
		struct pollfd waits[] = { { streams[0].from, POLLIN, 0 },
			                      { streams[1].from, POLLIN, 0 },
			                      { signals, POLLIN, 0 } };
		if (poll(waits, G_N_ELEMENTS(waits), ended ? 0 : -1) == 0)
			break;
		for (int i = 0; i < 2; i++)
			if (waits[i].revents)
				pass_piece(&streams[i], copy);
		if (waits[2].revents)
			ended |= take_signal(signals, child, relayed);
	}
}

static Setup block_signals(void)
{
	static const int numbers[] = { SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE, SIGXFSZ };
	Setup setup = { .nohup = signal_is_ignored(SIGHUP) };
	sigset_t blocked;
	sigemptyset(&blocked);
	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
		sigaddset(&blocked, numbers[i]);
	if (setup.nohup)
		sigdelset(&blocked, SIGHUP);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &blocked, &setup.mask);
	setup.signals = signalfd(-1, &blocked, SFD_CLOEXEC);
	return setup;
}

static void unblock_signals(const Setup *setup)
{
	close(setup->signals);
	/* A reader that has gone, or a limit on files, must not turn the command's status into ours. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	sigprocmask(SIG_SETMASK, &setup->mask, NULL);
}

Relayed relay_command(char **argv, OutputCopy *copy)
{
	Setup setup = block_signals();
	setup.merged = streams_are_merged();
	Stream streams[] = { { -1, STDOUT_FILENO, g_string_new(NULL) },
		                 { -1, STDERR_FILENO, g_string_new(NULL) } };
	Relayed relayed = { 0 };
	GPid child;
	g_autoptr(GError) error = NULL;
	/* Make hands its job server down as open descriptors. */
	GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
	                    G_SPAWN_CHILD_INHERITS_STDIN | G_SPAWN_LEAVE_DESCRIPTORS_OPEN;
	if (g_spawn_async_with_pipes(NULL, argv, NULL, flags, prepare_child, &setup, &child, NULL,
	                             &streams[0].from, &streams[1].from, &error)) {
		relay_streams(streams, setup.signals, child, copy, &relayed);
	} else {
		bool missing = error->code == G_SPAWN_ERROR_NOENT;
		g_string_printf(streams[1].unfinished, "buildlens: %s: %s\n", argv[0],
		                missing ? "command not found" : error->message);
		cli_say("%s: %s", argv[0], missing ? "command not found" : error->message);
		relayed.wait_status = W_EXITCODE(missing ? 127 : 126, 0);
	}
	for (int i = 0; i < 2; i++) {
		copy_lines(&streams[i], copy, true);
		g_string_free(streams[i].unfinished, true);
		if (streams[i].from >= 0)
			close(streams[i].from);
	}
	unblock_signals(&setup);
	return relayed;
}

/* `child` is -1 if it did not start. */
static Relayed wait_for(GPid child, const Setup *setup)
{
	Relayed relayed = { .wait_status = W_EXITCODE(126, 0) };
	while (child > 0 && !take_signal(setup->signals, child, &relayed))
		continue;
	unblock_signals(setup);
	return relayed;
}

Relayed relay_into(char **argv, FILE *output)
{
	Setup setup = block_signals();
	GPid child = -1;
	g_spawn_async_with_fds(NULL, argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
	                       prepare_child, &setup, &child, -1, fileno(output), -1, NULL);
	return wait_for(child, &setup);
}

Relayed relay_aside(void (*work)(void *data), void *data)
{
	Setup setup = block_signals();
	GPid child = fork();
	if (child == 0) {
		close(setup.signals);
		prepare_child(&setup);
		work(data);
		exit(EXIT_DONE);
	}
	return wait_for(child, &setup);
}

int relay_finish(const Relayed *relayed)
{
	if (WIFEXITED(relayed->wait_status))
		return WEXITSTATUS(relayed->wait_status);
	int number = WTERMSIG(relayed->wait_status);
	if (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGKILL) {
		signal(number, SIG_DFL);
		raise(number);
	}
	return 128 + number; /* a crash of ours would leave a misleading core file */
}
