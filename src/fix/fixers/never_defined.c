/* The symbols that no fixer could account for: say where we looked, and claim no more. */
#include "base/text.h"
#include "fix/fixers/fixers.h"

static char *describe_search(const FixContext *context)
{
	guint files = source_index_file_count(context->sources);
	GString *where = g_string_new(NULL);
	g_string_append_printf(where, "%u source file%s", files, text_plural(files));
	guint libraries = 0;
	FOR_EACH (const Target *, target, context->view->project->targets)
		libraries += target_is_library(target) && target->artifact &&
		             g_hash_table_lookup(context->binaries, target->artifact);
	if (libraries)
		g_string_append_printf(where, " and %u built librar%s", libraries,
		                       libraries == 1 ? "y" : "ies");
	return g_string_free(where, false);
}

/* Returns whether the sources show a definition that the linker could not use. */
static bool tell_near_miss(FixContext *context, const Missing *symbol)
{
	const SourceMatch *match = missing_match(symbol, MATCH_DEFINITION);
	const char *obstacle = NULL;
	if (match && match->local)
		obstacle = "only for that file: it is static, or in an unnamed namespace";
	else if (match && match->is_inline)
		obstacle = "as an inline function or template, whose body the caller has to see";
	else if (match)
		obstacle = "but that did not reach the linker: see if an #if leaves it out";
	else
		match = missing_match(symbol, MATCH_DECLARATION);
	if (match && context->cause->evidence->len < 8)
		report_add_line(context->report, context->cause->evidence, "%s:%u %s %s%s%s", match->file,
		                match->line, obstacle ? "defines" : "declares", symbol->parsed->qualified,
		                obstacle ? ", " : "", obstacle ? obstacle : "");
	return obstacle && !match->local && !match->is_inline;
}

/* A hint that led to no patch: its library is linked already, or cannot be. */
static const Definer *find_hinted(const Missing *symbol)
{
	FOR_EACH (const Definer *, definer, symbol->definers)
		if (definer->hint)
			return definer;
	return NULL;
}

void fix_never_defined(FixContext *context)
{
	g_autoptr(GPtrArray) symbols = context_unaccounted(context);
	if (!symbols->len)
		return;
	Report *report = context->report;
	g_autofree char *where = describe_search(context);
	const Missing *first = NULL;
	FOR_EACH (Missing *, symbol, symbols) {
		const Definer *hinted = find_hinted(symbol);
		if (hinted)
			context_account(context, symbol, hinted->target->name,
			                report_format(report, "most likely %s", hinted->hint));
		else if (symbol->known)
			context_account(context, symbol, symbol->known->title, "outside the project");
		else if (tell_near_miss(context, symbol))
			context_account(context, symbol, NULL, "defined in the sources, but not in the link");
		else
			context_account(context, symbol, NULL, report_format(report, "not found in %s", where));
		const SourceMatch *match = missing_match(symbol, MATCH_DEFINITION);
		if (!first && !symbol->known && !hinted && (!match || match->local || match->is_inline))
			first = symbol;
	}
	if (context->unsearched)
		report_add_line(report, context->cause->evidence,
		                "%u librar%s could not be built, so only the sources were searched there",
		                context->unsearched, context->unsearched == 1 ? "y" : "ies");
	/* Without a declaration or a build tree, the symbol may well be some outside library's. */
	bool searched_all = context->view->build && !context->unsearched;
	if (!first || !(searched_all || first->matches->len))
		return;
	context_conclude(
		context, REASON_NEVER_DEFINED,
		report_format(report, "%s uses %s, and no definition was found",
	                  context_failed_name(context), first->parsed->qualified),
		report_format(report,
	                  "The search covered %s. Write the definition or remove the use; if a library "
	                  "from outside the project has it, link that.",
	                  where));
}
