/* `tool` waits for the target that generates version.h, and `app` does not. A patch that gives
 * `app` the header's folder builds in a tree that has built `tool`, and fails in a clean one.
 *
 * Headers are matched by their names, as the include folders of a build tree may not be known. */
#include "fix/gates/generated.h"

#include "base/files.h"
#include "cmake/edit/edit.h"
#include "fix/locate/generators.h"
#include "fix/locate/hidden_headers.h"
#include "project/graph.h"

#define MAX_SOURCES_READ 64 /* of a target that did not compile */

typedef struct {
	const FixContext *context;
	SourceTree *edited;
	const Project *project; /* with the patch */
	const Generators *generators;
	GHashTable *looked_at; /* of "target\nfile" */
	GArray *orderings;
	const char *why;
	bool hopeless;
} Search;

static bool is_planned(const Search *search, const Target *reader, const Target *maker)
{
	for (guint i = 0; i < search->orderings->len; i++) {
		const Ordering *ordering = &g_array_index(search->orderings, Ordering, i);
		if (ordering->target == reader && ordering->generator == maker)
			return true;
	}
	return false;
}

/* With a file of that name in the tree, only the reader's folders tell which one it gets. */
static bool reads_output(const Search *search, const Target *reader, const char *includer,
                         const char *header, const GPtrArray *outputs)
{
	g_autoptr(GPtrArray) in_tree = source_units_named(search->context->units, header);
	if (!in_tree->len)
		return true;

	g_autofree char *beside = path_folder(includer);
	if (folder_has_header(search->edited, beside, header))
		return false;

	g_autoptr(GPtrArray) folders = graph_include_folders(search->project, reader);
	FOR_EACH (const Item *, folder, folders) {
		if (folder_has_header(search->edited, folder->value, header))
			return false;
		FOR_EACH (const Output *, output, outputs)
			if (generated_is_under(search->project, output->path, folder->value, header))
				return true;
	}
	return false;
}

static void look_at_header(Search *search, const Target *reader, const char *includer,
                           const char *header)
{
	g_autoptr(GPtrArray) outputs = generators_find(search->generators, header);
	if (!outputs->len || !reads_output(search, reader, includer, header, outputs))
		return;

	g_autoptr(GPtrArray) makers = g_ptr_array_new();
	FOR_EACH (const Output *, output, outputs)
		generators_add_makers(search->project, output->call, makers);

	g_autoptr(GHashTable) earlier = graph_built_before(search->project, reader);
	FOR_EACH (const Target *, maker, makers)
		if (g_hash_table_contains(earlier, maker) || is_planned(search, reader, maker))
			return;

	/* Where the model does not show who makes it, a real build can still tell. */
	bool is_clear = outputs->len == 1 && makers->len;
	if (!is_clear && search->context->view->has_build_tree)
		return;

	search->why = report_format(
		search->context->report,
		"%s would read the generated %s, and nothing makes it wait for that", reader->name, header);
	g_autoptr(GHashTable) before_maker = NULL;
	if (is_clear)
		before_maker = graph_built_before(search->project, makers->pdata[0]);
	if (!is_clear || g_hash_table_contains(before_maker, reader)) {
		search->hopeless = true;
		return;
	}

	Ordering ordering = { reader, makers->pdata[0] };
	g_array_append_val(search->orderings, ordering);
}

/* A file that the reader has not compiled so far, with the headers that it includes. */
static void look_at_file(Search *search, const Target *reader, const char *file)
{
	const SourceUnit *unit = source_units_get(search->context->units, file);
	FOR_EACH (const char *, path, unit->files) {
		if (!g_hash_table_add(search->looked_at, g_strconcat(reader->name, "\n", path, NULL)))
			continue;

		g_autoptr(GPtrArray) includes = source_includes(search->edited, path);
		FOR_EACH (const char *, header, includes)
			look_at_header(search, reader, path, header);
	}
}

static void look_at_new_includes(Search *search, const char *path)
{
	const FixContext *context = search->context;
	const GPtrArray *owners = context_owners(context, path);
	if (!owners->len)
		owners = context->failed;

	g_autoptr(GPtrArray) old = source_includes(context->view->tree, path);
	g_autoptr(GPtrArray) includes = source_includes(search->edited, path);
	FOR_EACH (const Target *, owner, owners) {
		const Target *reader = project_find_target(search->project, owner->name);
		FOR_EACH (const char *, header, includes) {
			if (!reader || strings_have(old, header))
				continue;

			look_at_header(search, reader, path, header);
			const char *file = source_units_resolve(context->units, path, header);
			if (file)
				look_at_file(search, reader, file);
		}
	}
}

/* The compiler stopped at a missing header, so all that comes after it is read for the first time.
 */
static void look_at_failed_target(Search *search, const Target *failed)
{
	const Target *reader = project_find_target(search->project, failed->name);
	const char *includer = context_find_file(search->context, search->context->cause->file);
	if (!reader || !includer)
		return;

	look_at_file(search, reader, includer);
	for (guint i = 0; i < MIN(reader->sources->len, MAX_SOURCES_READ); i++) {
		const char *source = ((const Item *)reader->sources->pdata[i])->value;
		if (unit_has_file(source_units_get(search->context->units, source), includer))
			look_at_file(search, reader, source);
	}
}

const char *generated_find_unordered(const FixContext *context, SourceTree *edited,
                                     const Change *change, GArray *orderings)
{
	g_autoptr(Generators) generators = generators_new(change->after);
	if (generators_are_none(generators))
		return NULL;

	g_autoptr(GHashTable) looked_at = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	Search search = {
		context, edited, change->after, generators, looked_at, orderings, NULL, false
	};
	FOR_EACH (const Gain *, gain, change->gains)
		if (gain->kind == GAIN_SOURCE && gain->user->type != TARGET_INTERFACE)
			look_at_file(&search, gain->user, gain->value);

	g_autoptr(GPtrArray) changed = tree_changed_paths(context->view->tree, edited);
	FOR_EACH (const char *, path, changed)
		if (source_is_code(path))
			look_at_new_includes(&search, path);

	if (context->cause->kind == KIND_MISSING_HEADER)
		FOR_EACH (const Target *, failed, context->failed)
			look_at_failed_target(&search, failed);

	if (search.hopeless)
		g_array_set_size(orderings, 0);
	return search.why;
}
