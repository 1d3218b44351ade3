#include "prove/isolate/bubblewrap.h"

GPtrArray *bubblewrap_new(void)
{
	GPtrArray *command = g_ptr_array_new_with_free_func(g_free);
	bubblewrap_add(command, "bwrap", "--unshare-net", "--unshare-pid", "--unshare-ipc",
	               "--die-with-parent", "--new-session", NULL);
	return command;
}

void bubblewrap_add(GPtrArray *command, ...)
{
	va_list words;
	va_start(words, command);
	for (const char *word; (word = va_arg(words, const char *));)
		g_ptr_array_add(command, g_strdup(word));
	va_end(words);
}

void bubblewrap_show_host(GPtrArray *command)
{
	bubblewrap_add(command, "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc", NULL);
}

void bubblewrap_overlay(GPtrArray *command, const char *folder, const char *layer)
{
	g_autofree char *upper = g_build_filename(layer, "upper", NULL);
	g_autofree char *work = g_build_filename(layer, "work", NULL);
	g_mkdir_with_parents(upper, 0700);
	g_mkdir_with_parents(work, 0700);
	bubblewrap_add(command, "--overlay-src", folder, "--overlay", upper, work, folder, NULL);
}

const char *const *bubblewrap_finish(GPtrArray *command, const char *const *argv)
{
	bubblewrap_add(command, "--", NULL);
	for (const char *const *word = argv; *word; word++)
		bubblewrap_add(command, *word, NULL);
	g_ptr_array_add(command, NULL);
	return (const char *const *)command->pdata;
}
