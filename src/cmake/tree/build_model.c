/* The trace is replayed first, for the targets, links and calls as the project wrote them. The
 * rules that CMake wrote for the build tool then add what only its generator knows.
 *
 * For add_library(net conn.c), the trace gives the target `net` and the call that names conn.c. The
 * rules give libnet.a, the object and the flags of conn.c, and that `server` waits for it. */
#include "cmake/tree/build_model.h"

#include "base/files.h"
#include "base/object_path.h"
#include "cmake/tree/inventory.h"
#include "cmake/tree/replay.h"

/* Ninja's rules list these in every folder, like custom targets. */
static const char *const built_in_goals[] = {
	"edit_cache",    "rebuild_cache",           "test",    "install",        "install/local",
	"install/strip", "list_install_components", "package", "package_source", NULL,
};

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

static BuildTarget *add_build_target(BuildModel *model, const char *name)
{
	BuildTarget *build_target = g_new0(BuildTarget, 1);
	build_target->target = project_add_target(model->project, name, TARGET_UTILITY, NULL);
	build_target->users = g_ptr_array_new();
	build_target->needs = g_ptr_array_new();
	build_target->compiled = g_ptr_array_new();
	build_target->outputs = g_ptr_array_new();
	g_ptr_array_add(model->targets, build_target);
	g_hash_table_insert(model->by_name, (char *)build_target->target->name, build_target);
	return build_target;
}

/* Returns the project's copy of `path`. */
static const char *add_output(BuildModel *model, BuildTarget *build_target, const char *path)
{
	char *kept = (char *)project_keep(model->project, path);
	g_ptr_array_add(build_target->outputs, kept);

	GPtrArray *makers = g_hash_table_lookup(model->makers, kept);
	if (!makers) {
		makers = g_ptr_array_new();
		g_hash_table_insert(model->makers, kept, makers);
	}
	array_add_once(makers, build_target);
	return kept;
}

static void take_outputs(BuildModel *model, const TargetFiles *files, Target *target,
                         BuildTarget *build_target)
{
	if (files->artifact)
		target->artifact = add_output(model, build_target, files->artifact);
	FOR_EACH (const char *, path, files->companions) {
		const char *kept = add_output(model, build_target, path);
		if (g_str_has_suffix(path, ".lib") || g_str_has_suffix(path, ".dll.a"))
			target->import_library = kept;
	}
	FOR_EACH (const char *, path, files->generated)
		add_output(model, build_target, path);
}

/* `path` is that of an object of `target`, or of its folder. */
static void add_long_folder(BuildModel *model, const Target *target, const char *path)
{
	char *folder = object_path_short_folder(path);
	if (folder)
		g_hash_table_insert(model->long_names, folder,
		                    g_strdup_printf("CMakeFiles/%s.dir", target->name));
}

static void take_objects(BuildModel *model, const TargetFiles *files, Target *target)
{
	FOR_EACH (const char *, object, files->objects) {
		g_ptr_array_add(target->objects, (char *)project_keep(model->project, object));
		if (!object_path_is_short(object))
			continue;

		const char *source = files->object_sources->pdata[object_at];
		add_long_folder(model, target, object);
		g_hash_table_insert(model->long_names, g_strdup(path_name(object)),
		                    g_strconcat(path_name(source), path_extension(object), NULL));
	}
}

/* CMake also looks for a source in the build folder, and tries extensions on a name that has none.
 * Takes the file that `listed` stands for out of `unlisted`; NULL if there is none. */
static const char *take_file_meant(GPtrArray *unlisted, const char *listed)
{
	const char *name = path_name(listed);
	FOR_EACH (const char *, path, unlisted) {
		bool has_extension =
			g_str_has_prefix(path, listed) && path + strlen(listed) == path_extension(path);
		if (has_extension || g_str_equal(path_name(path), name))
			return g_ptr_array_steal_index(unlisted, path_at);
	}
	return NULL;
}

static bool is_there(const BuildTree *tree, const char *path)
{
	g_autofree char *full = g_canonicalize_filename(path, tree->top);
	return g_file_test(full, G_FILE_TEST_EXISTS);
}

/* The trace has every file that was listed, and the call that named it. The rules have those that
 * are compiled or generated, with the ones that other targets pass on. */
static void take_sources(BuildModel *model, const BuildTree *tree, const TargetFiles *files,
                         Target *target, BuildTarget *build_target)
{
	Project *project = model->project;
	g_autoptr(GHashTable) unmatched = g_hash_table_new(g_str_hash, g_str_equal);
	FOR_EACH (const Item *, item, target->sources)
		if (item->scope != SCOPE_INTERFACE)
			g_hash_table_add(unmatched, (char *)item->value);

	g_autoptr(GPtrArray) unlisted = g_ptr_array_new();
	FOR_EACH (const char *, source, files->sources) {
		g_autofree char *path = build_tree_model_path(tree, NULL, source);
		char *kept = (char *)project_keep(project, path);
		g_ptr_array_add(build_target->compiled, kept);
		if (!g_hash_table_remove(unmatched, kept))
			g_ptr_array_add(unlisted, kept);
	}

	g_autoptr(GPtrArray) generated = g_ptr_array_new();
	FOR_EACH (const char *, output, files->generated) {
		g_autofree char *path = build_tree_model_path(tree, NULL, output);
		if (!g_hash_table_remove(unmatched, path))
			g_ptr_array_add(generated, (char *)project_keep(project, path));
	}

	FOR_EACH (Item *, item, target->sources) {
		if (item->scope == SCOPE_INTERFACE || !g_hash_table_contains(unmatched, item->value))
			continue;

		if (is_there(tree, item->value))
			continue;

		const char *meant = take_file_meant(unlisted, item->value);
		if (!meant)
			meant = take_file_meant(generated, item->value);
		if (meant)
			item->value = meant;
	}
	FOR_EACH (const char *, path, unlisted)
		project_add_item(project, target->sources, path, SCOPE_PRIVATE, NULL);
}

static void take_rules(BuildModel *model, const BuildTree *tree, const TargetFiles *files)
{
	BuildTarget *build_target = add_build_target(model, files->name);
	Target *target = project_find_target(model->project, files->name);

	/* The trace does not follow BUILD_SHARED_LIBS as a plain variable. */
	if (files->type < TARGET_INTERFACE)
		target->type = files->type;
	else if (files->type == TARGET_UNKNOWN && target->type == TARGET_STATIC)
		target->type = TARGET_SHARED;

	if (files->rules) {
		build_target->rules = project_keep(model->project, files->rules);
		add_long_folder(model, target, files->rules);
	}
	take_outputs(model, files, target, build_target);
	take_objects(model, files, target);
	take_sources(model, tree, files, target, build_target);

	GString *compiling = g_string_new(files->compile_flags->str);
	build_target->flags_length = compiling->len;
	FOR_EACH (const Item *, source, target->sources)
		g_string_append_printf(compiling, "%s\n", source->value);
	build_target->compiling = g_string_free(compiling, false);
	build_target->linking = g_strdup(files->link_flags->str);
	if (strstr(build_target->linking, "version-script") || strstr(build_target->linking, "DEF:"))
		project_set_property(model->project, target, PROPERTY_LINK_LINE, build_target->linking);
}

static void take_needs(const BuildModel *model, const TargetFiles *files)
{
	BuildTarget *build_target = g_hash_table_lookup(model->by_name, files->name);
	FOR_EACH (const TargetFiles *, awaited, files->needs) {
		BuildTarget *needed = g_hash_table_lookup(model->by_name, awaited->name);
		if (needed) {
			g_ptr_array_add(needed->users, build_target);
			g_ptr_array_add(build_target->needs, needed);
		}
	}
}

static int compare_names(const void *left, const void *right)
{
	return strcmp((*(TargetFiles *const *)left)->name, (*(TargetFiles *const *)right)->name);
}

static void take_targets(BuildModel *model, const BuildTree *tree, GPtrArray *rules)
{
	g_ptr_array_sort(rules, compare_names);
	g_autoptr(GPtrArray) taken = g_ptr_array_new();
	FOR_EACH (TargetFiles *, files, rules) {
		bool is_built_in = g_strv_contains(built_in_goals, files->name) &&
		                   !project_find_target(model->project, files->name);
		if (is_built_in)
			continue;

		take_rules(model, tree, files);
		g_ptr_array_add(taken, files);
	}

	/* All are added first, since a target may wait for a later one. */
	FOR_EACH (const TargetFiles *, files, taken)
		take_needs(model, files);
}

BuildModel *build_model_new(Project *project)
{
	BuildModel *model = g_rc_box_new0(BuildModel);
	model->project = project;
	model->targets = g_ptr_array_new_with_free_func(free_build_target);
	model->by_name = g_hash_table_new(g_str_hash, g_str_equal);
	model->makers =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
	model->long_names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	model->effects = effects_new();
	return model;
}

BuildModel *build_model_load(const BuildTree *tree, const char *configuration, const char *trace,
                             GError **error)
{
	Project *project = project_new();
	g_autoptr(BuildModel) model = build_model_new(project);
	project->source_folder = project_keep(project, path_below(tree->top, tree->real_source));
	project->build_folder = project_keep(project, tree->folder);
	project->configuration = project_keep(project, configuration);

	g_autoptr(GPtrArray) rules = inventory_of_targets(tree, configuration, error);
	if (!rules || !replay_trace(model, tree, trace, error))
		return NULL;

	take_targets(model, tree, rules);
	return g_steal_pointer(&model);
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
