/* What defines the symbol is there only under an option that is off. Whether to switch it on or to
 * guard the caller is the maintainer's choice, so there is no patch, but see narrow_condition.c.
 *
 * The view estimates the model with the option turned, and three differences count: a target now
 * compiles the file that has the definition; a linked library now has the macro that an #if around
 * the definition asks for; or the link line has gained a prebuilt library of a fitting name. */
#include "base/files.h"
#include "cmake/edit/edit.h"
#include "fix/choose/outside.h"
#include "fix/fixers/fixers.h"
#include "fix/fixers/narrow_condition.h"
#include "fix/locate/other_branch.h"
#include "project/graph.h"
#include "project/value.h"
#include "symbols/source_guards.h"

#define MAX_OPTIONS_TRIED 12
#define MAX_OPTIONS_FOR_A_FILE 4
#define MAX_FILES_TRIED 8
#define MIN_TELLING_WORD 3 /* letters */
#define MIN_PLURAL 5       /* letters; a shorter word, such as "dbus", keeps its last s */

static Project *estimate_with(const ProjectView *view, const char *setting)
{
	const char *const settings[] = { setting, NULL };
	return view->estimate(view, view->tree, settings);
}

/* `setting` is "VAR=VALUE"; `what` is the file or library that it brings. */
static void blame(FixContext *context, Missing *symbol, const char *setting, const char *what)
{
	Report *report = context->report;
	g_autofree char *name = g_strndup(setting, strcspn(setting, ":="));
	const Option *option = project_find_option(context->view->project, name);

	const char *place = "";
	if (option && option->call) {
		place = report_format(report, " (%s:%u)", option->call->file, option->call->line);
		if (!context_is_concluded(context)) {
			Site *site = context_site(context, option->call->file, option->call->line);
			site->name = report_keep(report, name);
			site->message = report_format(report, "%s is %s in this build", name, option->value);
			context_add_site(context, site);
		}
	}

	symbol->setting = report_keep(report, setting);
	context_account(context, symbol, what, report_format(report, "only with -D%s", setting));

	g_autofree char *title = g_strdup_printf("%s needs %s, which %s leaves out",
	                                         context_failed_name(context), what, name);
	g_autofree char *advice =
		g_strdup_printf("%s is part of the build only with -D%s%s. Configure with that, or put the "
	                    "code that uses %s under the same option.",
	                    what, setting, place, symbol->parsed->qualified);
	context_conclude(context, REASON_OPTION_DISABLED, title, advice);
}

static bool is_off(const Option *option)
{
	return value_is_off(option->value) && *option->value && !strstr(option->value, "NOTFOUND");
}

/* Whether a telling word of `name`, such as FFT of WITH_FFT, occurs in `text`. */
static bool shares_word(const char *name, const char *text)
{
	static const char *const dull[] = { "with", "use",  "enable",  "build", "has",    "have",
		                                "lib",  "test", "support", "tests", "static", NULL };
	g_autofree char *lower_name = g_ascii_strdown(name, -1);
	g_autofree char *lower_text = g_ascii_strdown(text, -1);
	g_auto(GStrv) words = g_strsplit_set(lower_name, "_-:./", -1);

	for (char **each = words; *each; each++) {
		char *word = *each;
		if (g_strv_contains(dull, word))
			continue;

		if (g_str_has_prefix(word, "lib"))
			word += strlen("lib");
		size_t length = strlen(word);
		if (length >= MIN_PLURAL && word[length - 1] == 's')
			word[length - 1] = '\0';

		if (length >= MIN_TELLING_WORD && strstr(lower_text, word))
			return true;
	}
	return false;
}

/* "NAME=ON" for an option that is off, and the reverse; NULL for one that is neither. */
static const char *other_setting(Report *report, const Option *option)
{
	if (is_off(option))
		return report_format(report, "%s=ON", option->name);
	if (value_is_on(option->value))
		return report_format(report, "%s=OFF", option->name);
	return NULL;
}

/* The view's search goes by the conditions around a file's name. It misses a generator expression
 * and a filter on a glob, so the likely options are turned one by one. NULL if none helps. */
static const char *setting_by_trial(FixContext *context, const char *file)
{
	const ProjectView *view = context->view;
	g_autofree char *expressions = scripts_expressions_naming(view, file);
	g_autofree char *stem = path_stem(file);

	guint tries = 0;
	FOR_EACH (const Option *, option, view->project->options) {
		if (!strstr(expressions, option->name) && !shares_word(option->name, stem))
			continue;
		const char *setting = other_setting(context->report, option);
		if (!setting)
			continue;

		if (tries == MAX_OPTIONS_FOR_A_FILE)
			break;
		tries++;

		g_autoptr(Project) other = estimate_with(view, setting);
		if (other && project_compiles(other, file))
			return setting;
	}
	return NULL;
}

static const char *setting_by_search(FixContext *context, const char *file)
{
	const ProjectView *view = context->view;
	g_autoptr(GPtrArray) assumed = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(Project) other = view->find_settings(view, file, assumed);
	if (!other)
		return NULL;

	/* Other variables than options, such as WIN32, are not the user's to set. */
	FOR_EACH (const char *, setting, assumed) {
		g_autofree char *name = g_strndup(setting, strcspn(setting, ":="));
		if (project_find_option(view->project, name) || project_find_option(other, name) ||
		    g_str_equal(name, "CMAKE_BUILD_TYPE"))
			return report_keep(context->report, setting);
	}
	return NULL;
}

/* The setting under which some target compiles `file`; NULL if there is none. `asked` remembers the
 * answer for each file. */
static const char *setting_for_source(FixContext *context, GHashTable *asked, const char *file)
{
	if (g_hash_table_contains(asked, file))
		return g_hash_table_lookup(asked, file);

	const char *setting = setting_by_search(context, file);
	if (!setting && g_hash_table_size(asked) < MAX_FILES_TRIED)
		setting = setting_by_trial(context, file);

	g_hash_table_insert(asked, (char *)file, (char *)setting);
	return setting;
}

static void look_at_sources(FixContext *context, GHashTable *asked, Missing *symbol)
{
	FOR_EACH (const SourceMatch *, match, symbol->matches) {
		if (symbol->taken_by)
			return;
		if (match->kind != MATCH_DEFINITION || match->local)
			continue;
		if (source_is_header(match->file) || context_owners(context, match->file)->len)
			continue;

		const char *setting = setting_for_source(context, asked, match->file);
		if (!setting)
			continue;

		if (other_branch_has_twin(context, symbol, match, setting))
			return;

		if (!context_is_concluded(context))
			narrow_condition_for_source(context, match->file, setting);
		blame(context, symbol, setting, match->file);
	}
}

/* Many programs have a main() behind an option. One counts only if it is this program's, and if no
 * other could have been forgotten. */
static void look_at_main(FixContext *context, GHashTable *asked, Missing *symbol)
{
	g_autoptr(GPtrArray) files = g_ptr_array_new();
	FOR_EACH (const SourceMatch *, match, symbol->matches)
		if (match->kind == MATCH_DEFINITION && !context_owners(context, match->file)->len)
			strings_add_once(files, match->file);
	if (files->len != 1 || symbol->taken_by)
		return;

	const char *file = files->pdata[0];
	const char *setting = setting_for_source(context, asked, file);
	g_autoptr(Project) other = setting ? estimate_with(context->view, setting) : NULL;
	const Target *program = other ? project_find_target(other, context_failed_name(context)) : NULL;
	if (program && target_has_source(program, file))
		blame(context, symbol, setting, file);
}

static GPtrArray *items_on_link_line(const Project *project, const char *name)
{
	GPtrArray *items = g_ptr_array_new();
	Target *target = project_find_target(project, name);
	if (!target)
		return items;

	g_autoptr(GPtrArray) line = graph_link_line(project, target);
	g_ptr_array_insert(line, 0, target);
	FOR_EACH (const Target *, owner, line)
		FOR_EACH (const Item *, link, owner->links)
			strings_add_once(items, link->value);
	return items;
}

static bool item_may_define(const char *item, const Option *option, const Missing *symbol)
{
	if (symbol->known)
		return outside_is_item(symbol->known, item);
	if (shares_word(path_name(item), symbol->name) || shares_word(option->name, symbol->name))
		return true;

	const SourceMatch *declared = missing_match(symbol, MATCH_DECLARATION);
	return declared && shares_word(path_name(item), declared->file);
}

/* A prebuilt library has no source to find. Does the option put one on the link line? */
static void try_option(FixContext *context, const GPtrArray *present, const Option *option,
                       const GPtrArray *symbols)
{
	g_autofree char *setting = g_strconcat(option->name, "=ON", NULL);
	g_autoptr(Project) other = estimate_with(context->view, setting);
	if (!other)
		return;

	g_autoptr(GPtrArray) items = items_on_link_line(other, context_failed_name(context));
	FOR_EACH (const char *, item, items) {
		/* A target that only wraps a prebuilt library may have one dummy source. */
		const Target *library = project_find_target(other, item);
		bool built_here = library && library->sources->len > 1;
		if (built_here || strings_have(present, item))
			continue;

		FOR_EACH (Missing *, symbol, symbols)
			if (!symbol->taken_by && item_may_define(item, option, symbol))
				blame(context, symbol, setting, path_name(item));
	}
}

static bool is_named_like_any(const Option *option, const GPtrArray *symbols)
{
	FOR_EACH (const Missing *, symbol, symbols) {
		if (shares_word(option->name, symbol->name))
			return true;
		if (symbol->known && shares_word(option->name, symbol->known->title))
			return true;
	}
	return false;
}

/* The options that are off and are named like a symbol; then the others, if they are few. */
static GPtrArray *options_worth_trying(const Project *project, const GPtrArray *symbols)
{
	GPtrArray *options = g_ptr_array_new();
	g_autoptr(GPtrArray) others = g_ptr_array_new();
	FOR_EACH (Option *, option, project->options) {
		if (!is_off(option))
			continue;
		if (is_named_like_any(option, symbols))
			g_ptr_array_add(options, option);
		else
			g_ptr_array_add(others, option);
	}

	if (options->len + others->len <= MAX_OPTIONS_TRIED)
		g_ptr_array_extend(options, others, NULL, NULL);
	g_ptr_array_set_size(options, (int)MIN(options->len, MAX_OPTIONS_TRIED));
	return options;
}

static bool may_be_prebuilt(const FixContext *context, const Missing *symbol)
{
	if (symbol->taken_by || missing_match(symbol, MATCH_DEFINITION))
		return false;
	if (!symbol->known)
		return true;

	/* A library that the system or this configuration has already is behind no option. */
	const Project *project = context->view->project;
	return !known_library_is_system(symbol->known) &&
	       !array_has(context->prebuilt, symbol->known) &&
	       !outside_is_found(project, symbol->known) &&
	       !outside_link_among(project->targets, symbol->known);
}

static bool defines_macro(const Target *target, const char *macro)
{
	FOR_EACH (const Item *, definition, target->definitions) {
		if (!g_str_has_prefix(definition->value, macro))
			continue;

		const char *rest = definition->value + strlen(macro);
		if (!*rest || (*rest == '=' && !value_is_off(rest + 1)))
			return true;
	}
	return false;
}

/* Whether turning the option gives a macro the state that `guard` asks for: "NAME" or "!NAME".
 * `changed` is the target with the option turned, or NULL. */
static bool opens_guard(const Option *option, const Target *target, const Target *changed,
                        const char *guard)
{
	bool wanted = *guard != '!';
	const char *macro = wanted ? guard : guard + 1;

	/* The macro has the option's name, as with #cmakedefine. */
	if (g_str_has_suffix(macro, option->name)) {
		if (wanted)
			return is_off(option) && !defines_macro(target, macro);
		return !is_off(option);
	}

	/* Or the option decides whether the target defines it. */
	return changed && defines_macro(target, macro) != wanted &&
	       defines_macro(changed, macro) == wanted;
}

/* A library is linked and has the definition in its sources, but under an #if. */
static void look_at_guard(FixContext *context, Missing *symbol, const Definer *definer,
                          guint *tries)
{
	const SourceMatch *match = definer->source;
	if (!match || match->kind != MATCH_DEFINITION || !match->entity->conditional)
		return;
	if (symbol->taken_by || definer->in_binary || !context_is_linked(context, definer->target))
		return;

	const ProjectView *view = context->view;
	g_autoptr(GPtrArray) guards = source_guards(match->outline->file, match->entity->name);
	g_autofree char *words = strings_join(guards, " ");
	FOR_EACH (const Option *, option, view->project->options) {
		if (!shares_word(option->name, words))
			continue;
		const char *setting = other_setting(context->report, option);
		if (!setting)
			continue;

		if (*tries == MAX_OPTIONS_TRIED)
			return;
		(*tries)++;

		g_autoptr(Project) other = estimate_with(view, setting);
		const Target *changed = NULL;
		if (other)
			changed = project_find_target(other, definer->target->name);

		FOR_EACH (const char *, guard, guards) {
			if (opens_guard(option, definer->target, changed, guard)) {
				g_autofree char *place = g_strdup_printf("%s:%u", match->file, match->line);
				blame(context, symbol, setting, place);
				return;
			}
		}
	}
}

static void look_for_prebuilt(FixContext *context, const GPtrArray *symbols)
{
	const ProjectView *view = context->view;
	g_autoptr(GPtrArray) options = options_worth_trying(view->project, symbols);
	if (!options->len)
		return;

	/* An estimate spells libraries otherwise than a build tree, so only estimates are compared. */
	g_autoptr(Project) unchanged = NULL;
	if (view->has_build_tree)
		unchanged = view->estimate(view, view->tree, NULL);
	else
		unchanged = project_ref(view->project);
	if (!unchanged)
		return;

	g_autoptr(GPtrArray) present = items_on_link_line(unchanged, context_failed_name(context));
	FOR_EACH (const Option *, option, options)
		try_option(context, present, option, symbols);
}

void fix_option(FixContext *context)
{
	guint tries = 0;
	g_autoptr(GHashTable) asked = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) sourceless = g_ptr_array_new();
	FOR_EACH (Missing *, symbol, context->missing) {
		FOR_EACH (const Definer *, definer, symbol->definers)
			look_at_guard(context, symbol, definer, &tries);
		if (missing_has_library(symbol))
			continue;
		if (g_str_equal(symbol->name, "main")) {
			look_at_main(context, asked, symbol);
			continue;
		}

		look_at_sources(context, asked, symbol);
		if (may_be_prebuilt(context, symbol))
			g_ptr_array_add(sourceless, symbol);
	}

	if (sourceless->len)
		look_for_prebuilt(context, sourceless);
}
