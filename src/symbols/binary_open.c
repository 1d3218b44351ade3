/* Tells the formats apart by their first bytes, and hands a file to its reader. */
#include "symbols/binary_reader.h"

#include "symbols/archive.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

/* An archive that mixes formats goes to the last of its members' readers in this order. */
typedef enum {
	READER_NONE,
	READER_ELF,
	READER_COFF,
	READER_GCC_NM,
	READER_LLVM_NM,
} ReaderKind;

#define MAGIC(bytes) bytes, sizeof(bytes) - 1

static const struct Signature {
	const char *magic;
	size_t length;
	BinaryFormat format;
	ReaderKind reader;
} signatures[] = {
	{ MAGIC("\177ELF"), BINARY_ELF, READER_ELF },
	{ MAGIC("MZ"), BINARY_COFF, READER_COFF },
	{ MAGIC("\x64\x86"), BINARY_COFF, READER_COFF },     /* x86-64 */
	{ MAGIC("\x4c\x01"), BINARY_COFF, READER_COFF },     /* x86 */
	{ MAGIC("\x64\xaa"), BINARY_COFF, READER_COFF },     /* arm64 */
	{ MAGIC("\x41\xa6"), BINARY_COFF, READER_COFF },     /* arm64ec */
	{ MAGIC("\xc4\x01"), BINARY_COFF, READER_COFF },     /* arm */
	{ MAGIC("\0\0\xff\xff"), BINARY_COFF, READER_COFF }, /* an import, or /bigobj */
	{ MAGIC("\xcf\xfa\xed\xfe"), BINARY_MACH_O, READER_LLVM_NM },
	{ MAGIC("\xce\xfa\xed\xfe"), BINARY_MACH_O, READER_LLVM_NM },
	{ MAGIC("\xca\xfe\xba\xbe"), BINARY_MACH_O, READER_LLVM_NM }, /* universal */
	{ MAGIC("\xde\xc0\x17\x0b"), BINARY_MACH_O, READER_LLVM_NM }, /* bitcode for Apple's systems */
	{ MAGIC("--- !tapi"), BINARY_MACH_O, READER_LLVM_NM },        /* an SDK's stub of a library */
	{ MAGIC("BC\xc0\xde"), BINARY_BITCODE, READER_LLVM_NM },
};

static const struct Signature *signature_of(const char *bytes, size_t size)
{
	for (size_t i = 0; i < G_N_ELEMENTS(signatures); i++)
		if (size >= signatures[i].length &&
		    memcmp(bytes, signatures[i].magic, signatures[i].length) == 0)
			return &signatures[i];
	return NULL;
}

/* The mapping is private and writable, as libelf may convert what it reads in place. */
static GMappedFile *map_file(const char *path, GError **error)
{
	int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (descriptor < 0) {
		fail(error, errno == ENOENT ? ERROR_NOT_FOUND : ERROR_INPUT, "%s", g_strerror(errno));
		return NULL;
	}

	struct stat status;
	GMappedFile *file = NULL;
	if (fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode))
		file = g_mapped_file_new_from_fd(descriptor, true, error);
	else
		fail(error, ERROR_INPUT, "it is not a regular file");
	close(descriptor);
	return file;
}

size_t binary_number_at(const char *bytes, size_t size, size_t offset, size_t width)
{
	size_t number = 0;
	while (offset + width <= size && width)
		number = number << 8 | (guchar)bytes[offset + --width];
	return number;
}

static BinaryType mach_o_type(const char *bytes, size_t size)
{
	enum {
		FILE_TYPE = 12,
		MH_OBJECT = 1,
		MH_EXECUTE = 2,
	};
	size_t type = *bytes == '\xde' ? MH_OBJECT : binary_number_at(bytes, size, FILE_TYPE, 4);
	return type == MH_OBJECT ? BINARY_OBJECT : type == MH_EXECUTE ? BINARY_PROGRAM : BINARY_SHARED;
}

/* Reads ELF at once. For the rest it raises `*reader` to the one that the whole file needs. */
static bool read_part(Binary *binary, char *bytes, size_t size, const char *member,
                      ReaderKind *reader, GError **error)
{
	const struct Signature *signature = signature_of(bytes, size);
	if (!signature)
		return member || fail(error, ERROR_INPUT, "it is no library, object file or program");

	binary->facts.format = signature->format;
	*reader = MAX(*reader, signature->reader);
	if (!member && signature->format == BINARY_MACH_O)
		binary->facts.type = mach_o_type(bytes, size);
	if (!member && *bytes == 'M')
		return binary_read_pe(binary, bytes, size, error);

	bool is_slim = false;
	if (*reader == READER_ELF && !binary_read_elf(binary, bytes, size, member, &is_slim, error))
		return false;

	if (is_slim)
		*reader = READER_GCC_NM;
	return true;
}

static bool read_member(Binary *binary, const char *path, const ArchiveMember *member,
                        ReaderKind *reader, GError **error)
{
	const char *name = binary_keep(binary, member->name);
	if (member->bytes)
		return read_part(binary, member->bytes, member->size, name, reader, error);

	g_autofree char *folder = g_path_get_dirname(path);
	g_autofree char *outside = g_canonicalize_filename(name, folder);
	g_autoptr(GMappedFile) file = map_file(outside, error);
	return file && read_part(binary, g_mapped_file_get_contents(file),
	                         g_mapped_file_get_length(file), name, reader, error);
}

static bool is_wanted(const void *binary, const char *name)
{
	return binary_wants_name(binary, name);
}

static bool read_archive(Binary *binary, const char *path, char *bytes, size_t size,
                         ReaderKind *reader, GError **error)
{
	binary->facts.type = BINARY_ARCHIVE;
	g_autoptr(GArray) members =
		archive_members(bytes, size, binary->words ? is_wanted : NULL, binary, error);
	for (guint i = 0; members && i < members->len; i++) {
		const ArchiveMember *member = &g_array_index(members, ArchiveMember, i);
		if (!read_member(binary, path, member, reader, error)) {
			g_prefix_error(error, "member %s: ", member->name);
			return false;
		}
	}
	return members;
}

static bool read_file(Binary *binary, const char *path, GError **error)
{
	g_autoptr(GMappedFile) file = map_file(path, error);
	if (!file)
		return false;

	char *bytes = g_mapped_file_get_contents(file);
	size_t size = g_mapped_file_get_length(file);
	ReaderKind reader = READER_NONE;
	if (!(is_archive(bytes, size) ? read_archive(binary, path, bytes, size, &reader, error)
	                              : read_part(binary, bytes, size, NULL, &reader, error)))
		return false;
	if (reader <= READER_ELF)
		return true;

	if (binary->facts.type == BINARY_ARCHIVE || reader != READER_COFF)
		g_array_set_size(binary->symbols, 0);
	if (reader == READER_COFF)
		return binary_read_coff(binary, path, error);
	return binary_read_with_nm(binary, reader == READER_GCC_NM ? "gcc-nm" : "llvm-nm", path, error);
}

Binary *binary_open_matching(const char *path, const GPtrArray *words, GError **error)
{
	g_autoptr(Binary) binary = g_new0(Binary, 1);
	binary->facts.needed = g_ptr_array_new();
	binary->facts.defined_versions = g_ptr_array_new();
	binary->symbols = g_array_new(false, false, sizeof(BinarySymbol));
	binary->strings = g_string_chunk_new(4096);
	binary->words = words;

	/* No tool takes an absolute path for an option. */
	g_autofree char *here = g_get_current_dir();
	g_autofree char *absolute = g_build_filename(g_path_is_absolute(path) ? "" : here, path, NULL);
	if (!read_file(binary, absolute, error)) {
		g_prefix_error(error, "cannot read %s: ", path);
		return NULL;
	}
	binary->words = NULL;
	return g_steal_pointer(&binary);
}

Binary *binary_open(const char *path, GError **error)
{
	return binary_open_matching(path, NULL, error);
}
