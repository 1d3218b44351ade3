/* Mach-O and the objects of link-time optimisation, through the toolchain's nm. */
#include "symbols/binary_reader.h"

#include "symbols/tool.h"

/* "0000 (__TEXT,__text) weak private external _name", "(undefined) external _name (from libz)" */
static bool read_darwin_line(const Binary *binary, char *line, BinarySymbol *symbol)
{
	char *origin = strstr(line, " (from ");
	if (!origin)
		origin = strstr(line, " (dynamically looked up)");
	if (origin)
		*origin = '\0';

	char *name = strrchr(line, ' ');
	*name = '\0';
	bool was_private = strstr(line, "(was a private external)");
	if (strstr(line, "non-external") && !was_private)
		return false;

	bool weak = strstr(line, " weak ") || strstr(line, "(common)");
	if (strstr(line, "(undefined)"))
		symbol->binding = weak ? BINDING_WEAK_UNDEFINED : BINDING_UNDEFINED;
	else
		symbol->binding = weak ? BINDING_WEAK : BINDING_STRONG;

	symbol->hidden = was_private && binary->facts.type >= BINARY_SHARED;
	symbol->name = name + 1;
	return true;
}

/* "0000 T name", "     U name" */
static bool read_plain_line(const char *line, BinarySymbol *symbol)
{
	const char *name = strrchr(line, ' ');
	if (name < line + 2 || name[-2] != ' ')
		return false;

	char letter = name[-1];
	symbol->name = name + 1;
	if (strchr("Uwv", letter))
		symbol->binding = letter == 'U' ? BINDING_UNDEFINED : BINDING_WEAK_UNDEFINED;
	else
		symbol->binding = strchr("WVCu", letter) ? BINDING_WEAK : BINDING_STRONG;
	return g_ascii_isupper(letter) || strchr("wvui", letter);
}

/* "member.o:" or "libx.a(member.o):", with " (for architecture arm64)" in a universal file. */
static const char *read_heading(Binary *binary, char *line)
{
	char *end = strstr(line, " (for architecture ");
	if (!end)
		end = strrchr(line, ':');
	*end = '\0';

	char *open = strrchr(line, '(');
	if (open && g_str_has_suffix(line, ")")) {
		line[strlen(line) - 1] = '\0';
		line = open + 1;
	}
	return binary->facts.type == BINARY_ARCHIVE ? binary_keep(binary, line) : NULL;
}

bool binary_read_with_nm(Binary *binary, const char *nm, const char *path, GError **error)
{
	const char *format = g_str_equal(nm, "llvm-nm") ? "--format=darwin" : "--format=bsd";
	g_autofree char *output = tool_output(nm, (const char *[]){ "-p", format, path, NULL }, error);
	if (!output)
		return false;

	const char *prefix = binary->facts.format == BINARY_MACH_O ? "_" : "__imp_";
	const char *member = NULL;
	for (char *rest = output; rest;) {
		char *line = strsep(&rest, "\n");
		if (g_str_has_suffix(line, ":")) {
			member = read_heading(binary, line);
			continue;
		}
		if (!strchr(line, ' '))
			continue;

		BinarySymbol symbol = { .member = member };
		bool is_external;
		if (strchr(line, '('))
			is_external = read_darwin_line(binary, line, &symbol);
		else
			is_external = read_plain_line(line, &symbol);
		if (!is_external)
			continue;

		if (g_str_has_prefix(symbol.name, prefix))
			symbol.name += strlen(prefix);
		binary_add(binary, symbol);
	}
	return true;
}
