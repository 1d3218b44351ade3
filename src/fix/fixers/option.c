/* What defines the symbol is there only under an option that is off. Whether to switch it on or to
 * guard the caller is the maintainer's choice, so there is no patch. */
#include "base/files.h"
#include "cmake/edit/calls.h"
#include "fix/choose/outside.h"
#include "fix/fixers/fixers.h"
#include "project/graph.h"
#include "project/value.h"
#include "symbols/source_guards.h"

#define MAX_OPTIONS_TRIED 12
#define MAX_OPTIONS_FOR_A_FILE 4
#define MAX_FILES_TRIED 8

static const Option *find_option(const Project *project, const char *name)
{
	FOR_EACH (const Option *, option, project->options)
		if (g_str_equal(option->name, name))
			return option;
	return NULL;
}

/* `setting` is "VAR=VALUE"; `what` is the file or library that it brings. */
static void blame(FixContext *context, Missing *symbol, const char *setting, const char *what)
{
	Report *report = context->report;
	g_autofree char *name = g_strndup(setting, strcspn(setting, ":="));
	const Option *option = find_option(context->view->project, name);
	const char *place = "";
	if (option && option->call) {
		place = report_format(report, " (%s:%u)", option->call->file, option->call->line);
		if (!context->concluded) {
			Site *site = context_site(context, option->call->file, option->call->line);
			site->name = report_keep(report, name);
			site->message = report_format(report, "%s is %s in this build", name, option->value);
			g_ptr_array_add(context->cause->sites, site);
		}
	}
	context_account(context, symbol, what, report_format(report, "only with -D%s", setting));
	context_conclude(
		context, REASON_OPTION_DISABLED,
		report_format(report, "%s needs %s, which %s leaves out", context_failed_name(context),
	                  what, name),
		report_format(report,
	                  "%s is part of the build only with -D%s%s. Configure with that, or put the "
	                  "code that uses %s under the same option.",
	                  what, setting, place, symbol->parsed->qualified));
}

static Project *evaluate_with(const ProjectView *view, const char *setting)
{
	EvaluateOptions options = *view->settings;
	g_autoptr(GPtrArray) defines = g_ptr_array_new();
	if (options.defines)
		g_ptr_array_extend(defines, (GPtrArray *)options.defines, NULL, NULL);
	if (setting)
		g_ptr_array_add(defines, (char *)setting);
	options.defines = defines;
	return cmake_evaluate(view->tree, &options, NULL);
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
	g_autofree char *lower_name = g_ascii_strdown(name, -1),
					*lower_text = g_ascii_strdown(text, -1);
	g_auto(GStrv) words = g_strsplit_set(lower_name, "_-:./", -1);
	for (char **word = words; *word; word++) {
		const char *bare = *word + (g_str_has_prefix(*word, "lib") ? 3 : 0);
		if (strlen(bare) < 3 || g_strv_contains(dull, *word))
			continue;
		g_autofree char *singular =
			g_strndup(bare, strlen(bare) - (strlen(bare) > 4 && g_str_has_suffix(bare, "s")));
		if (strstr(lower_text, singular))
			return true;
	}
	return false;
}

/* "NAME=ON" for an option that is off, and the reverse; NULL for one that is neither. */
static const char *other_setting(Report *report, const Option *option)
{
	bool off = is_off(option);
	return off || value_is_on(option->value)
	           ? report_format(report, "%s=%s", option->name, off ? "ON" : "OFF")
	           : NULL;
}

/* The arguments of the commands that name `file` and have a generator expression. */
static char *expressions_with(const SourceTree *tree, const char *file)
{
	GString *all = g_string_new(NULL);
	FOR_EACH (const char *, path, tree_files(tree)) {
		g_autoptr(GBytes) text = is_cmake_file(path) ? tree_read(tree, path) : NULL;
		if (!text || !strstr(g_bytes_get_data(text, NULL), path_name(file)))
			continue;
		g_autoptr(CmakeFile) script = cmake_parse(text);
		for (unsigned i = 0; i < script->command_count; i++) {
			const CmakeCommand *command = &script->commands[i];
			g_autofree char *written =
				g_strndup((const char *)g_bytes_get_data(text, NULL) + command->start,
			              command->end - command->start);
			if (strstr(written, "$<") && strstr(written, path_name(file)))
				g_string_append(all, written);
		}
	}
	return g_string_free(all, false);
}

static bool compiles(const Project *project, const char *file)
{
	FOR_EACH (const Target *, target, project->targets)
		if (target_has_source(target, file))
			return true;
	return false;
}

/* The evaluator's search goes by the if() around a file's name. It misses $<$<BOOL:${X}>:x.c> and a
 * filter on a glob, so the likely options are turned one by one. NULL if none helps. */
static const char *setting_by_trial(FixContext *context, const char *file)
{
	g_autofree char *expressions = expressions_with(context->view->tree, file),
					*stem = path_stem(file);
	guint tries = 0;
	FOR_EACH (const Option *, option, context->view->project->options) {
		if (!strstr(expressions, option->name) && !shares_word(option->name, stem))
			continue;
		const char *setting = other_setting(context->report, option);
		g_autoptr(Project) other = setting && tries++ < MAX_OPTIONS_FOR_A_FILE
		                               ? evaluate_with(context->view, setting)
		                               : NULL;
		if (other && compiles(other, file))
			return setting;
	}
	return NULL;
}

/* The setting under which some target compiles `file`; NULL if there is none. */
static const char *setting_for_source(FixContext *context, GHashTable *asked, const char *file)
{
	if (g_hash_table_contains(asked, file))
		return g_hash_table_lookup(asked, file);
	const ProjectView *view = context->view;
	g_autoptr(GPtrArray) assumed = g_ptr_array_new_with_free_func(g_free);
	g_autoptr(Project) other =
		cmake_find_options(view->tree, view->settings, &(EvaluateGoal){ .source = file }, assumed);
	const char *setting = NULL;
	/* Other variables than options, such as WIN32, are not the user's to set. */
	FOR_EACH (const char *, assumption, assumed) {
		g_autofree char *name = g_strndup(assumption, strcspn(assumption, ":="));
		if (other && !setting && (find_option(view->project, name) || find_option(other, name)))
			setting = report_keep(context->report, assumption);
	}
	if (!setting && g_hash_table_size(asked) < MAX_FILES_TRIED)
		setting = setting_by_trial(context, file);
	g_hash_table_insert(asked, (char *)file, (char *)setting);
	return setting;
}

static void look_at_sources(FixContext *context, GHashTable *asked, Missing *symbol)
{
	FOR_EACH (const SourceMatch *, match, symbol->matches) {
		if (symbol->accounted || match->kind != MATCH_DEFINITION || match->local ||
		    source_is_header(match->file) || context_owners(context, match->file)->len)
			continue;
		const char *setting = setting_for_source(context, asked, match->file);
		if (setting)
			blame(context, symbol, setting, match->file);
	}
}

static GPtrArray *items_on_link_line(const Project *project, const char *name)
{
	GPtrArray *items = g_ptr_array_new();
	const Target *target = project_find_target(project, name);
	g_autoptr(GPtrArray) line = target ? graph_link_line(project, target) : g_ptr_array_new();
	if (target)
		g_ptr_array_insert(line, 0, (Target *)target);
	FOR_EACH (const Target *, owner, line)
		FOR_EACH (const Item *, link, owner->links)
			strings_add_once(items, link->value);
	return items;
}

static bool item_may_define(const char *item, const Option *option, const Missing *symbol)
{
	if (symbol->known)
		return outside_is_item(symbol->known, item);
	const SourceMatch *declared = missing_match(symbol, MATCH_DECLARATION);
	return shares_word(path_name(item), symbol->name) || shares_word(option->name, symbol->name) ||
	       (declared && shares_word(path_name(item), declared->file));
}

/* A prebuilt library has no source to find. Does the option put one on the link line? */
static void try_option(FixContext *context, const GPtrArray *present, const Option *option,
                       const GPtrArray *symbols)
{
	g_autofree char *setting = g_strconcat(option->name, "=ON", NULL);
	g_autoptr(Project) other = evaluate_with(context->view, setting);
	if (!other)
		return;
	g_autoptr(GPtrArray) items = items_on_link_line(other, context_failed_name(context));
	FOR_EACH (const char *, item, items) {
		const Target *library = project_find_target(other, item);
		if (strings_have(present, item) || (library && library->sources->len > 1))
			continue;
		FOR_EACH (Missing *, symbol, symbols)
			if (!symbol->accounted && item_may_define(item, option, symbol))
				blame(context, symbol, setting, path_name(item));
	}
}

static GPtrArray *options_worth_trying(const Project *project, const GPtrArray *symbols)
{
	GPtrArray *related = g_ptr_array_new();
	g_autoptr(GPtrArray) rest = g_ptr_array_new();
	FOR_EACH (Option *, option, project->options) {
		if (!is_off(option))
			continue;
		bool shares = false;
		FOR_EACH (const Missing *, symbol, symbols)
			shares = shares || shares_word(option->name, symbol->name) ||
			         (symbol->known && shares_word(option->name, symbol->known->title));
		g_ptr_array_add(shares ? related : rest, option);
	}
	if (related->len + rest->len <= MAX_OPTIONS_TRIED)
		g_ptr_array_extend(related, rest, NULL, NULL);
	g_ptr_array_set_size(related, (int)MIN(related->len, MAX_OPTIONS_TRIED));
	return related;
}

static bool may_be_prebuilt(const FixContext *context, const Missing *symbol)
{
	const Project *project = context->view->project;
	if (symbol->accounted || missing_match(symbol, MATCH_DEFINITION) ||
	    array_has(context->prebuilt, symbol->known))
		return false;
	return !symbol->known || (!outside_is_found(project, symbol->known) &&
	                          !outside_link_among(project->targets, symbol->known));
}

static bool defines_macro(const Target *target, const char *macro)
{
	size_t length = strlen(macro);
	FOR_EACH (const Item *, definition, target->definitions)
		if (strncmp(definition->value, macro, length) == 0 &&
		    (!definition->value[length] ||
		     (definition->value[length] == '=' && !value_is_off(definition->value + length + 1))))
			return true;
	return false;
}

/* Whether turning the option gives the macro the state that the guard asks for. The macro has the
 * option's name, as with #cmakedefine, or the option makes the target define it. */
static bool opens_guard(const Option *option, const Target *target, const Target *changed,
                        const char *guard)
{
	bool wants_it = *guard != '!';
	const char *macro = guard + !wants_it;
	if (g_str_has_suffix(macro, option->name))
		return is_off(option) == wants_it && !(wants_it && defines_macro(target, macro));
	return changed && defines_macro(target, macro) != wants_it &&
	       defines_macro(changed, macro) == wants_it;
}

/* A library is linked and has the definition in its sources, but under an #if. */
static void look_at_guard(FixContext *context, Missing *symbol, const Definer *definer,
                          guint *tries)
{
	const SourceMatch *match = definer->source;
	if (symbol->accounted || definer->in_binary || !match || match->kind != MATCH_DEFINITION ||
	    !match->entity->conditional || !context_is_linked(context, definer->target))
		return;
	Report *report = context->report;
	g_autoptr(GPtrArray) guards = source_guards(match->outline->file, match->entity->name);
	g_autofree char *words = strings_join(guards, " ");
	FOR_EACH (const Option *, option, context->view->project->options) {
		const char *setting =
			shares_word(option->name, words) ? other_setting(report, option) : NULL;
		if (!setting || symbol->accounted || ++*tries > MAX_OPTIONS_TRIED)
			continue;
		g_autoptr(Project) other = evaluate_with(context->view, setting);
		const Target *changed = other ? project_find_target(other, definer->target->name) : NULL;
		FOR_EACH (const char *, guard, guards)
			if (!symbol->accounted && opens_guard(option, definer->target, changed, guard))
				blame(context, symbol, setting,
				      report_format(report, "%s:%u", match->file, match->line));
	}
}

void fix_option(FixContext *context)
{
	guint tries = 0;
	const ProjectView *view = context->view;
	g_autoptr(GHashTable) asked = g_hash_table_new(g_str_hash, g_str_equal);
	g_autoptr(GPtrArray) sourceless = g_ptr_array_new();
	FOR_EACH (Missing *, symbol, context->missing) {
		FOR_EACH (const Definer *, definer, symbol->definers)
			look_at_guard(context, symbol, definer, &tries);
		if (missing_has_library(symbol) || g_str_equal(symbol->name, "main"))
			continue;
		look_at_sources(context, asked, symbol);
		if (may_be_prebuilt(context, symbol))
			g_ptr_array_add(sourceless, symbol);
	}
	g_autoptr(GPtrArray) options = options_worth_trying(view->project, sourceless);
	if (!sourceless->len || !options->len)
		return;
	g_autoptr(Project) same =
		view->project->build_folder ? evaluate_with(view, NULL) : project_ref(view->project);
	if (!same)
		return;
	g_autoptr(GPtrArray) present = items_on_link_line(same, context_failed_name(context));
	FOR_EACH (const Option *, option, options)
		try_option(context, present, option, sourceless);
}
