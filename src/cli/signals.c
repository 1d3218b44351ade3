#include "cli/signals.h"

#include "base/process.h"

#include <glib-unix.h>

typedef struct {
	SignalWatch *watch;
	int signal;
} SignalHandler;

static gboolean on_signal(void *data)
{
	const SignalHandler *handler = data;
	g_atomic_int_set(&handler->watch->signal, handler->signal);
	g_cancellable_cancel(handler->watch->cancellable);
	return G_SOURCE_CONTINUE;
}

static void *watch_signals(void *data)
{
	SignalWatch *watch = data;
	while (!g_atomic_int_get(&watch->finished))
		g_main_context_iteration(watch->context, true);
	return NULL;
}

void signal_watch_start(SignalWatch *watch)
{
	*watch = (SignalWatch){ .context = g_main_context_new(), .cancellable = g_cancellable_new() };
	const int signals[] = { SIGINT, SIGTERM, SIGHUP };
	for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
		if (signals[i] == SIGHUP && signal_is_ignored(SIGHUP))
			continue;
		g_autoptr(GSource) source = g_unix_signal_source_new(signals[i]);
		SignalHandler handler = { watch, signals[i] };
		g_source_set_callback(source, on_signal, g_memdup2(&handler, sizeof handler), g_free);
		g_source_attach(source, watch->context);
	}
	signal(SIGPIPE, SIG_IGN); /* a reader of our progress may leave while a file is edited */
	watch->thread = g_thread_new("signals", watch_signals, watch);
}

int signal_watch_end(SignalWatch *watch)
{
	g_atomic_int_set(&watch->finished, true);
	g_main_context_wakeup(watch->context);
	g_thread_join(watch->thread);
	g_main_context_unref(watch->context);
	g_object_unref(watch->cancellable);
	return watch->signal;
}
