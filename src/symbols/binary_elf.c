#include "symbols/binary_reader.h"

#include <gelf.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Elf, elf_end)

enum {
	VERSION_IS_OLD = 0x8000, /* the top bit of a version's index */
};

static const struct {
	unsigned code;
	unsigned copy_relocation;
	const char *name;
} machines[] = {
	{ EM_X86_64, R_X86_64_COPY, "x86-64" },  { EM_386, R_386_COPY, "x86" },
	{ EM_AARCH64, R_AARCH64_COPY, "arm64" }, { EM_ARM, R_ARM_COPY, "arm" },
	{ EM_PPC64, R_PPC64_COPY, "ppc64" },     { EM_PPC, R_PPC_COPY, "ppc" },
	{ EM_RISCV, R_RISCV_COPY, "riscv" },     { EM_S390, R_390_COPY, "s390" },
	{ EM_MIPS, R_MIPS_COPY, "mips" },
};

typedef struct {
	Elf_Data *data;
	size_t names; /* the index of its string table */
} Section;

typedef struct {
	const char *name, *library;
} Version;

typedef struct {
	Binary *binary;
	Elf *elf;
	const char *member;
	unsigned copy_relocation;
	Section symtab, dynsym, dynamic, version_indexes, version_definitions, version_needs;
	GArray *versions;   /* of Version, by index */
	GHashTable *copied; /* indexes of dynamic symbols with a copy relocation */
	bool is_slim;
} Reader;

static const char *text_at(const Reader *reader, const Section *section, size_t offset)
{
	const char *text = elf_strptr(reader->elf, section->names, offset);
	return text ? text : "";
}

static const char *kept_text_at(const Reader *reader, const Section *section, size_t offset)
{
	return binary_keep(reader->binary, text_at(reader, section, offset));
}

/* A program defines the variables that it takes from a library, for the loader to fill. */
static void note_copies(Reader *reader, Elf_Data *data)
{
	GElf_Rela with_addend;
	GElf_Rel plain;
	for (int i = 0; data; i++) {
		bool has_addend = data->d_type == ELF_T_RELA;
		if (has_addend ? !gelf_getrela(data, i, &with_addend) : !gelf_getrel(data, i, &plain))
			return;
		GElf_Xword info = has_addend ? with_addend.r_info : plain.r_info;
		if (reader->copy_relocation && GELF_R_TYPE(info) == reader->copy_relocation)
			g_hash_table_add(reader->copied, GSIZE_TO_POINTER(GELF_R_SYM(info)));
	}
}

static Section *slot_for_section(Reader *reader, GElf_Word type)
{
	switch (type) {
	case SHT_SYMTAB:
		return &reader->symtab;
	case SHT_DYNSYM:
		return &reader->dynsym;
	case SHT_DYNAMIC:
		return &reader->dynamic;
	case SHT_GNU_versym:
		return &reader->version_indexes;
	case SHT_GNU_verdef:
		return &reader->version_definitions;
	case SHT_GNU_verneed:
		return &reader->version_needs;
	default:
		return NULL;
	}
}

static bool find_sections(Reader *reader, bool is_linked)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(reader->elf, section));) {
		GElf_Shdr header;
		if (!gelf_getshdr(section, &header))
			return false;

		if (is_linked && (header.sh_type == SHT_RELA || header.sh_type == SHT_REL))
			note_copies(reader, elf_getdata(section, NULL));
		Section *slot = slot_for_section(reader, header.sh_type);
		if (!slot)
			continue;

		*slot = (Section){ elf_getdata(section, NULL), header.sh_link };
		bool has_names = header.sh_type != SHT_GNU_versym;
		if (!slot->data || (has_names && !elf_strptr(reader->elf, slot->names, 0)))
			return false;
	}
	return true;
}

static void set_version(Reader *reader, unsigned index, Version version)
{
	if (index >= reader->versions->len)
		g_array_set_size(reader->versions, index + 1);
	g_array_index(reader->versions, Version, index) = version;
}

/* Moves along a chain of records that each say how far off the next one is. */
static bool step(int *offset, GElf_Word distance)
{
	return distance && distance % 4 == 0 && !__builtin_add_overflow(*offset, distance, offset);
}

static void read_version_definitions(Reader *reader)
{
	const Section *section = &reader->version_definitions;
	GElf_Verdef definition;
	GElf_Verdaux first_name;
	for (int at = 0; section->data && gelf_getverdef(section->data, at, &definition);) {
		int name_at = at;
		if (!(definition.vd_flags & VER_FLG_BASE) && step(&name_at, definition.vd_aux) &&
		    gelf_getverdaux(section->data, name_at, &first_name)) {
			const char *name = kept_text_at(reader, section, first_name.vda_name);
			set_version(reader, definition.vd_ndx, (Version){ name, NULL });
			g_ptr_array_add(reader->binary->facts.defined_versions, (char *)name);
		}
		if (!step(&at, definition.vd_next))
			return;
	}
}

static void read_version_needs(Reader *reader)
{
	const Section *section = &reader->version_needs;
	GElf_Verneed need;
	GElf_Vernaux version;
	for (int at = 0; section->data && gelf_getverneed(section->data, at, &need);) {
		const char *library = kept_text_at(reader, section, need.vn_file);
		int version_at = at;
		for (GElf_Word distance = need.vn_aux;
		     step(&version_at, distance) && gelf_getvernaux(section->data, version_at, &version);
		     distance = version.vna_next)
			set_version(reader, version.vna_other,
			            (Version){ kept_text_at(reader, section, version.vna_name), library });
		if (!step(&at, need.vn_next))
			return;
	}
}

static void read_dynamic(Reader *reader)
{
	const Section *section = &reader->dynamic;
	BinaryFacts *facts = &reader->binary->facts;
	GElf_Dyn entry;
	for (int i = 0; section->data && gelf_getdyn(section->data, i, &entry); i++) {
		if (entry.d_tag == DT_NEEDED)
			g_ptr_array_add(facts->needed, (char *)kept_text_at(reader, section, entry.d_un.d_val));
		else if (entry.d_tag == DT_SONAME)
			facts->soname = kept_text_at(reader, section, entry.d_un.d_val);
		else if (entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE))
			facts->type = BINARY_PROGRAM;
	}
}

static Binding binding_of(const GElf_Sym *symbol)
{
	int binding = GELF_ST_BIND(symbol->st_info);
	if (symbol->st_shndx == SHN_UNDEF)
		return binding == STB_WEAK ? BINDING_WEAK_UNDEFINED : BINDING_UNDEFINED;
	bool weak = binding == STB_WEAK || binding == STB_GNU_UNIQUE || symbol->st_shndx == SHN_COMMON;
	return weak ? BINDING_WEAK : BINDING_STRONG;
}

static void look_up_version(const Reader *reader, int index, BinarySymbol *symbol)
{
	GElf_Versym number;
	if (!reader->version_indexes.data ||
	    !gelf_getversym(reader->version_indexes.data, index, &number))
		return;

	unsigned slot = number & ~VERSION_IS_OLD;
	if (slot <= VER_NDX_GLOBAL || slot >= reader->versions->len)
		return;

	const Version *version = &g_array_index(reader->versions, Version, slot);
	symbol->version = version->name;
	symbol->library = version->library;
	symbol->old_version = number & VERSION_IS_OLD;
}

static void read_dynamic_symbols(Reader *reader, GHashTable *names)
{
	GElf_Sym raw;
	for (int i = 1; reader->dynsym.data && gelf_getsym(reader->dynsym.data, i, &raw); i++) {
		BinarySymbol symbol = { .name = text_at(reader, &reader->dynsym, raw.st_name),
			                    .binding = binding_of(&raw) };
		look_up_version(reader, i, &symbol);
		bool names_a_version =
			raw.st_shndx == SHN_ABS && g_strcmp0(symbol.name, symbol.version) == 0;
		if (GELF_ST_BIND(raw.st_info) == STB_LOCAL || names_a_version)
			continue;

		if (g_hash_table_contains(reader->copied, GINT_TO_POINTER(i)))
			symbol.binding = BINDING_UNDEFINED;
		g_hash_table_add(names, (char *)symbol.name);
		binary_add(reader->binary, symbol);
	}
}

/* Itanium names mark `static` with an L before the length of the identifier. */
static bool is_external_cxx_name(const char *name)
{
	if (!g_str_has_prefix(name, "_Z") || strstr(name, "_GLOBAL__N") ||
	    g_str_has_prefix(name, "_ZZ"))
		return false;
	for (const char *mark = name; (mark = strchr(mark + 1, 'L'));)
		if (g_ascii_isdigit(mark[1]))
			return false;
	return true;
}

/* A link turns what it hides into local symbols, like the static ones. GNU ld lists them under a
 * file without a name; the other linkers keep their visibility, unless a version script hid them.
 */
static void read_hidden_symbols(Reader *reader, GHashTable *exported)
{
	bool in_nameless_file = false;
	GElf_Sym raw;
	for (int i = 1; reader->symtab.data && gelf_getsym(reader->symtab.data, i, &raw); i++) {
		const char *name = text_at(reader, &reader->symtab, raw.st_name);
		int type = GELF_ST_TYPE(raw.st_info);
		if (type == STT_FILE)
			in_nameless_file = !*name;
		if (type == STT_FILE || type == STT_SECTION || raw.st_shndx == SHN_UNDEF ||
		    strpbrk(name, "@.") || g_hash_table_contains(exported, name))
			continue;

		if (GELF_ST_BIND(raw.st_info) != STB_LOCAL || in_nameless_file ||
		    GELF_ST_VISIBILITY(raw.st_other) != STV_DEFAULT || is_external_cxx_name(name))
			binary_add(reader->binary,
			           (BinarySymbol){ .name = name, .binding = binding_of(&raw), .hidden = true });
	}
}

static void read_linked_file(Reader *reader)
{
	read_dynamic(reader);
	read_version_definitions(reader);
	read_version_needs(reader);
	g_autoptr(GHashTable) exported = g_hash_table_new(g_str_hash, g_str_equal);
	read_dynamic_symbols(reader, exported);
	read_hidden_symbols(reader, exported);
}

static void read_object(Reader *reader)
{
	GElf_Sym raw;
	for (int i = 1; reader->symtab.data && gelf_getsym(reader->symtab.data, i, &raw); i++) {
		if (GELF_ST_BIND(raw.st_info) == STB_LOCAL)
			continue;

		BinarySymbol symbol = { .name = text_at(reader, &reader->symtab, raw.st_name),
			                    .member = reader->member,
			                    .binding = binding_of(&raw) };
		reader->is_slim |= g_str_equal(symbol.name, "__gnu_lto_slim");

		/* .symver leaves the version in an object's name. */
		const char *at = strchr(symbol.name, '@');
		g_autofree char *bare = at ? g_strndup(symbol.name, at - symbol.name) : NULL;
		if (at) {
			symbol.name = bare;
			symbol.old_version = at[1] != '@';
			symbol.version = binary_keep(reader->binary, at + strspn(at, "@"));
		}
		binary_add(reader->binary, symbol);
	}
}

static void read_header(Reader *reader, const GElf_Ehdr *header)
{
	BinaryFacts *facts = &reader->binary->facts;
	for (size_t i = 0; i < G_N_ELEMENTS(machines); i++) {
		if (machines[i].code == header->e_machine) {
			facts->machine = machines[i].name;
			reader->copy_relocation = machines[i].copy_relocation;
		}
	}
	if (!reader->member && header->e_type != ET_REL)
		facts->type = header->e_type == ET_DYN ? BINARY_SHARED : BINARY_PROGRAM;
}

bool binary_read_elf(Binary *binary, char *bytes, size_t size, const char *member, bool *is_slim,
                     GError **error)
{
	elf_version(EV_CURRENT);
	g_autoptr(Elf) elf = elf_memory(bytes, size);
	g_autoptr(GArray) versions = g_array_new(false, true, sizeof(Version));
	g_autoptr(GHashTable) copied = g_hash_table_new(NULL, NULL);
	Reader reader = {
		.binary = binary, .elf = elf, .member = member, .versions = versions, .copied = copied
	};
	GElf_Ehdr header;
	size_t section_count = 0;
	if (!elf || !gelf_getehdr(elf, &header) || elf_getshdrnum(elf, &section_count) != 0)
		return fail(error, ERROR_INPUT, "it is cut short or damaged");
	if (!header.e_shoff)
		return fail(error, ERROR_INPUT, "its section headers were removed");

	read_header(&reader, &header);
	if (!section_count || !find_sections(&reader, header.e_type != ET_REL))
		return fail(error, ERROR_INPUT, "it is cut short or damaged");

	if (header.e_type == ET_REL)
		read_object(&reader);
	else
		read_linked_file(&reader);
	*is_slim = reader.is_slim;
	return true;
}
