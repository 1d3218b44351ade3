/* Puts a deleted command back as it was, between the two commands that stood around it. */
#include "base/text.h"
#include "cmake/edit/calls.h"
#include "cmake/edit/result.h"

#define NAMES_FOLDERS "include_directories target_include_directories"

static bool are_alike(const CmakeCommand *one, const CmakeCommand *other)
{
	if (!g_str_equal(one->name, other->name) || one->argument_count != other->argument_count)
		return false;

	for (unsigned at = 0; at < one->argument_count; at++)
		if (!g_str_equal(one->arguments[at].text, other->arguments[at].text))
			return false;
	return true;
}

static unsigned count_alike(const CmakeFile *file, const CmakeCommand *command)
{
	unsigned count = 0;
	for (unsigned i = 0; i < file->command_count; i++)
		count += are_alike(&file->commands[i], command);
	return count;
}

/* The first call for include folders that `one` has more often than `other`; or NULL. */
static const CmakeCommand *find_extra_call(const CmakeFile *one, const CmakeFile *other)
{
	for (unsigned i = 0; i < one->command_count; i++) {
		const CmakeCommand *command = &one->commands[i];
		if (name_among(command->name, NAMES_FOLDERS) &&
		    count_alike(one, command) > count_alike(other, command))
			return command;
	}
	return NULL;
}

bool script_gained_folders(GBytes *before, GBytes *after)
{
	g_autoptr(CmakeFile) old = cmake_parse(before);
	g_autoptr(CmakeFile) now = cmake_parse(after);
	return find_extra_call(now, old) != NULL;
}

/* The index in `now` of the command that followed `lost`, or the count at the file's end. -1 unless
 * its two neighbours are side by side at just one place. */
static int find_gap(const CmakeFile *old, const CmakeCommand *lost, const CmakeFile *now)
{
	bool was_first = lost == old->commands;
	bool was_last = lost + 1 == old->commands + old->command_count;
	int found = -1;
	for (unsigned i = 0; i <= now->command_count; i++) {
		if (was_first != (i == 0) || was_last != (i == now->command_count))
			continue;
		if (!was_first && !are_alike(lost - 1, &now->commands[i - 1]))
			continue;
		if (!was_last && !are_alike(lost + 1, &now->commands[i]))
			continue;

		if (found >= 0)
			return -1;
		found = (int)i;
	}
	return found;
}

/* New text: the commands from `first` to just before `next`, with the comments and blanks on both
 * sides. */
static char *text_between(const CmakeFile *file, unsigned first, unsigned next, size_t *start,
                          size_t *end)
{
	const char *text = g_bytes_get_data(file->text, NULL);
	*start = first ? file->commands[first - 1].end : text_bom_length(text);
	*end = next < file->command_count ? file->commands[next].start : g_bytes_get_size(file->text);
	return g_strndup(text + *start, *end - *start);
}

/* A comment that was written since must not be lost. */
static bool has_all_lines(const char *text, const char *other)
{
	g_auto(GStrv) lines = g_strsplit(other, "\n", -1);
	for (char **line = lines; *line; line++)
		if (!strstr(text, g_strstrip(*line)))
			return false;
	return true;
}

ProjectEdit *edit_restore_folders(SourceTree *tree, const char *path, GBytes *before)
{
	g_autoptr(Scripts) scripts = scripts_open(tree);
	g_autoptr(CmakeFile) old = cmake_parse(before);
	const CmakeFile *now = scripts_get(scripts, path);
	const CmakeCommand *lost = now && now->command_count ? find_extra_call(old, now) : NULL;
	int gap = lost ? find_gap(old, lost, now) : -1;
	if (gap < 0)
		return NULL;

	size_t start, end;
	unsigned at = lost - old->commands;
	g_autofree char *was = text_between(old, at, at + 1, &start, &end);
	g_autofree char *is = text_between(now, gap, gap, &start, &end);
	if (!has_all_lines(was, is))
		return NULL;

	/* Git may keep other line ends than the checkout has. */
	GString *text = g_string_new(was);
	g_string_replace(text, "\r\n", "\n", 0);
	if (strstr(g_bytes_get_data(now->text, NULL), "\r\n"))
		g_string_replace(text, "\n", "\r\n", 0);

	g_autoptr(GArray) splices = splices_new();
	splices_add(splices, now, start, end, g_string_free(text, false));
	return project_edit_new(scripts_apply(scripts, splices),
	                        g_strdup_printf("restore the deleted %s()", lost->name), path,
	                        now->commands[MAX(gap - 1, 0)].line);
}
