/* From the surest sign to the weakest, a target makes gen/ops.h if:
 *
 *     add_custom_command(OUTPUT gen/ops.h ...)            it runs a command that declares the file
 *     add_custom_target(ops COMMAND tool -o gen/ops.h)    its command names the file
 *     add_custom_target(ops COMMAND tool ops.idl)         its command reads a file of that stem
 *     ExternalProject_Add(extern_gen ...)                 it is a download named after the header
 *     add_dependencies(other ops)                         the header's other users wait for it
 *
 * A download also counts if it alone fills one of the user's include folders. */
#include "fix/locate/header_makers.h"

#include "base/files.h"
#include "base/text.h"
#include "fix/locate/generators.h"
#include "fix/locate/including_library.h"
#include "fix/locate/name_fit.h"
#include "fix/locate/neighbours.h"
#include "project/graph.h"

typedef struct {
	const FixContext *context;
	const Project *project;
	const Target *user;
	const char *includer, *header;
	GPtrArray *folders; /* of const char *: the user's include folders */
} Search;

static GPtrArray *find_include_folders(const Project *project, const Target *user)
{
	GPtrArray *folders = g_ptr_array_new();
	g_autoptr(GPtrArray) items = graph_include_folders(project, user);
	FOR_EACH (const Item *, folder, items)
		g_ptr_array_add(folders, (char *)folder->value);
	return folders;
}

static bool user_reaches(const Search *search, const Output *output)
{
	FOR_EACH (const char *, folder, search->folders)
		if (generated_is_under(search->project, output->path, folder, search->header))
			return true;

	g_autofree char *beside = search->includer ? path_folder(search->includer) : NULL;
	return beside && generated_is_under(search->project, output->path, beside, search->header);
}

static bool passes_output_on(const Search *search, const Target *library, const Output *output)
{
	FOR_EACH (const Item *, folder, library->includes)
		if (folder->scope != SCOPE_PRIVATE &&
		    generated_is_under(search->project, output->path, folder->value, search->header))
			return true;
	return false;
}

static bool has_folder_to_fill(const Search *search)
{
	FOR_EACH (const char *, folder, search->folders) {
		if (path_below(project_build_folder(search->project), folder))
			return true;
		if (!path_is_absolute(folder) && !tree_has_folder(search->context->view->tree, folder))
			return true;
	}
	return target_property(search->user, PROPERTY_ASSUMED_FROM);
}

static bool waits_directly(const Project *project, const Target *target, const Target *maker)
{
	if (!target_property(target, PROPERTY_WAITS_FOR))
		return false;
	g_autoptr(GPtrArray) awaited = target_waits_for(project, target);
	return array_has(awaited, maker);
}

static bool compiles_tree_source(const Search *search, const Target *target)
{
	FOR_EACH (const Item *, source, target->sources)
		if (tree_has_file(search->context->view->tree, source->value) &&
		    source_is_code(source->value))
			return true;
	return false;
}

/* The libraries that have no code of the project, and only stand for what `maker` makes. Of
 * several, such as a download's components, those that are named after the header. */
static void add_stand_ins(const Search *search, HeaderMaker *found)
{
	unsigned best_fit = 0;
	FOR_EACH (Target *, library, search->project->targets) {
		if (!target_is_library(library) ||
		    !waits_directly(search->project, library, found->maker) ||
		    compiles_tree_source(search, library))
			continue;
		if (!found->is_on_path && !library->includes->len)
			continue;

		unsigned fit = name_fits_header(library->name, search->header);
		if (fit > best_fit)
			g_ptr_array_set_size(found->libraries, 0);
		best_fit = MAX(best_fit, fit);
		if (fit == best_fit)
			g_ptr_array_add(found->libraries, library);
	}
}

static HeaderMaker *new_maker(const Target *maker, bool is_sure, bool is_on_path)
{
	HeaderMaker *found = g_new(HeaderMaker, 1);
	*found = (HeaderMaker){ maker, NULL, is_sure, is_on_path, g_ptr_array_new(), NULL };
	return found;
}

/* Many libraries may pass the folder on. Those that run the command, or wait for it, own the file.
 */
static void add_passing_libraries(const Search *search, HeaderMaker *found, const Output *output,
                                  const GPtrArray *makers)
{
	g_autoptr(GPtrArray) others = g_ptr_array_new();
	FOR_EACH (Target *, library, search->project->targets) {
		if (!target_is_library(library) || !passes_output_on(search, library, output))
			continue;

		bool is_owner = array_has(makers, library) ||
		                (found->maker && waits_directly(search->project, library, found->maker));
		g_ptr_array_add(is_owner ? found->libraries : others, library);
	}
	if (!found->libraries->len && others->len == 1)
		g_ptr_array_add(found->libraries, others->pdata[0]);
}

/* CMAKE_INCLUDE_CURRENT_DIR and wrappers from outside add folders that the evaluator does not see.
 */
static bool may_reach_unseen(const Search *search, const Output *output)
{
	const Target *user = search->user;
	if (search->context->view->has_build_tree || !user->call)
		return false;

	g_autofree char *own = generator_path(search->project, user->call, search->header);
	if (g_str_equal(own, output->path))
		return true;
	g_autofree char *tail = g_canonicalize_filename(search->header, "/");
	return target_property(user, PROPERTY_ASSUMED_FROM) && g_str_has_suffix(output->path, tail);
}

/* NULL if there are several, and nothing shows which is meant. */
static const Output *choose_output(const Search *search, const GPtrArray *outputs)
{
	FOR_EACH (const Output *, output, outputs)
		if (user_reaches(search, output))
			return output;
	return outputs->len == 1 ? outputs->pdata[0] : NULL;
}

static HeaderMaker *from_output(const Search *search, const Output *output)
{
	g_autoptr(GPtrArray) makers = g_ptr_array_new();
	generators_add_makers(search->project, output->call, makers);

	bool is_on_path = user_reaches(search, output) || may_reach_unseen(search, output);
	HeaderMaker *found = new_maker(makers->len ? makers->pdata[0] : NULL, true, is_on_path);
	found->call = output->call;
	if (!is_on_path)
		add_passing_libraries(search, found, output, makers);
	else if (found->maker && target_is_library(found->maker))
		g_ptr_array_add(found->libraries, (Target *)found->maker);
	else if (found->maker)
		add_stand_ins(search, found);
	return found;
}

/* The ExternalProject_Add behind a target or a command; or NULL. */
static const Call *download_call(const Call *call)
{
	for (; call; call = call->caller)
		if (g_str_equal(call->command, "externalproject_add"))
			return call;
	return NULL;
}

/* ops.pb.h and ops_generated.h may come from ops.proto and ops.fbs. */
static bool is_made_from(const char *header, const char *input)
{
	const char *ending = path_extension(input);
	if (!name_among(ending, ".proto .fbs .thrift .capnp .idl .td .y .yy .xsd .yaml .json .def"))
		return false;

	const char *name = path_name(input);
	size_t length = ending - name;
	return length && strncmp(path_name(header), name, length) == 0 &&
	       !g_ascii_isalnum(path_name(header)[length]);
}

static bool command_names(const Search *search, const Call *call, bool by_input)
{
	if (download_call(call))
		return false;

	g_autoptr(GPtrArray) words =
		generator_arguments(call, by_input ? "COMMAND DEPENDS" : "COMMAND");
	FOR_EACH (const char *, word, words) {
		const char *equals = strrchr(word, '=');
		const char *path = equals ? equals + 1 : word;
		if (by_input ? is_made_from(search->header, path)
		             : g_str_equal(path_name(path), path_name(search->header)))
			return true;
	}
	return false;
}

static const Target *find_by_command(const Search *search, bool by_input)
{
	g_autoptr(GPtrArray) found = g_ptr_array_new();
	FOR_EACH (const Call *, call, search->project->generators) {
		g_autoptr(GPtrArray) makers = g_ptr_array_new();
		if (command_names(search, call, by_input))
			generators_add_makers(search->project, call, makers);
		if (makers->len)
			array_add_once(found, makers->pdata[0]);
	}

	FOR_EACH (const Target *, target, search->project->targets)
		if (target->type == TARGET_UTILITY && target->call &&
		    command_names(search, target->call, by_input) &&
		    !target_is_chore(search->project, target))
			array_add_once(found, target);
	return found->len == 1 ? found->pdata[0] : NULL;
}

static bool fills_user_folder(const Search *search, const Target *download, const Call *call)
{
	g_autoptr(GPtrArray) places = g_ptr_array_new_with_free_func(g_free);
	g_autofree char *usual = g_strconcat(download->name, "-prefix", NULL);
	g_ptr_array_add(places, generator_path(search->project, call, usual));
	for (const char *const *word = call->arguments + 1; *word; word++) {
		const char *equals = strrchr(*word, '=');
		const char *path = equals ? equals + 1 : *word;
		if (path_is_absolute(path) || g_str_equal(word[-1], "PREFIX"))
			g_ptr_array_add(places, generator_path(search->project, call, path));
	}

	FOR_EACH (const char *, place, places) {
		if (path_below(place, project_build_folder(search->project)))
			continue;
		FOR_EACH (const char *, folder, search->folders)
			if (path_is_absolute(folder) && path_below(place, folder))
				return true;
	}
	return false;
}

/* Nothing points to it but that a library passes its folder on, so only a build can tell. */
static bool is_worth_a_build(const Search *search, const Target *download)
{
	FOR_EACH (const Target *, library, search->project->targets)
		if (search->context->view->has_build_tree && target_is_library(library) &&
		    !library->sources->len && library->includes->len &&
		    waits_directly(search->project, library, download))
			return true;
	return false;
}

/* By its own name, its repository's, or that of a library which it builds. */
static unsigned download_fit(const Search *search, const Target *download, const Call *call)
{
	unsigned fit = name_fits_header(download->name, search->header);
	for (const char *const *word = call->arguments + 1; *word; word++) {
		if (!name_among(word[-1], "GIT_REPOSITORY URL BUILD_BYPRODUCTS SOURCE_DIR"))
			continue;

		g_autofree char *name = g_strndup(path_name(*word), strcspn(path_name(*word), "."));
		fit = MAX(fit, name_fits_header(name, search->header));
	}
	return fit;
}

/* A new array of those that the name points to; else of those that fill a folder of the user. */
static GPtrArray *find_downloads(const Search *search)
{
	g_autoptr(GPtrArray) named = g_ptr_array_new();
	g_autoptr(GPtrArray) filling = g_ptr_array_new();
	g_autoptr(GHashTable) earlier = graph_built_before(search->project, search->user);
	unsigned best_fit = 1;
	FOR_EACH (Target *, target, search->project->targets) {
		const Call *call = target->type == TARGET_UTILITY ? download_call(target->call) : NULL;
		if (!call || g_strcmp0(call->arguments[0], target->name) != 0)
			continue;

		unsigned fit = download_fit(search, target, call);
		if (fit > best_fit)
			g_ptr_array_set_size(named, 0);
		best_fit = MAX(best_fit, fit);
		if (fit == best_fit)
			g_ptr_array_add(named, target);
		if (g_hash_table_contains(earlier, target))
			continue;
		if (fills_user_folder(search, target, call) || is_worth_a_build(search, target))
			g_ptr_array_add(filling, target);
	}

	if (named->len || known_library_for_header(search->header, search->project->system))
		return g_steal_pointer(&named);
	return g_steal_pointer(&filling);
}

/* The one custom target, of `among` if that has any, which all other users of the header wait for
 * and the user does not. */
static const Target *find_by_neighbours(const Search *search, const GPtrArray *among)
{
	const Project *project = search->project;
	g_autoptr(GPtrArray) targets = g_ptr_array_new();
	FOR_EACH (Target *, target, project->targets)
		if (target->sources->len && (among->len || target_property(target, PROPERTY_WAITS_FOR)))
			g_ptr_array_add(targets, target);

	g_autoptr(GPtrArray) texts = neighbours_include_texts(search->header);
	g_autoptr(GPtrArray) neighbours =
		neighbours_with_text(search->context, search->user, targets, texts);
	if (!neighbours->len)
		return NULL;

	g_autoptr(GPtrArray) common = among->len ? g_ptr_array_copy((GPtrArray *)among, NULL, NULL)
	                                         : target_waits_for(project, neighbours->pdata[0]);
	g_ptr_array_add(neighbours, (Target *)search->user);
	FOR_EACH (const Target *, target, neighbours) {
		g_autoptr(GHashTable) earlier = graph_built_before(project, target);
		for (guint i = common->len; i-- > 0;) {
			const Target *step = common->pdata[i];
			bool waits = g_hash_table_contains(earlier, step);
			if (step->type != TARGET_UTILITY || waits == (target == search->user))
				g_ptr_array_remove_index(common, i);
		}
	}
	return common->len == 1 ? common->pdata[0] : NULL;
}

static HeaderMaker *from_signs(const Search *search)
{
	bool is_on_path = has_folder_to_fill(search);
	const Target *maker = find_by_command(search, false);
	bool is_sure = maker;
	if (!maker)
		maker = find_by_command(search, true);

	if (!maker) {
		g_autoptr(GPtrArray) downloads = find_downloads(search);
		if (downloads->len == 1)
			maker = downloads->pdata[0];
		else if (is_on_path)
			maker = find_by_neighbours(search, downloads);
	}
	if (!maker)
		return NULL;

	HeaderMaker *found = new_maker(maker, is_sure, is_on_path);
	if (!target_is_library(maker))
		add_stand_ins(search, found);
	else if (is_on_path || maker->includes->len)
		g_ptr_array_add(found->libraries, (Target *)maker);
	return found;
}

HeaderMaker *header_maker_find(const FixContext *context, const Target *user, const char *includer,
                               const char *header)
{
	const Project *project = context->view->project;
	g_autoptr(GPtrArray) folders = find_include_folders(project, user);
	g_autofree char *own_folder = path_is_absolute(header) ? g_path_get_dirname(header) : NULL;
	if (own_folder) {
		g_ptr_array_set_size(folders, 0);
		g_ptr_array_add(folders, own_folder);
		header = path_name(header);
	}
	Search search = { context, project, user, includer, header, folders };

	g_autoptr(Generators) generators = generators_new(project);
	g_autoptr(GPtrArray) outputs = generators_find(generators, header);
	const Output *output = choose_output(&search, outputs);
	g_autoptr(GPtrArray) in_tree = source_units_named(context->units, header);
	HeaderMaker *found = NULL;
	if (output && (!in_tree->len || user_reaches(&search, output)))
		found = from_output(&search, output);
	else if (!outputs->len && !in_tree->len)
		found = from_signs(&search);

	if (found)
		found->including = including_library_find(context, user, includer, header, found);
	return found;
}

void header_maker_free(HeaderMaker *found)
{
	g_ptr_array_unref(found->libraries);
	g_free(found);
}
