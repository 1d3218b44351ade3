/* Gate 2: which other configurations could a patch break? Each costs an evaluation and, in a proof,
 * a run of CMake. So a setting is turned only where a script ties it to something that the patch
 * adds. */
#include "base/files.h"
#include "base/text.h"
#include "fix/choose/outside.h"
#include "fix/gates/copies.h"
#include "fix/gates/survey.h"
#include "fix/gates/uses.h"
#include "project/graph.h"
#include "project/value.h"

#define MAX_TYPE_OPTIONS 3
#define MAX_LIBRARIES_READ 32 /* of those that a provider brings, for links in other branches */

Configuration *survey_configuration(Survey *survey, GStrv settings)
{
	g_autofree char *name = g_strjoinv(" ", settings);
	FOR_EACH (Configuration *, known, survey->configurations)
		if (g_str_equal(known->name, name))
			return known;

	Configuration *configuration = g_new(Configuration, 1);
	*configuration = (Configuration){ g_strdupv(settings), g_steal_pointer(&name), OUTCOME_UNKNOWN,
		                              g_ptr_array_new() };
	g_ptr_array_add(survey->configurations, configuration);
	return configuration;
}

void survey_add_turn(Survey *survey, const Gain *gain, GStrv settings, const char *condition)
{
	Turn *turn = g_new(Turn, 1);
	*turn = (Turn){ gain, survey_configuration(survey, settings), g_strdup(condition) };
	g_ptr_array_add(survey->turns, turn);
}

/* A user under "A OR B" is still there without A, if B is switched on. */
static GPtrArray *find_other_ways(Survey *survey, const GPtrArray *of_user)
{
	GPtrArray *settings = g_ptr_array_new_with_free_func(g_free);
	FOR_EACH (const Condition *, condition, of_user) {
		if (condition->in_function || !strstr(condition->text, " OR "))
			continue;

		g_autoptr(GPtrArray) turned = condition_settings(survey->reader, condition);
		FOR_EACH (GStrv, each, turned)
			if (!each[1] && g_str_has_suffix(each[0], "=ON"))
				g_ptr_array_add(settings, g_strdup(each[0]));
	}
	return settings;
}

/* Those of `conditions` that the user's own position does not imply. */
static void turn_conditions(Survey *survey, const Gain *gain, GPtrArray *conditions)
{
	if (!conditions->len)
		return;
	g_autoptr(GPtrArray) of_user =
		conditions_around(survey->reader, gain ? gain->user->call : NULL);
	conditions_remove(conditions, of_user);
	if (!conditions->len)
		return;

	g_autoptr(GPtrArray) other_ways = find_other_ways(survey, of_user);
	FOR_EACH (const Condition *, condition, conditions) {
		g_autoptr(GPtrArray) turned = condition_settings(survey->reader, condition);
		FOR_EACH (GStrv, settings, turned) {
			survey_add_turn(survey, gain, settings, condition->text);
			for (guint i = 0; !settings[1] && i < other_ways->len; i++)
				survey_add_turn(survey, gain, (char *[]){ settings[0], other_ways->pdata[i], NULL },
				                condition->text);
		}
	}
}

static void turn_platform(Survey *survey, const Gain *gain, const KnownLibrary *only_without)
{
	for (const char *const *system = major_systems; *system; system++) {
		if (g_str_equal(*system, survey->change->after->system))
			continue;
		if (only_without && known_library_is_on(only_without, *system))
			continue;

		g_autofree char *setting = g_strconcat(SYSTEM_SETTING, *system, NULL);
		survey_add_turn(survey, gain, (char *[]){ setting, NULL }, NULL);
	}
}

static void turn_package(Survey *survey, const Gain *gain, const char *item, const GPtrArray *calls)
{
	FOR_EACH (const Call *, call, calls) {
		if (!outside_call_brings(call, item))
			continue;

		g_autoptr(GPtrArray) conditions = conditions_around(survey->reader, call);
		conditions_add_indirect(conditions, survey->reader, call);
		conditions_add_package(conditions, survey->reader, call);
		turn_conditions(survey, gain, conditions);
	}
}

static bool names_source(const char *text, G_GNUC_UNUSED const void *data)
{
	return source_is_code(text) && !source_is_header(text);
}

/* Whether a word of a script may name a file that would bring the new source's code a second time.
 */
static bool names_rival(const Survey *survey, const Uses *uses, const Gain *gain, const char *word)
{
	const FixContext *context = survey->context;
	g_autoptr(GPtrArray) files = source_units_named(context->units, path_name(word));
	FOR_EACH (const char *, file, files)
		if (!context_owners(context, file)->len && (strings_have(uses_rival_files(uses), file) ||
		                                            uses_file_includes(context, file, gain->value)))
			return true;
	return false;
}

static void turn_rival_sources(Survey *survey, const Uses *uses, const Gain *gain)
{
	g_autoptr(GPtrArray) users = g_ptr_array_new();
	g_ptr_array_add(users, (Target *)gain->user);
	g_autoptr(GPtrArray) words =
		branch_words_find(survey->reader, users, gain->user, names_source, NULL);

	g_autoptr(GPtrArray) conditions = conditions_new();
	FOR_EACH (const BranchWord *, word, words)
		if (names_rival(survey, uses, gain, word->text))
			conditions_add(conditions, word->opposite.text, word->opposite.in_function);
	turn_conditions(survey, gain, conditions);
}

static void turn_use_conditions(Survey *survey, const Gain *gain, const Uses *uses)
{
	const Project *estimate = uses_ask_about_macros(uses) ? survey_estimate(survey, NULL) : NULL;
	g_autoptr(GPtrArray) conditions = uses_conditions(uses, survey->reader, estimate);
	turn_conditions(survey, gain, conditions);
}

/* A library from outside may not be installed where nothing uses it, and a source may not compile
 * there. */
static void turn_uses(Survey *survey, const Gain *gain)
{
	Uses *uses = uses_find(survey->context, survey->change->after, gain);
	g_hash_table_insert(survey->uses, (Gain *)gain, uses);

	const KnownLibrary *library = uses_library(uses);
	if (!library || !known_library_is_system(library))
		turn_use_conditions(survey, gain, uses);

	/* A machine that lacks the package ZLIB has no plain z either. */
	if (library && library->targets && library->targets[0] && !strstr(gain->value, "::"))
		turn_package(survey, gain, library->targets[0], survey->change->after->packages);

	if (gain->kind == GAIN_SOURCE)
		turn_rival_sources(survey, uses, gain);

	bool is_platforms = library && library->systems && library->systems[0];
	if (uses_ask_for_platform(uses))
		turn_platform(survey, gain, NULL);
	else if ((is_platforms || uses_rival_files(uses)->len) &&
	         conditions_ask_for_platform(survey->reader))
		turn_platform(survey, gain, library);
}

/* Whether the library stays static when others do not, and has state that another target uses. */
static bool may_be_copied(const Survey *survey, const Target *library)
{
	const Project *project = survey->context->view->project;
	library = project_find_target(project, library->name);
	if (!library || !library->call || !g_strv_contains(library->call->arguments, "STATIC"))
		return false;

	g_autoptr(GPtrArray) dependents = graph_dependents(project, library);
	return dependents->len && copies_matter(survey->context->copies, library);
}

/* Turns BUILD_SHARED_LIBS, and the project's own switches for the same, towards `wanted`. */
static void turn_type_options(Survey *survey, const Gain *gain, TargetType wanted)
{
	guint count = 0;
	FOR_EACH (const Option *, option, survey->change->after->options) {
		bool means_shared = strcasestr(option->name, "SHARED");
		if (!means_shared && !strcasestr(option->name, "STATIC"))
			continue;

		bool to_on = means_shared == (wanted == TARGET_SHARED);
		bool is_change = to_on ? value_is_off(option->value) : value_is_on(option->value);
		g_autofree char *setting = g_strconcat(option->name, to_on ? "=ON" : "=OFF", NULL);
		if (is_change && count++ < MAX_TYPE_OPTIONS)
			survey_add_turn(survey, gain, (char *[]){ setting, NULL }, NULL);
	}
}

/* No if() need ask for the libraries' type, and yet it decides which cycles and copies there are,
 * and what an export set needs. */
static void turn_library_type(Survey *survey, const Gain *gain)
{
	const Project *project = survey->change->after;
	const Target *user = gain->user;
	g_autoptr(GPtrArray) way_back = graph_path(project, gain->provider, user);
	if (way_back->len || may_be_copied(survey, gain->provider))
		turn_type_options(survey, gain, TARGET_SHARED);

	if (user->type != TARGET_SHARED || !target_property(user, PROPERTY_EXPORTED) ||
	    target_property(gain->provider, PROPERTY_EXPORTED))
		return;

	turn_type_options(survey, gain, TARGET_STATIC);
	if (user->call && !g_strv_contains(user->call->arguments, "SHARED"))
		survey_add_turn(survey, gain, (char *[]){ "BUILD_SHARED_LIBS=OFF", NULL }, NULL);
}

static bool is_among(const char *text, const void *names)
{
	return g_hash_table_contains((GHashTable *)names, text);
}

/* A new set: all that a script could call the library, and those that depend on it. */
static GHashTable *names_leading_to(const Project *project, const Target *library)
{
	GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) targets = graph_dependents(project, library);
	g_ptr_array_add(targets, (Target *)library);
	FOR_EACH (const Target *, target, targets) {
		g_hash_table_add(names, (char *)target->name);
		FOR_EACH (char *, alias, target->aliases)
			g_hash_table_add(names, alias);
	}
	return names;
}

/* Whether the command gives its word to one of `brought`. A variable in the provider's own script
 * may be its list of links. */
static bool adds_to(const Project *project, const BranchWord *word, const GPtrArray *brought)
{
	if (!name_among(word->command, "set list"))
		return array_has(brought, project_find_target(project, word->subject));

	const Target *provider = brought->pdata[0];
	g_autofree char *folder = path_folder(word->script);
	return provider->type != TARGET_STATIC && g_str_equal(folder, provider->folder);
}

/* In another branch the provider may link its new user, or wait for a tool that does. */
static void turn_ways_back(Survey *survey, const Gain *gain)
{
	const Project *project = survey->change->after;
	if (!target_is_library(gain->user))
		return;

	g_autoptr(GPtrArray) brought = graph_dependencies(project, gain->provider);
	g_ptr_array_insert(brought, 0, (Target *)gain->provider);
	g_ptr_array_set_size(brought, (int)MIN(brought->len, MAX_LIBRARIES_READ));
	g_autoptr(GHashTable) names = names_leading_to(project, gain->user);
	g_autoptr(GPtrArray) words =
		branch_words_find(survey->reader, brought, gain->user, is_among, names);

	/* The tool may exist only in that branch. */
	g_autoptr(GHashTable) unbuilt = g_hash_table_new(g_str_hash, g_str_equal);
	FOR_EACH (const BranchWord *, word, words)
		if (g_str_equal(word->command, "target_link_libraries") &&
		    !project_find_target(project, word->subject))
			g_hash_table_add(unbuilt, (char *)word->subject);
	if (g_hash_table_size(unbuilt))
		g_ptr_array_extend_and_steal(
			words, branch_words_find(survey->reader, brought, gain->user, is_among, unbuilt));

	g_autoptr(GPtrArray) conditions = conditions_new();
	FOR_EACH (const BranchWord *, word, words)
		if (adds_to(project, word, brought))
			conditions_add(conditions, word->opposite.text, word->opposite.in_function);
	turn_conditions(survey, gain, conditions);
}

static void turn_provider(Survey *survey, const Gain *gain)
{
	const Call *call = gain->provider->call;
	g_autoptr(GPtrArray) conditions = conditions_around(survey->reader, call);
	conditions_add_indirect(conditions, survey->reader, call);
	turn_conditions(survey, gain, conditions);

	g_autofree char *exists = g_strconcat("TARGET ", gain->value, NULL);
	g_autoptr(GPtrArray) settings = settings_without_call(survey->reader, call);
	FOR_EACH (char *, setting, settings)
		survey_add_turn(survey, gain, (char *[]){ setting, NULL }, exists);

	/* A script has more ways to leave a target out than its text shows. But a configuration can
	 * work without the link only if the use is left out too, so the use leads to the others. */
	if (gain->kind == GAIN_LINK && !gain_is_outside(gain) &&
	    call_may_not_run(survey->reader, call)) {
		g_autoptr(Uses) uses = uses_find(survey->context, survey->change->after, gain);
		turn_use_conditions(survey, gain, uses);
		if (uses_ask_for_platform(uses))
			turn_platform(survey, gain, NULL);
	}
}

static void turn_named_target(Survey *survey, const NamedTarget *named)
{
	g_autofree char *exists = g_strconcat("TARGET ", named->target->name, NULL);
	FOR_EACH (const Condition *, condition, named->conditions) {
		g_autoptr(GPtrArray) turned = condition_settings(survey->reader, condition);
		FOR_EACH (GStrv, settings, turned) {
			array_add_once(survey->for_names, survey_configuration(survey, settings));
			FOR_EACH (const Gain *, gain, survey->change->gains)
				if (gain->user == named->target)
					survey_add_turn(survey, gain, settings, exists);
		}
	}
}

void survey_find_turns(Survey *survey)
{
	FOR_EACH (const Gain *, gain, survey->change->gains) {
		if (gain->provider && gain->provider->call)
			turn_provider(survey, gain);
		if (gain_is_outside(gain)) {
			turn_package(survey, gain, gain->value, survey->change->after->noted_calls);
			turn_package(survey, gain, gain->value, survey->change->after->packages);
		} else if (gain->kind == GAIN_LINK && gain->provider) {
			turn_library_type(survey, gain);
			turn_ways_back(survey, gain);
		}
		if (gain_is_outside(gain) || gain->kind == GAIN_SOURCE)
			turn_uses(survey, gain);
	}

	bool shows_nothing = !survey->change->gains->len && !change_adds_folder(survey->change);
	g_autoptr(GPtrArray) changed =
		conditions_changed(survey->reader, survey->context->view->tree, shows_nothing);
	turn_conditions(survey, NULL, changed);

	g_autoptr(GPtrArray) names = targets_named_since(survey->reader, survey->context->view->tree);
	FOR_EACH (const NamedTarget *, named, names)
		turn_named_target(survey, named);
}
