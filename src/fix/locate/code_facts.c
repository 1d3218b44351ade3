#include "fix/locate/code_facts.h"

bool missing_is_built(const Missing *symbol)
{
	FOR_EACH (const Definer *, definer, symbol->definers)
		if (definer->in_binary || definer->hidden)
			return true;
	return false;
}

bool missing_users_see(const FixContext *context, const Missing *symbol, const char *file)
{
	FOR_EACH (const char *, user, symbol->user_files)
		if (unit_has_file(source_units_get(context->units, user), file))
			return true;
	return symbol->user_files->len == 0;
}

bool facts_in_link(const FixContext *context, const Target *target)
{
	FOR_EACH (const Target *, failed, context->failed)
		if (failed == target || strings_have(failed->object_libraries, target->name))
			return true;
	return context_is_linked(context, target);
}

const Target *facts_linked_owner(const FixContext *context, const char *file)
{
	FOR_EACH (const Target *, owner, context_owners(context, file)) {
		if (facts_in_link(context, owner))
			return owner;
		if (owner->type != TARGET_OBJECT)
			continue;
		FOR_EACH (const Target *, target_files, context->view->project->targets)
			if (strings_have(target_files->object_libraries, owner->name) &&
			    facts_in_link(context, target_files))
				return target_files;
	}
	return NULL;
}

bool facts_on_windows(const FixContext *context)
{
	return g_strcmp0(context->view->project->system, "Windows") == 0;
}

const char *facts_place(const FixContext *context, const SourceMatch *match)
{
	return report_format(context->report, "%s:%u", match->file, match->line);
}

const char *facts_list(const FixContext *context, const GPtrArray *names)
{
	g_autoptr(GPtrArray) quoted = g_ptr_array_new_with_free_func(g_free);
	FOR_EACH (const char *, name, names)
		g_ptr_array_add(quoted, g_strdup_printf("`%s`", name));
	g_autofree char *list = strings_enumerate(quoted, 3);
	return report_keep(context->report, list);
}
