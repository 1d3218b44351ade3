#include "base/splice.h"

static void clear_splice(void *data)
{
	g_free(((Splice *)data)->text);
}

GArray *splices_new(void)
{
	GArray *splices = g_array_new(false, false, sizeof(Splice));
	g_array_set_clear_func(splices, clear_splice);
	return splices;
}

void splices_add(GArray *splices, const void *file, size_t start, size_t end, char *text)
{
	Splice splice = { file, start, end, text };
	g_array_append_val(splices, splice);
}

static int compare_starts(const void *left, const void *right)
{
	size_t a = (*(const Splice *const *)left)->start;
	size_t b = (*(const Splice *const *)right)->start;
	return (a > b) - (a < b);
}

/* Empty bytes may have no data at all. */
static const char *text_of(GBytes *bytes)
{
	return g_bytes_get_size(bytes) ? g_bytes_get_data(bytes, NULL) : "";
}

GString *splices_apply(const GArray *splices, const void *file, GBytes *original)
{
	g_autoptr(GPtrArray) ordered = g_ptr_array_new();
	for (guint i = 0; i < splices->len; i++) {
		Splice *splice = &g_array_index(splices, Splice, i);
		if (splice->file == file)
			g_ptr_array_add(ordered, splice);
	}
	g_ptr_array_sort(ordered, compare_starts); /* GLib's sort is stable */

	size_t size = g_bytes_get_size(original);
	const char *text = text_of(original);
	GString *result = g_string_new(NULL);
	size_t copied = 0;
	FOR_EACH (const Splice *, splice, ordered) {
		if (splice->start > copied)
			g_string_append_len(result, text + copied, splice->start - copied);
		g_string_append(result, splice->text);
		copied = MAX(copied, splice->end);
	}

	return g_string_append_len(result, text + copied, size - copied);
}

const char *splice_line_break(GBytes *original, size_t at)
{
	size_t size = g_bytes_get_size(original);
	const char *text = text_of(original);
	const char *feed = memchr(text + at, '\n', size - at);
	if (!feed)
		feed = memrchr(text, '\n', at);

	if (feed && feed > text && feed[-1] == '\r')
		return "\r\n";
	return "\n";
}
