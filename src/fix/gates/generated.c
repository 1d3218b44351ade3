/* `tool` waits for the target that generates version.h, and `app` does not. A patch that gives
 * `app` the header's folder builds in a tree that has built `tool`, and fails in a clean one.
 *
 * Headers are matched by their names, as the include folders of a build tree may not be known. */
#include "fix/gates/generated.h"

#include "base/files.h"
#include "base/text.h"
#include "cmake/edit/edit.h"

#define MAX_SOURCES_READ 64 /* of a target that did not compile */

#define LIST_KEYWORDS \
	"OUTPUT COMMAND MAIN_DEPENDENCY DEPENDS BYPRODUCTS IMPLICIT_DEPENDS WORKING_DIRECTORY " \
	"COMMENT DEPFILE VERBATIM APPEND SOURCES TARGET"

typedef struct {
	const FixContext *context;
	SourceTree *edited;
	const Project *project; /* with the patch */
	GHashTable *generators; /* the name of a generated file to an array of the Calls that make it */
	GHashTable *looked_at;  /* of "target\nfile" */
	GArray *orderings;
	const char *why;
	bool hopeless;
} Search;

/* A new array of the file names that follow one of `keywords` in a call. */
static GPtrArray *names_after(const Call *call, const char *keywords)
{
	GPtrArray *names = g_ptr_array_new();
	bool wanted = false;
	for (const char *const *argument = call->arguments; *argument; argument++) {
		if (name_among(*argument, LIST_KEYWORDS))
			wanted = name_among(*argument, keywords);
		else if (wanted)
			g_ptr_array_add(names, (char *)path_name(*argument));
	}
	return names;
}

static void index_call(GHashTable *generators, const Call *call)
{
	g_autoptr(GPtrArray) outputs = names_after(call, "OUTPUT BYPRODUCTS");
	FOR_EACH (char *, name, outputs) {
		if (!g_hash_table_contains(generators, name))
			g_hash_table_insert(generators, name, g_ptr_array_new());
		array_add_once(g_hash_table_lookup(generators, name), call);
	}
}

static GHashTable *index_generators(const Project *project)
{
	GHashTable *generators =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
	FOR_EACH (const Call *, call, project->generators)
		index_call(generators, call);
	FOR_EACH (const Target *, target, project->targets)
		if (target->type == TARGET_UTILITY && target->call)
			index_call(generators, target->call);
	return generators;
}

static bool has_any(const GPtrArray *names, const GPtrArray *wanted)
{
	FOR_EACH (const char *, name, names)
		if (strings_have(wanted, name))
			return true;
	return false;
}

/* What the call makes, and what later commands make from that, such as a stamp file. */
static GPtrArray *find_products(const Project *project, const Call *call)
{
	GPtrArray *products = names_after(call, "OUTPUT BYPRODUCTS");
	FOR_EACH (const Call *, other, project->generators) {
		g_autoptr(GPtrArray) inputs = names_after(other, "DEPENDS MAIN_DEPENDENCY");
		if (has_any(inputs, products))
			g_ptr_array_extend_and_steal(products, names_after(other, "OUTPUT BYPRODUCTS"));
	}
	return products;
}

static bool runs(const Target *target, const Call *call, const GPtrArray *products)
{
	if (target->call == call)
		return true;
	if (call->arguments[0] && g_str_equal(call->arguments[0], "TARGET"))
		return g_strcmp0(call->arguments[1], target->name) == 0;

	if (target->type == TARGET_UTILITY && target->call) {
		g_autoptr(GPtrArray) inputs = names_after(target->call, "DEPENDS SOURCES");
		if (has_any(inputs, products))
			return true;
	}

	FOR_EACH (const Item *, source, target->sources)
		if (strings_have(products, path_name(source->value)))
			return true;
	return false;
}

/* The targets whose build runs the call; those that do nothing else come first. */
static void add_makers(const Project *project, const Call *call, GPtrArray *makers)
{
	const Call *outermost = call;
	while (outermost->caller)
		outermost = outermost->caller;
	g_autofree char *folder = path_folder(outermost->file);

	g_autoptr(GPtrArray) products = find_products(project, call);
	FOR_EACH (Target *, target, project->targets)
		if (g_str_equal(target->folder, folder) && runs(target, call, products))
			g_ptr_array_insert(makers, target->type == TARGET_UTILITY ? 0 : -1, target);
}

/* A new set: the target, and all that is built before it. */
static GHashTable *find_earlier(const Project *project, const Target *start)
{
	GHashTable *earlier = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) queue = g_ptr_array_new();
	g_ptr_array_add(queue, (Target *)start);
	FOR_EACH (Target *, target, queue) {
		if (!target || !g_hash_table_add(earlier, target))
			continue;

		g_ptr_array_extend_and_steal(queue, target_waits_for(project, target));
		FOR_EACH (const Item *, link, target->links)
			g_ptr_array_add(queue, project_find_target(project, link->value));
		FOR_EACH (const char *, name, target->object_libraries)
			g_ptr_array_add(queue, project_find_target(project, name));

		if (target->type == TARGET_UTILITY && target->call) {
			g_autoptr(GPtrArray) inputs = names_after(target->call, "DEPENDS");
			FOR_EACH (const char *, name, inputs)
				g_ptr_array_add(queue, project_find_target(project, name));
		}
	}
	return earlier;
}

static bool is_planned(const Search *search, const Target *reader, const Target *maker)
{
	for (guint i = 0; i < search->orderings->len; i++) {
		const Ordering *ordering = &g_array_index(search->orderings, Ordering, i);
		if (ordering->target == reader && ordering->generator == maker)
			return true;
	}
	return false;
}

static void look_at_header(Search *search, const Target *reader, const char *header)
{
	const GPtrArray *calls = g_hash_table_lookup(search->generators, path_name(header));
	if (!calls)
		return;
	g_autoptr(GPtrArray) in_tree = source_units_named(search->context->units, header);
	if (in_tree->len)
		return;

	g_autoptr(GPtrArray) makers = g_ptr_array_new();
	FOR_EACH (const Call *, call, calls)
		add_makers(search->project, call, makers);

	g_autoptr(GHashTable) earlier = find_earlier(search->project, reader);
	FOR_EACH (const Target *, maker, makers)
		if (g_hash_table_contains(earlier, maker) || is_planned(search, reader, maker))
			return;

	/* Where the model does not show who makes it, a real build can still tell. */
	bool is_clear = calls->len == 1 && makers->len;
	if (!is_clear && search->context->view->has_build_tree)
		return;

	search->why = report_format(
		search->context->report,
		"%s would read the generated %s, and nothing makes it wait for that", reader->name, header);
	g_autoptr(GHashTable) before_maker = NULL;
	if (is_clear)
		before_maker = find_earlier(search->project, makers->pdata[0]);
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
			look_at_header(search, reader, header);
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

			look_at_header(search, reader, header);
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
	g_autoptr(GHashTable) generators = index_generators(change->after);
	if (!g_hash_table_size(generators))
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
