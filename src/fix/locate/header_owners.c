#include "fix/locate/header_owners.h"

#include "base/files.h"
#include "fix/gates/include_folders.h"
#include "fix/gates/test_code.h"
#include "project/graph.h"

#define MAX_FILES_READ 64

struct Headers {
	const FixContext *context;
	GHashTable *by_stem; /* a file name without its ending, to the sources that have it */
	GHashTable *listed;  /* a header that a wrapper's call names, to its Targets */
	GHashTable *offered; /* an include folder, to the libraries that offer it */
	GHashTable *owners;  /* path to Targets */
};

static GHashTable *new_table_of_arrays(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free,
	                             (GDestroyNotify)g_ptr_array_unref);
}

static GPtrArray *array_at(GHashTable *table, const char *key)
{
	GPtrArray *array = g_hash_table_lookup(table, key);
	if (!array) {
		array = g_ptr_array_new();
		g_hash_table_insert(table, g_strdup(key), array);
	}
	return array;
}

static char *join_relative(const char *folder, const char *name)
{
	g_autofree char *rooted = g_strconcat("/", folder, NULL);
	g_autofree char *path = g_canonicalize_filename(name, rooted);
	return g_strdup(path + strspn(path, "/"));
}

/* A header-only library's wrapper often takes its headers and does nothing with them. */
static void index_listed(Headers *headers, Target *target)
{
	const Call *wrapper = target->call ? target->call->caller : NULL;
	for (const char *const *word = wrapper ? wrapper->arguments : NULL; word && *word; word++) {
		g_autofree char *path =
			source_is_header(*word) ? join_relative(target->folder, *word) : NULL;
		if (path)
			array_add_once(array_at(headers->listed, path), target);
	}
}

static void index_files(Headers *headers)
{
	const ProjectView *view = headers->context->view;
	FOR_EACH (char *, path, tree_files(view->tree)) {
		if (source_is_header(path) || !context_owners(headers->context, path)->len)
			continue;
		g_autofree char *stem = path_stem(path);
		g_ptr_array_add(array_at(headers->by_stem, stem), path);
	}
	FOR_EACH (Target *, target, view->project->targets) {
		if (!target_is_library(target))
			continue;
		index_listed(headers, target);
		FOR_EACH (const Item *, folder, target->includes)
			if (folder->scope != SCOPE_PRIVATE)
				array_add_once(array_at(headers->offered, folder->value), target);
	}
}

Headers *headers_new(const FixContext *context)
{
	Headers *headers = g_new(Headers, 1);
	*headers = (Headers){ context, new_table_of_arrays(), new_table_of_arrays(),
		                  new_table_of_arrays(), new_table_of_arrays() };
	return headers;
}

void headers_free(Headers *headers)
{
	g_hash_table_unref(headers->by_stem);
	g_hash_table_unref(headers->listed);
	g_hash_table_unref(headers->offered);
	g_hash_table_unref(headers->owners);
	g_free(headers);
}

static void add_libraries(const Headers *headers, GPtrArray *owners, const GPtrArray *targets)
{
	FOR_EACH (const Target *, target, targets) {
		if (target_is_library(target))
			array_add_once(owners, target);
		if (target->type != TARGET_OBJECT)
			continue;
		FOR_EACH (const Target *, taker, headers->context->view->project->targets)
			if (target_is_library(taker) && strings_have(taker->object_libraries, target->name))
				array_add_once(owners, taker);
	}
}

static void add_by_stem(Headers *headers, GPtrArray *owners, const char *header)
{
	g_autofree char *stem = path_stem(header);
	unsigned best = 0;
	FOR_EACH (const char *, source, array_at(headers->by_stem, stem)) {
		unsigned nearness = source_nearness(header, source);
		if (nearness < best)
			continue;
		if (nearness > best)
			g_ptr_array_set_size(owners, 0);
		best = nearness;
		add_libraries(headers, owners, context_owners(headers->context, source));
	}
}

static void add_by_include_folder(const Headers *headers, GPtrArray *owners, const char *header)
{
	g_autofree char *folder = g_strdup(header);
	GPtrArray *offering = NULL;
	for (char *slash; !offering && (slash = strrchr(folder, '/'));) {
		*slash = '\0';
		offering = g_hash_table_lookup(headers->offered, folder);
	}
	/* A folder that many libraries offer says nothing about any of them. */
	if (offering && offering->len <= 2)
		g_ptr_array_extend(owners, offering, NULL, NULL);
}

const GPtrArray *headers_owners(Headers *headers, const char *path)
{
	GPtrArray *owners = g_hash_table_lookup(headers->owners, path);
	if (owners)
		return owners;
	if (g_hash_table_size(headers->owners) == 0)
		index_files(headers);
	owners = array_at(headers->owners, path);
	add_libraries(headers, owners, context_owners(headers->context, path));
	add_libraries(headers, owners, array_at(headers->listed, path));
	if (!owners->len && source_is_header(path))
		add_by_stem(headers, owners, path);
	if (!owners->len && source_is_header(path))
		add_by_include_folder(headers, owners, path);
	return owners;
}

bool library_offers_header(const Target *library, const char *file)
{
	FOR_EACH (const Item *, folder, library->includes)
		if (folder->scope != SCOPE_PRIVATE && source_is_header(file) &&
		    path_below(folder->value, file))
			return true;
	return false;
}

/* Whether a test reaches the header past the library's public ones, as by "../src/state.h". */
static bool test_reads_internals(const FixContext *context, const Target *reader,
                                 const SourceUnit *unit, const Target *library, const char *header)
{
	if (!library_has_public_folder(library))
		return false;

	for (const char *file = header; file; file = unit_includer(unit, file))
		if (library_offers_header(library, file))
			return false;
	return test_code_has_target(context->tests, reader);
}

bool dependents_read_header(const FixContext *context, const Target *library, const char *header)
{
	g_autoptr(GPtrArray) dependents = graph_dependents(context->view->project, library);
	guint read = 0;
	FOR_EACH (const Target *, dependent, dependents) {
		FOR_EACH (const Item *, source, dependent->sources) {
			if (!source_is_code(source->value) || read++ >= MAX_FILES_READ)
				continue;

			const SourceUnit *unit = source_units_get(context->units, source->value);
			if (unit_has_file(unit, header) &&
			    !test_reads_internals(context, dependent, unit, library, header))
				return true;
		}
	}
	return false;
}
