#include "log/decode.h"

#include "base/text.h"

#include <errno.h>
#include <unicode/ucsdet.h>

#define NO_CONVERTER ((GIConv)-1)

enum {
	SAMPLE_BYTES = 32 << 10,
	LONGEST_CHARACTER = 4,
	NO_EVIDENCE = 10, /* ICU's confidence in an encoding that the bytes merely do not rule out */
	STRIDE = 64,
};

struct Decoder {
	GIConv converter;
	bool given, known;
	GString *waiting; /* the sample for ICU, or the start of a character */
};

/* Windows writes its own superset of Shift JIS, in which a path's backslash is no yen sign. */
static GIConv open_converter(const char *encoding)
{
	g_autofree char *name = g_ascii_strup(encoding, -1);
	return g_iconv_open("UTF-8", name_among(name, "SHIFT_JIS SHIFT-JIS SJIS") ? "CP932" : name);
}

Decoder *decoder_new(const char *encoding, GError **error)
{
	GIConv converter = encoding ? open_converter(encoding) : NO_CONVERTER;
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

static void detect(Decoder *decoder)
{
	const char *sample = decoder->waiting->str, *valid_end;
	size_t length = MIN(decoder->waiting->len, SAMPLE_BYTES);
	decoder->known = true;

	/* UTF-8 needs no converting. The sample's last character may be cut. */
	g_utf8_validate_len(sample, length, &valid_end);
	if (sample + length - valid_end < LONGEST_CHARACTER)
		return;

	UErrorCode status = U_ZERO_ERROR;
	UCharsetDetector *detector = ucsdet_open(&status);
	ucsdet_setText(detector, sample, (int32_t)length, &status);
	const UCharsetMatch *match = ucsdet_detect(detector, &status);
	if (match && ucsdet_getConfidence(match, &status) > NO_EVIDENCE)
		decoder->converter = open_converter(ucsdet_getName(match, &status));
	ucsdet_close(detector);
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

	/* Gigabytes of ASCII may come first, which tell ICU nothing. */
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
