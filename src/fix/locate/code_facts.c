#include "fix/locate/code_facts.h"

bool missing_is_built(const Missing *symbol)
{
	FOR_EACH (const Definer *, definer, symbol->definers)
		if (definer->in_binary || definer->hidden)
			return true;
	return false;
}

bool missing_users_see(const Inquiry *inquiry, const Missing *symbol, const char *file)
{
	FOR_EACH (const char *, user, symbol->user_files)
		if (unit_has_file(source_units_get(inquiry->units, user), file))
			return true;
	return symbol->user_files->len == 0;
}

bool facts_in_link(const Inquiry *inquiry, const Target *target)
{
	FOR_EACH (const Target *, failed, inquiry->failed)
		if (failed == target || strings_have(failed->object_libraries, target->name))
			return true;
	return inquiry_is_linked(inquiry, target);
}

const Target *facts_linked_owner(const Inquiry *inquiry, const char *file)
{
	FOR_EACH (const Target *, owner, inquiry_owners(inquiry, file)) {
		if (facts_in_link(inquiry, owner))
			return owner;
		if (owner->type != TARGET_OBJECT)
			continue;
		FOR_EACH (const Target *, holder, inquiry->bench->project->targets)
			if (strings_have(holder->object_libraries, owner->name) &&
			    facts_in_link(inquiry, holder))
				return holder;
	}
	return NULL;
}

bool facts_on_windows(const Inquiry *inquiry)
{
	return g_strcmp0(inquiry->bench->project->system, "Windows") == 0;
}

const char *facts_place(const Inquiry *inquiry, const SourceMatch *match)
{
	return report_format(inquiry->report, "%s:%u", match->file, match->line);
}

const char *facts_list(const Inquiry *inquiry, const GPtrArray *names)
{
	g_autoptr(GPtrArray) quoted = g_ptr_array_new_with_free_func(g_free);
	FOR_EACH (const char *, name, names)
		g_ptr_array_add(quoted, g_strdup_printf("`%s`", name));
	g_autofree char *list = strings_enumerate(quoted, 3);
	return report_keep(inquiry->report, list);
}
