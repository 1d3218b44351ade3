#include "cli/cli.h"

#include "abi/present.h"
#include "cli/print_page.h"

static void print_comparison(const Comparison *comparison, Format format)
{
	if (format == FORMAT_JSON) {
		g_autoptr(cJSON) json = comparison_to_json(comparison);
		cli_print_json(json);
		return;
	}
	g_autoptr(Page) page = comparison_layout(comparison);
	cli_print_page(page, format);
}

static int run(const Command *command, char **argv, GError **error)
{
	g_auto(GStrv) users = NULL;
	g_autofree char *format_name = NULL;
	const GOptionEntry entries[] = {
		{ "used-by", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &users,
		  "A program or library that must still load; may be repeated", "BINARY" },
		{ "format", 0, 0, G_OPTION_ARG_STRING, &format_name, "text, json, markdown or github",
		  "FORMAT" },
		G_OPTION_ENTRY_NULL,
	};
	g_auto(GStrv) operands = cli_parse(command, argv, entries, NULL, 2, 2, error);
	Format format;
	if (!operands || !format_parse(format_name, FORMAT_GITHUB, &format, error))
		return EXIT_USAGE;
	g_autoptr(Comparison) comparison = abi_compare(operands[0], operands[1], error);
	if (!comparison)
		return EXIT_USAGE;
	for (char **user = users; user && *user; user++)
		if (!abi_try_user(comparison, *user, error))
			return EXIT_USAGE;
	print_comparison(comparison, format);
	return comparison_breaks(comparison) ? EXIT_NO : EXIT_DONE;
}

const Command command_abi = { "abi", "OLD NEW", "Compare the exports of two builds of a library",
	                          run };
