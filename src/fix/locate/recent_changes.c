#include "fix/locate/recent_changes.h"

#define MAX_BYTES_READ (64 << 20)
#define MAX_EARLIER_TEXTS 5
#define HASH_DIGITS 7

RecentChanges recent_changes_open(const SourceTree *tree)
{
	RecentChanges changes = { .tree = tree, .bytes_left = MAX_BYTES_READ };
	const char *revision = tree_revision(tree) ? tree_revision(tree) : "HEAD";
	if (tree_repository(tree))
		changes.walk = change_walk_open(tree_repository(tree), revision, NULL);
	return changes;
}

void recent_changes_clear(RecentChanges *changes)
{
	g_clear_pointer(&changes->walk, change_walk_free);
}

const GPtrArray *recent_changes_next(RecentChanges *changes)
{
	if (!changes->walk || changes->steps > RENAMES_MAX_COMMITS || changes->bytes_left < 0)
		return NULL;
	if (changes->steps++ == 0 && !tree_revision(changes->tree))
		return change_walk_uncommitted(changes->walk, tree_files(changes->tree));
	return change_walk_next(changes->walk);
}

GBytes *recent_changes_read_before(RecentChanges *changes, const char *path)
{
	GBytes *bytes = changes->bytes_left < 0 ? NULL : change_walk_read_before(changes->walk, path);
	if (bytes)
		changes->bytes_left -= (int64_t)g_bytes_get_size(bytes);
	return bytes;
}

char *recent_changes_name(const RecentChanges *changes)
{
	g_autofree char *hash = change_walk_hash(changes->walk);
	if (!hash)
		return g_strdup("the uncommitted change");
	return g_strdup_printf("commit %.*s", HASH_DIGITS, hash);
}

static void free_earlier_text(void *data)
{
	EarlierText *text = data;
	outline_free(text->outline);
	g_free(text->change);
	g_free(text);
}

GPtrArray *earlier_texts(const SourceTree *tree, const char *path)
{
	GPtrArray *texts = g_ptr_array_new_with_free_func(free_earlier_text);
	g_auto(RecentChanges) changes = recent_changes_open(tree);
	for (const GPtrArray *paths;
	     texts->len < MAX_EARLIER_TEXTS && (paths = recent_changes_next(&changes));) {
		if (!strings_have(paths, path))
			continue;

		g_autoptr(GBytes) before = recent_changes_read_before(&changes, path);
		if (!before)
			before = g_bytes_new_static("", 0);
		EarlierText text = { outline_read(before), recent_changes_name(&changes) };
		g_ptr_array_add(texts, g_memdup2(&text, sizeof text));
	}
	return texts;
}

bool earlier_text_has_word(const EarlierText *text, const char *word)
{
	const char *start = text->outline->text;
	return tokens_have_word(start, strchr(start, '\0'), word);
}
