/* A symbol that is defined twice. Which copy goes is the maintainer's choice: name both owners. */
#include "base/files.h"
#include "fix/fixers/fixers.h"
#include "fix/log_names.h"

static void add_owner(FixContext *context, GPtrArray *owners, const Target *target,
                      const char *symbol, const char *where)
{
	Provider *provider = report_new_provider(context->report);
	provider->name = report_keep(context->report, target->name);
	provider->where = report_keep(context->report, where);
	g_ptr_array_add(provider->symbols, (char *)symbol);
	g_ptr_array_add(context->cause->providers, provider);
	g_ptr_array_add(owners, (char *)report_format(context->report, "%s (%s)", target->name, where));
}

static void ask_sources(FixContext *context, GPtrArray *owners, const char *symbol,
                        const GPtrArray *matches)
{
	FOR_EACH (const SourceMatch *, match, matches) {
		if (match->kind != MATCH_DEFINITION || match->local)
			continue;
		if (source_is_header(match->file) && !match->is_inline)
			report_add_line(
				context->report, context->cause->evidence,
				"%s:%u defines it in a header, so each file that includes it has a copy: "
				"make it inline or extern",
				match->file, match->line);
		FOR_EACH (const Target *, owner, context_owners(context, match->file))
			if (array_has(context->reach, owner) && !source_is_header(match->file))
				add_owner(context, owners, owner, symbol, match->file);
	}
}

static void ask_log(FixContext *context, GPtrArray *owners, const char *symbol)
{
	const Project *project = context->view->project;
	FOR_EACH (const Reference *, reference, context->cause->references) {
		const Target *owner = reference->library ? target_in_log(project, reference->library)
		                                         : target_of_object(project, reference->object);
		if (owner && reference->object && g_str_equal(reference->symbol, symbol))
			add_owner(context, owners, owner, symbol, path_name(reference->object));
	}
}

void fix_duplicate(FixContext *context)
{
	Cause *cause = context->cause;
	if (!cause->symbols->len)
		return;
	const char *symbol = cause->symbols->pdata[0];
	g_autoptr(GPtrArray) first = g_ptr_array_new(), owners = g_ptr_array_new();
	g_ptr_array_add(first, (char *)symbol);
	g_autoptr(GPtrArray) found = source_index_find(context->sources, first);
	ask_sources(context, owners, symbol, found->pdata[0]);
	if (owners->len < 2) {
		g_ptr_array_set_size(owners, 0);
		g_ptr_array_set_size(cause->providers, 0);
		ask_log(context, owners, symbol);
	}
	if (owners->len < 2)
		return;
	g_autofree char *names = strings_enumerate(owners, 3);
	g_autoptr(SymbolName) parsed = symbol_name_parse(symbol);
	context_conclude(
		context, REASON_NONE,
		report_format(context->report, "%s is defined by %s", parsed->qualified, names), NULL);
}
