/* Where would the project's authors have written one more library for this target?
 *
 * Large projects rarely call target_link_libraries themselves. They call wrappers of their own, and
 * no wrapper's name is built in here. But the model has the stack of calls behind the target and
 * behind each of its links. Each frame that is written for this target alone may hold the list, and
 * the libraries that the target links already show which of its arguments that is.
 *
 *     set(NET_DEPS util)
 *     cc_library(net SRCS conn.c DEPS ${NET_DEPS})
 *
 * The stack of `net` is add_library() inside cc_library(). The inner frame serves every caller and
 * is passed over. For the outer one, wrapper_keywords.c finds that DEPS takes libraries. The places
 * for a new link are then, with their ranks:
 *
 *     30  in set(NET_DEPS ...), since the list under DEPS is nothing but that variable
 *     40  under DEPS, after ${NET_DEPS}
 *     80  in a new target_link_libraries(net ...) below the call
 *
 * A wrong guess costs time and does no harm: links.c keeps an edit only if the model then changes
 * as it was meant to. */
#include "cmake/edit/link_places.h"

#include "base/files.h"
#include "base/text.h"
#include "cmake/edit/link_search.h"
#include "cmake/edit/verify.h"
#include "cmake/edit/wrapper_keywords.h"

#define MAX_GUESSED_KEYWORDS 4

/* A call of target_link_libraries itself. */
static void look_at_builtin(LinkSearch *search, const CallText *written)
{
	if (places_add_scoped(search, written, NULL, RANK_FILLED_LIST))
		return;

	ArgumentList libraries = arguments_of(written, 1, written->command->argument_count);
	places_add_list(search, written->path, libraries, NULL, RANK_FILLED_LIST);
}

/* A wrapper may keep the project's libraries in one list, and those from outside in another. */
static bool holds_same_sort(const LinkSearch *search, const ArgumentList *list)
{
	bool adding_own = search->library != NULL;
	for (unsigned i = list->first; i < list->end; i++) {
		Respelling respelling;
		const Item *link = places_find_link(search, list->command->arguments[i].text, &respelling);
		if (!link)
			continue;

		const Target *linked = project_find_target(search->view->project, link->value);
		bool is_own = linked && !linked->imported;
		if (is_own == adding_own)
			return true;
	}
	return false;
}

/* Among positional arguments, what stands before and after the libraries is something else. */
static ArgumentList run_of_links(const LinkSearch *search, ArgumentList list, unsigned first)
{
	list.first = first;
	while (list.end > first + 1) {
		const char *last = list.command->arguments[list.end - 1].text;
		Respelling respelling;
		if (*last == '$' || places_find_link(search, last, &respelling))
			break;
		list.end--;
	}
	return list;
}

static int rank_filled_list(const LinkSearch *search, const ArgumentList *list, const Item *link)
{
	int rank = RANK_FILLED_LIST;
	if (link->scope != SCOPE_PRIVATE)
		rank += PENALTY_NOT_PRIVATE;
	if (search->respelling.name)
		rank += PENALTY_RESPELLED;
	if (!holds_same_sort(search, list))
		rank += PENALTY_OTHER_SORT;
	return rank;
}

/* The lists of a wrapper's call in which the target's present links are written. */
static void look_at_filled_lists(LinkSearch *search, const CallText *written)
{
	const CmakeCommand *command = written->command;
	for (unsigned i = 1; i < command->argument_count; i++) {
		const char *text = command->arguments[i].text;
		bool joined = strchr(text, ';') != NULL;
		g_autofree char *first_item = g_strndup(text, strcspn(text, ";"));
		const Item *link = places_find_link(search, first_item, &search->respelling);
		/* The respelling borrows its word and reads only the start of it. `first_item` is about to
		 * be freed, and the whole argument starts in the same way. */
		search->respelling.word = text;
		if (!link || (search->passed_on && link->scope == SCOPE_PRIVATE))
			continue;

		ArgumentList list = cmake_list_around(written->file, command, i);
		list = places_extend_list(search, list);
		int rank = rank_filled_list(search, &list, link);
		if (g_str_equal(command->arguments[list.first - 1].text, "DEPENDS"))
			rank += PENALTY_MAY_ONLY_ORDER;

		const CmakeArgument *before = &command->arguments[list.first - 1];
		const char *keyword = NULL;
		if (cmake_is_keyword(before))
			keyword = before->text;
		else
			list = run_of_links(search, list, i);

		int list_rank = joined ? rank + PENALTY_BESIDE_JOINED : rank;
		places_add(search, PLACE_LIST, written->path, list, keyword, list_rank);

		/* A positional parameter may take all the libraries as one argument. */
		if (!keyword || joined)
			places_add(search, PLACE_JOINED, written->path, arguments_of(written, i, i + 1),
			           keyword, rank + PENALTY_INSIDE_ARGUMENT);

		i = list.end - 1; /* go on after this list */
	}
	search->respelling = (Respelling){ 0 };
}

static void add_keyword_place(LinkSearch *search, const CallText *written, const char *keyword,
                              int rank)
{
	/* Of "LINK_LIBS PUBLIC", the call may have the first word with any scope, or with none. */
	g_autofree char *first_word = g_strndup(keyword, strcspn(keyword, " "));
	const CmakeCommand *command = written->command;
	ArgumentList list;
	bool has_list = cmake_list_after(written->file, command, first_word, &list);
	if (has_list && list.first == list.end && list.end < command->argument_count &&
	    places_scope_suits(search, command->arguments[list.end].text) &&
	    name_among(command->arguments[list.end].text, "PUBLIC PRIVATE INTERFACE")) {
		list.first++;
		list.end = cmake_list_around(written->file, command, list.end).end;
	}

	if (has_list)
		places_add_list(search, written->path, list, first_word, rank);
	else
		places_add(search, PLACE_KEYWORD, written->path, whole_command(written), keyword, rank);
}

/* What the user said with --wrapper command:KEYWORD. */
static void look_at_users_word(LinkSearch *search, const CallText *written)
{
	if (!search->view->wrappers)
		return;

	const char *command = written->command->name;
	size_t length = strlen(command);
	FOR_EACH (const char *, wrapper, search->view->wrappers)
		if (g_ascii_strncasecmp(wrapper, command, length) == 0 && wrapper[length] == ':')
			add_keyword_place(search, written, wrapper + length + 1, RANK_USERS_WORD);
}

/* Without keywords, libraries may go in a variable, in an empty argument or at the end. */
static void look_at_positions(LinkSearch *search, const CallText *written)
{
	const CmakeCommand *command = written->command;
	unsigned count = command->argument_count;
	for (unsigned i = 1; i < count; i++) {
		g_autofree char *variable = variable_of(&command->arguments[i]);
		if (variable && sounds_like_libraries(variable))
			places_add_variable(search, written->path, variable, RANK_GUESSED_KEYWORD);

		if (!*command->arguments[i].text)
			places_add(search, PLACE_JOINED, written->path, arguments_of(written, i, i + 1), NULL,
			           RANK_LAST_ARGUMENT);
	}

	if (search->target->link_calls->len)
		places_add(search, PLACE_LIST, written->path, arguments_of(written, count, count), NULL,
		           RANK_LAST_ARGUMENT);
}

static void look_at_wrapper(LinkSearch *search, const Call *frame, const CallText *written)
{
	look_at_users_word(search, written);
	look_at_filled_lists(search, written);

	g_autoptr(GPtrArray) keywords =
		wrapper_keywords(search->view, search->scripts, search->target, frame);
	for (guint i = 0; i < MIN(keywords->len, MAX_GUESSED_KEYWORDS); i++) {
		const char *keyword = keywords->pdata[i];
		if (search->item)
			search->respelling =
				wrapper_respelling(search->view->project, frame->command, keyword, search->item);
		add_keyword_place(search, written, keyword, RANK_GUESSED_KEYWORD + (int)i);
	}
	search->respelling = (Respelling){ 0 };

	if (!keywords->len)
		look_at_positions(search, written);
}

/* A loop may link the static and the shared build of one library, which have the same needs. */
static bool serves_twins(const LinkSearch *search, const Call *call, const CallText *written)
{
	if (definition_around(written))
		return false;

	FOR_EACH (const Target *, twin, search->view->project->targets) {
		FOR_EACH (const Call *, other, twin->link_calls) {
			bool same_line = other->line == call->line && g_strcmp0(other->file, call->file) == 0;
			if (same_line && twin != search->target && targets_are_twins(search->target, twin))
				return true;
		}
	}
	return false;
}

/* `call` is the built-in command that made the target, or one that gave it links. */
static void look_at_stack(LinkSearch *search, const Call *call)
{
	for (const Call *frame = call; frame && !call_enters_file(frame); frame = frame->caller) {
		CallText written;
		if (!scripts_find(search->scripts, frame, &written) || !written.command->argument_count)
			continue;
		if (!call_is_for_target(&written, search->target) && !serves_twins(search, frame, &written))
			continue;

		search->penalty = places_condition_penalty(search, &written);
		g_autofree char *folder = path_folder(written.path);
		if (!g_str_equal(folder, search->target->folder))
			search->penalty += PENALTY_OTHER_FOLDER;

		if (g_str_equal(frame->command, "target_link_libraries"))
			look_at_builtin(search, &written);
		else if (frame != call)
			look_at_wrapper(search, frame, &written);
	}
	search->penalty = 0;
}

/* A wrapper or a loop may read a variable that no argument names. The target's present links show
 * which it is. */
static void look_at_variables(LinkSearch *search, const char *path)
{
	const CmakeFile *file = scripts_get(search->scripts, path);
	if (!file)
		return;

	for (unsigned i = 0; i < file->command_count; i++) {
		const CmakeCommand *command = &file->commands[i];
		int name_at = command_filled_variable(command);
		if (name_at < 0 || definition_around(&(CallText){ path, file, command }))
			continue;

		const char *variable = command->arguments[name_at].text;
		for (unsigned at = name_at + 1; at < command->argument_count; at++) {
			if (!places_find_link(search, command->arguments[at].text, &search->respelling))
				continue;

			int rank = RANK_ANY_VARIABLE;
			if (search->respelling.name || strcasestr(variable, search->target->name))
				rank = RANK_TELLING_VARIABLE;
			places_add_variable(search, path, variable, rank);
			break;
		}
	}
	search->respelling = (Respelling){ 0 };
}

/* Where a loop makes the target, an earlier call may have noted its name and libraries down. */
static void look_at_registrations(LinkSearch *search)
{
	g_autoptr(GArray) calls = scripts_starting_with(search->scripts, search->target->name);
	for (guint i = 0; i < calls->len; i++) {
		const CallText *written = &g_array_index(calls, CallText, i);
		const char *command = written->command->name;
		look_at_users_word(search, written);
		if (g_str_has_prefix(command, "target_") || g_str_equal(command, "add_dependencies"))
			continue;

		look_at_filled_lists(search, written);

		g_autoptr(GPtrArray) keywords = wrapper_keywords_by_name(search->scripts, command);
		for (guint k = 0; k < MIN(keywords->len, MAX_GUESSED_KEYWORDS); k++)
			add_keyword_place(search, written, keywords->pdata[k], RANK_GUESSED_KEYWORD + (int)k);
	}
}

static void look_off_the_stack(LinkSearch *search)
{
	const Call *frame = search->target->call;
	CallText written;
	if (call_own_frame(search->scripts, frame, search->target, &written)) {
		look_at_variables(search, written.path);
		return;
	}

	look_at_registrations(search);
	if (!frame)
		return;

	while (frame->caller)
		frame = frame->caller;
	look_at_variables(search, frame->file);
}

static void drop_unguarded_places(LinkSearch *search)
{
	for (guint i = search->places->len; i-- > 0;) {
		const LinkPlace *place = &g_array_index(search->places, LinkPlace, i);
		CallText written = { place->path, place->list.file, place->list.command };
		if (!guard_holds_at(search->scripts, search->view->project, search->target, search->guard,
		                    &written))
			g_array_remove_index(search->places, i);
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

GArray *link_places_find(const ProjectView *view, Scripts *scripts, const LinkRequest *request,
                         const Target *library)
{
	const Target *target = request->target;
	LinkSearch search = {
		.view = view,
		.scripts = scripts,
		.target = target,
		.library = library,
		.passed_on = request->passed_on,
		.last = request->last,
		.guard = request->guard,
		.places = g_array_new(false, false, sizeof(LinkPlace)),
	};
	g_array_set_clear_func(search.places, clear_place);
	if (library)
		search.item = link_spelling(view->project, library);

	look_at_stack(&search, target->call);
	FOR_EACH (const Call *, call, target->link_calls)
		look_at_stack(&search, call);
	look_off_the_stack(&search);
	if (search.guard)
		drop_unguarded_places(&search);
	places_add_new_command(&search);

	g_array_sort(search.places, compare_ranks);
	return search.places;
}
