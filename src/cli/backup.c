#include "base/text.h"
#include "cli/cli.h"
#include "cli/place.h"
#include "daemon/config.h"
#include "store/upkeep.h"

static void print_result(const char *source, const char *destination, int64_t builds,
                         const GPtrArray *problems, Format format)
{
	FOR_EACH (const char *, problem, problems)
		cli_say("%s", problem);

	if (format == FORMAT_JSON) {
		g_autoptr(cJSON) json = cJSON_CreateObject();
		json_put_string(json, "folder", destination);
		cJSON_AddNumberToObject(json, "builds", builds);
		json_put_strings(json, "problems", problems);
		cli_print_json(json);
		return;
	}

	printf("copied %" G_GINT64_FORMAT " build%s from %s to %s", builds, text_plural(builds), source,
	       destination);
	if (problems->len)
		printf(", but the backup is incomplete: %u file%s missing or damaged", problems->len,
		       problems->len == 1 ? " is" : "s are");
	putchar('\n');
}

static int run(const Command *command, char **argv, GError **error)
{
	g_autofree char *data = NULL, *config_file = NULL, *format_name = NULL;
	const GOptionEntry entries[] = {
		{ "data", 0, 0, G_OPTION_ARG_FILENAME, &data, PLACE_DATA_HELP, "DIR" },
		{ "config", 0, 0, G_OPTION_ARG_FILENAME, &config_file,
		  "Take the data folder from a service's configuration", "FILE" },
		{ "format", 0, 0, G_OPTION_ARG_STRING, &format_name, "text or json", "FORMAT" },
		G_OPTION_ENTRY_NULL,
	};
	g_auto(GStrv) operands = cli_parse(command, argv, entries, NULL, 1, 1, error);
	Format format;
	if (!operands || !format_parse(format_name, FORMAT_JSON, &format, error))
		return EXIT_USAGE;
	g_autoptr(Config) config = config_load(config_file, error);
	if (!config)
		return EXIT_USAGE;
	g_autofree char *folder = place_data_folder(data ? data : config->service.data);
	g_autoptr(Store) store = store_open(folder, STORE_COPY, error);
	g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
	int64_t builds = 0;
	if (!store || !store_backup(store, operands[0], &builds, problems, error))
		return EXIT_USAGE;

	print_result(folder, operands[0], builds, problems, format);
	return problems->len ? EXIT_NO : EXIT_DONE;
}

const Command command_backup = { "backup", "FOLDER",
	                             "Copy a data folder, also while its service runs", run };
