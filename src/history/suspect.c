#include "history/suspect.h"

#include "base/diff.h"
#include "base/files.h"
#include "base/object_path.h"

/* How strongly a changed file points at a commit. */
enum {
	WEIGHT_NEARBY_CMAKE = 1, /* the CMakeLists.txt beside or above a source that is involved */
	WEIGHT_USER = 4,         /* a source that uses a symbol or defines it */
	WEIGHT_SITE = 8,         /* where the tool or the patch points */
	WEIGHT_PATCHED = 16,
};

typedef struct {
	char *path; /* as the log has it: from any folder, or the top, or the file's name alone */
	int weight;
} Clue;

static void clear_clue(void *clue)
{
	g_free(((Clue *)clue)->path);
}

static void add_clue(GArray *clues, const char *path, int weight)
{
	for (guint i = 0; path && i < clues->len; i++)
		if (g_str_equal(g_array_index(clues, Clue, i).path, path))
			return;
	if (path && *path)
		g_array_append_vals(clues, &(Clue){ g_strdup(path), weight }, 1);
}

static void add_object(GArray *clues, const char *object)
{
	if (!object)
		return;
	g_autofree char *source = object_path_source(object);
	add_clue(clues, source, WEIGHT_USER);
}

static void add_patched_files(GArray *clues, const char *patch)
{
	g_autoptr(GPtrArray) files = diff_files(patch);
	FOR_EACH (const DiffFile *, file, files)
		add_clue(clues, file->path, WEIGHT_PATCHED);
}

static GArray *gather_clues(const cJSON *cause)
{
	GArray *clues = g_array_new(false, false, sizeof(Clue));
	g_array_set_clear_func(clues, clear_clue);
	const cJSON *item = NULL;
	add_patched_files(clues,
	                  json_get_string(cJSON_GetArrayItem(json_get(cause, "fixes"), 0), "patch"));
	add_clue(clues, json_get_string(cause, "file"), WEIGHT_SITE);
	add_clue(clues, json_get_string(cause, "subject"), WEIGHT_SITE);
	const cJSON *sites = json_get(cause, "sites");
	cJSON_ArrayForEach(item, sites)
	{
		add_clue(clues, json_get_string(item, "file"), WEIGHT_SITE);
	}
	const cJSON *providers = json_get(cause, "providers");
	cJSON_ArrayForEach(item, providers)
	{
		add_clue(clues, json_get_string(item, "where"), WEIGHT_USER);
	}
	const cJSON *references = json_get(cause, "references");
	cJSON_ArrayForEach(item, references)
	{
		add_clue(clues, json_get_string(item, "file"), WEIGHT_USER);
		add_object(clues, json_get_string(item, "object"));
	}
	return clues;
}

static bool ends_with_path(const char *path, const char *tail)
{
	if (!g_str_has_suffix(path, tail))
		return false;
	size_t rest = strlen(path) - strlen(tail);
	return !rest || path[rest - 1] == '/';
}

static bool lies_in(const char *path, const char *folder)
{
	g_autofree char *whole = g_strconcat("/", path, NULL);
	g_autofree char *part = g_strconcat("/", folder, "/", NULL);
	return !*folder || strstr(whole, part);
}

static int weigh(const GArray *clues, const char *changed)
{
	bool is_list = g_str_equal(path_name(changed), "CMakeLists.txt");
	g_autofree char *folder = is_list ? path_folder(changed) : NULL;
	int weight = 0;
	for (guint i = 0; i < clues->len; i++) {
		const Clue *clue = &g_array_index(clues, Clue, i);

		/* A patch names its files from the top, and so must match in full. */
		bool same = g_str_equal(clue->path, changed);
		if (!same && clue->weight != WEIGHT_PATCHED)
			same = ends_with_path(changed, clue->path) || ends_with_path(clue->path, changed);

		if (same)
			weight = MAX(weight, clue->weight);
		else if (is_list && !weight && lies_in(clue->path, folder))
			weight = WEIGHT_NEARBY_CMAKE;
	}
	return weight;
}

Suspect suspect_find(CommitGraph *graph, const GPtrArray *nodes, const cJSON *cause)
{
	Suspect best = { nodes->len == 1 ? nodes->pdata[0] : NULL, g_ptr_array_new() };
	int best_weight = 0;
	g_autoptr(GArray) clues = nodes->len ? gather_clues(cause) : NULL;
	FOR_EACH (Node *, node, nodes) {
		g_auto(GStrv) changed = node_files(graph, node);
		g_autoptr(GPtrArray) involved = g_ptr_array_new_with_free_func(g_free);
		int total = 0;
		for (char **path = changed; *path; path++) {
			int weight = weigh(clues, *path);
			total |= weight;
			if (weight)
				g_ptr_array_add(involved, g_strdup(*path));
		}
		if (total > best_weight) {
			g_ptr_array_unref(best.files);
			best = (Suspect){ node, g_steal_pointer(&involved) };
			best_weight = total;
		} else if (total && total == best_weight) {
			best.node = NULL;
		}
	}
	return best;
}
