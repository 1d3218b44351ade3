#include "cmake/edit/link_places.h"

#include "base/files.h"
#include "cmake/edit/links.h"
#include "cmake/edit/verify.h"
#include "cmake/edit/wrapper_keywords.h"

enum {
	RANK_USERS_WORD = 0,
	RANK_VARIABLE_ALONE = 10, /* the call's list is nothing but a variable */
	RANK_FILLED_LIST = 20,
	RANK_TELLING_VARIABLE = 30,
	RANK_GUESSED_KEYWORD = 40,
	RANK_NEW_SCOPE = 60,
	RANK_LAST_ARGUMENT = 70,
	RANK_ANY_VARIABLE = 75,
	RANK_NEW_COMMAND = 80,
	PENALTY_CONDITION = 100,
	MAX_GUESSED_KEYWORDS = 4,
	MAX_DISTANT_FILLS = 2,
};

typedef struct {
	const ProjectView *view;
	Scripts *scripts;
	const Target *target, *library;
	const char *item; /* the library's name in this project; or NULL */
	bool passed_on;
	GArray *places;
	int penalty; /* of the frame that is being looked at */
	bool in_variable;
	Respelling respelling; /* of the list that is being looked at */
} Search;

static void add_place(Search *search, LinkPlaceKind kind, const char *path, ArgumentList list,
                      const char *name, int rank)
{
	for (guint i = 0; i < search->places->len; i++) {
		LinkPlace *known = &g_array_index(search->places, LinkPlace, i);
		if (known->kind == kind && known->list.command == list.command &&
		    known->list.first == list.first && g_strcmp0(known->name, name) == 0) {
			known->rank = MIN(known->rank, rank + search->penalty);
			return;
		}
	}
	LinkPlace place = {
		kind, path, list, g_strdup(name), search->respelling, rank + search->penalty, NULL
	};
	g_array_append_val(search->places, place);
}

static ArgumentList whole(const CallText *written)
{
	return (ArgumentList){ .file = written->file, .command = written->command };
}

/* The link of the target that `word` stands for. Where that is not its name, the list is of use
 * only if the new library can be written in the same way. */
static const Item *find_link(const Search *search, const char *word, Respelling *respelling)
{
	*respelling = (Respelling){ 0 };
	FOR_EACH (const Item *, link, search->target->links)
		if (g_str_equal(link->value, word))
			return link;
	FOR_EACH (const Item *, link, search->target->links)
		if (search->item && respelling_learn(respelling, word, link->value, search->item))
			return link;
	return NULL;
}

/* A library such as GL or X11 looks like a keyword, and ends no list. */
static ArgumentList past_capitals(const Search *search, ArgumentList list)
{
	Respelling respelling;
	while (list.end < list.command->argument_count &&
	       find_link(search, list.command->arguments[list.end].text, &respelling) &&
	       !respelling.name)
		list.end = cmake_list_around(list.file, list.command, list.end).end;
	return list;
}

static bool names_target(const CmakeCommand *command, const Target *target)
{
	for (unsigned i = 0; i < MIN(command->argument_count, 2); i++) {
		const CmakeArgument *argument = &command->arguments[i];
		g_autofree char *stem = path_stem(argument->text);
		if (!cmake_is_keyword(argument) && *stem && g_str_has_suffix(target->name, stem))
			return true;
		if (!cmake_is_keyword(argument))
			return g_str_equal(argument->text, target->name);
	}
	return false;
}

/* A line in a wrapper's body or in a loop stands for other targets too, now or later. */
static bool is_own_frame(const CallText *written, const Target *target)
{
	return names_target(written->command, target) ||
	       (!definition_around(written) && !loop_around(written));
}

static bool enters_file(const Call *frame)
{
	return g_str_equal(frame->command, "include") || g_str_equal(frame->command, "find_package") ||
	       g_str_equal(frame->command, "add_subdirectory");
}

bool call_own_frame(Scripts *scripts, const Call *call, const Target *target, CallText *written)
{
	for (const Call *frame = call; frame && !enters_file(frame); frame = frame->caller)
		if (scripts_find(scripts, frame, written) && is_own_frame(written, target))
			return true;
	return false;
}

/* Computed arguments can be told apart only where each gives one value. */
int call_argument_of(const CallText *written, const Item *link)
{
	const CmakeCommand *command = written->command;
	bool aligned = link->call->line == command->line &&
	               g_strv_length((char **)link->call->arguments) == command->argument_count;
	for (unsigned i = 1; i < command->argument_count; i++)
		if (g_str_equal(aligned ? link->call->arguments[i] : command->arguments[i].text,
		                link->value))
			return (int)i;
	return -1;
}

static bool same_arguments(const CmakeCommand *left, const CmakeCommand *right)
{
	bool same = left->argument_count == right->argument_count;
	for (unsigned i = 0; same && i < left->argument_count; i++)
		same = g_str_equal(left->arguments[i].text, right->arguments[i].text);
	return same;
}

static bool is_declared_under(Search *search, const Target *target, const CmakeCommand *condition)
{
	CallText written;
	for (const Call *frame = target->call; frame; frame = frame->caller) {
		if (!scripts_find(search->scripts, frame, &written))
			continue;
		for (const CmakeCommand *block = written.command;
		     (block = block_around(written.file, block));)
			if (same_arguments(block, condition))
				return true;
	}
	return false;
}

/* A list under if(WIN32) suits a system library, but not one that every platform needs. */
static int condition_penalty(Search *search, const CallText *written)
{
	const CmakeCommand *block = block_around(written->file, written->command);
	if (!block || !g_str_equal(block->name, "if") ||
	    is_declared_under(search, search->target, block))
		return 0;
	if (search->library && is_declared_under(search, search->library, block))
		return -1;
	return search->library ? PENALTY_CONDITION : RANK_NEW_COMMAND - RANK_FILLED_LIST - 1;
}

/* The argument that names the variable which a set() or list(APPEND) fills; -1 for the rest. */
static int filled_variable(const CmakeCommand *command)
{
	unsigned at = g_str_equal(command->name, "list");
	bool fills =
		command->argument_count > at &&
		g_str_equal(at ? command->arguments[0].text : command->name, at ? "APPEND" : "set");
	return fills ? (int)at : -1;
}

static void add_list_places(Search *search, const char *path, ArgumentList list, const char *name,
                            int rank);
static bool add_scoped_places(Search *search, const CallText *written, const char *name, int rank);

/* The commands that fill `variable`, in `path`. */
static void add_variable_places(Search *search, const char *path, const char *variable, int rank)
{
	const CmakeFile *file = scripts_get(search->scripts, path);
	for (unsigned i = 0; i < file->command_count; i++) {
		const CmakeCommand *command = &file->commands[i];
		int named = filled_variable(command);
		if (named < 0 || !g_str_equal(command->arguments[named].text, variable))
			continue;
		unsigned at = (unsigned)named;
		ArgumentList list = cmake_list_around(file, command, at);
		list.first = at + 1;
		int outer_penalty = search->penalty;
		CallText written = { path, file, command };
		search->penalty += condition_penalty(search, &written);
		search->in_variable = true;
		bool joined = list.end == at + 2 && strchr(command->arguments[at + 1].text, ';');
		if (joined)
			add_place(search, PLACE_JOINED, path, list, variable, rank);
		else if (!add_scoped_places(search, &written, variable, rank))
			add_list_places(search, path, list, variable, rank);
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
 * included file or a folder above. */
static void add_distant_variable_places(Search *search, const char *variable, int rank)
{
	g_autoptr(GArray) commands = scripts_starting_with(search->scripts, variable);
	for (guint i = 0; commands->len <= MAX_DISTANT_FILLS && i < commands->len; i++)
		add_variable_places(search, g_array_index(commands, CallText, i).path, variable, rank);
}

static void add_list_places(Search *search, const char *path, ArgumentList list, const char *name,
                            int rank)
{
	list = past_capitals(search, list);
	Respelling outer = search->respelling;
	for (unsigned i = list.first; i < list.end && !search->respelling.name; i++)
		find_link(search, list.command->arguments[i].text, &search->respelling);
	add_place(search, PLACE_LIST, path, list, name, rank);
	search->respelling = outer;
	g_autofree char *variable = list.end == list.first + 1 && !search->in_variable
	                                ? variable_of(&list.command->arguments[list.first])
	                                : NULL;
	rank += RANK_VARIABLE_ALONE - RANK_FILLED_LIST;
	if (variable && count_mentions(list.file, variable) > 1)
		add_variable_places(search, path, variable, rank);
	else if (variable && search->library)
		add_distant_variable_places(search, variable, rank);
}

static unsigned count_arguments(const CmakeCommand *command, const char *text)
{
	unsigned count = 0;
	for (unsigned i = 0; i < command->argument_count; i++)
		count += g_str_equal(command->arguments[i].text, text);
	return count;
}

/* The lists after PRIVATE and its kin; false if the command has none of those words. */
static bool add_scoped_places(Search *search, const CallText *written, const char *name, int rank)
{
	static const char *const scopes[] = { "PRIVATE", "LINK_PRIVATE", "PUBLIC", "LINK_PUBLIC",
		                                  "INTERFACE" };
	bool header_only = search->target->type == TARGET_INTERFACE;
	bool has_scope = false;
	for (int i = 0; i < (int)G_N_ELEMENTS(scopes); i++) {
		ArgumentList list;
		if (!cmake_list_after(written->file, written->command, scopes[i], &list))
			continue;
		has_scope = true;
		bool private = g_str_has_suffix(scopes[i], "PRIVATE");
		if (g_str_equal(scopes[i], "INTERFACE") ? !header_only : private && search->passed_on)
			continue;
		/* Some projects repeat the keyword before each library. */
		if (list.end == list.first + 1 && count_arguments(written->command, scopes[i]) > 1)
			add_place(search, PLACE_KEYWORD, written->path, whole(written), scopes[i], rank + i);
		else
			add_list_places(search, written->path, list, name, rank + i);
	}
	if (has_scope && !header_only)
		add_place(search, PLACE_KEYWORD, written->path, whole(written),
		          search->passed_on ? "PUBLIC" : "PRIVATE", MAX(rank, RANK_NEW_SCOPE));
	return has_scope;
}

static void look_at_builtin(Search *search, const CallText *written)
{
	ArgumentList rest = { written->file, written->command, 1, written->command->argument_count };
	if (!add_scoped_places(search, written, NULL, RANK_FILLED_LIST))
		add_list_places(search, written->path, rest, NULL, RANK_FILLED_LIST);
}

/* A wrapper may keep the project's libraries in one list, and those from outside in another. */
static bool holds_same_sort(const Search *search, const ArgumentList *list)
{
	for (unsigned i = list->first; i < list->end; i++) {
		Respelling respelling;
		const Item *link = find_link(search, list->command->arguments[i].text, &respelling);
		const Target *linked =
			link ? project_find_target(search->view->project, link->value) : NULL;
		if (link && (linked && !linked->imported) == (search->library != NULL))
			return true;
	}
	return false;
}

/* Among positional arguments, what stands before and after the libraries is something else. */
static ArgumentList run_of_links(const Search *search, ArgumentList list, unsigned first)
{
	Respelling respelling;
	list.first = first;
	for (; list.end > first + 1; list.end--) {
		const char *last = list.command->arguments[list.end - 1].text;
		if (*last == '$' || find_link(search, last, &respelling))
			break;
	}
	return list;
}

/* The lists of a wrapper's call in which the target's present links are written. */
static void look_at_filled_lists(Search *search, const CallText *written)
{
	const CmakeCommand *command = written->command;
	for (unsigned i = 1; i < command->argument_count; i++) {
		const char *text = command->arguments[i].text;
		g_autofree char *first = g_strndup(text, strcspn(text, ";"));
		bool joined = text[strlen(first)];
		const Item *link = find_link(search, first, &search->respelling);
		search->respelling.word = text; /* starts alike, and lasts */
		if (!link || (search->passed_on && link->scope == SCOPE_PRIVATE))
			continue;
		ArgumentList list = past_capitals(search, cmake_list_around(written->file, command, i));
		const CmakeArgument *keyword = &command->arguments[list.first - 1];
		const char *name = cmake_is_keyword(keyword) ? keyword->text : NULL;
		int rank = RANK_FILLED_LIST + (link->scope == SCOPE_PRIVATE ? 0 : 2);
		rank += (search->respelling.name ? 5 : 0) + (holds_same_sort(search, &list) ? 0 : 3);
		if (!name)
			list = run_of_links(search, list, i);
		add_place(search, PLACE_LIST, written->path, list, name, rank + (joined ? 2 : 0));
		if (!name || joined)
			add_place(search, PLACE_JOINED, written->path,
			          (ArgumentList){ written->file, command, i, i + 1 }, name, rank + 1);
		i = list.end - 1;
	}
	search->respelling = (Respelling){ 0 };
}

static void add_keyword_place(Search *search, const CallText *written, const char *keyword,
                              int rank)
{
	ArgumentList list;
	if (cmake_list_after(written->file, written->command, keyword, &list))
		add_list_places(search, written->path, list, keyword, rank);
	else
		add_place(search, PLACE_KEYWORD, written->path, whole(written), keyword, rank);
}

static void look_at_users_word(Search *search, const CallText *written)
{
	const GPtrArray *wrappers = search->view->wrappers;
	size_t length = strlen(written->command->name);
	for (guint i = 0; wrappers && i < wrappers->len; i++) {
		const char *wrapper = wrappers->pdata[i];
		if (g_ascii_strncasecmp(wrapper, written->command->name, length) == 0 &&
		    wrapper[length] == ':')
			add_keyword_place(search, written, wrapper + length + 1, RANK_USERS_WORD);
	}
}

/* A wrapper without keywords may take libraries in a variable, in an empty argument or at the end.
 */
static void look_at_positions(Search *search, const CallText *written)
{
	const CmakeCommand *command = written->command;
	unsigned count = command->argument_count;
	for (unsigned i = 1; i < count; i++) {
		g_autofree char *variable = variable_of(&command->arguments[i]);
		if (variable && sounds_like_libraries(variable))
			add_variable_places(search, written->path, variable, RANK_GUESSED_KEYWORD);
		if (!*command->arguments[i].text)
			add_place(search, PLACE_JOINED, written->path,
			          (ArgumentList){ written->file, command, i, i + 1 }, NULL, RANK_LAST_ARGUMENT);
	}
	if (search->target->link_calls->len)
		add_place(search, PLACE_LIST, written->path,
		          (ArgumentList){ written->file, command, count, count }, NULL, RANK_LAST_ARGUMENT);
}

static void look_at_wrapper(Search *search, const Call *frame, const CallText *written)
{
	look_at_users_word(search, written);
	look_at_filled_lists(search, written);
	g_autoptr(GPtrArray) keywords =
		wrapper_keywords(search->view, search->scripts, search->target, frame);
	for (guint i = 0; i < MIN(keywords->len, MAX_GUESSED_KEYWORDS); i++) {
		if (search->item)
			search->respelling = wrapper_respelling(search->view->project, frame->command,
			                                        keywords->pdata[i], search->item);
		add_keyword_place(search, written, keywords->pdata[i], RANK_GUESSED_KEYWORD + (int)i);
	}
	search->respelling = (Respelling){ 0 };
	if (!keywords->len)
		look_at_positions(search, written);
}

/* A loop may link the static and the shared build of one library, which have the same needs. */
static bool serves_twins(const Search *search, const Call *call, const CallText *written)
{
	if (definition_around(written))
		return false;
	FOR_EACH (const Target *, twin, search->view->project->targets)
		FOR_EACH (const Call *, other, twin->link_calls)
			if (other->line == call->line && g_strcmp0(other->file, call->file) == 0 &&
			    twin != search->target && targets_are_twins(search->target, twin))
				return true;
	return false;
}

static void look_at_stack(Search *search, const Call *call)
{
	CallText written;
	for (const Call *frame = call; frame && !enters_file(frame); frame = frame->caller) {
		if (!scripts_find(search->scripts, frame, &written) || !written.command->argument_count ||
		    !(is_own_frame(&written, search->target) || serves_twins(search, frame, &written)))
			continue;
		search->penalty = condition_penalty(search, &written);
		/* A list in another folder is mostly someone else's addition to the target. */
		g_autofree char *folder = path_folder(written.path);
		search->penalty += g_str_equal(folder, search->target->folder) ? 0 : 8;
		if (g_str_equal(frame->command, "target_link_libraries"))
			look_at_builtin(search, &written);
		else if (frame != call)
			look_at_wrapper(search, frame, &written);
	}
	search->penalty = 0;
}

/* A wrapper or a loop may read a variable that no argument names. The target's present links show
 * which it is. */
static void look_at_variables(Search *search, const char *path)
{
	const CmakeFile *file = scripts_get(search->scripts, path);
	for (unsigned i = 0; file && i < file->command_count; i++) {
		const CmakeCommand *command = &file->commands[i];
		int named = filled_variable(command);
		for (unsigned at = named + 1; named >= 0 && at < command->argument_count; at++) {
			if (!find_link(search, command->arguments[at].text, &search->respelling) ||
			    definition_around(&(CallText){ path, file, command }))
				continue;
			const char *variable = command->arguments[named].text;
			bool telling = search->respelling.name || strcasestr(variable, search->target->name);
			add_variable_places(search, path, variable,
			                    telling ? RANK_TELLING_VARIABLE : RANK_ANY_VARIABLE);
			break;
		}
	}
	search->respelling = (Respelling){ 0 };
}

/* Where a loop makes the target, an earlier call may have noted its name and libraries down. */
static void look_at_registrations(Search *search)
{
	g_autoptr(GArray) calls = scripts_starting_with(search->scripts, search->target->name);
	for (guint i = 0; i < calls->len; i++) {
		const CallText *written = &g_array_index(calls, CallText, i);
		g_autoptr(GPtrArray) keywords =
			wrapper_keywords_by_name(search->scripts, written->command->name);
		look_at_users_word(search, written);
		if (g_str_has_prefix(written->command->name, "target_") ||
		    g_str_equal(written->command->name, "add_dependencies"))
			continue;
		look_at_filled_lists(search, written);
		for (guint k = 0; k < MIN(keywords->len, MAX_GUESSED_KEYWORDS); k++)
			add_keyword_place(search, written, keywords->pdata[k], RANK_GUESSED_KEYWORD + (int)k);
	}
}

static void look_off_the_stack(Search *search)
{
	CallText written;
	bool own = call_own_frame(search->scripts, search->target->call, search->target, &written);
	if (!own)
		look_at_registrations(search);
	const Call *outermost = search->target->call;
	while (outermost && outermost->caller)
		outermost = outermost->caller;
	if (own || outermost)
		look_at_variables(search, own ? written.path : outermost->file);
}

/* Above 0 where `target` is linked without keywords, below 0 where with them. */
static int plainness(const Target *target)
{
	FOR_EACH (const Call *, call, target->link_calls) {
		const char *second = call->arguments[0] ? call->arguments[1] : NULL;
		if (second && *second)
			return g_strv_contains((const char *[]){ "PRIVATE", "PUBLIC", "INTERFACE", NULL },
			                       second)
			           ? -1
			           : 1;
	}
	return 0;
}

/* CMake refuses both signatures on one target. A target with neither follows its neighbours. */
static const char *scope_for_new_command(const Search *search)
{
	const Target *target = search->target;
	if (target->type == TARGET_INTERFACE)
		return "INTERFACE";
	int near = 0, anywhere = 0;
	FOR_EACH (const Target *, other, search->view->project->targets) {
		int vote = other->type == TARGET_INTERFACE || other->imported ? 0 : plainness(other);
		anywhere += vote;
		near += g_str_equal(other->folder, target->folder) ? vote : 0;
	}
	int own = plainness(target);
	if ((own ? own : near ? near : anywhere) > 0)
		return NULL;
	return search->passed_on ? "PUBLIC" : "PRIVATE";
}

static void add_new_command_place(Search *search)
{
	CallText written;
	for (const Call *frame = search->target->call; frame; frame = frame->caller) {
		if (!scripts_find(search->scripts, frame, &written))
			continue;
		const char *word = search->target->name;
		if (is_own_frame(&written, search->target)) {
			if (written.command->argument_count && g_strcmp0(frame->arguments[0], word) == 0)
				word = written.command->arguments[0].text;
		} else {
			if (definition_around(&written))
				continue;
			written.command = block_end(written.file, loop_around(&written));
		}
		add_place(search, PLACE_COMMAND, written.path, whole(&written),
		          scope_for_new_command(search), RANK_NEW_COMMAND);
		g_array_index(search->places, LinkPlace, search->places->len - 1).target_word = word;
		return;
	}
}

static int compare_ranks(const void *left, const void *right)
{
	return ((const LinkPlace *)left)->rank - ((const LinkPlace *)right)->rank;
}

static void clear_place(void *data)
{
	g_free(((LinkPlace *)data)->name);
}

GArray *link_places_find(const ProjectView *view, Scripts *scripts, const Target *target,
                         const Target *library, bool passed_on)
{
	Search search = { view,
		              scripts,
		              target,
		              library,
		              library ? link_spelling(view->project, library) : NULL,
		              .passed_on = passed_on };
	search.places = g_array_new(false, false, sizeof(LinkPlace));
	g_array_set_clear_func(search.places, clear_place);
	look_at_stack(&search, target->call);
	FOR_EACH (const Call *, call, target->link_calls)
		look_at_stack(&search, call);
	look_off_the_stack(&search);
	add_new_command_place(&search);
	g_array_sort(search.places, compare_ranks);
	return search.places;
}
