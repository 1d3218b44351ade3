#include "log/decode.h"

#include <errno.h>
#include <uchardet.h>

#define NO_CONVERTER ((GIConv)-1)

enum {
	SAMPLE_BYTES = 32 << 10,
	SAMPLE_REPEATS = 8,
	STRIDE = 64,
};

struct Decoder {
	GIConv converter;
	bool given, known;
	GString *waiting; /* the sample for uchardet, or the start of a character */
};

Decoder *decoder_new(const char *encoding, GError **error)
{
	GIConv converter = encoding ? g_iconv_open("UTF-8", encoding) : NO_CONVERTER;
	if (encoding && converter == NO_CONVERTER) {
		fail(error, ERROR_INPUT, "unknown encoding \"%s\"; `iconv -l` lists the names", encoding);
		return NULL;
	}

	Decoder *decoder = g_new(Decoder, 1);
	*decoder = (Decoder){ converter, encoding != NULL, encoding != NULL, g_string_new(NULL) };
	return decoder;
}

void decoder_free(Decoder *decoder)
{
	if (decoder->converter != NO_CONVERTER)
		g_iconv_close(decoder->converter);
	g_string_free(decoder->waiting, true);
	g_free(decoder);
}

/* To uchardet, a terminal's codes rule out every multi-byte encoding, and an emoji rules out UTF-8.
 */
static void blank_decorations(char *sample, size_t length)
{
	for (size_t i = 0; i < length; i++)
		if (sample[i] == '\033' || sample[i] == '\016' || sample[i] == '\017')
			sample[i] = ' ';
		else if (length - i >= 4 && memcmp(sample + i, "\xf0\x9f", 2) == 0)
			memset(sample + i, ' ', 4);
}

/* Line by line, it can make up its mind before a damaged character. */
static void feed_lines(uchardet_t detector, const char *at, const char *end)
{
	for (const char *next; at < end; at = next) {
		const char *feed = memchr(at, '\n', end - at);
		next = feed ? feed + 1 : end;
		uchardet_handle_data(detector, at, next - at);
	}
}

static void detect(Decoder *decoder)
{
	size_t length = MIN(decoder->waiting->len, SAMPLE_BYTES);
	g_autofree char *sample = g_memdup2(decoder->waiting->str, length);
	const char *last_feed = length == SAMPLE_BYTES ? memrchr(sample, '\n', length) : NULL;
	blank_decorations(sample, length);
	uchardet_t detector = uchardet_new();

	/* It distrusts a handful of characters, which is all that many logs have. */
	for (int i = 0; i < SAMPLE_REPEATS; i++)
		feed_lines(detector, sample, last_feed ? last_feed + 1 : sample + length);

	uchardet_data_end(detector);
	const char *name = uchardet_get_charset(detector);
	if (*name && !g_str_equal(name, "UTF-8") && !g_str_equal(name, "ASCII"))
		decoder->converter = g_iconv_open("UTF-8", name);
	decoder->known = true;
	uchardet_delete(detector);
}

/* Leaves an unfinished character waiting. */
static void convert_waiting(Decoder *decoder, GString *into)
{
	GString *waiting = decoder->waiting;
	if (decoder->converter == NO_CONVERTER) {
		g_string_append_len(into, waiting->str, waiting->len);
		g_string_truncate(waiting, 0);
	}

	char *in = waiting->str;
	size_t left = waiting->len;
	while (left) {
		char buffer[4096], *out = buffer;
		size_t room = sizeof buffer;
		bool stopped = g_iconv(decoder->converter, &in, &left, &out, &room) == (gsize)-1;
		int why = errno;
		g_string_append_len(into, buffer, out - buffer);
		if (!stopped || why == E2BIG)
			continue;
		if (why == EINVAL || !left)
			break;

		g_string_append_c(into, '?');
		in++;
		left--;
	}
	g_string_erase(waiting, 0, waiting->len - left);
}

static size_t skip_ascii(const GString *text, size_t at)
{
	for (; text->len - at >= STRIDE; at += STRIDE) {
		uint64_t words[STRIDE / sizeof(uint64_t)], bits = 0;
		memcpy(words, text->str + at, STRIDE);
#pragma GCC unroll 8
		for (size_t i = 0; i < G_N_ELEMENTS(words); i++)
			bits |= words[i];
		if (bits & 0x8080808080808080)
			break;
	}
	while (at < text->len && !(text->str[at] & 0x80))
		at++;
	return at;
}

void decoder_take(Decoder *decoder, GString *text, size_t start)
{
	if (decoder->known && decoder->converter == NO_CONVERTER)
		return;

	/* Gigabytes of ASCII may come first, which tell uchardet nothing. */
	if (!decoder->known && !decoder->waiting->len)
		start = skip_ascii(text, start);
	g_string_append_len(decoder->waiting, text->str + start, text->len - start);
	g_string_truncate(text, start);
	if (!decoder->known && decoder->waiting->len >= SAMPLE_BYTES)
		detect(decoder);
	if (decoder->known)
		convert_waiting(decoder, text);
}

void decoder_finish(Decoder *decoder, GString *text)
{
	if (!decoder->known && decoder->waiting->len)
		detect(decoder);
	convert_waiting(decoder, text);
	g_string_truncate(decoder->waiting, 0);
	if (decoder->given)
		return;

	if (decoder->converter != NO_CONVERTER)
		g_iconv_close(decoder->converter);
	decoder->converter = NO_CONVERTER;
	decoder->known = false;
}
