#include "cli/masked_copy.h"

#include "cli/output_copy.h"
#include "secrets/mask.h"

#include <unistd.h>

#define PIECE_BYTES 65536

/* The masker does not see what is inside a terminal's escape codes, such as a link's address. */
static bool has_known_value(FILE *log)
{
	g_autofree char *line = NULL;
	size_t room = 0;

	fseeko(log, 0, SEEK_SET);
	for (ssize_t length; (length = getline(&line, &room, log)) > 0;)
		if (memchr(line, '\033', length) && secrets_have_value(line, length))
			return true;
	return false;
}

/* A log that lies in memory is read into `bytes`, which must outlast the result. */
static MaskedLog *open_masked(FILE *log, GString *bytes, GError **error)
{
	size_t size = log_file_size(log);
	int descriptor = fileno(log);
	if (descriptor >= 0) {
		lseek(descriptor, 0, SEEK_SET);
		return masked_log_open(dup(descriptor), NULL, error);
	}

	g_string_set_size(bytes, size);
	return masked_log_open_bytes(bytes->str, fread(bytes->str, 1, size, log), error);
}

/* A log that cannot be read may hold anything. */
static bool may_have_secret(FILE *log)
{
	g_autoptr(GString) bytes = g_string_new(NULL);
	g_autoptr(MaskedLog) masked = open_masked(log, bytes, NULL);
	if (!masked)
		return true;

	char piece[PIECE_BYTES];
	gssize length;
	do
		length = masked_log_read(masked, piece, sizeof piece, NULL);
	while (length > 0 && !masked_log_had_secret(masked));

	return length < 0 || masked_log_had_secret(masked) || has_known_value(log);
}

FILE *masked_copy_of(FILE *log)
{
	if (!may_have_secret(log))
		return NULL;

	g_autoptr(GError) error = NULL;
	g_autoptr(GString) bytes = g_string_new(NULL);
	g_autoptr(MaskedLog) masked = open_masked(log, bytes, &error);

	OutputCopy copy = output_copy_new();
	char piece[PIECE_BYTES];
	for (gssize length;
	     masked && (length = masked_log_read(masked, piece, sizeof piece, &error)) > 0;)
		output_copy_add(&copy, piece, length);

	if (error) {
		g_autofree char *notice = g_strdup_printf("buildlens: %s\n", error->message);
		output_copy_add(&copy, notice, strlen(notice));
	}
	return output_copy_finish(&copy);
}
