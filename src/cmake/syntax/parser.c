#include "cmake/syntax/parser.h"

#include "base/text.h"
#include "cmake/syntax/blocks.h"

#define MAX_FILE_BYTES (8 << 20) /* its arguments may take twenty times as much */

typedef struct {
	CmakeFile *file;
	const char *start, *at, *end;
	unsigned line;
	GString *scratch;
} Parser;

static void complain(Parser *parser, unsigned line, const char *what)
{
	if (parser->file->problem)
		return;
	g_autofree char *problem = g_strdup_printf("line %u: %s", line, what);
	parser->file->problem = g_string_chunk_insert(parser->file->strings, problem);
}

static void advance_to(Parser *parser, const char *place)
{
	for (; parser->at < place; parser->at++)
		parser->line += *parser->at == '\n';
}

static void skip_line(Parser *parser)
{
	const char *line_end = memchr(parser->at, '\n', parser->end - parser->at);
	parser->at = line_end ? line_end : parser->end;
}

static bool is_name_character(char c)
{
	return g_ascii_isalnum(c) || c == '_';
}

/* CMake reads CRLF as LF, inside arguments too. */
static const char *keep_text(Parser *parser, const char *from, const char *to)
{
	if (!memchr(from, '\r', to - from))
		return g_string_chunk_insert_len(parser->file->strings, from, to - from);
	g_string_truncate(parser->scratch, 0);
	for (const char *at = from; at < to; at++)
		if (*at != '\r' || at + 1 == to || at[1] != '\n')
			g_string_append_c(parser->scratch, *at);
	return g_string_chunk_insert(parser->file->strings, parser->scratch->str);
}

/* bracket_open ::= '[' '='* '['    Gives its length, or 0. */
static size_t bracket_open_length(const char *at, const char *end)
{
	if (at == end || *at != '[')
		return 0;
	const char *last = at + 1;
	while (last < end && *last == '=')
		last++;
	return last < end && *last == '[' ? last + 1 - at : 0;
}

/* Moves past the bracket that opens here, and returns where its content ends. */
static const char *skip_bracket(Parser *parser, size_t length)
{
	size_t run = 0; /* how much of the closing bracket has been seen */
	for (const char *at = parser->at + length; at < parser->end; at++) {
		if (*at == ']' && run == length - 1) {
			advance_to(parser, at + 1);
			return at + 1 - length;
		}

		if (*at == ']')
			run = 1;
		else if (run && *at == '=')
			run++;
		else
			run = 0;
	}

	complain(parser, parser->line, "a bracket is not closed");
	advance_to(parser, parser->end);
	return parser->end;
}

/* separation ::= (space | newline | '#' bracket | '#' <the rest of the line>)* */
static void skip_separation(Parser *parser)
{
	while (parser->at < parser->end) {
		char c = *parser->at;
		if (c == '#') {
			size_t bracket = bracket_open_length(++parser->at, parser->end);
			if (bracket)
				skip_bracket(parser, bracket);
			else
				skip_line(parser);
		} else if (c == ' ' || c == '\t' || c == '\r' || c == '\n') {
			parser->line += c == '\n';
			parser->at++;
		} else {
			return;
		}
	}
}

/* bracket_argument ::= bracket_open newline? <anything> bracket_close */
static const char *read_bracket(Parser *parser, size_t length)
{
	const char *content = parser->at + length;
	const char *text = keep_text(parser, content, skip_bracket(parser, length));
	if (*text == '\n')
		text++;
	return text;
}

/* quoted_argument ::= '"' (<any but \ and "> | '\' <any>)* '"' */
static const char *read_quoted(Parser *parser)
{
	const char *content = parser->at + 1;
	const char *at = content;
	while (at < parser->end && *at != '"') {
		if (*at == '\\' && at + 1 < parser->end)
			at++;
		at++;
	}

	if (at == parser->end) {
		complain(parser, parser->line, "a quote is not closed");
		advance_to(parser, at);
	} else {
		advance_to(parser, at + 1);
	}
	return keep_text(parser, content, at);
}

/* element ::= '$(' name ')' | '\' <any but newline> | <any but space and ()#"\>
 * Gives its length, or 0. */
static size_t element_length(const char *at, const char *end)
{
	if (at == end)
		return 0;
	if (*at == '$' && at + 1 < end && at[1] == '(') {
		const char *last = at + 2;
		while (last < end && is_name_character(*last))
			last++;
		return last < end && *last == ')' ? last + 1 - at : 1;
	}
	if (*at == '\\')
		return at + 1 < end && at[1] != '\n' && at[1] != '\0' ? 2 : 0;
	return strchr(" \t\r\n()#\"", *at) ? 0 : 1;
}

/* legacy_quote ::= '"' (element | space)* '"'    as in -DNAME="a b". Gives its length, or 0. */
static size_t legacy_quote_length(const char *at, const char *end)
{
	if (at == end || *at != '"')
		return 0;

	for (const char *last = at + 1; last < end;) {
		if (*last == '"')
			return last + 1 - at;
		size_t length = *last == ' ' || *last == '\t' ? 1 : element_length(last, end);
		if (!length)
			break;
		last += length;
	}
	return 0;
}

/* unquoted_argument ::= '(' | ')' | element (element | legacy_quote)* */
static const char *read_unquoted(Parser *parser)
{
	const char *from = parser->at;
	for (size_t length = 1; length; parser->at += length) {
		length = element_length(parser->at, parser->end);
		if (!length)
			length = legacy_quote_length(parser->at, parser->end);
	}

	if (parser->at == from) {
		if (*from != '(' && *from != ')')
			complain(parser, parser->line, "a stray character is among the arguments");
		parser->at++;
	}
	return keep_text(parser, from, parser->at);
}

static CmakeArgument read_argument(Parser *parser)
{
	CmakeArgument argument = { .start = parser->at - parser->start, .line = parser->line };
	size_t bracket = bracket_open_length(parser->at, parser->end);
	if (bracket) {
		argument.form = ARGUMENT_BRACKET;
		argument.text = read_bracket(parser, bracket);
	} else if (*parser->at == '"') {
		argument.form = ARGUMENT_QUOTED;
		argument.text = read_quoted(parser);
	} else {
		argument.form = ARGUMENT_UNQUOTED;
		argument.text = read_unquoted(parser);
	}
	argument.end = parser->at - parser->start;
	return argument;
}

/* arguments ::= (separation | argument | '(' arguments ')')*    up to and past the closing ')' */
static bool read_arguments(Parser *parser)
{
	size_t depth = 0;
	for (skip_separation(parser); parser->at < parser->end; skip_separation(parser)) {
		if (*parser->at == ')' && depth == 0) {
			parser->at++;
			return true;
		}
		if (*parser->at == ')')
			depth--;
		else if (*parser->at == '(')
			depth++;

		CmakeArgument argument = read_argument(parser);
		g_array_append_val(parser->file->arguments, argument);
	}
	return false;
}

/* command ::= name space* '(' arguments ')' */
static void read_command(Parser *parser, GArray *commands)
{
	CmakeCommand command = { .start = parser->at - parser->start, .line = parser->line };
	g_string_truncate(parser->scratch, 0);
	while (parser->at < parser->end && is_name_character(*parser->at))
		g_string_append_c(parser->scratch, g_ascii_tolower(*parser->at++));
	while (parser->at < parser->end && (*parser->at == ' ' || *parser->at == '\t'))
		parser->at++;
	if (!parser->scratch->len || parser->at == parser->end || *parser->at != '(') {
		complain(parser, command.line, "expected a command and its opening parenthesis");
		skip_line(parser);
		return;
	}
	parser->at++;
	command.name = g_string_chunk_insert_const(parser->file->strings, parser->scratch->str);

	GArray *arguments = parser->file->arguments;
	guint first = arguments->len;
	if (!read_arguments(parser)) {
		complain(parser, command.line, "a parenthesis is not closed");
		g_array_set_size(arguments, first);
		return;
	}

	command.argument_count = arguments->len - first;
	command.end = parser->at - parser->start;
	command.last_line = parser->line;
	g_array_append_val(commands, command);
}

/* Skips a byte order mark, or all of a file that is not to be read. */
static void start_reading(Parser *parser)
{
	size_t length = parser->end - parser->at;
	if (length > MAX_FILE_BYTES) {
		complain(parser, 1, "the file is larger than 8 MiB");
		parser->at = parser->end;
	} else if (length >= 3 && !memcmp(parser->at, TEXT_BOM, 3)) {
		parser->at += 3;
	} else if (length >= 2 &&
	           (!memcmp(parser->at, "\xff\xfe", 2) || !memcmp(parser->at, "\xfe\xff", 2))) {
		complain(parser, 1, "the file is UTF-16, which CMake does not read");
		parser->at = parser->end;
	}
}

CmakeFile *cmake_parse(GBytes *text)
{
	size_t length;
	const char *bytes = g_bytes_get_data(text, &length);
	if (!bytes) {
		bytes = "";
		length = 0;
	}

	CmakeFile *file = g_new0(CmakeFile, 1);
	file->text = g_bytes_ref(text);
	file->strings = g_string_chunk_new(MIN(length + 1, 2048));
	file->arguments = g_array_sized_new(false, false, sizeof(CmakeArgument), 1);

	g_autoptr(GString) scratch = g_string_new(NULL);
	Parser parser = { file, bytes, bytes, bytes + length, 1, scratch };
	GArray *commands = g_array_new(false, false, sizeof(CmakeCommand));
	start_reading(&parser);
	for (skip_separation(&parser); parser.at < parser.end; skip_separation(&parser))
		read_command(&parser, commands);

	file->command_count = commands->len;
	file->commands = (CmakeCommand *)g_array_free(commands, false);
	const CmakeArgument *next = (const CmakeArgument *)file->arguments->data;
	for (unsigned i = 0; i < file->command_count; i++) {
		file->commands[i].arguments = next;
		next += file->commands[i].argument_count;
	}
	file->steps = blocks_pair(file);
	return file;
}

void cmake_file_free(CmakeFile *file)
{
	g_bytes_unref(file->text);
	g_free(file->commands);
	g_free(file->steps);
	g_string_chunk_free(file->strings);
	g_array_unref(file->arguments);
	g_free(file);
}
