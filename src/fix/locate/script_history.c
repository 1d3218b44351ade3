#include "fix/locate/script_history.h"

#include "base/files.h"
#include "fix/locate/recent_changes.h"
#include "symbols/source_lexer.h"
#include "symbols/source_path.h"

#define MAX_EVALUATIONS 2

bool history_has_deleted(const SourceTree *tree, const char *path)
{
	g_auto(RecentChanges) changes = recent_changes_open(tree);
	for (const GPtrArray *paths; (paths = recent_changes_next(&changes));)
		if (strings_have(paths, path))
			return true;
	return false;
}

static bool is_script(const char *path)
{
	return g_str_equal(path_name(path), "CMakeLists.txt") || g_str_has_suffix(path, ".cmake");
}

static guint count_in(GBytes *file, const char *name)
{
	guint count = 0;
	const char *text = file && g_bytes_get_size(file) ? g_bytes_get_data(file, NULL) : "";
	for (; (text = strstr(text, name)); text++) {
		char next = text[strlen(name)];
		count += !g_ascii_isalnum(next) && next != '_' && next != '-';
	}
	return count;
}

/* Takes the scripts of `*tree` back to before the change. Returns whether that had taken a mention
 * of `name` away. */
static bool undo_change(ChangeWalk *walk, const GPtrArray *paths, SourceTree **tree,
                        const char *name)
{
	bool lost_mention = false;
	FOR_EACH (const char *, path, paths) {
		if (!is_script(path))
			continue;
		g_autoptr(GBytes) before = change_walk_read_before(walk, path);
		if (!before)
			continue;

		g_autoptr(SourceTree) later = *tree;
		g_autoptr(GBytes) after = tree_read(later, path);
		if (count_in(before, name) > count_in(after, name))
			lost_mention = true;
		*tree = tree_edit(later, path, g_bytes_get_data(before, NULL), g_bytes_get_size(before));
	}
	return lost_mention;
}

static bool is_successor(const Target *old, const Target *new)
{
	if (old->type != new->type)
		return false;
	if (old->call && new->call && old->call->line == new->call->line &&
	    !old->call->caller &&g_str_equal(old->call->file, new->call->file) &&
	    old->sources->len == new->sources->len)
		return true;
	if (!old->sources->len)
		return !new->sources->len &&g_strcmp0(old->folder, new->folder) == 0;

	guint kept = 0;
	FOR_EACH (const Item *, source, old->sources)
		kept += target_has_source(new, source->value);
	return kept * 2 > old->sources->len;
}

static const Target *find_successor(const Project *before, const Project *now, const char *name)
{
	const Target *old = project_find_target(before, name);
	if (!old || old->imported)
		return NULL;

	/* Only an alias may have gone. */
	const Target *found = project_find_target(now, old->name);
	FOR_EACH (const Target *, target, now->targets) {
		if (project_find_target(before, target->name) || !is_successor(old, target))
			continue;
		if (found)
			return NULL;
		found = target;
	}
	return found;
}

/* The project as it last was with a target of that name; or NULL. */
static Project *find_project_with(const ProjectView *view, const char *name)
{
	g_auto(RecentChanges) changes = recent_changes_open(view->tree);
	g_autoptr(SourceTree) earlier = tree_ref(view->tree);
	guint evaluations = 0;
	for (const GPtrArray *paths; (paths = recent_changes_next(&changes));) {
		if (!undo_change(changes.walk, paths, &earlier, name))
			continue;

		g_autoptr(Project) before = view->estimate(view, earlier, NULL);
		if (before && project_find_target(before, name))
			return g_steal_pointer(&before);
		if (++evaluations == MAX_EVALUATIONS)
			break;
	}
	return NULL;
}

const Target *history_find_renamed_target(const ProjectView *view, const char *name)
{
	g_autoptr(Project) before = find_project_with(view, name);
	return before ? find_successor(before, view->project, name) : NULL;
}

bool history_had_both_targets(const ProjectView *view, const char *name, const char *other)
{
	g_autoptr(Project) before = find_project_with(view, name);
	const Target *target = before ? project_find_target(before, other) : NULL;
	return target && target != project_find_target(before, name);
}

/* New text: the file's #include lines. */
static char *list_includes(GBytes *file)
{
	GString *names = g_string_new(NULL);
	g_autoptr(GPtrArray) directives = source_directives(file);
	FOR_EACH (const char *, directive, directives) {
		g_autofree char *header = directive_header(directive);
		if (header)
			g_string_append_printf(names, "%s\n", header);
	}
	return g_string_free(names, false);
}

/* Whether the file has come to name other folders, or to spell its #includes otherwise. */
static bool finds_headers_otherwise(ChangeWalk *walk, const SourceTree *tree, const char *path)
{
	if (!is_script(path) && !source_is_code(path))
		return false;

	g_autoptr(GBytes) before = change_walk_read_before(walk, path);
	g_autoptr(GBytes) now = tree_read(tree, path);
	if (!before || !now)
		return false;
	if (is_script(path))
		return script_gained_folders(before, now);

	g_autofree char *old = list_includes(before);
	g_autofree char *new = list_includes(now);
	return !g_str_equal(old, new);
}

static ProjectEdit *restore_in_change(ChangeWalk *walk, SourceTree *tree, const GPtrArray *paths)
{
	FOR_EACH (const char *, path, paths) {
		g_autoptr(GBytes) before = is_script(path) ? change_walk_read_before(walk, path) : NULL;
		ProjectEdit *edit = before ? edit_restore_folders(tree, path, before) : NULL;
		if (edit)
			return edit;
	}
	return NULL;
}

ProjectEdit *history_restore_folders(const ProjectView *view, const char *includer)
{
	g_auto(RecentChanges) changes = recent_changes_open(view->tree);
	for (const GPtrArray *paths; (paths = recent_changes_next(&changes));) {
		/* An #include that is newer than the deletion never had the folder. */
		if (strings_have(paths, includer))
			return NULL;

		g_autoptr(ProjectEdit) edit = restore_in_change(changes.walk, view->tree, paths);
		if (!edit)
			continue;

		FOR_EACH (const char *, path, paths)
			if (finds_headers_otherwise(changes.walk, view->tree, path))
				return NULL;
		return g_steal_pointer(&edit);
	}
	return NULL;
}
