/* A running program is made of linked files: itself and its shared libraries. Each has its own copy
 * of the static libraries on its link line.
 *
 *     app -> engine (shared) -> registry (static, PRIVATE)
 *
 * If `app` links `registry` too, it builds, and reads a registry that `engine` never fills. The
 * same goes for a twin: a second library from the same sources, such as engine_static. */
#include "fix/gates/copies.h"

#include "fix/gates/state.h"
#include "project/graph.h"
#include "project/value.h"

#define MAX_PROGRAMS 32     /* of those that depend on the user; the failed ones come first */
#define MAX_SOURCES_READ 64 /* of a program, to see whether it loads plugins */
#define OPENS_LIBRARY "\\b(dlopen|LoadLibrary\\w*|g_module_open|QPluginLoader|uv_dlopen)\\b"

struct Copies {
	const FixContext *context;
	const Project *project;
	GHashTable *lines;  /* a linked Target to the set of Targets whose code it holds */
	GHashTable *states; /* a Target to whether it has state */
};

Copies *copies_new(const FixContext *context)
{
	return copies_new_for(context, context->view->project);
}

Copies *copies_new_for(const FixContext *context, const Project *project)
{
	Copies *copies = g_new(Copies, 1);
	*copies = (Copies){
		.context = context,
		.project = project,
		.lines = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref),
		.states = g_hash_table_new(NULL, NULL),
	};
	return copies;
}

void copies_free(Copies *copies)
{
	g_hash_table_unref(copies->lines);
	g_hash_table_unref(copies->states);
	g_free(copies);
}

static void add_own_files(GPtrArray *files, const Target *target)
{
	FOR_EACH (const Item *, source, target->sources)
		if (source_is_code(source->value) && !source_is_header(source->value))
			g_ptr_array_add(files, (char *)source->value);
}

/* Its sources, and those of the OBJECT libraries that it takes. */
static GPtrArray *files_of(const Project *project, const Target *target)
{
	GPtrArray *files = g_ptr_array_new();
	add_own_files(files, target);
	FOR_EACH (const char *, name, target->object_libraries)
		if (project_find_target(project, name))
			add_own_files(files, project_find_target(project, name));
	return files;
}

bool copies_matter(Copies *copies, const Target *library)
{
	if (g_hash_table_contains(copies->states, library))
		return g_hash_table_lookup(copies->states, library);

	bool has_state = false;
	g_autoptr(GPtrArray) files = files_of(copies->project, library);
	for (guint i = 0; i < files->len && !has_state; i++)
		has_state = state_is_in_file(copies->context, files->pdata[i]);

	g_hash_table_insert(copies->states, (Target *)library, GINT_TO_POINTER(has_state));
	return has_state;
}

static bool is_archived(const Target *target)
{
	return target->type == TARGET_STATIC || target->type == TARGET_OBJECT;
}

/* Whether the code of `part` is in the file that is linked for `linked`. */
static bool holds(Copies *copies, const Target *linked, const Target *part)
{
	GHashTable *parts = g_hash_table_lookup(copies->lines, linked);
	if (parts)
		return g_hash_table_contains(parts, part);

	parts = g_hash_table_new(NULL, NULL);
	g_hash_table_insert(copies->lines, (Target *)linked, parts);
	g_autoptr(GPtrArray) line = graph_link_line(copies->project, linked);
	g_ptr_array_add(line, (Target *)linked);
	FOR_EACH (Target *, target, line) {
		if (target != linked && target->type == TARGET_SHARED)
			continue;

		g_hash_table_add(parts, target);
		FOR_EACH (const char *, name, target->object_libraries)
			g_hash_table_add(parts, project_find_target(copies->project, name));
	}
	return g_hash_table_contains(parts, part);
}

/* The linked targets that will run the user's code. */
static GPtrArray *find_programs(const Copies *copies, const Target *user)
{
	g_autoptr(GPtrArray) dependents = graph_dependents(copies->project, user);
	g_ptr_array_insert(dependents, 0, (Target *)user);

	GPtrArray *programs = g_ptr_array_new();
	FOR_EACH (const Target *, failed, copies->context->failed)
		if (programs->len < MAX_PROGRAMS && array_has(dependents, failed))
			g_ptr_array_add(programs, (Target *)failed);
	FOR_EACH (const Target *, target, dependents)
		if (programs->len < MAX_PROGRAMS && target_is_linked(target))
			array_add_once(programs, target);
	return programs;
}

/* The program and all that it depends on, but for what the patch takes away. */
static GPtrArray *find_parts(const Copies *copies, const Project *patched, const Target *program)
{
	GPtrArray *parts = g_ptr_array_new();
	g_ptr_array_add(parts, (Target *)program);
	const Target *now = project_find_target(patched, program->name);
	if (!now)
		return parts;

	g_autoptr(GPtrArray) had = graph_dependencies(copies->project, program);
	g_autoptr(GPtrArray) has = graph_dependencies(patched, now);
	g_autoptr(GHashTable) kept = g_hash_table_new(g_str_hash, g_str_equal);
	FOR_EACH (const Target *, part, has)
		g_hash_table_add(kept, (char *)part->name);

	FOR_EACH (Target *, part, had)
		if (g_hash_table_contains(kept, part->name))
			g_ptr_array_add(parts, part);
	return parts;
}

/* The static libraries that come with `library`, and not by way of a shared one. */
static GPtrArray *archives_brought_by(const Project *project, const Target *library)
{
	GPtrArray *archives = g_ptr_array_new();
	g_autoptr(GPtrArray) queue = g_ptr_array_new();
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	g_ptr_array_add(queue, (Target *)library);
	g_hash_table_add(seen, (Target *)library);
	FOR_EACH (Target *, target, queue) {
		if (target->type == TARGET_SHARED || target->imported)
			continue;
		if (is_archived(target))
			g_ptr_array_add(archives, target);

		FOR_EACH (const Item *, link, target->links) {
			Target *next = project_find_target(project, link->value);
			if (next && g_hash_table_add(seen, next))
				g_ptr_array_add(queue, next);
		}
	}
	return archives;
}

/* The linked part of the program that holds `archive` today, if the user's own does not. */
static const Target *find_other_holder(Copies *copies, const GPtrArray *parts, const Target *user,
                                       const Target *archive)
{
	const Target *holder = NULL;
	bool gains_copy = false;
	FOR_EACH (const Target *, part, parts) {
		if (!target_is_linked(part) || part->imported)
			continue;

		if (holds(copies, part, archive))
			holder = part;
		else if (holds(copies, part, user))
			gains_copy = true;
	}
	return gains_copy ? holder : NULL;
}

static bool have_same_definitions(const Target *one, const Target *other)
{
	if (one->definitions->len != other->definitions->len)
		return false;

	FOR_EACH (const Item *, definition, one->definitions) {
		const Item *counterpart = other->definitions->pdata[definition_at];
		if (!g_str_equal(definition->value, counterpart->value))
			return false;
	}
	return true;
}

/* The part of the program that compiles most of the library's files too; NULL if none does. */
static const Target *find_twin(const Copies *copies, const GPtrArray *parts, const Target *library)
{
	g_autoptr(GPtrArray) files = files_of(copies->project, library);
	g_autoptr(GHashTable) shared_files = g_hash_table_new(NULL, NULL); /* Target to a count */
	FOR_EACH (const char *, file, files) {
		FOR_EACH (Target *, owner, context_owners(copies->context, file)) {
			guint count = GPOINTER_TO_UINT(g_hash_table_lookup(shared_files, owner));
			g_hash_table_insert(shared_files, owner, GUINT_TO_POINTER(count + 1));
		}
	}

	FOR_EACH (const Target *, part, parts) {
		guint count = GPOINTER_TO_UINT(g_hash_table_lookup(shared_files, part));
		FOR_EACH (const char *, name, part->object_libraries) {
			const Target *objects = project_find_target(copies->project, name);
			count += GPOINTER_TO_UINT(g_hash_table_lookup(shared_files, objects));
		}

		/* One source may make a library for float and one for double, with other symbols. */
		bool is_variant = part->type == library->type && !have_same_definitions(part, library);
		if (count * 2 > files->len && !is_variant && part->type != TARGET_OBJECT)
			return part;
	}
	return NULL;
}

/* Whether `user` would take any state from one of the `archives` that it gains. A static user hands
 * them on to code that is not known here. */
static bool takes_state(Copies *copies, const Target *user, const Target *archive,
                        const GPtrArray *archives)
{
	if (!copies_matter(copies, archive))
		return false;
	if (archive->type != TARGET_STATIC || !target_is_linked(user))
		return true;

	g_autoptr(GPtrArray) others = graph_link_line(copies->project, user);
	g_ptr_array_extend(others, (GPtrArray *)archives, NULL, NULL);
	g_autoptr(GPtrArray) users = files_of(copies->project, user);
	FOR_EACH (const Target *, other, others)
		if (other != archive && is_archived(other))
			g_ptr_array_extend_and_steal(users, files_of(copies->project, other));

	g_autoptr(GPtrArray) members = files_of(copies->project, archive);
	return state_is_reached(copies->context, members, users);
}

static const char *why_second_copy(Copies *copies, const GPtrArray *parts, const Target *user,
                                   const Target *library, const GPtrArray *archives)
{
	Report *report = copies->context->report;
	const Target *program = parts->pdata[0];
	const Target *twin = array_has(parts, library) ? NULL : find_twin(copies, parts, library);
	if (twin)
		return report_format(report,
		                     "%s is built from the same sources as %s, which %s has already",
		                     library->name, twin->name, program->name);

	FOR_EACH (const Target *, archive, archives) {
		const Target *holder = NULL;
		if (array_has(parts, archive))
			holder = find_other_holder(copies, parts, user, archive);
		else if (archive != library)
			holder = find_twin(copies, parts, archive);

		if (holder && takes_state(copies, user, archive, archives))
			return report_format(report,
			                     "%s holds the code of %s already, so %s would have two copies of "
			                     "its variables",
			                     holder->name, archive->name, program->name);
	}
	return NULL;
}

static bool opens_libraries(const Copies *copies, const Target *program)
{
	g_autoptr(GPtrArray) files = files_of(copies->project, program);
	for (guint i = 0; i < MIN(files->len, MAX_SOURCES_READ); i++) {
		g_autoptr(GBytes) text = tree_read(copies->context->view->tree, files->pdata[i]);
		if (text && g_bytes_get_size(text) &&
		    g_regex_match_simple(OPENS_LIBRARY, g_bytes_get_data(text, NULL), G_REGEX_RAW, 0))
			return true;
	}
	return false;
}

/* A shared library may be a plugin too, but only for a program that has it built first. */
static bool may_load(const Copies *copies, const Target *host, const Target *plugin)
{
	g_autoptr(GPtrArray) awaited = target_waits_for(copies->project, host);
	if (plugin->type != TARGET_MODULE)
		return array_has(awaited, plugin) && opens_libraries(copies, host);

	const char *exports = target_property(host, "ENABLE_EXPORTS");
	return (exports && value_is_on(exports)) || array_has(awaited, plugin) ||
	       opens_libraries(copies, host);
}

/* A plugin is in no link, but runs in the program that loads it. */
static const char *why_host_has_copy(Copies *copies, const Target *plugin,
                                     const GPtrArray *archives)
{
	FOR_EACH (const Target *, host, copies->project->targets) {
		if (host->type != TARGET_EXECUTABLE ||
		    (plugin->type != TARGET_MODULE && !target_property(host, PROPERTY_WAITS_FOR)))
			continue;

		FOR_EACH (const Target *, archive, archives)
			if (holds(copies, host, archive) && !holds(copies, plugin, archive) &&
			    copies_matter(copies, archive) && may_load(copies, host, plugin))
				return report_format(copies->context->report,
				                     "%s holds the code of %s and loads plugins, so %s would have "
				                     "a second copy of its variables",
				                     host->name, archive->name, plugin->name);
	}
	return NULL;
}

const char *copies_bar_library(Copies *copies, const Project *patched, const Target *user,
                               const Target *library)
{
	/* An interface library may be just another name for the user. */
	bool is_facade =
		library->type == TARGET_INTERFACE && library->links->len == 1 &&
		project_find_target(patched, ((const Item *)library->links->pdata[0])->value) == user;
	if (user == library || is_facade)
		return report_format(copies->context->report, "%s would link itself", user->name);

	user = project_find_target(copies->project, user->name);
	library = project_find_target(copies->project, library->name);
	if (!user || !library || library->imported)
		return NULL;

	g_autoptr(GPtrArray) archives = archives_brought_by(copies->project, library);
	g_autoptr(GPtrArray) programs = find_programs(copies, user);
	FOR_EACH (const Target *, program, programs) {
		g_autoptr(GPtrArray) parts = find_parts(copies, patched, program);
		const char *why = why_second_copy(copies, parts, user, library, archives);
		if (!why && program->type != TARGET_EXECUTABLE)
			why = why_host_has_copy(copies, program, archives);
		if (why)
			return why;
	}
	return NULL;
}

const char *copies_bar_file(Copies *copies, const Project *patched, const Target *user,
                            const char *file)
{
	const GPtrArray *owners = context_owners(copies->context, file);
	user = project_find_target(copies->project, user->name);
	if (!user || !owners->len || !state_is_in_file(copies->context, file))
		return NULL;

	g_autoptr(GPtrArray) programs = find_programs(copies, user);
	FOR_EACH (const Target *, program, programs) {
		g_autoptr(GPtrArray) parts = find_parts(copies, patched, program);
		FOR_EACH (const Target *, owner, owners) {
			const Target *now = project_find_target(patched, owner->name);
			if (!now || !target_has_source(now, file) ||
			    !find_other_holder(copies, parts, user, owner))
				continue;
			return report_format(
				copies->context->report,
				"%s compiles %s already, so %s would have two copies of its variables", owner->name,
				file, program->name);
		}
	}
	return NULL;
}
