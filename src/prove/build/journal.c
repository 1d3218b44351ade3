#include "prove/build/journal.h"

#include "base/files.h"
#include "prove/build/staged_edits.h"

#include <glib/gstdio.h>
#include <stdlib.h>

/* For each file: its path, its original bytes, its edited bytes, and the time that it was given in
 * nanoseconds. The time is 0 until the edit is complete. */
#define JOURNAL_TYPE G_VARIANT_TYPE("a(aymaymayx)")

static char *own_file(const char *build_folder, const char *name)
{
	return g_build_filename(build_folder, "CMakeFiles", name, NULL);
}

static char *journal_path(const char *build_folder)
{
	return own_file(build_folder, "buildlens-edits");
}

char *journal_first_edit_path(const char *build_folder)
{
	return own_file(build_folder, "buildlens-first-edit");
}

FileLock journal_lock(const char *build_folder, int64_t deadline, GCancellable *cancellable,
                      GError **error)
{
	g_autofree char *path = own_file(build_folder, "buildlens-edits.lock");
	return file_lock(path, deadline, cancellable, error);
}

bool journal_exists(const char *build_folder)
{
	g_autofree char *path = journal_path(build_folder);
	return g_file_test(path, G_FILE_TEST_EXISTS);
}

void journal_clear(const char *build_folder)
{
	g_autofree char *path = journal_path(build_folder);
	g_remove(path);
}

static int64_t time_of(const char *path)
{
	GStatBuf status;
	if (g_stat(path, &status) != 0)
		return 0;
	return status.st_mtim.tv_sec * G_GINT64_CONSTANT(1000000000) + status.st_mtim.tv_nsec;
}

bool journal_write(const char *build_folder, const GArray *entries, bool written, GError **error)
{
	g_autofree char *first_edit = journal_first_edit_path(build_folder);
	if (!g_file_test(first_edit, G_FILE_TEST_EXISTS) &&
	    !g_file_set_contents(first_edit, "", 0, error))
		return false;

	g_auto(GVariantBuilder) list = G_VARIANT_BUILDER_INIT(JOURNAL_TYPE);
	for (guint i = 0; i < entries->len; i++) {
		const JournalEntry *entry = &g_array_index(entries, JournalEntry, i);
		int64_t time = written ? time_of(entry->path) : 0;
		g_variant_builder_add(&list, "(^ay@may@mayx)", entry->path,
		                      contents_to_variant(entry->original),
		                      contents_to_variant(entry->edited), time);
	}

	g_autoptr(GVariant) journal = g_variant_ref_sink(g_variant_builder_end(&list));
	g_autofree char *path = journal_path(build_folder);
	return g_file_set_contents_full(path, g_variant_get_data(journal),
	                                (gssize)g_variant_get_size(journal),
	                                G_FILE_SET_CONTENTS_CONSISTENT, 0600, error);
}

static GBytes *read_bytes(const char *path)
{
	char *contents;
	gsize length;
	if (!g_file_get_contents(path, &contents, &length, NULL))
		return NULL;
	return g_bytes_new_take(contents, length);
}

static bool is_committed(const BuildTree *tree, const char *name, GBytes *bytes)
{
	g_autoptr(SourceTree) head = tree_open_commit(tree->top, "HEAD", NULL);
	g_autoptr(GBytes) committed = head ? tree_read(head, name) : NULL;
	return head && same_contents(committed, bytes);
}

static bool recover_file(const BuildTree *tree, const JournalEntry *entry, int64_t time,
                         GPtrArray *news, GError **error)
{
	const char *name = path_below(tree->top, entry->path);
	g_autofree char *real = realpath(entry->path, NULL);
	if (!name)
		return true;
	if (!real)
		real = g_strdup(entry->path);

	g_autofree char *draft = g_strconcat(real, DRAFT_SUFFIX, NULL);
	g_remove(draft);

	g_autoptr(GBytes) found = read_bytes(real);
	if (same_contents(found, entry->original))
		return true;

	/* The user may have written the very same patch since, so the time counts too. */
	bool untouched = same_contents(found, entry->edited) && (!time || time == time_of(real));
	if (!untouched || is_committed(tree, name, found)) {
		g_ptr_array_add(news, g_strdup_printf("a run that was killed had edited %s; that file was "
		                                      "saved or committed since, so it was left alone",
		                                      name));
		return true;
	}

	g_ptr_array_add(news, g_strdup_printf("put back %s, which a killed run had edited", name));
	return replace_file(real, entry->original, error);
}

bool journal_recover(const BuildTree *tree, GPtrArray *news, GError **error)
{
	g_autofree char *journal_file = journal_path(tree->folder);
	g_autoptr(GBytes) bytes = read_bytes(journal_file);
	if (!bytes)
		return true;

	g_autoptr(GVariant) journal =
		g_variant_ref_sink(g_variant_new_from_bytes(JOURNAL_TYPE, bytes, false));
	for (size_t i = 0; i < g_variant_n_children(journal); i++) {
		g_autofree char *path = NULL;
		g_autoptr(GVariant) before = NULL;
		g_autoptr(GVariant) after = NULL;
		int64_t time;
		g_variant_get_child(journal, i, "(^ay@may@mayx)", &path, &before, &after, &time);

		g_autoptr(GBytes) original = contents_from_variant(before);
		g_autoptr(GBytes) edited = contents_from_variant(after);
		JournalEntry entry = { path, original, edited };
		if (!recover_file(tree, &entry, time, news, error))
			return false;
	}

	journal_clear(tree->folder);
	return true;
}
