/* The trace is replayed first, for the targets, links and calls as the project wrote them. The File
 * API's reply then adds what only CMake's generator knows.
 *
 * For add_library(net conn.c), the trace gives the target `net` and the call that names conn.c. The
 * reply gives libnet.a, the flags of conn.c, and that `server` waits for it. No reply names the
 * object, or every output of a custom command, so those come from the build tool's own rules. */
#include "cmake/tree/build_model.h"

#include "base/files.h"
#include "base/json.h"
#include "base/object_path.h"
#include "cmake/tree/inventory.h"
#include "cmake/tree/replay.h"

#define CLIENT "client-buildlens"

typedef struct {
	BuildModel *model;
	const BuildTree *tree;
	const char *replies; /* the folder */
} Reader;

bool build_model_request(const BuildTree *tree, GError **error)
{
	g_autofree char *folder = g_build_filename(tree->folder, ".cmake/api/v1/query", CLIENT, NULL);
	g_mkdir_with_parents(folder, 0777);

	static const char *const kinds[] = { "codemodel-v2", "cmakeFiles-v1" };
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		g_autofree char *query = g_build_filename(folder, kinds[i], NULL);
		if (!g_file_set_contents_full(query, "", 0, G_FILE_SET_CONTENTS_NONE, 0666, error))
			return false;
	}
	return true;
}

static const char *text_at(const cJSON *object, const char *path)
{
	const char *text = json_get_string(object, path);
	return text ? text : "";
}

static cJSON *read_reply(const Reader *reader, const char *name, GError **error)
{
	g_autofree char *path = g_build_filename(reader->replies, name, NULL);
	g_autofree char *text = NULL;
	gsize length;
	if (!g_file_get_contents(path, &text, &length, error))
		return NULL;
	return json_parse(text, length, error);
}

static cJSON *read_answer(const Reader *reader, const char *kind, GError **error)
{
	g_autoptr(GDir) folder = g_dir_open(reader->replies, 0, error);
	if (!folder)
		return NULL;

	/* An index is named after its time. */
	g_autofree char *newest = g_strdup("index-");
	for (const char *name; (name = g_dir_read_name(folder));) {
		if (g_str_has_prefix(name, "index-") && strcmp(name, newest) > 0) {
			g_free(newest);
			newest = g_strdup(name);
		}
	}

	g_autoptr(cJSON) index = read_reply(reader, newest, error);
	if (!index)
		return NULL;
	g_autofree char *key = g_strdup_printf("reply." CLIENT ".%s.jsonFile", kind);
	return read_reply(reader, text_at(index, key), error);
}

static void free_build_target(void *data)
{
	BuildTarget *build_target = data;
	g_ptr_array_unref(build_target->users);
	g_ptr_array_unref(build_target->needs);
	g_ptr_array_unref(build_target->compiled);
	g_ptr_array_unref(build_target->outputs);
	g_free(build_target->compiling);
	g_free(build_target->linking);
	g_free(build_target);
}

static void add_build_target(BuildModel *model, const char *name)
{
	BuildTarget *build_target = g_new0(BuildTarget, 1);
	build_target->target = project_add_target(model->project, name, TARGET_UTILITY, NULL);
	build_target->users = g_ptr_array_new();
	build_target->needs = g_ptr_array_new();
	build_target->compiled = g_ptr_array_new();
	build_target->outputs = g_ptr_array_new();
	g_ptr_array_add(model->targets, build_target);
	g_hash_table_insert(model->by_name, (char *)build_target->target->name, build_target);
}

/* The strings alone: the numbers are backtraces, which change when a line moves. */
static void append_strings(GString *text, const cJSON *value)
{
	if (cJSON_IsString(value))
		g_string_append_printf(text, "%s\n", value->valuestring);
	const cJSON *child;
	cJSON_ArrayForEach(child, value) append_strings(text, child);
}

static char *strings_of(const cJSON *first, const cJSON *second)
{
	GString *text = g_string_new(NULL);
	append_strings(text, first);
	append_strings(text, second);
	return g_string_free(text, false);
}

static const char *keep_absolute(const Reader *reader, const char *base, const char *path)
{
	g_autofree char *full = g_canonicalize_filename(path, base);
	return project_keep(reader->model->project, full);
}

/* `path` belongs to the project. */
static void add_maker(BuildModel *model, const char *path, BuildTarget *build_target)
{
	GPtrArray *makers = g_hash_table_lookup(model->makers, path);
	if (!makers) {
		makers = g_ptr_array_new();
		g_hash_table_insert(model->makers, (char *)path, makers);
	}
	array_add_once(makers, build_target);
}

static void read_artifacts(const Reader *reader, const cJSON *json, Target *target,
                           BuildTarget *build_target)
{
	const cJSON *artifacts = json_get(json, "artifacts"), *artifact;
	cJSON_ArrayForEach(artifact, artifacts)
	{
		const char *path = keep_absolute(reader, reader->tree->folder, text_at(artifact, "path"));
		g_ptr_array_add(build_target->outputs, (char *)path);
		if (target->type == TARGET_OBJECT)
			continue;

		add_maker(reader->model, path, build_target);
		if (!target->artifact)
			target->artifact = path;
		else if (g_str_has_suffix(path, ".lib") || g_str_has_suffix(path, ".dll.a"))
			target->import_library = path;
	}
}

/* The trace cannot tell a generated source's folder, nor see what other targets pass on. So the
 * list is the File API's, and the trace adds the call that named each file. */
static void read_sources(const Reader *reader, const cJSON *json, Target *target,
                         BuildTarget *build_target)
{
	Project *project = reader->model->project;
	g_autoptr(GPtrArray) traced = g_ptr_array_copy(target->sources, NULL, NULL);
	g_autoptr(GHashTable) by_path = g_hash_table_new(g_str_hash, g_str_equal);
	g_ptr_array_set_size(target->sources, 0);
	FOR_EACH (Item *, item, traced) {
		if (item->scope == SCOPE_INTERFACE)
			g_ptr_array_add(target->sources, item);
		else
			g_hash_table_insert(by_path, (char *)item->value, item);
	}

	const cJSON *sources = json_get(json, "sources"), *source;
	cJSON_ArrayForEach(source, sources)
	{
		g_autofree char *full =
			g_canonicalize_filename(text_at(source, "path"), reader->tree->source);

		/* "FILE.rule" stands for the custom command that makes FILE. */
		bool rule = g_str_has_suffix(full, ".rule");
		bool object = g_str_has_suffix(full, ".o") || g_str_has_suffix(full, ".obj");
		if (rule)
			full[strlen(full) - strlen(".rule")] = '\0';
		if (!object && json_get_bool(source, "isGenerated"))
			g_ptr_array_add(build_target->outputs, (char *)project_keep(project, full));
		if (rule || object)
			continue;

		g_autofree char *path = build_tree_model_path(reader->tree, NULL, full);
		const Item *item = g_hash_table_lookup(by_path, path);
		if (item)
			project_add_item(project, target->sources, path, item->scope, item->call);
		else
			project_add_item(project, target->sources, path, SCOPE_PRIVATE, NULL);

		if (json_get(source, "compileGroupIndex"))
			g_ptr_array_add(build_target->compiled, (char *)project_keep(project, path));
	}
}

static void read_target(const Reader *reader, const cJSON *json, BuildTarget *build_target)
{
	Target *target = project_find_target(reader->model->project, build_target->target->name);
	for (TargetType type = 0; type < TARGET_UTILITY; type++)
		if (g_str_equal(target_type_name(type), text_at(json, "type")))
			target->type = type;

	read_artifacts(reader, json, target, build_target);
	read_sources(reader, json, target, build_target);
	build_target->compiling =
		strings_of(json_get(json, "compileGroups"), json_get(json, "sources"));
	build_target->linking = strings_of(json_get(json, "link"), json_get(json, "archive"));

	const cJSON *dependencies = json_get(json, "dependencies"), *dependency;
	cJSON_ArrayForEach(dependency, dependencies)
	{
		const char *id = text_at(dependency, "id"); /* "name::@hash" */
		g_autofree char *name = g_strndup(id, strcspn(id, ":"));
		BuildTarget *needed = g_hash_table_lookup(reader->model->by_name, name);
		if (needed) {
			g_ptr_array_add(needed->users, build_target);
			g_ptr_array_add(build_target->needs, needed);
		}
	}
}

static bool read_targets(const Reader *reader, const cJSON *codemodel, GError **error)
{
	const cJSON *configurations = json_get(codemodel, "configurations"), *configuration;
	const cJSON *chosen = cJSON_GetArrayItem(configurations, 0);
	cJSON_ArrayForEach(configuration, configurations)
	{
		if (g_str_equal(text_at(configuration, "name"), reader->model->project->configuration))
			chosen = configuration;
	}

	/* All are added before any is read, since a target may depend on a later one. */
	const cJSON *targets = json_get(chosen, "targets"), *entry;
	cJSON_ArrayForEach(entry, targets) add_build_target(reader->model, text_at(entry, "name"));

	guint index = 0;
	cJSON_ArrayForEach(entry, targets)
	{
		g_autoptr(cJSON) json = read_reply(reader, text_at(entry, "jsonFile"), error);
		if (!json)
			return false;
		read_target(reader, json, reader->model->targets->pdata[index++]);
	}
	return true;
}

/* `path` is that of an object of `target`, or of its folder. */
static void add_long_folder(BuildModel *model, const Target *target, const char *path)
{
	char *folder = object_path_short_folder(path);
	if (folder)
		g_hash_table_insert(model->long_names, folder,
		                    g_strdup_printf("CMakeFiles/%s.dir", target->name));
}

/* The File API counts a source as compiled even under HEADER_FILE_ONLY. */
static void drop_uncompiled(BuildTarget *build_target, const TargetFiles *files)
{
	g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
	FOR_EACH (const char *, source, files->sources)
		g_hash_table_add(names, (char *)path_name(source));

	for (guint i = build_target->compiled->len; i-- > 0;)
		if (!g_hash_table_contains(names, path_name(build_target->compiled->pdata[i])))
			g_ptr_array_remove_index(build_target->compiled, i);
}

static void take_rules(BuildModel *model, const TargetFiles *files)
{
	Project *project = model->project;
	BuildTarget *build_target = g_hash_table_lookup(model->by_name, files->name);
	if (!build_target)
		return;

	Target *target = project_find_target(project, files->name);
	if (files->objects->len)
		drop_uncompiled(build_target, files);
	if (files->rules) {
		build_target->rules = project_keep(project, files->rules);
		add_long_folder(model, target, files->rules);
	}
	FOR_EACH (const char *, path, files->generated)
		add_maker(model, project_keep(project, path), build_target);

	FOR_EACH (const char *, object, files->objects) {
		g_ptr_array_add(target->objects, (char *)project_keep(project, object));
		if (!object_path_is_short(object))
			continue;

		const char *source = files->object_sources->pdata[object_at];
		add_long_folder(model, target, object);
		g_hash_table_insert(model->long_names, g_strdup(path_name(object)),
		                    g_strconcat(path_name(source), path_extension(object), NULL));
	}
}

BuildModel *build_model_load(const BuildTree *tree, const char *configuration, const char *trace,
                             GError **error)
{
	g_autoptr(BuildModel) model = g_rc_box_new0(BuildModel);
	Project *project = project_new();
	model->project = project;
	model->targets = g_ptr_array_new_with_free_func(free_build_target);
	model->by_name = g_hash_table_new(g_str_hash, g_str_equal);
	model->makers =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
	model->long_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	model->effects = effects_new();
	project->source_folder = project_keep(project, path_below(tree->top, tree->real_source));
	project->build_folder = project_keep(project, tree->folder);
	project->configuration = project_keep(project, configuration);

	g_autofree char *replies = g_build_filename(tree->folder, ".cmake/api/v1/reply", NULL);
	Reader reader = { model, tree, replies };
	g_autoptr(cJSON) codemodel = read_answer(&reader, "codemodel-v2", error);
	if (!codemodel)
		return NULL;

	/* A project may set its build type in a plain variable, which the cache does not show. */
	const cJSON *only = cJSON_GetArrayItem(json_get(codemodel, "configurations"), 0);
	if (!tree->multi_config)
		project->configuration = project_keep(project, text_at(only, "name"));

	if (!replay_trace(model, tree, trace, error) || !read_targets(&reader, codemodel, error))
		return NULL;

	g_autoptr(GPtrArray) rules = inventory_of_targets(tree, project->configuration, error);
	if (!rules)
		return NULL;
	FOR_EACH (const TargetFiles *, files, rules)
		take_rules(model, files);
	return g_steal_pointer(&model);
}

GPtrArray *build_model_read_inputs(const BuildTree *tree)
{
	g_autofree char *replies = g_build_filename(tree->folder, ".cmake/api/v1/reply", NULL);
	Reader reader = { NULL, tree, replies };
	g_autoptr(cJSON) answer = read_answer(&reader, "cmakeFiles-v1", NULL);

	GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
	const cJSON *inputs = json_get(answer, "inputs"), *input;
	cJSON_ArrayForEach(input, inputs)
	{
		if (!json_get_bool(input, "isGenerated"))
			g_ptr_array_add(paths, g_canonicalize_filename(text_at(input, "path"), tree->source));
	}
	return paths;
}

BuildModel *build_model_ref(BuildModel *model)
{
	return g_rc_box_acquire(model);
}

static void clear_model(void *data)
{
	BuildModel *model = data;
	g_clear_pointer(&model->makers, g_hash_table_unref);
	g_clear_pointer(&model->long_names, g_hash_table_unref);
	g_clear_pointer(&model->effects, effects_free);
	g_hash_table_unref(model->by_name);
	g_ptr_array_unref(model->targets);
	project_unref(model->project);
}

void build_model_unref(BuildModel *model)
{
	g_rc_box_release_full(model, clear_model);
}

const BuildTarget *build_model_find(const BuildModel *model, const char *name)
{
	const Target *target = project_find_target(model->project, name);
	return target ? g_hash_table_lookup(model->by_name, target->name) : NULL;
}

GPtrArray *build_target_with_users(const BuildTarget *build_target)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	GPtrArray *found = g_ptr_array_new();
	g_ptr_array_add(found, (BuildTarget *)build_target);
	g_hash_table_add(seen, (BuildTarget *)build_target);

	FOR_EACH (const BuildTarget *, used, found)
		FOR_EACH (BuildTarget *, user, used->users)
			if (g_hash_table_add(seen, user))
				g_ptr_array_add(found, user);
	return found;
}

GHashTable *build_target_with_needs(const BuildTarget *build_target)
{
	GHashTable *seen = g_hash_table_new(NULL, NULL);
	g_autoptr(GPtrArray) queue = g_ptr_array_new();
	g_ptr_array_add(queue, (BuildTarget *)build_target);
	g_hash_table_add(seen, (BuildTarget *)build_target);

	FOR_EACH (const BuildTarget *, user, queue)
		FOR_EACH (BuildTarget *, needed, user->needs)
			if (g_hash_table_add(seen, needed))
				g_ptr_array_add(queue, needed);
	return seen;
}

static gboolean append_long_name(const GMatchInfo *match, GString *text, void *long_names)
{
	g_autofree char *found = g_match_info_fetch(match, 0);
	const char *name = g_hash_table_lookup(long_names, found);
	g_string_append(text, name ? name : found);
	return false;
}

void build_model_spell_out(const BuildModel *model, GString *log)
{
	if (!g_hash_table_size(model->long_names))
		return;

	g_autoptr(GRegex) hashes =
		g_regex_new("\\.o/[0-9a-f]{8}\\b|\\b[0-9a-f]{8}\\.o(bj)?\\b", G_REGEX_RAW, 0, NULL);
	g_autofree char *text = g_regex_replace_eval(hashes, log->str, (gssize)log->len, 0, 0,
	                                             append_long_name, model->long_names, NULL);
	if (text)
		g_string_assign(log, text);
}
