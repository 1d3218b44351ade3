/* Archives, DLLs and the names in them. Other files would mostly fuzz libelf and LLVM's tools. */
#include "base/diff.h"
#include "report/shorten.h"
#include "symbols/archive.h"
#include "symbols/binary_reader.h"
#include "symbols/spelling.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool wants_some(const void *data, const char *symbol)
{
	(void)data;
	return strlen(symbol) % 2;
}

static void read_archive(char *bytes, size_t size, ArchiveFilter wanted)
{
	g_autoptr(GArray) members = archive_members(bytes, size, wanted, NULL, NULL);
	for (guint i = 0; members && i < members->len; i++) {
		const ArchiveMember *member = &g_array_index(members, ArchiveMember, i);
		g_assert_true(!member->bytes || member->size <= (size_t)(bytes + size - member->bytes));
	}
}

static void read_dll(const char *bytes, size_t size)
{
	g_autoptr(GArray) symbols = g_array_new(false, false, sizeof(BinarySymbol));
	g_autoptr(GStringChunk) strings = g_string_chunk_new(256);
	binary_read_pe(&(Binary){ .symbols = symbols, .strings = strings }, bytes, size, NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	g_autofree char *bytes = g_memdup2(data, size);
	read_dll(bytes, size);
	if (is_archive(bytes, size)) {
		read_archive(bytes, size, NULL);
		read_archive(bytes, size, wants_some);
	}
	g_autofree char *text = g_strndup(size ? bytes : "", size);
	g_autofree char *bare = spelling_bare(text);
	g_free(spelling_key(bare));
	g_ptr_array_unref(spelling_words(bare));
	g_free(fold_templates(text, 20));
	g_ptr_array_unref(diff_changes(text));
	return 0;
}
