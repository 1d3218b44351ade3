/* Gives the rules each message as the one line that its tool printed. Two things break that.
 *
 * A console wraps MSBuild's long lines at its width:
 *
 *     conn.obj : error LNK2019: unresolved external symbol frame_encode referenced in
 *      function send [C:\b\net.vcxproj]
 *
 * A line of about a console's width is therefore held back. If the held lines and the next one
 * together end in a project's name, they are passed on joined, and otherwise one by one.
 *
 * A paste into a web form turns line breaks into spaces. A line with two signs that each stand at
 * most once in a real line is split wherever a tool's line is known to start or end. */
#include "log/rejoin.h"

#include "log/clean.h"

enum {
	NARROWEST_CONSOLE = 78,
	WIDEST_CONSOLE = 400,
	MAX_PIECES = 64,
	CONSOLE_WIDTH_STEP = 40, /* usual consoles have 80, 120 or 160 columns */
};

typedef struct {
	GRegex *msvc_head;  /* of a message that MSBuild may wrap */
	GRegex *own_line;   /* what a tool says at most once in a line */
	GRegex *line_break; /* ends with the space that was a line break */
} Patterns;

struct LogRejoiner {
	LogLineTaker take;
	void *data;
	const Patterns *patterns;
	GArray *held; /* of LogLine, which own their text */
	GString *buffer;
};

#define PROGRESS "\\[ *\\d+(?:/\\d+|%)\\] "
#define MAKE_FAILURE "(?:mingw32-|g)?make(?:\\[\\d+\\])?: \\*\\*\\* "
#define STAMP "\\d{4}-\\d\\d-\\d\\dT[\\d:.]+Z "
#define DRIVE_PATH "[A-Za-z]:[\\\\/][^:*?\"<>|]{1,260}?"
#define CTEST_RESULT "\\d+/\\d+ Test +#"

/* A line that has two of these is several lines. */
static const char *const own_line_signs[] = {
	"(?:^| )(?:" PROGRESS "|" MAKE_FAILURE "|" STAMP "|" CTEST_RESULT ")",
	"(?:^| )(?:FAILED: |ninja: (?:build stopped|error)|collect2: |jom: |NMAKE : )",
	"(?:^| )(?:CMake Error|-- Configuring (?:incomplete|done)|>>> referenced by )",
	"\\d\\)?: (?:fatal )?(?:error|note)(?: [A-Z]+\\d+)?: ",
	" error LNK\\d+: |: undefined reference to |, referenced from:|: linker command failed",
	NULL,
};

/* What a line begins with. */
static const char *const line_starts[] = {
	PROGRESS,
	MAKE_FAILURE,
	STAMP,
	CTEST_RESULT,
	"FAILED: |ninja: |collect2(?:\\.exe)?: |jom: |NMAKE : |LINK : |>>> |: && |##\\[",
	"CMake (?:Error|Warning)|-- [A-Z]|Call Stack \\(|Undefined symbols for |nv(?:cc|link) "
	"(?:fatal|error)",
	"In file included from |compilation terminated|\\d+ \\| |\"[^\"]{1,2000}\", referenced from:",
	"\\d+>(?:[A-Za-z]:|---|\\S+\\.obj | \\[CMake)|\\w+Error: ",
	"(?<!from )\\S{1,400}:\\d+:\\d+: ",
	"(?<![^'’]: |> |from |\\* )\\S{1,400}(?::\\d+(?:: |：)|:\\(\\.\\w|\\.o\\)?: [Ii]n "
	"f|\\.(?:c|cc|cpp|h): In )",
	DRIVE_PATH "(?:\\(\\d+(?:,\\d+)?\\) ?:|\\.(?:exe|dll|cc|cpp) : )",
	"(?<!: )\\S{1,400}\\.(?:obj\\)?|exe|dll) : ",
	"(?<!: )\\S{0,400}(?:\\bld(?:\\.\\w+)?|lld-link|mold|clang\\S{0,5}|[gc]\\+\\+|cc1plus): ",
	NULL,
};

/* What a line ends with. */
static const char *const line_ends[] = {
	"\\] (?:Building \\w+ object|Linking \\w+ (?:executable|\\w+ library)|Built target) \\S+",
	"proj\\]|\\] (?:Error|Fehler) \\d+|with the following output:|&& :|-- FAILED\\.| ------",
	NULL,
};

static GRegex *compile(const char *pattern)
{
	return g_regex_new(pattern, G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
}

static void *compile_patterns(G_GNUC_UNUSED void *unused)
{
	static Patterns patterns;
	g_autofree char *signs = g_strjoinv("|", (char **)own_line_signs);
	g_autofree char *starts = g_strjoinv("|", (char **)line_starts);
	g_autofree char *ends = g_strjoinv("|", (char **)line_ends);
	g_autofree char *breaks = g_strdup_printf("(?:%s) (?!\\(ignored)| (?=%s)", ends, starts);
	patterns.msvc_head = compile(
		": (?:[\\w ]{1,20} )?(?:error|warning) ?(?:[A-Z]+\\d+)? ?:| (?:C|LNK|MSB)\\d{4} ?:");
	patterns.own_line = compile(signs);
	patterns.line_break = compile(breaks);
	return &patterns;
}

static void clear_held_line(void *line)
{
	g_free((char *)((LogLine *)line)->whole);
}

LogRejoiner *log_rejoiner_new(LogLineTaker take, void *data)
{
	static GOnce once = G_ONCE_INIT;
	LogRejoiner *rejoiner = g_new(LogRejoiner, 1);
	*rejoiner = (LogRejoiner){ take, data, g_once(&once, compile_patterns, NULL),
		                       g_array_new(false, false, sizeof(LogLine)), g_string_new(NULL) };
	g_array_set_clear_func(rejoiner->held, clear_held_line);
	return rejoiner;
}

void log_rejoiner_free(LogRejoiner *rejoiner)
{
	g_array_unref(rejoiner->held);
	g_string_free(rejoiner->buffer, true);
	g_free(rejoiner);
}

static bool is_run_together(const LogRejoiner *rejoiner, const LogLine *line)
{
	if (line->length < NARROWEST_CONSOLE)
		return false;

	g_autoptr(GMatchInfo) match = NULL;
	if (!g_regex_match_full(rejoiner->patterns->own_line, line->text, line->length, 0, 0, &match,
	                        NULL))
		return false;
	return g_match_info_next(match, NULL);
}

static void pass_on(LogRejoiner *rejoiner, const LogLine *line)
{
	if (!is_run_together(rejoiner, line)) {
		rejoiner->take(line, rejoiner->data);
		return;
	}

	g_autoptr(GMatchInfo) match = NULL;
	g_regex_match_full(rejoiner->patterns->line_break, line->text, line->length, 0, 0, &match,
	                   NULL);
	for (int start = 0, end; start < (int)line->length; start = end) {
		end = (int)line->length;
		if (g_match_info_matches(match)) {
			g_match_info_fetch_pos(match, 0, NULL, &end);
			g_match_info_next(match, NULL);
		}
		LogLine piece = { .number = line->number };
		log_clean(line->text + start, end - start, rejoiner->buffer, &piece);
		rejoiner->take(&piece, rejoiner->data);
	}
}

void log_rejoiner_flush(LogRejoiner *rejoiner)
{
	for (guint i = 0; i < rejoiner->held->len; i++)
		pass_on(rejoiner, &g_array_index(rejoiner->held, LogLine, i));
	g_array_set_size(rejoiner->held, 0);
}

static long columns(const LogLine *line)
{
	return line->margin + g_utf8_strlen(line->text, line->length);
}

static bool has_head(const LogRejoiner *rejoiner, const char *text)
{
	return g_regex_match(rejoiner->patterns->msvc_head, text, 0, NULL);
}

static bool starts_with_drive(const char *text)
{
	text += strspn(text, " ");
	return g_ascii_isalpha(text[0]) && text[1] == ':' && text[2] == '\\';
}

/* Passes on the held lines and `last` as one, if they are a wrapped message. Only the project's
 * name in brackets shows for sure where such a message ends. */
static bool join_held(LogRejoiner *rejoiner, const LogLine *last)
{
	LogLine joined = g_array_index(rejoiner->held, LogLine, 0);
	size_t indent = joined.margin + strspn(joined.text, " ");
	long width = columns(&joined);

	g_autoptr(GString) text = g_string_new(joined.text);
	for (guint i = 1; i <= rejoiner->held->len; i++) {
		const LogLine *piece = last;
		if (i < rejoiner->held->len)
			piece = &g_array_index(rejoiner->held, LogLine, i);
		g_string_append(text, piece->text + MIN(indent, strspn(piece->text, " ")));
	}
	if (!g_str_has_suffix(text->str, "proj]") || !has_head(rejoiner, text->str))
		return false;

	/* A last line with "error C1234:" is a message of its own, unless the wrap fell before that. */
	if (has_head(rejoiner, last->text)) {
		bool usual_width = width % CONSOLE_WIDTH_STEP == 0 || (width + 1) % CONSOLE_WIDTH_STEP == 0;
		if (!usual_width || starts_with_drive(last->text) || has_head(rejoiner, joined.text))
			return false;
	}

	joined.whole = text->str;
	joined.text = text->str;
	joined.length = text->len;
	rejoiner->take(&joined, rejoiner->data);
	g_array_set_size(rejoiner->held, 0);
	return true;
}

void log_rejoiner_add(LogRejoiner *rejoiner, const LogLine *line)
{
	if (!line->length)
		return;

	/* A line with a lane, such as "3>", starts a message. */
	GArray *held = rejoiner->held;
	bool may_continue = held->len && !line->lane;
	if (may_continue && g_str_has_suffix(line->text, "]")) {
		if (join_held(rejoiner, line))
			return;
	}

	bool could_wrap = line->length + line->margin >= NARROWEST_CONSOLE &&
	                  line->length <= WIDEST_CONSOLE && !g_str_has_suffix(line->text, "proj]");
	if (!could_wrap) {
		log_rejoiner_flush(rejoiner);
		pass_on(rejoiner, line);
		return;
	}

	/* The pieces of one message are all as wide as the console. */
	bool continues = false;
	if (may_continue && held->len < MAX_PIECES) {
		long difference = columns(line) - columns(&g_array_index(held, LogLine, 0));
		continues = ABS(difference) <= 1;
	}
	if (!continues)
		log_rejoiner_flush(rejoiner);

	LogLine copy = *line;
	copy.whole = g_strdup(line->whole);
	copy.text = copy.whole + (line->text - line->whole);
	g_array_append_val(held, copy);
}
