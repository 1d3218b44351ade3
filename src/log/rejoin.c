/* Gives the rules each message as the one line that its tool printed. Three things break that.
 *
 * GitLab cuts a line where the runner's buffer ended, and marks the rest with a "+".
 *
 * A console or an editor wraps long lines. Only the lines around show that, so a few are held back
 * for wraps.c to look at.
 *
 * A paste into a web form turns line breaks into spaces. A line with two signs that each stand at
 * most once in a real line is split wherever a tool's line is known to start or end. */
#include "log/rejoin.h"

#include "log/clean.h"
#include "log/wraps.h"

enum {
	SHORTEST_RUN_TOGETHER = 78,
	MAX_HELD_BYTES = 256 << 10,
};

typedef struct {
	GRegex *own_line;   /* what a tool says at most once in a line */
	GRegex *line_break; /* ends with the space that was a line break */
	GRegex *cut_place;  /* a line's end inside "file:line:column" */
} Patterns;

struct LogRejoiner {
	LogLineTaker take;
	void *data;
	const Patterns *patterns;
	GPtrArray *pieces; /* of Piece: a few that were passed on, and from `next` those that wait */
	guint next;
	size_t held_bytes;
	GString *joined, *buffer;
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
	patterns.own_line = compile(signs);
	patterns.line_break = compile(breaks);
	patterns.cut_place = compile("\\.[A-Za-z]\\w*:[\\d:]*$");
	return &patterns;
}

LogRejoiner *log_rejoiner_new(LogLineTaker take, void *data)
{
	static GOnce once = G_ONCE_INIT;
	LogRejoiner *rejoiner = g_new(LogRejoiner, 1);
	*rejoiner = (LogRejoiner){
		.take = take,
		.data = data,
		.patterns = g_once(&once, compile_patterns, NULL),
		.pieces = g_ptr_array_new_with_free_func((GDestroyNotify)piece_free),
		.joined = g_string_new(NULL),
		.buffer = g_string_new(NULL),
	};
	return rejoiner;
}

void log_rejoiner_free(LogRejoiner *rejoiner)
{
	g_ptr_array_unref(rejoiner->pieces);
	g_string_free(rejoiner->joined, true);
	g_string_free(rejoiner->buffer, true);
	g_free(rejoiner);
}

static bool is_run_together(const LogRejoiner *rejoiner, const LogLine *line)
{
	if (line->length < SHORTEST_RUN_TOGETHER)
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

/* Passes on the lines whose ends are known. */
static void pass_on_waiting(LogRejoiner *rejoiner, bool is_all)
{
	GPtrArray *pieces = rejoiner->pieces;
	while (rejoiner->next < pieces->len) {
		guint count = wraps_join(pieces, rejoiner->next, is_all, rejoiner->joined);
		if (!count)
			return;

		const Piece *first = pieces->pdata[rejoiner->next];
		LogLine line = first->line;
		if (count > 1) {
			line.whole = rejoiner->joined->str;
			line.text = rejoiner->joined->str;
			line.length = rejoiner->joined->len;
		}
		if (line.length)
			pass_on(rejoiner, &line);

		for (; count; count--, rejoiner->next++)
			rejoiner->held_bytes -= ((Piece *)pieces->pdata[rejoiner->next])->line.length;
	}
}

void log_rejoiner_flush(LogRejoiner *rejoiner)
{
	pass_on_waiting(rejoiner, true);
	g_ptr_array_set_size(rejoiner->pieces, 0);
	rejoiner->next = 0;
}

/* The waiting line that `line` is the rest of, or NULL. */
static Piece *continued_piece(const LogRejoiner *rejoiner, const LogLine *line)
{
	for (guint i = rejoiner->pieces->len; line->continues && i-- > rejoiner->next;) {
		Piece *piece = rejoiner->pieces->pdata[i];
		if (piece->line.stream == line->stream)
			return piece->line.overwritten ? NULL : piece;
	}
	return NULL;
}

/* A wrap inside "main.c:166: error" leaves "166: ", which reads like the prefix of `ctest -V`. */
static bool starts_with_cut_place(const LogRejoiner *rejoiner, const LogLine *line)
{
	const GPtrArray *pieces = rejoiner->pieces;
	if (!line->test || !pieces->len)
		return false;
	if (line->whole + strspn(line->whole, "0123456789") + strlen(": ") != line->text)
		return false;

	const Piece *above = pieces->pdata[pieces->len - 1];
	return !above->line.test &&
	       g_regex_match(rejoiner->patterns->cut_place, above->line.text, 0, NULL);
}

void log_rejoiner_add(LogRejoiner *rejoiner, const LogLine *line)
{
	LogLine uncut = *line;
	if (starts_with_cut_place(rejoiner, line)) {
		uncut.length += line->text - line->whole;
		uncut.text = line->whole;
		uncut.test = 0;
		line = &uncut;
	}

	Piece *continued = continued_piece(rejoiner, line);
	if (continued)
		piece_append(continued, line);
	else
		g_ptr_array_add(rejoiner->pieces, piece_new(line));

	rejoiner->held_bytes += line->length;
	if (rejoiner->held_bytes > MAX_HELD_BYTES) {
		log_rejoiner_flush(rejoiner);
		return;
	}

	pass_on_waiting(rejoiner, false);
	if (rejoiner->next >= 2 * WRAP_CONTEXT_LINES) {
		guint forgotten = rejoiner->next - WRAP_CONTEXT_LINES;
		g_ptr_array_remove_range(rejoiner->pieces, 0, forgotten);
		rejoiner->next -= forgotten;
	}
}
