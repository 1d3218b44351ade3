#include "project/project.h"

#include "base/files.h"
#include "base/text.h"
#include "project/value.h"

#define BLOCK_BYTES 32768

static void free_target(void *data)
{
	Target *target = data;
	GPtrArray *arrays[] = { target->aliases,  target->links,       target->link_calls,
		                    target->sources,  target->objects,     target->object_libraries,
		                    target->includes, target->definitions, target->features,
		                    target->installs };
	for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
		g_ptr_array_unref(arrays[i]);
	g_hash_table_unref(target->properties);
	g_free(target);
}

Project *project_new(void)
{
	Project *project = g_atomic_rc_box_new0(Project);
	project->source_folder = project->configuration = "";
	project->system = "Linux";
	project->targets = g_ptr_array_new_with_free_func(free_target);
	project->options = g_ptr_array_new();
	project->packages = g_ptr_array_new();
	project->skipped = g_ptr_array_new();
	project->generators = g_ptr_array_new();
	project->noted_calls = g_ptr_array_new();
	project->unknown_calls = g_ptr_array_new();
	project->stray_calls = g_ptr_array_new();
	project->fatal_calls = g_ptr_array_new();
	project->folder_calls = g_hash_table_new(g_str_hash, g_str_equal);
	project->configured_macros = g_hash_table_new(g_str_hash, g_str_equal);
	project->by_name = g_hash_table_new(value_hash, g_str_equal);
	project->strings = g_hash_table_new(value_hash, g_str_equal);
	project->blocks = g_ptr_array_new_with_free_func(g_free);
	return project;
}

static void clear_project(void *data)
{
	Project *project = data;
	g_ptr_array_unref(project->targets);
	g_ptr_array_unref(project->options);
	g_ptr_array_unref(project->packages);
	g_ptr_array_unref(project->skipped);
	g_ptr_array_unref(project->generators);
	g_ptr_array_unref(project->noted_calls);
	g_ptr_array_unref(project->unknown_calls);
	g_ptr_array_unref(project->stray_calls);
	g_ptr_array_unref(project->fatal_calls);
	g_hash_table_unref(project->folder_calls);
	g_hash_table_unref(project->configured_macros);
	g_ptr_array_unref(project->blocks);
	g_hash_table_unref(project->by_name);
	g_hash_table_unref(project->strings);
}

Project *project_ref(Project *project)
{
	return g_atomic_rc_box_acquire(project);
}

void project_unref(Project *project)
{
	g_atomic_rc_box_release_full(project, clear_project);
}

static void *new_record(Project *project, size_t size)
{
	size = (size + sizeof(void *) - 1) & -sizeof(void *);
	if (size > project->spare) {
		project->spare = MAX(size, BLOCK_BYTES);
		g_ptr_array_add(project->blocks, g_malloc(project->spare));
	}
	project->spare -= size;
	return (char *)project->blocks->pdata[project->blocks->len - 1] + project->spare;
}

const char *project_keep(Project *project, const char *text)
{
	char *kept = text ? g_hash_table_lookup(project->strings, text) : NULL;
	if (text && !kept) {
		size_t size = strlen(text) + 1;
		kept = memcpy(new_record(project, size), text, size);
		g_hash_table_add(project->strings, kept);
	}
	return kept;
}

const Call *project_new_call(Project *project, const char *command, const char *file, unsigned line,
                             const char *const *arguments, const Call *caller)
{
	guint count = g_strv_length((char **)arguments);
	const char **kept = new_record(project, (count + 1) * sizeof *kept);
	for (guint i = 0; i <= count; i++)
		kept[i] = project_keep(project, arguments[i]);
	Call *call = new_record(project, sizeof *call);
	*call =
		(Call){ project_keep(project, command), project_keep(project, file), line, kept, caller };
	return call;
}

Target *project_add_target(Project *project, const char *name, TargetType type, const Call *call)
{
	Target *target = project_find_target(project, name);
	if (target)
		return target;
	target = g_new(Target, 1);
	*target = (Target){
		.name = project_keep(project, name),
		.type = type,
		.call = call,
		.folder = "",
		.aliases = g_ptr_array_new(),
		.links = g_ptr_array_new(),
		.link_calls = g_ptr_array_new(),
		.sources = g_ptr_array_new(),
		.object_libraries = g_ptr_array_new(),
		.includes = g_ptr_array_new(),
		.definitions = g_ptr_array_new(),
		.features = g_ptr_array_new(),
		.installs = g_ptr_array_new(),
		.objects = g_ptr_array_new(),
		.properties = g_hash_table_new(g_str_hash, g_str_equal),
	};
	g_ptr_array_add(project->targets, target);
	g_hash_table_insert(project->by_name, (char *)target->name, target);
	return target;
}

void project_add_alias(Project *project, const char *alias, Target *target)
{
	if (project_find_target(project, alias))
		return;
	char *kept = (char *)project_keep(project, alias);
	g_ptr_array_add(target->aliases, kept);
	g_hash_table_insert(project->by_name, kept, target);
}

Item *project_add_item(Project *project, GPtrArray *items, const char *value, Scope scope,
                       const Call *call)
{
	Item *item = new_record(project, sizeof *item);
	*item = (Item){ project_keep(project, value), scope, call, false };
	g_ptr_array_add(items, item);
	return item;
}

void project_add_option(Project *project, const char *name, const char *value, const Call *call)
{
	Option *option = new_record(project, sizeof *option);
	*option = (Option){ project_keep(project, name), project_keep(project, value), call };
	g_ptr_array_add(project->options, option);
}

void project_set_property(Project *project, Target *target, const char *name, const char *value)
{
	g_hash_table_insert(target->properties, (char *)project_keep(project, name),
	                    (char *)project_keep(project, value));
}

const char *project_build_folder(const Project *project)
{
	return project->build_folder ? project->build_folder : UNBUILT_FOLDER;
}

bool project_notes_command(const char *command)
{
	/* Every command of a run comes by here, and most differ in their first letter. */
	return strchr("efp", *command) &&
	       name_among(command, "find_library pkg_check_modules pkg_search_module "
	                           "fetchcontent_declare execute_process");
}

bool project_command_needs_target(const char *command)
{
	return g_str_has_prefix(command, "target_") || g_str_equal(command, "add_dependencies") ||
	       g_str_equal(command, "set_target_properties");
}

bool project_compiles(const Project *project, const char *file)
{
	FOR_EACH (const Target *, target, project->targets)
		if (target_has_source(target, file))
			return true;
	return false;
}

const Option *project_find_option(const Project *project, const char *name)
{
	FOR_EACH (const Option *, option, project->options)
		if (g_str_equal(option->name, name))
			return option;
	return NULL;
}

const Call *project_outer_call(const Project *project, const Call *call)
{
	if (call->caller)
		return call->caller;

	g_autofree char *folder = path_folder(call->file);
	return g_hash_table_lookup(project->folder_calls, folder);
}

Target *project_find_target(const Project *project, const char *name)
{
	return name ? g_hash_table_lookup(project->by_name, name) : NULL;
}

const char *target_property(const Target *target, const char *name)
{
	return g_hash_table_lookup(target->properties, name);
}

const char *target_type_name(TargetType type)
{
	static const char *const names[] = {
		[TARGET_EXECUTABLE] = "EXECUTABLE",   [TARGET_STATIC] = "STATIC_LIBRARY",
		[TARGET_SHARED] = "SHARED_LIBRARY",   [TARGET_MODULE] = "MODULE_LIBRARY",
		[TARGET_OBJECT] = "OBJECT_LIBRARY",   [TARGET_INTERFACE] = "INTERFACE_LIBRARY",
		[TARGET_UNKNOWN] = "UNKNOWN_LIBRARY", [TARGET_UTILITY] = "UTILITY",
	};
	return names[type];
}

bool target_is_library(const Target *target)
{
	return target->type != TARGET_EXECUTABLE && target->type != TARGET_MODULE &&
	       target->type != TARGET_UTILITY;
}

bool target_is_linked(const Target *target)
{
	return !target->imported && (target->type == TARGET_EXECUTABLE ||
	                             target->type == TARGET_SHARED || target->type == TARGET_MODULE);
}

bool target_has_source(const Target *target, const char *path)
{
	FOR_EACH (const Item *, source, target->sources)
		if (g_str_equal(source->value, path))
			return true;
	return false;
}

bool link_is_item(const Project *project, const Item *link, const char *item)
{
	if (g_str_equal(link->value, item))
		return true;

	const Target *library = project_find_target(project, item);
	return library && library == project_find_target(project, link->value);
}
