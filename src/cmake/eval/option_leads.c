/* A run cannot tell which of the branches that it skips would have led to the goal, so that is
 * worked out beforehand from the text. For the goal `fill_test`:
 *
 *     CMakeLists.txt        if(WITH_GPU)
 *                             add_subdirectory(gpu)     2. enters a folder with a wanted command
 *                           endif()
 *     gpu/CMakeLists.txt    gpu_test(fill_test)         1. the closest mention of the goal
 *
 * First the commands that mention the goal most closely become wanted. Then, round by round, so do
 * the commands that reach a wanted one: by adding its folder, including its file, calling its
 * function, or using a list that it fills. option_watch.c then knows that if(WITH_GPU) matters.
 *
 * No variable is expanded here, so a lead is a guess. A wrong one costs time, and no more: only a
 * run can confirm a setting. */
#include "cmake/eval/option_leads.h"

#include "base/files.h"
#include "cmake/model/words.h"
#include "project/value.h"

#include <fnmatch.h>

#define MAX_LOADED_BYTES (256 << 20)
#define MAX_CALLER_ROUNDS 12
#define SHORTEST_PART 3 /* of a target's name, that still counts as a mention */

/* How closely an argument names a source file. The length of the naming script's folder is added to
 * the first and last, so that the deepest folder wins. */
enum {
	SOURCE_GLOBBED = 1,
	SOURCE_NAMED_ANYWHERE = 2000,
	SOURCE_NAMED_BY_PATH = 3000,
};

/* For a target, each character of its name that an argument has counts this much. That leaves room
 * for one point more or less, by the argument's position. */
#define POINTS_PER_CHARACTER 2

typedef struct {
	const char *text;
	bool is_source;
	size_t best; /* the closest mention so far */
} MentionSearch;

static const char *argument(const CmakeCommand *command, unsigned index)
{
	return index < command->argument_count ? command->arguments[index].text : "";
}

static void load_scripts(OptionLeads *leads, const SourceTree *tree, GHashTable *table)
{
	size_t size = 0;
	FOR_EACH (const char *, path, tree_files(tree)) {
		if (size >= MAX_LOADED_BYTES)
			break;
		if (!is_cmake_file(path))
			continue;

		const Script *script = script_table_load(table, tree, path, &size);
		if (script)
			g_ptr_array_add(leads->scripts, (Script *)script);
	}
}

/* The part of an argument after its last reference: "x.cc" of "${dir}/x.cc". */
static const char *literal_tail(const char *text)
{
	const char *brace = strrchr(text, '}');
	if (!brace)
		return text;

	const char *tail = brace + 1;
	if (*tail == '/')
		tail++;
	return tail;
}

/* How closely the argument `text` names a source file; 0 for not at all. */
static size_t source_closeness(const char *source, const Script *script, const char *text)
{
	g_autofree char *folder = path_folder(script->path);
	const char *below = path_below(folder, source);
	const char *tail = literal_tail(text);

	if (g_str_equal(path_name(text), path_name(source))) {
		if (below && g_str_has_suffix(below, tail))
			return SOURCE_NAMED_BY_PATH + strlen(folder);
		return SOURCE_NAMED_ANYWHERE;
	}

	if (below && strchr(tail, '*') && fnmatch(path_name(tail), path_name(source), 0) == 0)
		return SOURCE_GLOBBED + strlen(folder);
	return 0;
}

/* How closely a command's argument names a target that the command may declare; 0 for not at all.
 */
static size_t target_closeness(const char *target, const CmakeCommand *command, unsigned index)
{
	/* These only use a target. */
	if (g_str_has_prefix(command->name, "target_") || g_str_has_prefix(command->name, "set_") ||
	    name_among(command->name, "add_dependencies add_test install if elseif message"))
		return 0;

	const char *text = argument(command, index);
	size_t length = strlen(target);
	size_t whole_name = POINTS_PER_CHARACTER * length;

	/* Where a name is expected. A wrapper may add a prefix or an ending, so a part counts too. */
	if (index == 0 || name_among(argument(command, index - 1), "NAME TARGET")) {
		if (g_str_equal(text, target))
			return whole_name + 1;
		if (strlen(text) >= SHORTEST_PART && strstr(target, text))
			return POINTS_PER_CHARACTER * strlen(text);
		return 0;
	}

	if (g_str_equal(text, target))
		return whole_name;

	/* A wrapper may name the target after its source, as in "fill_test.cc". */
	const char *file = path_name(text);
	if (strncmp(file, target, length) == 0 && file[length] == '.')
		return whole_name - 1;
	return 0;
}

static void want(OptionLeads *leads, const Script *script, const CmakeCommand *command)
{
	g_hash_table_add(leads->wanted, (CmakeCommand *)command);
	g_hash_table_add(leads->leading, (Script *)script);
}

/* Wants the commands that mention the goal most closely, in place of any that did so less. */
static void want_mentions(OptionLeads *leads, const Script *script, MentionSearch *search)
{
	for (unsigned i = 0; i < script->file->command_count; i++) {
		const CmakeCommand *command = &script->file->commands[i];
		for (unsigned j = 0; j < command->argument_count; j++) {
			size_t closeness;
			if (search->is_source)
				closeness = source_closeness(search->text, script, argument(command, j));
			else
				closeness = target_closeness(search->text, command, j);
			if (!closeness || closeness < search->best)
				continue;

			if (closeness > search->best) {
				g_hash_table_remove_all(leads->wanted);
				g_hash_table_remove_all(leads->leading);
				search->best = closeness;
			}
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

/* Adds a key for each way of reaching a script's wanted commands:
 *
 *     "include NAME"      it is NAME.cmake
 *     "folder /PATH"      it is the CMakeLists.txt of that folder
 *     "elsewhere NAME"    the same, for a caller of which only the folder's last name is known
 *     "name"              its function or macro of that name holds a wanted command */
static void add_entry_keys(const OptionLeads *leads, const Script *script, GHashTable *entries)
{
	if (g_str_has_suffix(script->path, ".cmake")) {
		g_autofree char *stem = path_stem(script->path);
		g_hash_table_add(entries, g_strconcat("include ", stem, NULL));
	} else {
		g_autofree char *folder = path_folder(script->path);
		g_hash_table_add(entries, g_strconcat("folder /", folder, NULL));
		g_hash_table_add(entries, g_strconcat("elsewhere ", path_name(folder), NULL));
	}

	/* Going backwards, each command is seen before the block around it. */
	const CmakeFile *file = script->file;
	g_autofree bool *holds_wanted = g_new0(bool, file->command_count + 1);
	for (unsigned i = file->command_count; i-- > 0;) {
		if (!holds_wanted[i] && !g_hash_table_contains(leads->wanted, &file->commands[i]))
			continue;

		const BlockStep *step = &file->steps[i];
		holds_wanted[step->around] = true;
		if (step->kind == STEP_FUNCTION || step->kind == STEP_MACRO)
			g_hash_table_add(entries, g_ascii_strdown(argument(&file->commands[i], 0), -1));
	}
}

/* The key, as above, of the script that an include() or add_subdirectory() runs. Else NULL. */
static char *entry_key(const Script *script, const CmakeCommand *command)
{
	const char *text = argument(command, 0);
	if (g_str_equal(command->name, "include")) {
		g_autofree char *stem = path_stem(text);
		return g_strconcat("include ", stem, NULL);
	}
	if (!strstr(command->name, "subdirectory"))
		return NULL;

	/* A .cmake file's paths start from whichever folder includes it. */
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

/* Wants the commands that reach one of `entries`, or use a list that a wanted command filled. */
static void want_callers(OptionLeads *leads, const Script *script, GHashTable *entries)
{
	g_autoptr(GHashTable) references = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

	for (unsigned i = 0; i < script->file->command_count; i++) {
		const CmakeCommand *command = &script->file->commands[i];
		g_autofree char *key = entry_key(script, command);
		bool reaches = g_hash_table_contains(entries, command->name) ||
		               (key && g_hash_table_contains(entries, key));
		bool is_plain = script->file->steps[i].kind == STEP_COMMAND;
		if (reaches || (is_plain && uses_variable(command, references)))
			want(leads, script, command);

		if (name_among(command->name, "set list file") &&
		    g_hash_table_contains(leads->wanted, command)) {
			/* set(NAME ...), but list(APPEND NAME ...) and file(GLOB NAME ...) */
			const char *filled = argument(command, 1);
			if (g_str_equal(command->name, "set"))
				filled = argument(command, 0);
			g_hash_table_add(references, g_strdup_printf("${%s}", filled));
		}
	}
}

/* Wants the callers of what is wanted, then their callers, until a round finds no more. */
static void want_all_callers(OptionLeads *leads)
{
	g_autoptr(GHashTable) entries = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	guint known = 0;

	for (int round = 0; round < MAX_CALLER_ROUNDS; round++) {
		if (g_hash_table_size(leads->wanted) == known)
			break;
		known = g_hash_table_size(leads->wanted);

		FOR_EACH (const Script *, script, leads->scripts)
			if (g_hash_table_contains(leads->leading, script))
				add_entry_keys(leads, script, entries);
		FOR_EACH (const Script *, script, leads->scripts)
			want_callers(leads, script, entries);
	}
}

OptionLeads *leads_new(const SourceTree *tree, GHashTable *script_table, const EvaluateGoal *goal)
{
	OptionLeads *leads = g_new(OptionLeads, 1);
	*leads = (OptionLeads){
		.scripts = g_ptr_array_new(),
		.wanted = g_hash_table_new(NULL, NULL),
		.avoided = g_hash_table_new(NULL, NULL),
		.leading = g_hash_table_new(NULL, NULL),
		.setters = g_hash_table_new(NULL, NULL),
		.assigned = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
	};
	load_scripts(leads, tree, script_table);

	MentionSearch search = { .text = goal->target };
	if (!goal->target)
		search = (MentionSearch){ .text = goal->source, .is_source = true };
	FOR_EACH (const Script *, script, leads->scripts)
		want_mentions(leads, script, &search);

	want_all_callers(leads);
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

/* Makes each of a script's assignments to `name` wanted or avoided. False if it has none. */
static bool sort_assignments(OptionLeads *leads, const Script *script, const char *name,
                             const char *value)
{
	bool found = false;
	for (unsigned i = 0; i < script->file->command_count; i++) {
		const CmakeCommand *command = &script->file->commands[i];
		if (!g_str_equal(argument(command, 0), name))
			continue;
		bool is_set = g_str_equal(command->name, "set");
		if (!is_set && !strstr(command->name, "dependent_option"))
			continue;

		found = true;
		if (is_set && value_is_off(argument(command, 1)) != value_is_off(value))
			g_hash_table_add(leads->avoided, (CmakeCommand *)command);
		else
			want(leads, script, command);
	}
	return found;
}

bool leads_add_assignments(OptionLeads *leads, const char *name, const char *value)
{
	if (!g_hash_table_add(leads->assigned, g_strdup(name)))
		return false;

	bool found = false;
	FOR_EACH (const Script *, script, leads->scripts)
		if (sort_assignments(leads, script, name, value))
			found = true;
	want_all_callers(leads);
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
	bool adds_folder = false;

	FOR_EACH (Script *, script, leads->scripts) {
		if (!sets_variable(script, name))
			continue;

		g_autofree char *folder = path_folder(script->path);
		if (g_str_equal(path_name(script->path), "CMakeLists.txt") &&
		    !leads_need_folder(leads, folder))
			adds_folder = true;
		g_hash_table_add(leads->setters, script);
	}
	return adds_folder;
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

bool leads_need_folder(const OptionLeads *leads, const char *folder)
{
	return has_script_below(leads->leading, folder) || has_script_below(leads->setters, folder);
}
