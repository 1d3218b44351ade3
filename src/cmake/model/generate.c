/* What CMake does when it generates: Items as written become the values of the model. */
#include "cmake/model/declarations.h"
#include "cmake/model/genex.h"
#include "project/value.h"

#define OBJECTS_OF "$<TARGET_OBJECTS:"
#define FOLDER_MARK "::@" /* CMake's note that a link was added from another folder */

/* A target's values, ready to take the place of its Items. Expressions may read any target's
 * properties as written, so none is replaced before all are worked out. */
typedef struct {
	Declarations *state;
	Target *target;
	const Folder *home;
	GenexContext context;
	GHashTable *settled; /* an Item that many targets share, to the one that replaces it */
	GPtrArray *links, *sources, *includes, *definitions;
} Resolution;

static void add_resolved(const Resolution *resolution, GPtrArray *items, const char *value,
                         const Item *written)
{
	if (declarations_hold(resolution->state, strlen(value) + 2 * sizeof(Item)))
		project_add_item(resolution->state->project, items, value, written->scope, written->call);
}

static void add_object_library(const Resolution *resolution, const char *expression)
{
	const char *start = expression + strlen(OBJECTS_OF);
	g_autofree char *name = g_strndup(start, strcspn(start, ">"));
	Project *project = resolution->state->project;
	const Target *library = project_find_target(project, name);
	array_add_once(resolution->target->object_libraries,
	               library ? library->name : project_keep(project, name));
}

static char *model_path(const Resolution *resolution, const char *path, PathKind kind)
{
	const Declarations *state = resolution->state;
	return state->host->model_path(state->data, resolution->home, path, kind);
}

static void add_value(const Resolution *resolution, GPtrArray *items, const char *value,
                      const Item *written)
{
	if (g_str_has_prefix(value, OBJECTS_OF)) {
		add_object_library(resolution, value);
	} else if (items == resolution->definitions) {
		if (g_str_has_prefix(value, "-D"))
			value += strlen("-D");
		add_resolved(resolution, items, value, written);
	} else if (!g_str_has_prefix(value, FOLDER_MARK)) {
		PathKind kind = PATH_OF_FOLDER;
		if (items == resolution->sources)
			kind = PATH_OF_SOURCE;
		else if (items == resolution->links)
			kind = PATH_OF_LIBRARY;

		g_autofree char *path = model_path(resolution, value, kind);
		add_resolved(resolution, items, path, written);
	}
}

static Words *values_of(const Item *item, const GenexContext *context)
{
	g_autofree char *list = genex_evaluate(item->value, context);
	Words *values = words_new();
	words_add_elements(values, list);
	return values;
}

/* A link is evaluated twice: for linking, and for compiling, where $<LINK_ONLY:...> gives nothing.
 * Both lists have one order, so the values that the second lacks are the link-only ones. */
static void resolve_expression(const Resolution *resolution, const Item *item, GPtrArray *items)
{
	GenexContext compiling = resolution->context;
	compiling.for_compiling = true;
	g_autoptr(Words) values = values_of(item, &resolution->context);
	g_autoptr(Words) usable = items == resolution->links ? values_of(item, &compiling) : NULL;
	guint matched = 0;

	FOR_EACH (const char *, value, values->items) {
		guint added = items->len;
		add_value(resolution, items, value, item);
		if (!usable || word_is(usable, matched, value))
			matched++;
		else if (added < items->len)
			((Item *)items->pdata[added])->link_only = true;
	}
}

static void resolve_item(const Resolution *resolution, Item *item, GPtrArray *items)
{
	Item *settled = g_hash_table_lookup(resolution->settled, item);
	if (settled) {
		g_ptr_array_add(items, settled);
	} else if (!strpbrk(item->value, "$;")) {
		guint before = items->len;
		add_value(resolution, items, item->value, item);
		if (items->len > before &&
		    (items == resolution->includes || items == resolution->definitions))
			g_hash_table_insert(resolution->settled, item, items->pdata[before]);
	} else if (declarations_step(resolution->state) || !strchr(item->value, '$')) {
		resolve_expression(resolution, item, items);
	}
}

static void resolve_items(const Resolution *resolution, const GPtrArray *written, GPtrArray **items)
{
	*items = g_ptr_array_sized_new(written->len);
	FOR_EACH (Item *, item, written)
		resolve_item(resolution, item, *items);
}

static void replace_items(GPtrArray **items, GPtrArray *resolved)
{
	g_ptr_array_unref(*items);
	*items = resolved;
}

static void drop_repeated_sources(GPtrArray *sources)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	guint kept = 0;
	FOR_EACH (Item *, item, sources)
		if (item->scope == SCOPE_INTERFACE || g_hash_table_add(seen, (char *)item->value))
			sources->pdata[kept++] = item;
	g_ptr_array_set_size(sources, kept);
}

/* As CMake chooses: this configuration's file, the one for all, or that of any configuration. */
static const char *imported_file(const Project *project, const Target *target, const char *property)
{
	const char *offered = target_property(target, "IMPORTED_CONFIGURATIONS");
	g_autofree char *order =
		g_strconcat(project->configuration, ";;", offered ? offered : "", NULL);
	g_auto(GStrv) configurations = g_strsplit(order, ";", -1);

	for (char **configuration = configurations; *configuration; configuration++) {
		g_autofree char *upper = g_ascii_strup(*configuration, -1);
		g_autofree char *name = g_strconcat(property, *upper ? "_" : "", upper, NULL);
		const char *file = target_property(target, name);
		if (!value_is_off(file))
			return file;
	}
	return NULL;
}

static const char *imported_path(const Resolution *resolution, const char *property)
{
	Project *project = resolution->state->project;
	const char *file = imported_file(project, resolution->target, property);
	g_autofree char *path = file ? model_path(resolution, file, PATH_OF_LIBRARY) : NULL;
	return project_keep(project, path);
}

/* A file's name may depend on the configuration. */
static void resolve_names(const Resolution *resolution)
{
	static const char *const names[] = { "OUTPUT_NAME", "ARCHIVE_OUTPUT_NAME",
		                                 "LIBRARY_OUTPUT_NAME", "RUNTIME_OUTPUT_NAME" };
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
		const char *written = target_property(resolution->target, names[i]);
		if (written && strchr(written, '$') && declarations_step(resolution->state)) {
			g_autofree char *name = genex_evaluate(written, &resolution->context);
			if (declarations_hold(resolution->state, strlen(name)))
				project_set_property(resolution->state->project, resolution->target, names[i],
				                     name);
		}
	}
}

static void resolve_target(Resolution *resolution)
{
	Target *target = resolution->target;
	resolve_items(resolution, target->links, &resolution->links);
	resolve_items(resolution, target->sources, &resolution->sources);
	resolve_items(resolution, target->includes, &resolution->includes);
	resolve_items(resolution, target->definitions, &resolution->definitions);
	resolve_names(resolution);
	drop_repeated_sources(resolution->sources);
	FOR_EACH (const char *, name, resolution->context.unknown)
		declarations_note(resolution->state, "the generator expression $<", name,
		                  "> is not evaluated");
	g_ptr_array_set_size(resolution->context.unknown, 0);
}

static void find_imported_files(const Resolution *resolution)
{
	if (!resolution->target->imported)
		return;
	resolution->target->artifact = imported_path(resolution, "IMPORTED_LOCATION");
	resolution->target->import_library = imported_path(resolution, "IMPORTED_IMPLIB");
}

void declarations_finish(Declarations *state, const char *compiler, const char *compiler_version)
{
	const GPtrArray *targets = state->project->targets;
	g_autoptr(GPtrArray) unknown = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(GHashTable) settled = g_hash_table_new(NULL, NULL);
	g_autofree Resolution *resolutions = g_new0(Resolution, targets->len);

	for (guint i = 0; i < targets->len; i++) {
		Target *target = targets->pdata[i];
		resolutions[i] = (Resolution){
			state,
			target,
			g_hash_table_lookup(state->homes, target),
			{ state->project, target, compiler, compiler_version, .unknown = unknown },
			.settled = settled,
		};
		find_imported_files(&resolutions[i]);
	}

	for (guint i = 0; i < targets->len; i++)
		resolve_target(&resolutions[i]);
	for (const Resolution *done = resolutions; done && done < resolutions + targets->len; done++) {
		replace_items(&done->target->links, done->links);
		replace_items(&done->target->sources, done->sources);
		replace_items(&done->target->includes, done->includes);
		replace_items(&done->target->definitions, done->definitions);
	}
}
