#include "diagnose/transcript.h"

enum {
	MAX_KEPT_LINES = 40000,
	MAX_LINE_BYTES = 600,
	LINES_ABOVE = 24,
	LINES_BELOW = 16,
};

void transcript_init(Transcript *transcript)
{
	*transcript = (Transcript){ g_ptr_array_new_with_free_func(g_free), 0 };
}

void transcript_add(Transcript *transcript, int64_t number, const char *text)
{
	size_t length = strnlen(text, MAX_LINE_BYTES);
	while (length && (text[length] & 0xc0) == 0x80)
		length--;
	TranscriptLine *line = g_malloc(sizeof *line + length + sizeof "...");
	line->number = number;
	line->routine = false;
	line->known = false;
	memcpy(line->text, text, length);
	g_strlcpy(line->text + length, text[length] ? "..." : "", sizeof "...");
	if (transcript->lines->len >= transcript->kept + 2 * LINES_ABOVE)
		g_ptr_array_remove_range(transcript->lines, transcript->kept, LINES_ABOVE);
	g_ptr_array_add(transcript->lines, line);
}

TranscriptLine *transcript_last(const Transcript *transcript)
{
	return transcript->lines->pdata[transcript->lines->len - 1];
}

int transcript_keep(Transcript *transcript)
{
	if (!transcript->lines->len || transcript->lines->len > MAX_KEPT_LINES)
		return -1;
	transcript->kept = transcript->lines->len + LINES_BELOW;
	return (int)transcript->lines->len - 1;
}

char *transcript_quote(const Transcript *transcript, int first, int last)
{
	TranscriptLine **lines = (TranscriptLine **)transcript->lines->pdata;
	last = MIN(last, (int)transcript->lines->len - 1);
	size_t indent = SIZE_MAX;
	for (int i = first; i <= last; i++)
		indent = MIN(indent, strspn(lines[i]->text, " "));
	GString *quote = g_string_new(NULL);
	for (int i = first; i <= last; i++)
		g_string_append_printf(quote, "%s%s", i > first ? "\n" : "", lines[i]->text + indent);
	return g_string_free(quote, false);
}
