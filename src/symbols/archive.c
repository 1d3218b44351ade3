#include "symbols/archive.h"

#include <ar.h>

#define THIN_MAGIC "!<thin>\n"
#define BSD_NAME "#1/"

typedef struct {
	char *start;
	size_t size;
} Span;

typedef struct {
	Span file, long_names, index;
	size_t index_width; /* of the index's big-endian numbers */
	bool thin;
} Archive;

typedef struct {
	char name[sizeof(((struct ar_hdr *)NULL)->ar_name) + 1];
	Span content;
	bool is_table; /* an index or the list of long names */
	size_t next;
} Entry;

bool is_archive(const char *bytes, size_t size)
{
	return size >= SARMAG &&
	       (memcmp(bytes, ARMAG, SARMAG) == 0 || memcmp(bytes, THIN_MAGIC, SARMAG) == 0);
}

static bool read_entry(const Archive *archive, size_t offset, Entry *entry)
{
	struct ar_hdr header;
	if (offset > archive->file.size || archive->file.size - offset < sizeof header)
		return false;
	memcpy(&header, archive->file.start + offset, sizeof header);
	if (memcmp(header.ar_fmag, ARFMAG, sizeof header.ar_fmag) != 0)
		return false;

	header.ar_fmag[0] = '\0'; /* ends ar_size, which comes just before */
	const char *size = (const char *)&header + offsetof(struct ar_hdr, ar_size);
	offset += sizeof header;
	*entry = (Entry){ .content = { archive->file.start + offset, strtoull(size, NULL, 10) } };
	memcpy(entry->name, header.ar_name, sizeof header.ar_name);
	g_strchomp(entry->name);
	entry->is_table = entry->name[0] == '/' && !g_ascii_isdigit(entry->name[1]);
	size_t stored = archive->thin && !entry->is_table ? 0 : entry->content.size;
	entry->next = offset + stored + stored % 2;
	return stored <= archive->file.size - offset;
}

/* Reads the tables at the start, and leaves `*offset` at the first member. */
static void read_tables(Archive *archive, size_t *offset)
{
	for (Entry entry; read_entry(archive, *offset, &entry) && entry.is_table;
	     *offset = entry.next) {
		bool wide = g_str_equal(entry.name, "/SYM64/");
		if (g_str_equal(entry.name, "//")) {
			archive->long_names = entry.content;
		} else if (!archive->index_width && (wide || g_str_equal(entry.name, "/"))) {
			archive->index = entry.content;
			archive->index_width = wide ? 8 : 4;
		}
	}
}

static char *member_name(const Archive *archive, Entry *entry)
{
	if (g_str_has_prefix(entry->name, BSD_NAME) && !archive->thin) {
		size_t length = strtoull(entry->name + strlen(BSD_NAME), NULL, 10);
		length = MIN(length, entry->content.size);
		char *name = g_strndup(entry->content.start, length);
		entry->content = (Span){ entry->content.start + length, entry->content.size - length };
		return name;
	}

	Span name = { entry->name, strlen(entry->name) };
	size_t offset = entry->name[0] == '/' ? strtoull(entry->name + 1, NULL, 10) : SIZE_MAX;
	if (offset < archive->long_names.size)
		name = (Span){ archive->long_names.start + offset,
			           MIN(archive->long_names.size - offset, PATH_MAX) };

	size_t length = 0;
	while (length < name.size && name.start[length] && name.start[length] != '\n')
		length++;
	return g_strndup(name.start, length - (length && name.start[length - 1] == '/'));
}

static bool add_member(const Archive *archive, size_t *offset, GArray *members)
{
	Entry entry;
	if (!read_entry(archive, *offset, &entry))
		return false;

	*offset = entry.next;
	ArchiveMember member = { .name = member_name(archive, &entry) };
	member.bytes = archive->thin ? NULL : entry.content.start;
	member.size = entry.content.size;
	g_array_append_val(members, member);
	return true;
}

static size_t index_number(const Archive *archive, size_t position)
{
	size_t number = 0;
	for (size_t i = 0; i < archive->index_width; i++)
		number = number << 8 | (guchar)archive->index.start[position * archive->index_width + i];
	return number;
}

/* The index is a count, that many offsets of members, and that many names. Without `wanted` it
 * only shows whether members are missing from the end. */
static bool add_indexed_members(const Archive *archive, ArchiveFilter wanted, const void *data,
                                GArray *members)
{
	size_t room = archive->index.size / archive->index_width;
	size_t count = room ? index_number(archive, 0) : 0;
	if (count >= room)
		return false;

	const char *name = archive->index.start + (count + 1) * archive->index_width;
	const char *end = archive->index.start + archive->index.size;
	g_autoptr(GHashTable) added = g_hash_table_new(NULL, NULL);
	for (size_t i = 1; i <= count; i++) {
		const char *name_end = memchr(name, '\0', end - name);
		size_t offset = index_number(archive, i);
		if (!name_end || offset >= archive->file.size)
			return false;
		if (wanted && wanted(data, name) && g_hash_table_add(added, GSIZE_TO_POINTER(offset)) &&
		    !add_member(archive, &offset, members))
			return false;
		name = name_end + 1;
	}
	return true;
}

static void member_clear(void *member)
{
	g_free(((ArchiveMember *)member)->name);
}

GArray *archive_members(char *bytes, size_t size, ArchiveFilter wanted, const void *data,
                        GError **error)
{
	Archive archive = { .file = { bytes, size }, .thin = memcmp(bytes, THIN_MAGIC, SARMAG) == 0 };
	size_t offset = SARMAG;
	read_tables(&archive, &offset);
	g_autoptr(GArray) members = g_array_new(false, false, sizeof(ArchiveMember));
	g_array_set_clear_func(members, member_clear);
	bool whole = !archive.index_width || add_indexed_members(&archive, wanted, data, members);
	while (whole && offset < size && !(wanted && archive.index_width))
		whole = add_member(&archive, &offset, members);
	if (!whole) {
		fail(error, ERROR_INPUT, "the archive is cut short or damaged");
		return NULL;
	}
	return g_steal_pointer(&members);
}
