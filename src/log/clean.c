#include "log/clean.h"

#include "base/text.h"

#include <stdlib.h>

#define ESCAPE '\033'
#define MAX_NESTED_PREFIXES 6

typedef enum {
	PREFIX_PLAIN,
	PREFIX_STREAM,
	PREFIX_LANE,
	PREFIX_TEST,
	PREFIX_ERROR,
} PrefixMeaning;

/* In a shape, 9 is a number, ~ is any blanks, $ is a space or the line's end, @ is a name that
 * starts in lower case, and * is any text up to the shape's next character. Prefixes nest, as when
 * CI stamps what Docker prints. */
static const struct {
	const char *shape;
	PrefixMeaning meaning;
} prefixes[] = {
	{ "9-9-9T9:9:9.9Z 9O$", PREFIX_STREAM }, /* GitLab */
	{ "9-9-9T9:9:9.9Z 9E$", PREFIX_STREAM },
	{ "9-9-9T9:9:9.9Z 9O+", PREFIX_STREAM },
	{ "9-9-9T9:9:9.9Z 9E+", PREFIX_STREAM },
	{ "9-9-9T9:9:9.9Z$", PREFIX_PLAIN }, /* GitHub, Azure */
	{ "9-9-9T9:9:9Z$", PREFIX_PLAIN },
	{ "9-9-9T9:9:* ", PREFIX_PLAIN },
	{ "9-9-9 9:9:9$", PREFIX_PLAIN },
	{ "9-9-9 9:9:* ", PREFIX_PLAIN },
	{ "[9-9-9*]$", PREFIX_PLAIN },            /* Jenkins, Buildkite */
	{ "[9:9:9]*\t~[Step *]$", PREFIX_PLAIN }, /* TeamCity */
	{ "[9:9:9]$", PREFIX_PLAIN },
	{ "(9:9:9)$", PREFIX_PLAIN }, /* Bazel */
	{ "[9:9:9.9]$", PREFIX_PLAIN },
	{ "9:9:9$", PREFIX_PLAIN },
	{ "9:9:9.9$", PREFIX_PLAIN },
	{ "section_start:9:* ", PREFIX_PLAIN }, /* GitLab */
	{ "section_end:9:* ", PREFIX_PLAIN },
	{ "##[error]", PREFIX_ERROR },
	{ "::error::", PREFIX_ERROR },
	{ "##[*]", PREFIX_PLAIN },
	{ "~#9$", PREFIX_PLAIN },      /* BuildKit's step */
	{ "9.9$", PREFIX_PLAIN },      /* BuildKit's seconds */
	{ "Step #9: ", PREFIX_PLAIN }, /* Cloud Build */
	{ "Step #9 - \"*\": ", PREFIX_PLAIN },
	{ "[9.9s]$", PREFIX_PLAIN },   /* colcon */
	{ "[~9s]$", PREFIX_PLAIN },    /* Open Build Service */
	{ "[~+9 ms]$", PREFIX_PLAIN }, /* Flutter */
	{ "~9>", PREFIX_LANE },        /* MSBuild, Visual Studio */
	{ "~9:9>", PREFIX_LANE },
	{ "~[CMake]$", PREFIX_PLAIN },
	{ "~[@]$", PREFIX_PLAIN }, /* Visual Studio Code, Ant, a parallel branch of Jenkins */
	{ "~@>$", PREFIX_PLAIN },  /* Nix */
	{ "@~|$", PREFIX_PLAIN },  /* Compose */
	{ ">$", PREFIX_PLAIN },    /* a quotation in a paste */
	{ "9:$", PREFIX_TEST },    /* ctest -V */
	{ "DEBUG util.py:9:  ", PREFIX_PLAIN }, /* mock */
	{ "DEBUG: ", PREFIX_PLAIN },
	{ "[INFO]$", PREFIX_PLAIN },   /* Maven */
	{ "~C/C++: ", PREFIX_PLAIN },  /* Gradle */
	{ "npm ERR!$", PREFIX_PLAIN }, /* node-gyp */
	{ "npm error$", PREFIX_PLAIN },
	{ "~cargo:warning=", PREFIX_PLAIN },
	{ "~│ │$", PREFIX_PLAIN }, /* rattler-build */
	{ "|$", PREFIX_PLAIN },    /* BitBake */
	{ TEXT_BOM, PREFIX_PLAIN },
};

/* A dot is part of a name only in a version, which keeps file names out. */
static const char *skip_name(const char *text)
{
	while (g_ascii_isalnum(*text) || *text == '-' || *text == '_' ||
	       (*text == '.' && g_ascii_isdigit(text[1])))
		text++;
	return text;
}

/* The end of the shape at the start of `text`, or NULL. */
static const char *skip_shape(const char *text, const char *shape)
{
	for (; *shape; shape++) {
		if (*shape == '9') {
			if (!g_ascii_isdigit(*text))
				return NULL;
			while (g_ascii_isdigit(*text))
				text++;
		} else if (*shape == '@') {
			if (!g_ascii_islower(*text))
				return NULL;
			text = skip_name(text);
		} else if (*shape == '~') {
			while (*text == ' ')
				text++;
		} else if (*shape == '$') {
			if (*text && *text++ != ' ')
				return NULL;
		} else if (*shape == '*') {
			text = strchrnul(text, shape[1]);
			if (!*text && shape[1] == ' ')
				return text;
		} else if (*text++ != *shape) {
			return NULL;
		}
	}
	return text;
}

/* `gh run view --log` puts the job and the step before GitHub's stamp. */
static const char *skip_job_columns(const char *text)
{
	const char *stamp = skip_shape(text, "*\t*\t");
	if (!stamp)
		return text;

	stamp += text_bom_length(stamp);
	if (!skip_shape(stamp, "9-9-9T"))
		return text;
	return stamp;
}

static bool take_prefix(LogLine *line)
{
	/* Most shapes can be ruled out by their first character. */
	char first = *line->text;
	if (g_ascii_isdigit(first))
		first = '9';

	for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
		const char *shape = prefixes[i].shape;
		if (*shape != '~' && *shape != '@' && *shape != first)
			continue;
		const char *end = skip_shape(line->text, shape);
		if (!end)
			continue;

		if (prefixes[i].meaning == PREFIX_LANE) {
			line->lane = strtoul(line->text, NULL, 10);
			line->margin = end - line->text;
		}

		if (prefixes[i].meaning == PREFIX_STREAM) {
			char *letter;
			line->stream = 2 * strtoul(strchr(line->text, ' '), &letter, 10) + 1;
			line->stream += *letter == 'E';
			line->continues = letter[1] == '+';
		}

		if (prefixes[i].meaning == PREFIX_TEST)
			line->test = strtoul(line->text, NULL, 10);
		if (prefixes[i].meaning == PREFIX_ERROR)
			line->flagged = true;
		line->text = end;
		return true;
	}
	return false;
}

/* `at` is just past the escape character. */
static const char *skip_escape(const char *at, const char *end)
{
	static const char jenkins_note[] = "[8mha:";
	if (at == end)
		return at;
	size_t left = end - at;
	if (left > strlen(jenkins_note) && memcmp(at, jenkins_note, strlen(jenkins_note)) == 0) {
		const char *next = memchr(at, ESCAPE, left);
		return next ? next : end;
	}

	char type = *at++;
	if (type == '[') {
		while (at < end && *at >= ' ' && *at < '@')
			at++;
	} else if (type == ']' || type == '_') { /* a link, or Buildkite's stamp */
		while (at < end && *at != '\a' && *at != ESCAPE)
			at++;
		return at;
	} else if (type != '(') {
		return at;
	}
	return at < end ? at + 1 : at;
}

static void append_without_controls(GString *buffer, const char *at, const char *end)
{
	while (at < end) {
		const char *plain = at;
		while (at < end && ((unsigned char)*at >= ' ' || *at == '\t'))
			at++;
		g_string_append_len(buffer, plain, at - plain);
		if (at < end && *at++ == ESCAPE)
			at = skip_escape(at, end);
	}
}

void log_clean(const char *raw, size_t length, GString *buffer, LogLine *line)
{
	g_string_truncate(buffer, 0);
	append_without_controls(buffer, raw, raw + length);
	if (!g_utf8_validate_len(buffer->str, buffer->len, NULL)) {
		g_autofree char *valid = g_utf8_make_valid(buffer->str, buffer->len);
		g_string_assign(buffer, valid);
	}

	*line = (LogLine){ .text = skip_job_columns(buffer->str),
		               .whole = buffer->str,
		               .number = line->number };
	line->whole += text_bom_length(line->whole);
	for (int depth = 0; depth < MAX_NESTED_PREFIXES && !line->continues; depth++)
		if (!take_prefix(line))
			break;
	line->length = buffer->str + buffer->len - line->text;
}
