/* COFF objects, archives, import libraries, and the imports of DLLs and programs, through
 * llvm-readobj. llvm-nm will not do: it shows inline functions as strong, and no imports. */
#include "symbols/binary_reader.h"

#include "symbols/tool.h"

#define IMPORT_PREFIX "__imp_"

static const struct {
	const char *llvm, *ours;
} machines[] = {
	{ "x86_64", "x86-64" },
	{ "i386", "x86" },
	{ "aarch64", "arm64" },
	{ "thumb", "arm" },
};

/* The output is "Key: value" lines in blocks such as "Symbol {" ... "}". */
typedef struct {
	Binary *binary;
	const char *path;
	const char *member;
	GHashTable *shared_sections; /* numbers of the COMDAT sections that may come twice */
	const char *name, *library;  /* of the current block */
	long section, value;
	bool in_imports;
} Reader;

static const char *without_import_prefix(const char *name)
{
	return g_str_has_prefix(name, IMPORT_PREFIX) ? name + strlen(IMPORT_PREFIX) : name;
}

/* Takes the "(12)" off the end of `text`, and returns the number. */
static long cut_number(char *text)
{
	char *open = strrchr(text, '(');
	if (!open)
		return 0;
	*open = '\0';
	g_strchomp(text);
	return strtol(open + 1, NULL, 0);
}

static void on_file(Reader *reader, char *value)
{
	g_hash_table_remove_all(reader->shared_sections);
	if (reader->binary->facts.type != BINARY_ARCHIVE)
		return;

	if (g_str_has_prefix(value, reader->path) && g_str_has_suffix(value, ")")) {
		value[strlen(value) - 1] = '\0';
		value += MIN(strlen(reader->path) + 1, strlen(value));
	}
	reader->member = binary_keep(reader->binary, value);
}

static void on_arch(Reader *reader, char *value)
{
	for (size_t i = 0; i < G_N_ELEMENTS(machines); i++)
		if (g_str_equal(value, machines[i].llvm))
			reader->binary->facts.machine = machines[i].ours;
}

static void on_name(Reader *reader, char *value)
{
	reader->name = value;
	if (reader->in_imports) {
		reader->library = binary_keep(reader->binary, value);
		strings_add_once(reader->binary->facts.needed, reader->library);
	}
}

static void on_value(Reader *reader, char *value)
{
	reader->value = strtol(value, NULL, 0);
}

static void on_section(Reader *reader, char *value)
{
	reader->section = cut_number(value);
}

static void on_selection(Reader *reader, char *value)
{
	enum {
		NO_DUPLICATES = 1
	};
	if (cut_number(value) > NO_DUPLICATES)
		g_hash_table_add(reader->shared_sections, GINT_TO_POINTER(reader->section));
}

static void on_storage_class(Reader *reader, char *value)
{
	bool weak = g_str_has_prefix(value, "WeakExternal");
	BinaryType type = reader->binary->facts.type;
	if ((!weak && !g_str_has_prefix(value, "External ")) || type >= BINARY_SHARED)
		return;

	weak |= reader->section
	            ? g_hash_table_contains(reader->shared_sections, GINT_TO_POINTER(reader->section))
	            : reader->value > 0;
	Binding plain = reader->section ? BINDING_STRONG : BINDING_UNDEFINED;
	binary_add(reader->binary, (BinarySymbol){ .name = without_import_prefix(reader->name),
	                                           .member = reader->member,
	                                           .binding = weak ? BINDING_WEAK : plain });
}

static void on_symbol(Reader *reader, char *value)
{
	if (reader->library) {
		long hint = cut_number(value);
		g_autofree char *number = g_strdup_printf("#%ld", hint);
		binary_add(reader->binary, (BinarySymbol){ .name = *value ? value : number,
		                                           .library = reader->library,
		                                           .ordinal = *value ? 0 : hint });
	} else if (g_str_has_prefix(value, IMPORT_PREFIX)) {
		binary_add(reader->binary, (BinarySymbol){ .name = without_import_prefix(value),
		                                           .member = reader->member,
		                                           .binding = BINDING_STRONG });
	}
}

static const struct {
	const char *key;
	void (*read)(Reader *reader, char *value);
} fields[] = {
	{ "File:", on_file },
	{ "Arch:", on_arch },
	{ "Name:", on_name },
	{ "Value:", on_value },
	{ "Section:", on_section },
	{ "Selection:", on_selection },
	{ "StorageClass:", on_storage_class },
	{ "Symbol:", on_symbol },
};

static void read_line(Reader *reader, char *line)
{
	if (*line != ' ' && g_str_has_suffix(line, "{"))
		reader->in_imports = g_str_has_suffix(line, "Import {");
	if (g_str_equal(line, "}"))
		reader->in_imports = false;

	line += strspn(line, " ");
	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
		if (g_str_has_prefix(line, fields[i].key)) {
			fields[i].read(reader, g_strchug(line + strlen(fields[i].key)));
			return;
		}
	}
}

bool binary_read_coff(Binary *binary, const char *path, GError **error)
{
	const char *of_linked[] = { "--coff-imports", path, NULL };
	const char *of_objects[] = { "--symbols", path, NULL };
	g_autofree char *output = tool_output(
		"llvm-readobj", binary->facts.type >= BINARY_SHARED ? of_linked : of_objects, error);
	if (!output)
		return false;

	g_autoptr(GHashTable) sections = g_hash_table_new(NULL, NULL);
	Reader reader = { .binary = binary, .path = path, .shared_sections = sections, .name = "" };
	for (char *rest = output; rest;)
		read_line(&reader, strsep(&rest, "\n"));
	return true;
}
