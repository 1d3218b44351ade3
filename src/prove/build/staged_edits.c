#include "prove/build/staged_edits.h"

#include "prove/build/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <stdlib.h>
#include <sys/stat.h>

/* The coarsest file systems count in steps of two seconds. */
#define LONGEST_WAIT_FOR_CLOCK (3 * G_TIME_SPAN_SECOND)

/* A file that has been edited at some time. Its bytes are NULL while it does not exist. */
typedef struct {
	char *path; /* absolute */
	GBytes *original, *on_disk;
	GBytes *seen; /* by the tools, when they last ran */
	struct timespec seen_time;
	mode_t mode;      /* of the original */
	bool disturbed;   /* someone changed it between our start and our first look */
	bool regenerated; /* a tool wrote the original over an edit */
} StagedFile;

struct StagedEdits {
	SourceTree *base;
	char *top, *journal;
	GHashTable *files;   /* by the path in the tree */
	int64_t opened;      /* in g_get_real_time()'s terms */
	int64_t last_output; /* likewise: no output is later */
};

static void free_staged_file(void *data)
{
	StagedFile *file = data;
	g_free(file->path);
	g_bytes_unref(file->original);
	g_bytes_unref(file->on_disk);
	g_bytes_unref(file->seen);
	g_free(file);
}

StagedEdits *staged_edits_new(SourceTree *base, const char *top, const char *journal)
{
	StagedEdits *staged = g_new(StagedEdits, 1);
	*staged = (StagedEdits){
		.base = tree_ref(base),
		.top = g_strdup(top),
		.journal = g_strdup(journal),
		.files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_staged_file),
		.opened = g_get_real_time(),
		.last_output = g_get_real_time(),
	};
	return staged;
}

void staged_edits_free(StagedEdits *staged)
{
	tree_unref(staged->base);
	g_free(staged->top);
	g_free(staged->journal);
	g_hash_table_unref(staged->files);
	g_free(staged);
}

static int64_t microseconds(struct timespec time)
{
	return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

static void set_bytes(GBytes **slot, GBytes *bytes)
{
	if (bytes)
		g_bytes_ref(bytes);
	g_bytes_unref(*slot);
	*slot = bytes;
}

bool same_contents(GBytes *one, GBytes *other)
{
	return one && other ? g_bytes_equal(one, other) : one == other;
}

static bool refuse_changed(const char *path, GError **error)
{
	return fail(error, ERROR_CANCELLED,
	            "%s changed while buildlens was working, so it was left alone; run again", path);
}

static bool holds(const char *path, GBytes *expected)
{
	if (!expected)
		return !g_file_test(path, G_FILE_TEST_EXISTS);

	char *contents = NULL;
	gsize length = 0;
	bool readable = g_file_get_contents(path, &contents, &length, NULL);
	g_autoptr(GBytes) found = g_bytes_new_take(contents, length);
	return readable && g_bytes_equal(found, expected);
}

static bool still_holds(const char *path, GBytes *expected, GError **error)
{
	if (!holds(path, expected))
		return refuse_changed(path, error);
	return true;
}

/* Only root may give a file away, and in a user namespace not even root. */
static bool copy_owner_and_mode(const char *path, const struct stat *from)
{
	if (chown(path, from->st_uid, from->st_gid) != 0 && errno != EPERM && errno != EINVAL)
		return false;
	return g_chmod(path, from->st_mode & 07777) == 0;
}

/* Like git, it leaves no empty folder behind. */
static bool remove_file(const char *path, GError **error)
{
	if (g_unlink(path) != 0)
		return fail(error, ERROR_SYSTEM, "cannot remove %s: %s", path, g_strerror(errno));

	g_autofree char *folder = g_path_get_dirname(path);
	while (g_rmdir(folder) == 0)
		*strrchr(folder, '/') = '\0';
	return true;
}

static bool create_file(const char *path, GBytes *bytes, GError **error)
{
	g_autofree char *folder = g_path_get_dirname(path);
	g_mkdir_with_parents(folder, 0777);

	gsize length;
	const char *data = g_bytes_get_data(bytes, &length);
	return g_file_set_contents(path, length ? data : "", (gssize)length, error);
}

bool replace_file(const char *path, GBytes *bytes, GError **error)
{
	if (!bytes)
		return remove_file(path, error);
	if (!g_file_test(path, G_FILE_TEST_EXISTS))
		return create_file(path, bytes, error);

	g_autofree char *real = realpath(path, NULL);
	struct stat status;
	if (!real || stat(real, &status) != 0)
		return fail(error, ERROR_SYSTEM, "cannot write %s: %s", path, g_strerror(errno));

	g_autofree char *draft = g_strconcat(real, DRAFT_SUFFIX, NULL);
	gsize length;
	const char *data = g_bytes_get_data(bytes, &length);
	bool written = g_file_set_contents_full(draft, length ? data : "", (gssize)length,
	                                        G_FILE_SET_CONTENTS_NONE, 0600, error);

	if (written && (!copy_owner_and_mode(draft, &status) || g_rename(draft, real) != 0))
		written = fail(error, ERROR_SYSTEM, "cannot write %s: %s", path, g_strerror(errno));
	if (!written)
		g_remove(draft);
	return written;
}

static struct timespec make_newer_than_outputs(const StagedEdits *staged, const char *path)
{
	int64_t limit = g_get_monotonic_time() + LONGEST_WAIT_FOR_CLOCK;
	struct stat status = { 0 };
	while (utimensat(AT_FDCWD, path, NULL, 0) == 0 && stat(path, &status) == 0) {
		bool is_newer = microseconds(status.st_mtim) > staged->last_output;
		if (is_newer || g_get_monotonic_time() >= limit)
			break;
		g_usleep(1000);
	}
	return status.st_mtim;
}

static bool put(StagedFile *file, GBytes *bytes, GError **error)
{
	if (same_contents(file->on_disk, bytes))
		return true;
	if (!still_holds(file->path, file->on_disk, error) || !replace_file(file->path, bytes, error))
		return false;
	if (!file->on_disk && file->original)
		g_chmod(file->path, file->mode);
	set_bytes(&file->on_disk, bytes);
	return true;
}

static bool add_staged_file(StagedEdits *staged, const char *path, GError **error)
{
	g_autoptr(GBytes) original = tree_read(staged->base, path);
	g_autofree char *at_home = g_build_filename(tree_top(staged->base), path, NULL);
	struct stat status = { 0 };
	bool exists = stat(at_home, &status) == 0;
	if (exists != (original != NULL))
		return fail(error, ERROR_INPUT, "%s is not a file of the project", path);

	StagedFile *file = g_new(StagedFile, 1);
	*file = (StagedFile){ .path = g_build_filename(staged->top, path, NULL),
		                  .mode = status.st_mode & 07777,
		                  .seen_time = status.st_mtim,
		                  .disturbed = microseconds(status.st_ctim) > staged->opened };
	set_bytes(&file->original, original);
	set_bytes(&file->on_disk, original);
	set_bytes(&file->seen, original);
	g_hash_table_insert(staged->files, g_strdup(path), file);
	return true;
}

static bool write_staged_file(const StagedEdits *staged, StagedFile *file, GBytes *bytes,
                              GError **error)
{
	if (!put(file, bytes, error))
		return false;

	if (same_contents(file->seen, bytes)) {
		utimensat(AT_FDCWD, file->path, (struct timespec[]){ file->seen_time, file->seen_time }, 0);
	} else {
		set_bytes(&file->seen, bytes);
		file->seen_time = make_newer_than_outputs(staged, file->path);
	}
	return true;
}

static void clear_entry(void *entry)
{
	g_bytes_unref(((JournalEntry *)entry)->edited);
}

static bool keep_journal(const StagedEdits *staged, const SourceTree *tree, const GPtrArray *edited,
                         bool written, GError **error)
{
	if (!staged->journal || !edited->len)
		return true;

	g_autoptr(GArray) entries = g_array_new(false, false, sizeof(JournalEntry));
	g_array_set_clear_func(entries, clear_entry);
	FOR_EACH (const char *, path, edited) {
		const StagedFile *file = g_hash_table_lookup(staged->files, path);
		JournalEntry entry = { file->path, file->original, tree_read(tree, path) };
		g_array_append_val(entries, entry);
	}
	return journal_write(staged->journal, entries, written, error);
}

bool staged_edits_write(StagedEdits *staged, const SourceTree *tree, GError **error)
{
	g_autoptr(GPtrArray) edited = tree_changed_paths(NULL, tree);
	FOR_EACH (const char *, path, edited)
		if (!g_hash_table_contains(staged->files, path) && !add_staged_file(staged, path, error))
			return false;
	if (!keep_journal(staged, tree, edited, false, error))
		return false;

	GHashTableIter files;
	void *path, *value;
	g_hash_table_iter_init(&files, staged->files);
	while (g_hash_table_iter_next(&files, &path, &value)) {
		StagedFile *file = value;
		g_autoptr(GBytes) bytes = NULL;
		if (strings_have(edited, path))
			bytes = tree_read(tree, path);
		else
			set_bytes(&bytes, file->original);
		if (!write_staged_file(staged, file, bytes, error))
			return false;
	}
	return keep_journal(staged, tree, edited, true, error);
}

bool staged_edits_undo(StagedEdits *staged, GError **error)
{
	staged->last_output = g_get_real_time();
	bool all_undone = true;
	GHashTableIter files;
	void *value;
	g_hash_table_iter_init(&files, staged->files);
	while (g_hash_table_iter_next(&files, NULL, &value)) {
		StagedFile *file = value;
		if (same_contents(file->on_disk, file->original))
			continue;

		if (holds(file->path, file->original)) {
			file->regenerated = true;
			set_bytes(&file->on_disk, file->original);
		}

		/* Whoever builds here next must see that the edit is gone. */
		if (put(file, file->original, all_undone ? error : NULL))
			make_newer_than_outputs(staged, file->path);
		else
			all_undone = false;
	}

	if (all_undone && staged->journal)
		journal_clear(staged->journal);
	return all_undone;
}

bool staged_edits_saw_regenerated(const StagedEdits *staged, const char *path)
{
	const StagedFile *file = g_hash_table_lookup(staged->files, path);
	return file && file->regenerated;
}

GVariant *contents_to_variant(GBytes *bytes)
{
	GVariant *present = NULL;
	if (bytes)
		present = g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, bytes, true);
	return g_variant_new_maybe(G_VARIANT_TYPE_BYTESTRING, present);
}

GBytes *contents_from_variant(GVariant *variant)
{
	g_autoptr(GVariant) present = g_variant_get_maybe(variant);
	return present ? g_variant_get_data_as_bytes(present) : NULL;
}

GVariant *staged_edits_changes(const StagedEdits *staged, const SourceTree *tree, GError **error)
{
	g_auto(GVariantBuilder) changes = G_VARIANT_BUILDER_INIT(CHANGES_TYPE);
	GHashTableIter files;
	void *path, *value;
	g_hash_table_iter_init(&files, staged->files);
	while (g_hash_table_iter_next(&files, &path, &value)) {
		const StagedFile *file = value;
		g_autoptr(GBytes) bytes = tree_read(tree, path);
		if (same_contents(bytes, file->original))
			continue;
		if (file->disturbed) {
			refuse_changed(path, error);
			return NULL;
		}

		g_variant_builder_add(&changes, "(^ay@may@may)", path, contents_to_variant(file->original),
		                      contents_to_variant(bytes));
	}
	return g_variant_ref_sink(g_variant_builder_end(&changes));
}

enum {
	OLD_BYTES = 1,
	NEW_BYTES = 2
};

/* Calls `act` with a file and its old or new bytes, for the first `count` changes. Returns for how
 * many it went well. */
static size_t for_changes(GVariant *changes, size_t count, const char *top, int side,
                          bool (*act)(const char *, GBytes *, GError **), GError **error)
{
	for (size_t i = 0; i < count; i++) {
		g_autoptr(GVariant) change = g_variant_get_child_value(changes, i);
		g_autoptr(GVariant) name = g_variant_get_child_value(change, 0);
		g_autoptr(GVariant) contents = g_variant_get_child_value(change, side);
		g_autoptr(GBytes) bytes = contents_from_variant(contents);
		g_autofree char *path = g_build_filename(top, g_variant_get_bytestring(name), NULL);
		if (!act(path, bytes, error))
			return i;
	}
	return count;
}

bool changes_apply(GVariant *changes, const char *top, GError **error)
{
	size_t count = g_variant_n_children(changes);
	if (for_changes(changes, count, top, OLD_BYTES, still_holds, error) < count)
		return false;

	size_t written = for_changes(changes, count, top, NEW_BYTES, replace_file, error);
	if (written < count)
		for_changes(changes, written, top, OLD_BYTES, replace_file, NULL);
	return written == count;
}
