#include "cmake/edit/sources.h"

#include "base/files.h"
#include "cmake/edit/link_places.h"
#include "cmake/edit/verify.h"
#include "fix/candidate.h"
#include "symbols/source_path.h"

#define MAX_EXPERIMENTS 4
#define RANK_BARE_NAME 16 /* it may as well be a target's, so it is never taken on trust */

/* Where a neighbour is written, and how the new file would be written there. */
typedef struct {
	const char *path;
	ArgumentList list;
	char *spelling; /* NULL: a new target_sources call after the list's command */
	int rank;
} SourcePlace;

static void clear_place(void *data)
{
	g_free(((SourcePlace *)data)->spelling);
}

/* If `written` is how a list names `neighbour`, the same for `file`. What the list leaves unsaid of
 * the neighbour's path is the folder that it starts from. */
static char *spell_like(const char *written, const char *neighbour, const char *file)
{
	const char *tail = strrchr(written, '}');
	tail = tail ? tail + 1 + (tail[1] == '/') : written;
	while (g_str_has_prefix(tail, "./") || g_str_has_prefix(tail, "../"))
		tail = strchr(tail, '/') + 1;
	size_t unsaid = strlen(neighbour) - strlen(tail);
	if (!*tail || !g_str_has_suffix(neighbour, tail) || (unsaid && neighbour[unsaid - 1] != '/'))
		return NULL;
	g_autofree char *folder = g_strndup(neighbour, unsaid ? unsaid - 1 : 0);
	g_autofree char *relative = source_path_from(folder, file);
	return g_strdup_printf("%.*s%s", (int)(tail - written), written, relative);
}

/* The same for a list of bare names, to which a loop adds the folder and the ending. */
static char *spell_stem_like(const char *written, const char *neighbour, const char *file)
{
	if (!*path_name(written) || !g_str_has_prefix(path_name(neighbour), path_name(written)) ||
	    !g_str_equal(path_extension(neighbour), path_extension(file)))
		return NULL;
	g_autofree char *whole = g_strconcat(written, path_extension(file), NULL);
	char *spelling = spell_like(whole, neighbour, file);
	if (spelling)
		spelling[path_extension(spelling) - spelling] = '\0';
	return spelling;
}

/* Other arguments, such as the target's own name, may share the run of values. */
static ArgumentList files_around(const CmakeFile *file, const CmakeCommand *command, unsigned at)
{
	ArgumentList list = cmake_list_around(file, command, at);
	while (list.first < at && !*path_extension(command->arguments[list.first].text))
		list.first++;
	return list;
}

static bool is_on_stack(const Call *call, const char *path, const CmakeCommand *command)
{
	for (; call; call = call->caller)
		if (call->line == command->line && g_strcmp0(call->file, path) == 0)
			return true;
	return false;
}

static void look_for_neighbour(GArray *places, const CmakeFile *script, const char *path,
                               const Item *neighbour, const char *file)
{
	g_autofree char *folder = path_folder(file);
	for (unsigned i = 0; i < script->command_count; i++) {
		const CmakeCommand *command = &script->commands[i];
		for (unsigned at = 1; at < command->argument_count; at++) {
			char *spelling = spell_like(command->arguments[at].text, neighbour->value, file);
			bool bare = !spelling;
			if (bare &&
			    !(spelling = spell_stem_like(command->arguments[at].text, neighbour->value, file)))
				continue;
			int rank = RANK_BARE_NAME * bare +
			           8 * (path_below(folder, neighbour->value) != path_name(neighbour->value)) +
			           4 * (block_around(script, command) != NULL) +
			           2 * !is_on_stack(neighbour->call, path, command);
			SourcePlace place = { path,
				                  bare ? cmake_list_around(script, command, at)
				                       : files_around(script, command, at),
				                  spelling, rank };
			g_array_append_val(places, place);
		}
	}
}

/* The files on the way to the target's declaration, and those of the folders above `file`. */
static GPtrArray *scripts_to_search(const SourceTree *tree, const SourceAddition *addition)
{
	GPtrArray *paths = g_ptr_array_new();
	FOR_EACH (const Item *, source, addition->target->sources)
		for (const Call *frame = source->call; frame; frame = frame->caller)
			strings_add_once(paths, frame->file);
	FOR_EACH (const char *, path, tree_files(tree)) {
		g_autofree char *folder = is_cmake_file(path) ? path_folder(path) : NULL;
		if (folder && path_below(folder, addition->file))
			strings_add_once(paths, path);
	}
	return paths;
}

static int compare_places(const void *left, const void *right)
{
	return ((const SourcePlace *)left)->rank - ((const SourcePlace *)right)->rank;
}

static GArray *find_places(const ProjectView *view, Scripts *scripts,
                           const SourceAddition *addition)
{
	GArray *places = g_array_new(false, false, sizeof(SourcePlace));
	g_array_set_clear_func(places, clear_place);
	g_autoptr(GPtrArray) paths = scripts_to_search(view->tree, addition);
	FOR_EACH (const char *, path, paths) {
		const CmakeFile *script = scripts_get(scripts, path);
		FOR_EACH (const Item *, neighbour, addition->target->sources)
			if (script && !source_is_header(neighbour->value))
				look_for_neighbour(places, script, path, neighbour, addition->file);
	}
	g_array_sort(places, compare_places);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	for (guint i = 0; i < places->len && i < MAX_EXPERIMENTS;) {
		if (g_hash_table_add(seen, (void *)g_array_index(places, SourcePlace, i).list.command))
			i++;
		else
			g_array_remove_index(places, i);
	}
	g_array_set_size(places, MIN(places->len, MAX_EXPERIMENTS));
	CallText declared;
	if (call_own_frame(scripts, addition->target->call, addition->target, &declared)) {
		SourcePlace place = { declared.path, { declared.file, declared.command, 0, 0 }, NULL, 0 };
		g_array_append_val(places, place);
	}
	return places;
}

static void write_at(GArray *splices, const SourcePlace *place, const SourceAddition *addition)
{
	if (place->spelling) {
		g_autoptr(GPtrArray) items = g_ptr_array_new();
		g_ptr_array_add(items, place->spelling);
		cmake_add_items(splices, &place->list, items);
		return;
	}
	g_autofree char *relative = source_path_from(addition->target->folder, addition->file);
	g_autofree char *arguments = g_strdup_printf("%s PRIVATE %s", addition->target->name, relative);
	cmake_add_command(splices, place->list.file, place->list.command, false, "target_sources",
	                  arguments);
}

static bool works(const ProjectView *view, Scripts *scripts, const SourcePlace *place,
                  const SourceAddition *addition)
{
	g_autoptr(GArray) splices = splices_new();
	write_at(splices, place, addition);
	g_autoptr(SourceTree) edited = scripts_apply(scripts, splices);
	g_autoptr(Project) after = view->load(view->data, edited, NULL);
	const Target *target = after ? project_find_target(after, addition->target->name) : NULL;
	return target && target_has_source(target, addition->file) &&
	       target->sources->len > addition->target->sources->len;
}

static int compare_files(const void *left, const void *right)
{
	return strcmp(((const SourceAddition *)left)->file, ((const SourceAddition *)right)->file);
}

Candidate *source_edit_write(const ProjectView *view, Report *report, const GArray *additions,
                             bool verify)
{
	g_autoptr(Scripts) scripts = scripts_open(view->tree);
	g_autoptr(GArray) splices = splices_new(), sorted = g_array_copy((GArray *)additions);
	g_array_sort(sorted, compare_files);
	g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
	const Site *site = NULL;
	for (guint i = 0; i < sorted->len; i++) {
		const SourceAddition *addition = &g_array_index(sorted, SourceAddition, i);
		g_autoptr(GArray) places = find_places(view, scripts, addition);
		guint at = 0;
		while (at < places->len &&
		       (verify || g_array_index(places, SourcePlace, at).rank >= RANK_BARE_NAME) &&
		       !works(view, scripts, &g_array_index(places, SourcePlace, at), addition))
			at++;
		if (at == places->len)
			return NULL;
		const SourcePlace *place = &g_array_index(places, SourcePlace, at);
		write_at(splices, place, addition);
		site =
			site ? site : site_in_tree(report, view->tree, place->path, place->list.command->line);
		g_ptr_array_add(parts, g_strdup_printf("add %s to the sources of %s",
		                                       path_name(addition->file), addition->target->name));
	}
	g_autoptr(SourceTree) edited = scripts_apply(scripts, splices);
	g_autofree char *summary = strings_enumerate(parts, 3);
	Candidate *candidate = candidate_new(view, report, edited, summary);
	candidate->fix->site = site;
	for (guint i = 0; i < sorted->len; i++)
		candidate_touch(candidate, g_array_index(sorted, SourceAddition, i).target);
	return candidate;
}
