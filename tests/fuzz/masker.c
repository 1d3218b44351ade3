/* Whatever the bytes, masking keeps each line's number, leaves sound text, and takes a planted
 * token and a known value out of the line below them. */
#include "secrets/mask.h"

#define TOKEN_TAIL "Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7Zq7"
#define KNOWN_VALUE "Xw4 known value"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static size_t count_line_feeds(const char *text, size_t length)
{
	size_t count = 0;
	for (size_t i = 0; i < length; i++)
		count += text[i] == '\n';
	return count;
}

static void check_text(const char *text)
{
	g_autofree char *masked = secrets_mask(text);
	g_assert_cmpuint(count_line_feeds(masked, strlen(masked)), ==,
	                 count_line_feeds(text, strlen(text)));
	g_assert_true(g_utf8_validate(masked, -1, NULL) || !g_utf8_validate(text, -1, NULL));

	const char *last_line = strrchr(masked, '\n');
	g_assert_null(strstr(last_line, TOKEN_TAIL));
	g_assert_null(strstr(last_line, KNOWN_VALUE));
}

static void check_log(const uint8_t *bytes, size_t length)
{
	g_autoptr(MaskedLog) log = masked_log_open_bytes(bytes, length, NULL);
	char piece[257];
	while (log && masked_log_read(log, piece, sizeof piece, NULL) > 0)
		continue;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
	secrets_add_value(KNOWN_VALUE);

	g_autofree char *start = g_strndup((const char *)bytes, length);
	g_autofree char *text = g_strconcat(start, "\nsaid ghp_" TOKEN_TAIL " and " KNOWN_VALUE, NULL);
	check_text(text);
	g_free(secrets_mask_source(start));
	check_log(bytes, length);
	return 0;
}
