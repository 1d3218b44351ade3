#include "fix/locate/generators.h"

#include "base/files.h"
#include "base/text.h"
#include "fix/gates/test_signs.h"
#include "project/graph.h"

#define CHORE_WORDS \
	"doc docs documentation doxygen manual clean distclean purge format lint tidy cppcheck dist " \
	"package release deploy upload flash"

#define LIST_KEYWORDS \
	"OUTPUT COMMAND MAIN_DEPENDENCY DEPENDS BYPRODUCTS IMPLICIT_DEPENDS WORKING_DIRECTORY " \
	"COMMENT DEPFILE VERBATIM APPEND SOURCES TARGET"

struct Generators {
	GHashTable *by_name; /* a file's name to an array of Output */
};

GPtrArray *generator_arguments(const Call *call, const char *keywords)
{
	GPtrArray *values = g_ptr_array_new();
	bool wanted = false;
	for (const char *const *argument = call->arguments; *argument; argument++) {
		if (g_ascii_isupper(**argument) && name_among(*argument, LIST_KEYWORDS))
			wanted = name_among(*argument, keywords);
		else if (wanted)
			g_ptr_array_add(values, (char *)*argument);
	}
	return values;
}

static char *folder_of(const Call *call)
{
	while (call->caller)
		call = call->caller;
	return path_folder(call->file);
}

char *generator_path(const Project *project, const Call *call, const char *path)
{
	if (path_is_absolute(path))
		return g_canonicalize_filename(path, "/");

	g_autofree char *folder = folder_of(call);
	const char *below = path_below(project->source_folder, folder);
	g_autofree char *base =
		g_build_filename(project_build_folder(project), below ? below : folder, NULL);
	return g_canonicalize_filename(path, base);
}

bool generated_is_under(const Project *project, const char *path, const char *folder,
                        const char *header)
{
	g_autofree char *joined = g_strconcat("/", folder, "/", header, NULL);
	g_autofree char *sought = g_canonicalize_filename(joined + (*folder == '/' || !*folder), "/");
	if (path_is_absolute(folder))
		return g_str_equal(path, sought);

	/* The model does not have the place of the source tree. */
	return !path_below(project_build_folder(project), path) && g_str_has_suffix(path, sought);
}

static void free_output(void *data)
{
	g_free(((Output *)data)->path);
	g_free(data);
}

static void index_call(Generators *generators, const Project *project, const Call *call)
{
	g_autoptr(GPtrArray) paths = generator_arguments(call, "OUTPUT BYPRODUCTS");
	FOR_EACH (const char *, path, paths) {
		GPtrArray *outputs = g_hash_table_lookup(generators->by_name, path_name(path));
		if (!outputs) {
			outputs = g_ptr_array_new_with_free_func(free_output);
			g_hash_table_insert(generators->by_name, (char *)path_name(path), outputs);
		}

		Output output = { call, generator_path(project, call, path) };
		g_ptr_array_add(outputs, g_memdup2(&output, sizeof output));
	}
}

Generators *generators_new(const Project *project)
{
	Generators *generators = g_new(Generators, 1);
	generators->by_name =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
	FOR_EACH (const Call *, call, project->generators)
		index_call(generators, project, call);
	FOR_EACH (const Target *, target, project->targets)
		if (target->type == TARGET_UTILITY && target->call)
			index_call(generators, project, target->call);
	return generators;
}

void generators_free(Generators *generators)
{
	g_hash_table_unref(generators->by_name);
	g_free(generators);
}

bool generators_are_none(const Generators *generators)
{
	return !g_hash_table_size(generators->by_name);
}

GPtrArray *generators_find(const Generators *generators, const char *header)
{
	GPtrArray *found = g_ptr_array_new();
	GPtrArray *namesakes = g_hash_table_lookup(generators->by_name, path_name(header));
	if (!namesakes)
		return found;

	g_autofree char *tail = g_canonicalize_filename(header, "/");
	FOR_EACH (Output *, output, namesakes)
		if (g_str_has_suffix(output->path, tail))
			g_ptr_array_add(found, output);
	if (!found->len)
		g_ptr_array_extend(found, namesakes, NULL, NULL);
	return found;
}

typedef struct {
	const Project *project;
	bool by_name;        /* folders do not count */
	GPtrArray *products; /* of char *: what a call makes, and what later commands make from that */
} MakerSearch;

static bool is_product(const MakerSearch *search, const char *path)
{
	FOR_EACH (const char *, product, search->products) {
		if (!g_str_equal(path_name(product), path_name(path)))
			continue;
		if (search->by_name || g_str_has_suffix(product, path))
			return true;
	}
	return false;
}

static bool takes_product(const MakerSearch *search, const Call *call, const char *keywords)
{
	g_autoptr(GPtrArray) inputs = generator_arguments(call, keywords);
	FOR_EACH (const char *, input, inputs) {
		g_autofree char *path = generator_path(search->project, call, input);
		if (is_product(search, path))
			return true;
	}
	return false;
}

static void add_products(MakerSearch *search, const Call *call)
{
	g_autoptr(GPtrArray) outputs = generator_arguments(call, "OUTPUT BYPRODUCTS");
	FOR_EACH (const char *, output, outputs)
		g_ptr_array_add(search->products, generator_path(search->project, call, output));
}

bool target_is_chore(const Project *project, const Target *target)
{
	if (target->type != TARGET_UTILITY || !target->call ||
	    !name_has_word(target->name, CHORE_WORDS) ||
	    g_strv_contains(target->call->arguments, "ALL"))
		return false;

	FOR_EACH (const Target *, other, project->targets) {
		g_autoptr(GPtrArray) awaited = target_waits_for(project, other);
		if (other->type != TARGET_UTILITY && array_has(awaited, target))
			return false;
	}

	/* A step that is named after the file, as release_header is, is there to make it. */
	return !name_has_word(target->name, "gen header headers h info version");
}

static bool runs(const MakerSearch *search, const Target *target, const Call *call)
{
	if (target->call == call)
		return true;
	if (call->arguments[0] && g_str_equal(call->arguments[0], "TARGET"))
		return g_strcmp0(call->arguments[1], target->name) == 0;
	if (target->type == TARGET_UTILITY && target->call &&
	    takes_product(search, target->call, "DEPENDS SOURCES"))
		return true;

	FOR_EACH (const Item *, source, target->sources)
		if (is_product(search, source->value))
			return true;
	return false;
}

static void find_makers(const Project *project, const Call *call, bool by_name, GPtrArray *makers)
{
	g_autofree char *folder = folder_of(call);
	g_autoptr(GPtrArray) products = g_ptr_array_new_with_free_func(g_free);
	MakerSearch search = { project, by_name, products };
	add_products(&search, call);
	FOR_EACH (const Call *, other, project->generators) {
		g_autofree char *other_folder = folder_of(other);
		if (g_str_equal(other_folder, folder) &&
		    takes_product(&search, other, "DEPENDS MAIN_DEPENDENCY"))
			add_products(&search, other);
	}

	int utilities = 0;
	FOR_EACH (Target *, target, project->targets)
		if (g_str_equal(target->folder, folder) && runs(&search, target, call) &&
		    (target->call == call || !target_is_chore(project, target)))
			g_ptr_array_insert(makers, target->type == TARGET_UTILITY ? utilities++ : -1, target);
}

void generators_add_makers(const Project *project, const Call *call, GPtrArray *makers)
{
	guint before = makers->len;
	find_makers(project, call, false, makers);

	/* A folder's place in the build tree need not be the usual one. */
	if (makers->len == before)
		find_makers(project, call, true, makers);
}
