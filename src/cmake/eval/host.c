/* What cmake/model/declarations.h asks of whoever runs the commands, as the evaluator answers it.
 */
#include "base/files.h"
#include "cmake/eval/commands/commands.h"

/* Old projects may leave out a source's ending. */
static char *complete_source(const Evaluator *ev, const char *path)
{
	static const char *const endings[] = { ".c", ".cc", ".cpp", ".cxx", ".cu", ".m", ".mm", ".h" };
	for (size_t i = 0; !*path_extension(path) && i < G_N_ELEMENTS(endings); i++) {
		g_autofree char *completed = g_strconcat(path, endings[i], NULL);
		if (!disk_has_file(ev, path) && disk_has_file(ev, completed))
			return g_steal_pointer(&completed);
	}
	return g_strdup(path);
}

/* A relative source that is not in the source folder is one that the build makes. */
static char *locate_source(const Evaluator *ev, const Folder *home, const char *path)
{
	g_autofree char *in_source = disk_resolve(ev, home->source, path);
	g_autofree char *completed = complete_source(ev, in_source);
	if (disk_has_file(ev, completed))
		return g_steal_pointer(&completed);

	char *generated = disk_resolve(ev, home->binary, path);
	if (disk_has_file(ev, generated) || g_hash_table_contains(ev->generated, generated))
		return generated;
	g_free(generated);
	return g_steal_pointer(&completed);
}

static char *model_path(void *ev, const Folder *home, const char *path, PathKind kind)
{
	g_autofree char *full = NULL;
	if (kind == PATH_OF_SOURCE)
		full = locate_source(ev, home, path);
	else if (kind == PATH_OF_FOLDER)
		full = path_resolve(home->source, path);
	else
		return g_strdup(disk_model_path(ev, path));

	const char *shown = disk_model_path(ev, full);
	if (shown == full) /* it is outside the tree */
		return g_strdup(shown);

	const SourceTree *tree = ((const Evaluator *)ev)->tree;
	if (kind == PATH_OF_FOLDER)
		return tree_real_path(tree, shown);

	g_autofree char *folder = path_folder(shown);
	g_autofree char *real_folder = tree_real_path(tree, folder);
	return g_build_filename(real_folder, path_name(shown), NULL);
}

static const char *read_variable(void *ev, const char *name)
{
	return variable(ev, name);
}

static const Call *running_call(void *ev)
{
	return current_call(ev);
}

static void set_property(void *ev, Target *target, const char *name, const char *value)
{
	property_put(ev, "TARGET", target->name, name, value, NULL);
}

static bool sources_are_absolute(void *ev)
{
	return ((const Evaluator *)ev)->policies & POLICY_SOURCES_ARE_ABSOLUTE;
}

static void note(void *ev, const char *what_was_skipped)
{
	note_skipped(ev, "%s", what_was_skipped);
}

static bool hold(void *ev, size_t bytes)
{
	return limits_hold(ev, bytes);
}

static bool step(void *ev)
{
	return limits_step(ev);
}

const DeclarationHost evaluator_host = {
	read_variable, running_call, set_property, model_path, sources_are_absolute, note, hold, step,
};
