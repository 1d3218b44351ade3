#include "cmake/eval/option_leads.h"

#include "base/files.h"
#include "cmake/model/words.h"
#include "project/value.h"

#include <fnmatch.h>

#define MAX_LOADED_BYTES (256 << 20)
#define MAX_SPREADING_ROUNDS 12
#define SHORTEST_PART 3

typedef struct {
	const char *text;
	bool is_source;
	size_t best; /* the closest mention so far */
} Search;

static const char *argument(const CmakeCommand *command, unsigned index)
{
	return index < command->argument_count ? command->arguments[index].text : "";
}

static void load_scripts(OptionLeads *leads, const SourceTree *tree, GHashTable *table)
{
	size_t size = 0;
	FOR_EACH (const char *, path, tree_files(tree)) {
		const Script *script = is_cmake_file(path) && size < MAX_LOADED_BYTES
		                           ? script_table_load(table, tree, path, &size)
		                           : NULL;
		if (script)
			g_ptr_array_add(leads->scripts, (Script *)script);
	}
}

/* The part of an argument after its last reference: "x.cc" of "${dir}/x.cc". */
static const char *literal_tail(const char *text)
{
	const char *brace = strrchr(text, '}');
	text = brace ? brace + 1 : text;
	return text + (brace && *text == '/');
}

/* A file counts for most where it is named from its own folder, then anywhere, then by a glob. */
static size_t source_closeness(const char *source, const Script *script, const char *text)
{
	g_autofree char *folder = path_folder(script->path);
	const char *below = path_below(folder, source), *tail = literal_tail(text);
	if (g_str_equal(path_name(text), path_name(source)))
		return below && g_str_has_suffix(below, tail) ? 3000 + strlen(folder) : 2000;
	bool globbed =
		below && strchr(tail, '*') && fnmatch(path_name(tail), path_name(source), 0) == 0;
	return globbed ? 1 + strlen(folder) : 0;
}

/* Wrappers add prefixes and endings to a name, so the longest part of it counts for most. */
static size_t target_closeness(const char *target, const CmakeCommand *command, unsigned index)
{
	const char *text = argument(command, index);
	if (g_str_has_prefix(command->name, "target_") || g_str_has_prefix(command->name, "set_") ||
	    name_among(command->name, "add_dependencies add_test install if elseif message"))
		return 0;
	size_t length = strlen(target);
	bool names = index == 0 || name_among(argument(command, index - 1), "NAME TARGET");
	if (g_str_equal(text, target))
		return 2 * length + names;
	if (names)
		return strlen(text) >= SHORTEST_PART && strstr(target, text) ? 2 * strlen(text) : 0;
	const char *name = path_name(text);
	return !strncmp(name, target, length) && name[length] == '.' ? 2 * length - 1 : 0;
}

static void want(OptionLeads *leads, const Script *script, const CmakeCommand *command)
{
	g_hash_table_add(leads->wanted, (CmakeCommand *)command);
	g_hash_table_add(leads->leading, (Script *)script);
}

static void mark_mentions(OptionLeads *leads, const Script *script, Search *search)
{
	for (unsigned i = 0; i < script->file->command_count; i++) {
		const CmakeCommand *command = &script->file->commands[i];
		for (unsigned j = 0; j < command->argument_count; j++) {
			size_t closeness = search->is_source
			                       ? source_closeness(search->text, script, argument(command, j))
			                       : target_closeness(search->text, command, j);
			if (closeness > search->best) {
				g_hash_table_remove_all(leads->wanted);
				g_hash_table_remove_all(leads->leading);
				search->best = closeness;
			}
			if (closeness && closeness == search->best)
				want(leads, script, command);
		}
	}
}

bool leads_within(GHashTable *set, const Script *script, unsigned first, unsigned end)
{
	for (unsigned i = first; i < end; i++)
		if (g_hash_table_contains(set, &script->file->commands[i]))
			return true;
	return false;
}

/* Collects the ways into a script: its file or folders, and its functions that are wanted. */
static void add_ways(const OptionLeads *leads, const Script *script, GHashTable *ways)
{
	if (g_str_has_suffix(script->path, ".cmake")) {
		g_autofree char *stem = path_stem(script->path);
		g_hash_table_add(ways, g_strconcat("include ", stem, NULL));
	} else {
		g_autofree char *folder = path_folder(script->path);
		g_hash_table_add(ways, g_strconcat("folder /", folder, NULL));
		g_hash_table_add(ways, g_strconcat("elsewhere ", path_name(folder), NULL));
	}
	const CmakeFile *file = script->file;
	g_autofree bool *holds = g_new0(bool, file->command_count + 1);
	for (unsigned i = file->command_count; i-- > 0;) {
		const BlockStep *step = &file->steps[i];
		holds[i] |= g_hash_table_contains(leads->wanted, &file->commands[i]);
		holds[step->around] |= holds[i];
		if (holds[i] && (step->kind == STEP_FUNCTION || step->kind == STEP_MACRO))
			g_hash_table_add(ways, g_ascii_strdown(argument(&file->commands[i], 0), -1));
	}
}

static char *way_taken(const Script *script, const CmakeCommand *command)
{
	const char *text = argument(command, 0);
	if (g_str_equal(command->name, "include")) {
		g_autofree char *stem = path_stem(text);
		return g_strconcat("include ", stem, NULL);
	}
	if (!strstr(command->name, "subdirectory"))
		return NULL;
	if (strchr(text, '$') || g_str_has_suffix(script->path, ".cmake"))
		return g_strconcat("elsewhere ", path_name(text), NULL);
	g_autofree char *joined = g_strconcat("/", script->path, "/../", text, NULL);
	g_autofree char *folder = g_canonicalize_filename(joined, "/");
	return g_strconcat("folder ", folder, NULL);
}

static bool uses_variable(const CmakeCommand *command, GHashTable *references)
{
	for (unsigned i = 0; g_hash_table_size(references) && i < command->argument_count; i++)
		if (g_hash_table_contains(references, argument(command, i)))
			return true;
	return false;
}

/* OptionLeads the commands that take one of the ways, or use a list that a wanted command filled.
 */
static void mark_callers(OptionLeads *leads, const Script *script, GHashTable *ways)
{
	g_autoptr(GHashTable) references = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	for (unsigned i = 0; i < script->file->command_count; i++) {
		const CmakeCommand *command = &script->file->commands[i];
		g_autofree char *way = way_taken(script, command);
		if (g_hash_table_contains(ways, command->name) ||
		    (way && g_hash_table_contains(ways, way)) ||
		    (script->file->steps[i].kind == STEP_COMMAND && uses_variable(command, references)))
			want(leads, script, command);
		if (name_among(command->name, "set list file") &&
		    g_hash_table_contains(leads->wanted, command))
			g_hash_table_add(references,
			                 g_strdup_printf("${%s}", argument(command, *command->name != 's')));
	}
}

static void spread(OptionLeads *leads)
{
	g_autoptr(GHashTable) ways = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	guint before = 0;
	for (int round = 0; round < MAX_SPREADING_ROUNDS && before < g_hash_table_size(leads->wanted);
	     round++) {
		before = g_hash_table_size(leads->wanted);
		FOR_EACH (const Script *, script, leads->scripts)
			if (g_hash_table_contains(leads->leading, script))
				add_ways(leads, script, ways);
		FOR_EACH (const Script *, script, leads->scripts)
			mark_callers(leads, script, ways);
	}
}

OptionLeads *leads_new(const SourceTree *tree, GHashTable *script_table, const EvaluateGoal *goal)
{
	OptionLeads *leads = g_new(OptionLeads, 1);
	*leads = (OptionLeads){ g_ptr_array_new(),
		                    g_hash_table_new(NULL, NULL),
		                    g_hash_table_new(NULL, NULL),
		                    g_hash_table_new(NULL, NULL),
		                    g_hash_table_new(NULL, NULL),
		                    g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
	load_scripts(leads, tree, script_table);
	Search search = { goal->target ? goal->target : goal->source, !goal->target, 0 };
	FOR_EACH (const Script *, script, leads->scripts)
		mark_mentions(leads, script, &search);
	spread(leads);
	return leads;
}

void leads_free(OptionLeads *leads)
{
	g_hash_table_unref(leads->wanted);
	g_hash_table_unref(leads->avoided);
	g_hash_table_unref(leads->leading);
	g_hash_table_unref(leads->assigned);
	g_hash_table_unref(leads->setters);
	g_ptr_array_unref(leads->scripts);
	g_free(leads);
}

static bool mark_assignments(OptionLeads *leads, const Script *script, const char *name,
                             const char *value)
{
	bool found = false;
	for (unsigned i = 0; i < script->file->command_count; i++) {
		const CmakeCommand *command = &script->file->commands[i];
		bool sets = g_str_equal(command->name, "set");
		if (!g_str_equal(argument(command, 0), name) ||
		    !(sets || strstr(command->name, "dependent_option")))
			continue;
		if (sets && value_is_off(argument(command, 1)) != value_is_off(value))
			g_hash_table_add(leads->avoided, (CmakeCommand *)command);
		else
			want(leads, script, command);
		found = true;
	}
	return found;
}

bool leads_add_assignments(OptionLeads *leads, const char *name, const char *value)
{
	if (!g_hash_table_add(leads->assigned, g_strdup(name)))
		return false;
	bool found = false;
	FOR_EACH (const Script *, script, leads->scripts)
		found |= mark_assignments(leads, script, name, value);
	spread(leads);
	return found;
}

static bool sets_variable(const Script *script, const char *name)
{
	for (unsigned i = 0; i < script->file->command_count; i++) {
		const CmakeCommand *command = &script->file->commands[i];
		if (g_str_equal(argument(command, 0), name) && !name_among(command->name, "if elseif"))
			return true;
	}
	return false;
}

bool leads_add_setters(OptionLeads *leads, const char *setting)
{
	g_autofree char *name = g_strndup(setting, strcspn(setting, "="));
	bool news = false;
	FOR_EACH (Script *, script, leads->scripts) {
		if (!sets_variable(script, name))
			continue;
		g_autofree char *folder = path_folder(script->path);
		news |=
			g_str_equal(path_name(script->path), "CMakeLists.txt") && !leads_folder(leads, folder);
		g_hash_table_add(leads->setters, script);
	}
	return news;
}

static bool has_script_below(GHashTable *scripts, const char *folder)
{
	GHashTableIter iterator;
	void *script;
	g_hash_table_iter_init(&iterator, scripts);
	while (g_hash_table_iter_next(&iterator, &script, NULL))
		if (path_below(folder, ((const Script *)script)->path))
			return true;
	return false;
}

bool leads_folder(const OptionLeads *leads, const char *folder)
{
	return has_script_below(leads->leading, folder) || has_script_below(leads->setters, folder);
}
