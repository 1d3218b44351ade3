#include "cli/cli.h"

#include "base/files.h"
#include "base/text.h"
#include "report/shorten.h"
#include "which/search.h"

enum {
	MOST_ROWS = 40,
	MOST_NEAR_MISSES = 10,
	MOST_NAMES = 8,
};

static cJSON *definitions_to_json(const GPtrArray *definitions)
{
	cJSON *list = cJSON_CreateArray();
	FOR_EACH (const Definition *, definition, definitions) {
		cJSON *json = json_append_object(list);
		json_put_string(json, "target",
		                definition->target_files ? definition->target_files->name : NULL);
		json_put_string(json, "symbol", definition->symbol);
		json_put_string(json, "mangled", definition->mangled);
		json_put_string(json, "from", definition->mangled ? "binary" : "source");
		json_put_string(json, "file", definition->file);
		json_put_string(json, "member", definition->member);
		json_put_count(json, "line", definition->line);
		json_put_flag(json, "weak", definition->weak);
		json_put_flag(json, "hidden", definition->hidden);
		json_put_flag(json, "imported",
		              definition->target_files && definition->target_files->imported);
	}
	return list;
}

static void print_json(const SymbolSearch *search)
{
	g_autoptr(cJSON) json = cJSON_CreateObject();
	cJSON_AddItemToObject(json, "definitions", definitions_to_json(search->definitions));
	cJSON_AddItemToObject(json, "near_misses", definitions_to_json(search->near_misses));
	cJSON_AddItemToObject(json, "not_built", json_new_strings(search->not_built));
	cJSON_AddItemToObject(json, "unreadable", json_new_strings(search->unreadable));
	cJSON_AddNumberToObject(json, "searched", search->searched);
	cli_print_json(json);
}

static void describe(GString *text, const Definition *definition, const char *folder)
{
	const char *file = path_below(folder, definition->file);
	g_autofree char *symbol = fold_templates(definition->symbol, LONGEST_LINE);
	g_string_append_printf(text, "%s: %s\n    %s",
	                       definition->target_files ? definition->target_files->name
	                                                : "(no target)",
	                       symbol, file ? file : definition->file);
	if (definition->member)
		g_string_append_printf(text, "(%s)", path_name(definition->member));
	if (!definition->mangled)
		g_string_append_printf(text, ":%u, seen in the source only", definition->line);
	g_string_append_printf(text, "%s%s\n", definition->weak ? ", weak or inline" : "",
	                       definition->hidden ? ", not exported" : "");
}

static void describe_all(GString *text, const GPtrArray *definitions, guint most,
                         const char *folder)
{
	for (guint i = 0; i < MIN(definitions->len, most); i++)
		describe(text, definitions->pdata[i], folder);
	if (definitions->len > most)
		g_string_append_printf(text, "... and %u more; --format json lists all\n",
		                       definitions->len - most);
}

static void print_text(const SymbolSearch *search, const char *symbol, const char *folder)
{
	g_autoptr(GString) text = g_string_new(NULL);
	describe_all(text, search->definitions, MOST_ROWS, folder);
	if (!search->definitions->len)
		g_string_append_printf(text, "`%s` is not defined in the %u target%s searched%s\n", symbol,
		                       search->searched, text_plural(search->searched),
		                       search->near_misses->len ? ". These come close:" : "");
	describe_all(text, search->near_misses, MOST_NEAR_MISSES, folder);
	guint unbuilt = search->not_built->len;
	g_autofree char *names = strings_enumerate(search->not_built, MOST_NAMES);
	if (unbuilt)
		g_string_append_printf(
			text, "note: %u target%s not built, so only %s sources were searched:\n    %s\n",
			unbuilt, unbuilt == 1 ? " is" : "s are", unbuilt == 1 ? "its" : "their", names);
	FOR_EACH (const char *, why, search->unreadable)
		g_string_append_printf(text, "note: %s\n", why);
	g_autofree char *printable = text_printable(text->str);
	cli_print(printable);
}

static SourceTree *open_sources(const void *data)
{
	const BuildTree *tree = data;
	return tree ? tree_open_folder(tree->real_source, NULL) : NULL;
}

static GPtrArray *take_inventory(const char *folder, const char *wanted, BuildTree **tree,
                                 GError **error)
{
	g_autofree char *cache = g_build_filename(folder, "CMakeCache.txt", NULL);
	g_autofree char *script = g_build_filename(folder, "CMakeLists.txt", NULL);
	if (!g_file_test(cache, G_FILE_TEST_EXISTS) && !g_file_test(script, G_FILE_TEST_EXISTS)) {
		g_autoptr(GPtrArray) libraries = inventory_of_folder(folder);
		if (libraries->len)
			return g_steal_pointer(&libraries);
	}
	*tree = build_tree_open(folder, NULL, error);
	g_autofree char *configuration = *tree ? build_tree_configuration(*tree, wanted, error) : NULL;
	return configuration ? inventory_of_build_tree(*tree, configuration, error) : NULL;
}

static int run(const Command *command, char **argv, GError **error)
{
	g_autofree char *folder = NULL;
	g_autofree char *configuration = NULL;
	g_autofree char *format_name = NULL;
	const GOptionEntry entries[] = {
		{ "build", 'C', 0, G_OPTION_ARG_FILENAME, &folder,
		  "A CMake build folder, or any folder of libraries", "BUILD" },
		{ "config", 0, 0, G_OPTION_ARG_STRING, &configuration,
		  "The configuration, in a Ninja Multi-Config tree", "NAME" },
		{ "format", 0, 0, G_OPTION_ARG_STRING, &format_name, "text or json", "FORMAT" },
		G_OPTION_ENTRY_NULL,
	};
	g_auto(GStrv) operands = cli_parse(command, argv, entries, NULL, 1, 1, error);
	Format format;
	if (!operands || !format_parse(format_name, FORMAT_JSON, &format, error))
		return EXIT_USAGE;
	const char *symbol = g_strstrip(operands[0]);
	if (!folder || !*symbol) {
		fail(error, ERROR_INPUT, folder ? "the symbol is empty" : "name the build folder with -C");
		return EXIT_USAGE;
	}
	g_autoptr(BuildTree) tree = NULL;
	g_autoptr(GPtrArray) targets = take_inventory(folder, configuration, &tree, error);
	if (!targets)
		return EXIT_USAGE;
	g_autofree char *cache_folder = cli_cache_folder();
	g_autoptr(SymbolSearch) search =
		search_definitions(targets, symbol, open_sources, tree, cache_folder);
	g_autofree char *base = g_canonicalize_filename(tree ? tree->folder : folder, NULL);
	if (format == FORMAT_JSON)
		print_json(search);
	else
		print_text(search, symbol, base);
	return search->definitions->len ? EXIT_DONE : EXIT_NO;
}

const Command command_which = { "which", "SYMBOL -C BUILD", "List the targets that define a symbol",
	                            run };
