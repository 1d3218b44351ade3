#include "cmake/syntax/splice.h"

#include "base/text.h"
#include "cmake/syntax/arguments.h"

#define MAX_INDENTATION 8 /* more is an alignment under the first argument */

static const char *text_of(const CmakeFile *file)
{
	return g_bytes_get_data(file->text, NULL);
}

static size_t line_start(const CmakeFile *file, size_t at)
{
	while (at > 0 && text_of(file)[at - 1] != '\n')
		at--;
	return at;
}

static size_t line_end(const CmakeFile *file, size_t at)
{
	return at + strcspn(text_of(file) + at, "\r\n");
}

static bool starts_line(const CmakeFile *file, size_t at)
{
	size_t start = line_start(file, at);
	return start + strspn(text_of(file) + start, " \t") == at;
}

/* Whether only blanks and a line comment follow. */
static bool ends_line(const CmakeFile *file, size_t at)
{
	const char *rest = text_of(file) + at + strspn(text_of(file) + at, " \t");
	bool bracket = g_str_has_prefix(rest, "#[") && rest[2 + strspn(rest + 2, "=")] == '[';
	return strchr("\r\n#", *rest) && !bracket;
}

/* A line break and the indentation of the line that holds `at`. */
static char *break_like(const CmakeFile *file, size_t at)
{
	const char *line = text_of(file) + line_start(file, at);
	return g_strdup_printf("%s%.*s", splice_line_break(file->text, at), (int)strspn(line, " \t"),
	                       line);
}

/* Where a new line goes: past a comment that ends this one. */
static size_t place_for_next_line(const CmakeFile *file, size_t at)
{
	return ends_line(file, at) ? line_end(file, at) : at;
}

bool cmake_is_keyword(const CmakeArgument *argument)
{
	const char *text = argument->text;
	return argument->form == ARGUMENT_UNQUOTED && g_ascii_isupper(text[0]) && text[1] &&
	       !text[strspn(text, G_CSET_A_2_Z G_CSET_DIGITS "_")];
}

/* Libraries such as GL and SDL2 look like keywords, but this command's own are known. */
static bool is_keyword_at(const CmakeCommand *command, unsigned index)
{
	const CmakeArgument *argument = &command->arguments[index];
	return g_str_equal(command->name, "target_link_libraries")
	           ? name_among(argument->text, SCOPE_KEYWORDS)
	           : cmake_is_keyword(argument);
}

static unsigned next_keyword(const CmakeCommand *command, unsigned from)
{
	while (from < command->argument_count && !is_keyword_at(command, from))
		from++;
	return from;
}

ArgumentList cmake_list_around(const CmakeFile *file, const CmakeCommand *command, unsigned at)
{
	/* The first argument names the target or the variable. */
	unsigned first = at;
	while (first > 1 && !is_keyword_at(command, first - 1))
		first--;
	return (ArgumentList){ file, command, first, next_keyword(command, at + 1) };
}

bool cmake_list_after(const CmakeFile *file, const CmakeCommand *command, const char *keyword,
                      ArgumentList *list)
{
	for (unsigned i = 0; i < command->argument_count; i++) {
		if (g_str_equal(command->arguments[i].text, keyword)) {
			*list = (ArgumentList){ file, command, i + 1, next_keyword(command, i + 1) };
			return true;
		}
	}
	return false;
}

/* What stands between the items of a list: a line break with its indentation, or a space. */
static char *separator_of(const ArgumentList *list)
{
	const CmakeArgument *arguments = list->command->arguments;
	if (list->first == list->end)
		return g_strdup(" ");
	for (unsigned i = list->first + 1; i < list->end; i++)
		if (arguments[i].line == arguments[i - 1].line)
			return g_strdup(" ");
	size_t last = arguments[list->end - 1].start;
	return starts_line(list->file, last) ? break_like(list->file, last) : g_strdup(" ");
}

/* For a list that is empty or not there yet: the layout of the command's last filled list. */
static char *separator_after_keyword(const CmakeFile *file, const CmakeCommand *command)
{
	for (unsigned i = command->argument_count; i-- > 1;) {
		const CmakeArgument *value = &command->arguments[i];
		if (is_keyword_at(command, i - 1) && !is_keyword_at(command, i))
			return starts_line(file, value->start) ? break_like(file, value->start) : g_strdup(" ");
	}
	return g_strdup(" ");
}

/* A line break and the indentation of an argument, as in the file's first indented list. */
static char *break_inside(const CmakeFile *file, const CmakeCommand *command)
{
	g_autofree char *outer = break_like(file, command->start);
	for (const CmakeCommand *near = file->commands; near < file->commands + file->command_count;
	     near++) {
		size_t last = near->argument_count ? near->arguments[near->argument_count - 1].start : 0;
		if (near->line == near->last_line || !last || !starts_line(file, last))
			continue;
		size_t own = near->start - line_start(file, near->start), start = line_start(file, last);
		if (last > start + own && last - start - own <= MAX_INDENTATION)
			return g_strdup_printf("%s%.*s", outer, (int)(last - start - own),
			                       text_of(file) + start + own);
	}
	return g_strconcat(outer, "  ", NULL);
}

/* As in "set(LIBS\n)", the parenthesis may wait on a line of its own. */
static char *separator_of_empty(const ArgumentList *list)
{
	const CmakeCommand *command = list->command;
	bool left_open = command->argument_count == list->end && list->end <= 2 &&
	                 starts_line(list->file, command->end - 1) &&
	                 command->arguments[list->end - 1].line == command->line;
	return left_open ? break_inside(list->file, command)
	                 : separator_after_keyword(list->file, command);
}

static void insert_after(GArray *splices, const CmakeFile *file, size_t at, const char *separator,
                         const char *text)
{
	size_t place = *separator == ' ' ? at : place_for_next_line(file, at);
	splices_add(splices, file, place, place, g_strconcat(separator, text, NULL));
}

static char *quoted_like(const ArgumentList *list, const char *item)
{
	bool all_quoted = list->end > list->first;
	for (unsigned i = list->first; i < list->end; i++)
		all_quoted = all_quoted && list->command->arguments[i].form == ARGUMENT_QUOTED;
	/* A quoted variable that is empty would be an empty item. */
	bool quote = (all_quoted && !g_str_has_suffix(item, "}")) || strpbrk(item, " ()#");
	return quote ? g_strdup_printf("\"%s\"", item) : g_strdup(item);
}

void cmake_add_item_after(GArray *splices, const ArgumentList *list, unsigned at, const char *item)
{
	g_autofree char *separator =
		list->first == list->end ? separator_of_empty(list) : separator_of(list);
	g_autofree char *written = quoted_like(list, item);
	insert_after(splices, list->file, list->command->arguments[at].end, separator, written);
}

/* What sorts together: names of one namespace, or files of one type. */
static char *family_of(const char *item)
{
	const char *colons = strstr(item, "::"), *dot = strrchr(item, '.');
	if (colons)
		return g_strndup(item, colons - item + 2);
	return g_strdup(dot ? dot : strpbrk(item, "$-") == item ? "$" : "");
}

/* Whether an argument changes what those after it mean. */
static bool governs_next(const char *text)
{
	return name_among(text, "debug optimized general -framework -Xlinker") ||
	       g_str_has_prefix(text, "-Wl,") || genex_count_open(text, 0);
}

/* The index of the argument before which `item` goes. */
static unsigned find_place(const ArgumentList *list, const char *item, bool line_each)
{
	g_autofree char *family = family_of(item);
	const CmakeArgument *arguments = list->command->arguments;
	unsigned relatives = 0, place = list->end;
	const char *previous = NULL;
	for (unsigned i = list->first; i < list->end; i++) {
		const char *text = arguments[i].text;
		if (governs_next(text))
			return list->end;
		g_autofree char *other = family_of(text);
		if (!g_str_equal(family, other))
			continue;
		if (previous && g_ascii_strcasecmp(previous, text) > 0 && strcmp(previous, text) > 0)
			return list->end;
		if (g_ascii_strcasecmp(text, item) < 0)
			place = i + 1;
		else if (!previous)
			place = i;
		previous = text;
		relatives++;
	}
	/* One bare name on a line shows no order. */
	bool shows_order = relatives > 1 || line_each || strstr(item, "::");
	return shows_order && *family != '$' ? place : list->end;
}

void cmake_add_items(GArray *splices, const ArgumentList *list, const GPtrArray *items)
{
	g_autofree char *separator = separator_of(list);
	FOR_EACH (const char *, item, items) {
		unsigned place = find_place(list, item, *separator != ' ');
		if (place > list->first || list->first == list->end) {
			cmake_add_item_after(splices, list, place - 1, item);
			continue;
		}
		size_t start = list->command->arguments[place].start;
		g_autofree char *written = quoted_like(list, item);
		splices_add(splices, list->file, start, start, g_strconcat(written, separator, NULL));
	}
}

void cmake_join_items(GArray *splices, const ArgumentList *list, unsigned at,
                      const GPtrArray *items)
{
	const CmakeArgument *argument = &list->command->arguments[at];
	g_autofree char *joined = strings_join(items, ";");
	const char *between = *argument->text ? ";" : "";
	if (argument->form == ARGUMENT_QUOTED)
		splices_add(splices, list->file, argument->end - 1, argument->end - 1,
		            g_strconcat(between, joined, NULL));
	else
		splices_add(splices, list->file, argument->start, argument->end,
		            g_strdup_printf("\"%s%s%s\"", argument->text, between, joined));
}

void cmake_add_keyword(GArray *splices, const CmakeFile *file, const CmakeCommand *command,
                       const char *keyword, const GPtrArray *items)
{
	const CmakeArgument *last = &command->arguments[command->argument_count - 1];
	const CmakeArgument *model = last;
	while (model > command->arguments && !is_keyword_at(command, model - command->arguments))
		model--;
	g_autofree char *before =
		starts_line(file, model->start) ? break_like(file, model->start) : g_strdup(" ");
	g_autofree char *between = separator_after_keyword(file, command);
	g_autoptr(GString) text = g_string_new(keyword);
	FOR_EACH (const char *, item, items) {
		g_autofree char *written = quoted_like(&(ArgumentList){ 0 }, item);
		g_string_append_printf(text, "%s%s", between, written);
	}
	insert_after(splices, file, last->end, before, text->str);
}

/* `command` is "name(arguments)". It takes the neighbour's letter case, and its space. */
static char *command_like(const CmakeFile *file, const CmakeCommand *neighbour, const char *command)
{
	const char *model = text_of(file) + neighbour->start;
	size_t length = strlen(neighbour->name);
	bool upper_case = g_ascii_isupper(model[0]) && g_ascii_isupper(model[length - 1]);

	gssize name_length = (gssize)strcspn(command, "(");
	g_autofree char *name =
		upper_case ? g_ascii_strup(command, name_length) : g_strndup(command, name_length);
	return g_strconcat(name, model[length] == ' ' ? " " : "", command + name_length, NULL);
}

void cmake_add_command(GArray *splices, const CmakeFile *file, const CmakeCommand *neighbour,
                       bool before, const char *name, const char *arguments)
{
	g_autofree char *command = g_strdup_printf("%s(%s)", name, arguments);
	g_autofree char *line = command_like(file, neighbour, command);
	g_autofree char *separator = break_like(file, neighbour->start);
	if (before)
		splices_add(splices, file, neighbour->start, neighbour->start,
		            g_strconcat(line, separator, NULL));
	else
		insert_after(splices, file, neighbour->end, separator, line);
}

/* One level of indentation, as in the file's first indented command. */
static char *block_indentation(const CmakeFile *file)
{
	for (unsigned i = 0; i < file->command_count; i++) {
		size_t start = file->commands[i].start;
		size_t line = line_start(file, start);
		if (start > line && start - line <= MAX_INDENTATION && starts_line(file, start))
			return g_strndup(text_of(file) + line, start - line);
	}
	return g_strdup("  ");
}

void cmake_add_commands(GArray *splices, const CmakeFile *file, const CmakeCommand *neighbour,
                        const char *condition, const GPtrArray *commands)
{
	g_autofree char *indentation = condition ? block_indentation(file) : g_strdup("");
	g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
	FOR_EACH (const char *, command, commands) {
		g_autofree char *line = command_like(file, neighbour, command);
		g_ptr_array_add(lines, g_strconcat(indentation, line, NULL));
	}

	if (condition) {
		g_autofree char *opener = g_strdup_printf("if(%s)", condition);
		g_ptr_array_insert(lines, 0, command_like(file, neighbour, opener));
		g_ptr_array_add(lines, command_like(file, neighbour, "endif()"));
	}

	g_autofree char *separator = break_like(file, neighbour->start);
	g_autofree char *text = strings_join(lines, separator);
	insert_after(splices, file, neighbour->end, separator, text);
}

void cmake_replace_argument(GArray *splices, const CmakeFile *file, const CmakeArgument *argument,
                            const char *text)
{
	splices_add(splices, file, argument->start, argument->end, g_strdup(text));
}

void cmake_remove_argument(GArray *splices, const CmakeFile *file, const CmakeArgument *argument)
{
	const char *text = text_of(file);
	size_t start = argument->start, end = argument->end;
	size_t blanks = strspn(text + end, " \t");
	if (!starts_line(file, start)) {
		while (g_ascii_isspace(text[start - 1]))
			start--;
	} else if (strchr("\r\n", text[end + blanks])) {
		start = line_start(file, start) - 1;
		start -= text[start - 1] == '\r';
		end += blanks;
	} else {
		end += blanks;
	}
	splices_add(splices, file, start, end, g_strdup(""));
}
