/* The definition is in the input of a custom command whose output no target compiles.
 *
 *     add_custom_command(OUTPUT icons.c COMMAND expand icons.c.in ...)
 *
 * Such a command runs only for a target of its own folder, so the output goes to one of those. */
#include "base/files.h"
#include "cmake/edit/edit.h"
#include "fix/fixers/fixers.h"
#include "fix/locate/generators.h"

static bool reads_file(const FixContext *context, const Call *call, const char *file)
{
	g_autofree char *folder = path_folder(call->file);
	const char *relative = path_below(folder, file);
	g_autoptr(GPtrArray) words = generator_arguments(call, "COMMAND DEPENDS MAIN_DEPENDENCY");
	FOR_EACH (const char *, word, words) {
		if (g_strcmp0(word, relative) == 0)
			return true;
		if (path_is_absolute(word) && g_str_has_suffix(word, file) &&
		    g_strcmp0(context_find_file(context, word), file) == 0)
			return true;
	}
	return false;
}

/* The name of the command's only source among its outputs; NULL if it has none, or several. */
static const char *only_source_of(const Call *call)
{
	const char *found = NULL;
	g_autoptr(GPtrArray) outputs = generator_arguments(call, "OUTPUT");
	FOR_EACH (const char *, output, outputs) {
		if (!source_is_code(output) || source_is_header(output))
			continue;
		if (found)
			return NULL;
		found = path_name(output);
	}
	return found;
}

static bool is_listed(const Project *project, const char *name)
{
	FOR_EACH (const Target *, target, project->targets)
		FOR_EACH (const Item *, source, target->sources)
			if (g_str_equal(path_name(source->value), name))
				return true;
	return false;
}

/* NULL unless just one command makes a source of `file`. */
static const Call *find_generator(const FixContext *context, const char *file)
{
	const Call *found = NULL;
	FOR_EACH (const Call *, call, context->view->project->generators) {
		if (!only_source_of(call) || !reads_file(context, call, file))
			continue;
		if (found)
			return NULL;
		found = call;
	}
	return found;
}

/* NULL if the symbol has another definition too. */
static const char *find_input(const Missing *symbol)
{
	const char *found = NULL;
	FOR_EACH (const SourceMatch *, match, symbol->matches) {
		if (match->kind != MATCH_DEFINITION || match->local)
			continue;
		if (found && !g_str_equal(found, match->file))
			return NULL;
		found = match->file;
	}
	return found;
}

/* The user itself, or else the only library of the link in the command's folder. */
static const Target *choose_home(const FixContext *context, const Missing *symbol, const Call *call)
{
	g_autofree char *folder = path_folder(call->file);
	const Target *user = symbol->users->pdata[0];
	if (g_strcmp0(user->folder, folder) == 0)
		return user;

	g_autoptr(GPtrArray) homes = g_ptr_array_new();
	FOR_EACH (Target *, target, context->in_link)
		if (target->sources->len && g_strcmp0(target->folder, folder) == 0)
			g_ptr_array_add(homes, target);
	return homes->len == 1 ? homes->pdata[0] : NULL;
}

static void propose(FixContext *context, const Missing *symbol, const char *input, const Call *call)
{
	const char *name = only_source_of(call);
	FOR_EACH (Missing *, each, context->missing)
		if (!each->taken_by && g_strcmp0(find_input(each), input) == 0)
			context_account(context, each, name, input);

	g_autofree char *title = g_strdup_printf("%s needs the generated %s, which no target compiles",
	                                         context_failed_name(context), name);
	g_autofree char *advice = g_strdup_printf(
		"The command at %s:%u makes it from %s. Add it to the sources of a target of that folder.",
		call->file, call->line, input);
	context_conclude(context, REASON_MISSING_SOURCE, title, advice);

	const Target *home = choose_home(context, symbol, call);
	g_autoptr(ProjectEdit) edit = home ? edit_list_output(context->view, home, call, name) : NULL;
	if (!edit)
		return;

	g_autofree char *place = scripts_find_optional_source(context->view, home, name);
	if (place)
		context_reject(
			context, edit->summary,
			report_format(context->report, "%s lists %s only under a condition", place, name));
	else
		context_add_edit(context, edit);
}

void fix_unlisted_output(FixContext *context)
{
	FOR_EACH (const Missing *, symbol, context->missing) {
		const char *input = find_input(symbol);
		if (symbol->taken_by || !symbol->users->len || !input || source_is_code(input))
			continue;

		const Call *call = find_generator(context, input);
		if (call && !is_listed(context->view->project, only_source_of(call))) {
			propose(context, symbol, input, call);
			return;
		}
	}
}
