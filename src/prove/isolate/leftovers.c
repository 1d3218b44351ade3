#include "prove/isolate/leftovers.h"

#include "base/files.h"
#include "base/process.h"
#include "cmake/tree/command_lines.h"

#include <fcntl.h>
#include <glib/gstdio.h>
#include <sys/stat.h>

typedef struct {
	const char *folder;
	GString *unread;
	char *object; /* whose headers are being listed */
} Listing;

static void drop_files(const char *copy, const char *home)
{
	g_autoptr(GDir) folder = g_dir_open(copy, 0, NULL);
	for (const char *name; folder && (name = g_dir_read_name(folder));) {
		g_autofree char *ours = g_build_filename(copy, name, NULL);
		g_autofree char *theirs = g_build_filename(home, name, NULL);
		GStatBuf status;
		if (*name == '.' || g_str_equal(name, "CMakeFiles") || g_lstat(ours, &status) != 0)
			continue;

		if (S_ISDIR(status.st_mode))
			drop_files(ours, theirs);
		else if (g_lstat(theirs, &status) != 0)
			g_remove(ours);
	}
}

/* "OBJECT: #deps 2, ...", then an indented line for each file that it read. Ninja would make a
 * missing one again on the strength of that record, but ignores a record older than its object. */
static void read_line(Listing *listing, const char *line)
{
	const char *end = strstr(line, ": #deps ");
	if (end) {
		g_autofree char *object = g_strndup(line, end - line);
		g_free(listing->object);
		listing->object = g_canonicalize_filename(object, listing->folder);
	} else if (listing->object && *line == ' ') {
		g_autofree char *file = g_canonicalize_filename(line + strspn(line, " "), listing->folder);
		if (path_below(listing->folder, file) && !g_file_test(file, G_FILE_TEST_EXISTS))
			utimensat(AT_FDCWD, listing->object, NULL, 0);
	}
}

static void read_lines(const char *bytes, size_t length, void *data)
{
	Listing *listing = data;
	g_string_append_len(listing->unread, bytes, (gssize)length);

	char *line = listing->unread->str;
	for (char *end; (end = strchr(line, '\n')); line = end + 1) {
		*end = '\0';
		read_line(listing, line);
	}
	g_string_erase(listing->unread, 0, line - listing->unread->str);
}

void leftovers_drop(const BuildTree *copy, const BuildTree *home, const BuilderOptions *options)
{
	drop_files(copy->folder, home->real_folder);

	g_autofree char *configuration = build_tree_configuration(home, options->configuration, NULL);
	if (!copy->ninja || !configuration)
		return;

	g_auto(GStrv) argv = command_line_list_headers(copy, configuration);
	g_autoptr(GString) unread = g_string_new(NULL);
	Listing listing = { copy->folder, unread, NULL };
	ProcessOptions running = { .directory = copy->folder,
		                       .deadline = options->deadline,
		                       .cancellable = options->cancellable,
		                       .on_output = read_lines,
		                       .data = &listing };
	process_run((const char *const *)argv, &running, NULL);
	g_free(listing.object);
}
