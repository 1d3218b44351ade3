/* The places for a link in one list of arguments, and in the variables that fill it. */
#include "cmake/edit/link_search.h"

#define MAX_DISTANT_FILLS 2

void places_add(LinkSearch *search, LinkPlaceKind kind, const char *path, ArgumentList list,
                const char *name, int rank)
{
	rank += search->penalty;
	for (guint i = 0; i < search->places->len; i++) {
		LinkPlace *known = &g_array_index(search->places, LinkPlace, i);
		bool same_list = known->list.command == list.command && known->list.first == list.first;
		if (same_list && known->kind == kind && g_strcmp0(known->name, name) == 0) {
			known->rank = MIN(known->rank, rank);
			return;
		}
	}

	LinkPlace place = {
		.kind = kind,
		.path = path,
		.list = list,
		.name = g_strdup(name),
		.respelling = search->respelling,
		.rank = rank,
	};
	g_array_append_val(search->places, place);
}

ArgumentList arguments_of(const CallText *written, unsigned first, unsigned end)
{
	return (ArgumentList){ written->file, written->command, first, end };
}

ArgumentList whole_command(const CallText *written)
{
	return arguments_of(written, 0, 0);
}

const Item *places_find_link(const LinkSearch *search, const char *word, Respelling *respelling)
{
	*respelling = (Respelling){ 0 };
	FOR_EACH (const Item *, link, search->target->links)
		if (g_str_equal(link->value, word))
			return link;

	if (!search->item)
		return NULL;
	FOR_EACH (const Item *, link, search->target->links)
		if (respelling_learn(respelling, word, link->value, search->item))
			return link;
	return NULL;
}

ArgumentList places_extend_list(const LinkSearch *search, ArgumentList list)
{
	while (list.end < list.command->argument_count) {
		const char *next = list.command->arguments[list.end].text;
		Respelling respelling;
		if (!places_find_link(search, next, &respelling) || respelling.name)
			break;
		list.end = cmake_list_around(list.file, list.command, list.end).end;
	}
	return list;
}

static bool same_arguments(const CmakeCommand *left, const CmakeCommand *right)
{
	if (left->argument_count != right->argument_count)
		return false;

	for (unsigned i = 0; i < left->argument_count; i++)
		if (!g_str_equal(left->arguments[i].text, right->arguments[i].text))
			return false;
	return true;
}

static bool is_declared_under(LinkSearch *search, const Target *target,
                              const CmakeCommand *condition)
{
	for (const Call *frame = target->call; frame; frame = frame->caller) {
		CallText written;
		if (!scripts_find(search->scripts, frame, &written))
			continue;

		const CmakeCommand *block = block_around(written.file, written.command);
		for (; block; block = block_around(written.file, block))
			if (same_arguments(block, condition))
				return true;
	}
	return false;
}

int places_condition_penalty(LinkSearch *search, const CallText *written)
{
	const CmakeCommand *block = block_around(written->file, written->command);
	if (search->guard || !block || !g_str_equal(block->name, "if"))
		return 0;
	if (is_declared_under(search, search->target, block))
		return 0;

	if (!search->library)
		return PENALTY_CONDITION_OUTSIDE;
	if (is_declared_under(search, search->library, block))
		return BONUS_SAME_CONDITION;
	return PENALTY_CONDITION;
}

int command_filled_variable(const CmakeCommand *command)
{
	if (g_str_equal(command->name, "set") && command->argument_count > 0)
		return 0;
	if (g_str_equal(command->name, "list") && command->argument_count > 1 &&
	    g_str_equal(command->arguments[0].text, "APPEND"))
		return 1;
	return -1;
}

void places_add_variable(LinkSearch *search, const char *path, const char *variable, int rank)
{
	const CmakeFile *file = scripts_get(search->scripts, path);
	for (unsigned i = 0; i < file->command_count; i++) {
		const CmakeCommand *command = &file->commands[i];
		int name_at = command_filled_variable(command);
		if (name_at < 0 || !g_str_equal(command->arguments[name_at].text, variable))
			continue;

		ArgumentList values = cmake_list_around(file, command, name_at);
		values.first = name_at + 1;
		bool one_value = values.end == values.first + 1;

		CallText written = { path, file, command };
		int outer_penalty = search->penalty;
		search->penalty += places_condition_penalty(search, &written);
		search->in_variable = true;

		if (one_value && strchr(command->arguments[values.first].text, ';'))
			places_add(search, PLACE_JOINED, path, values, variable, rank);
		else if (!places_add_scoped(search, &written, variable, rank))
			places_add_list(search, path, values, variable, rank);

		search->in_variable = false;
		search->penalty = outer_penalty;
	}
}

static unsigned count_mentions(const CmakeFile *file, const char *variable)
{
	unsigned count = 0;
	for (const char *at = g_bytes_get_data(file->text, NULL); (at = strstr(at, variable)); at++)
		count++;
	return count;
}

/* A variable that this file reads once and never fills may be the target's own list, kept in an
 * included file or a folder above. One that is filled in many places is not. */
static void add_distant_variable_places(LinkSearch *search, const char *variable, int rank)
{
	g_autoptr(GArray) commands = scripts_starting_with(search->scripts, variable);
	if (commands->len > MAX_DISTANT_FILLS)
		return;

	for (guint i = 0; i < commands->len; i++)
		places_add_variable(search, g_array_index(commands, CallText, i).path, variable, rank);
}

void places_add_list(LinkSearch *search, const char *path, ArgumentList list, const char *name,
                     int rank)
{
	list = places_extend_list(search, list);

	/* The list's present items show how a library is written in it. */
	Respelling outer = search->respelling;
	for (unsigned i = list.first; i < list.end && !search->respelling.name; i++)
		places_find_link(search, list.command->arguments[i].text, &search->respelling);
	places_add(search, PLACE_LIST, path, list, name, rank);
	search->respelling = outer;

	if (search->in_variable || list.end != list.first + 1)
		return;
	g_autofree char *variable = variable_of(&list.command->arguments[list.first]);
	if (!variable)
		return;

	if (count_mentions(list.file, variable) > 1)
		places_add_variable(search, path, variable, rank + BONUS_VARIABLE_ALONE);
	else if (search->library)
		add_distant_variable_places(search, variable, rank + BONUS_VARIABLE_ALONE);
}

static unsigned count_arguments(const CmakeCommand *command, const char *text)
{
	unsigned count = 0;
	for (unsigned i = 0; i < command->argument_count; i++)
		if (g_str_equal(command->arguments[i].text, text))
			count++;
	return count;
}

bool places_scope_suits(const LinkSearch *search, const char *scope)
{
	if (g_str_equal(scope, "INTERFACE"))
		return search->target->type == TARGET_INTERFACE;
	if (g_str_has_suffix(scope, "PRIVATE"))
		return !search->passed_on;
	return true;
}

const char *places_wanted_scope(const LinkSearch *search)
{
	return search->passed_on ? "PUBLIC" : "PRIVATE";
}

bool places_add_scoped(LinkSearch *search, const CallText *written, const char *name, int rank)
{
	/* Each ranks one behind the one before. */
	static const char *const scopes[] = { "PRIVATE", "LINK_PRIVATE", "PUBLIC", "LINK_PUBLIC",
		                                  "INTERFACE" };
	bool has_scope = false;
	for (int i = 0; i < (int)G_N_ELEMENTS(scopes); i++) {
		const char *scope = scopes[i];
		ArgumentList list;
		if (!cmake_list_after(written->file, written->command, scope, &list))
			continue;
		has_scope = true;
		if (!places_scope_suits(search, scope))
			continue;

		/* Some projects repeat the keyword before each library. */
		if (list.end == list.first + 1 && count_arguments(written->command, scope) > 1)
			places_add(search, PLACE_KEYWORD, written->path, whole_command(written), scope,
			           rank + i);
		else
			places_add_list(search, written->path, list, name, rank + i);
	}

	if (has_scope && search->target->type != TARGET_INTERFACE)
		places_add(search, PLACE_KEYWORD, written->path, whole_command(written),
		           places_wanted_scope(search), MAX(rank, RANK_NEW_SCOPE));
	return has_scope;
}
