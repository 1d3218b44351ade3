/* The header and the exports of a Windows DLL or program. llvm-readobj takes a file whose end is
 * missing, does not say whether it is a DLL, and refuses one none of whose exports has a name. */
#include "symbols/binary_reader.h"

/* Offsets and sizes in the file's header, the optional header, a section and the export table. */
enum {
	HEADER_OFFSET = 0x3c,
	SECTION_COUNT = 6,
	OPTIONAL_SIZE = 20,
	FLAGS = 22,
	HEADER_SIZE = 24,

	EXPORTS_32 = 96,
	EXPORTS_64 = 112,

	SECTION_ADDRESS = 12,
	SECTION_DATA_SIZE = 16,
	SECTION_DATA_OFFSET = 20,
	SECTION_SIZE = 40,

	FIRST_ORDINAL = 16,
	EXPORT_COUNT = 20,
	NAME_COUNT = 24,
	ADDRESSES = 28,
	NAMES = 32,
	NAME_INDEXES = 36,
};

#define FLAG_DLL 0x2000
#define MAGIC_64 0x20b
#define MAX_EXPORTS 65536 /* an ordinal has 16 bits */

typedef struct {
	const char *bytes;
	size_t size;
	size_t sections, sections_end; /* offsets of the section table */
} Image;

static size_t number(const Image *image, size_t offset, size_t width)
{
	return binary_number_at(image->bytes, image->size, offset, width);
}

static bool is_whole(const Image *image)
{
	bool whole = image->sections_end <= image->size;
	for (size_t at = image->sections; whole && at < image->sections_end; at += SECTION_SIZE)
		whole =
			number(image, at + SECTION_DATA_OFFSET, 4) + number(image, at + SECTION_DATA_SIZE, 4) <=
			image->size;
	return whole;
}

/* Where the file holds the address that stands at `offset`; its size if nowhere. */
static size_t follow(const Image *image, size_t offset)
{
	size_t address = number(image, offset, 4);
	for (size_t at = image->sections; at < image->sections_end; at += SECTION_SIZE) {
		size_t start = number(image, at + SECTION_ADDRESS, 4);
		if (address >= start && address - start < number(image, at + SECTION_DATA_SIZE, 4))
			return number(image, at + SECTION_DATA_OFFSET, 4) + address - start;
	}
	return image->size;
}

static bool read_exports(Binary *binary, const Image *image, size_t table)
{
	size_t first = number(image, table + FIRST_ORDINAL, 4);
	size_t count = number(image, table + EXPORT_COUNT, 4);
	size_t name_count = number(image, table + NAME_COUNT, 4);
	size_t addresses = follow(image, table + ADDRESSES), names = follow(image, table + NAMES);
	size_t indexes = follow(image, table + NAME_INDEXES);
	if (table >= image->size || MAX(count, name_count) > MAX_EXPORTS ||
	    addresses + 4 * count > image->size)
		return false;

	g_autofree bool *named = g_new0(bool, MAX_EXPORTS);
	for (size_t i = 0; i < name_count; i++) {
		size_t name = follow(image, names + 4 * i), index = number(image, indexes + 2 * i, 2);
		if (index >= count || !memchr(image->bytes + name, 0, image->size - name))
			return false;
		named[index] = true;
		binary_add(binary, (BinarySymbol){ .name = image->bytes + name,
		                                   .binding = BINDING_STRONG,
		                                   .ordinal = first + index });
	}

	for (size_t i = 0; i < count; i++) {
		if (named[i] || !number(image, addresses + 4 * i, 4))
			continue;
		g_autofree char *name = g_strdup_printf("#%zu", first + i);
		binary_add(binary,
		           (BinarySymbol){ .name = name, .binding = BINDING_STRONG, .ordinal = first + i });
	}
	return true;
}

bool binary_read_pe(Binary *binary, const char *bytes, size_t size, GError **error)
{
	Image image = { .bytes = bytes, .size = size };
	size_t header = number(&image, HEADER_OFFSET, 4), optional = header + HEADER_SIZE;
	image.sections = optional + number(&image, header + OPTIONAL_SIZE, 2);
	image.sections_end = image.sections + SECTION_SIZE * number(&image, header + SECTION_COUNT, 2);
	binary->facts.type =
		number(&image, header + FLAGS, 2) & FLAG_DLL ? BINARY_SHARED : BINARY_PROGRAM;
	size_t exports = optional + (number(&image, optional, 2) == MAGIC_64 ? EXPORTS_64 : EXPORTS_32);
	bool has_exports = exports < image.sections && number(&image, exports, 4);
	return (is_whole(&image) && memcmp(bytes + header, "PE\0", 4) == 0 &&
	        (!has_exports || read_exports(binary, &image, follow(&image, exports)))) ||
	       fail(error, ERROR_INPUT, "it is cut short or damaged");
}
