#include "cli/show.h"

#include "base/text.h"
#include "history/build_view.h"
#include "history/history.h"
#include "report/json.h"
#include "store/builds.h"

#define WAIT_SECONDS 30

cJSON *show_fetch(const Place *place, const char *id, GError **error)
{
	if (place->server) {
		g_autofree char *path = g_strconcat("/api/v1/builds/", id, NULL);
		return server_call(place->server, &(HttpCall){ .url = path }, error);
	}
	g_autoptr(Store) store = store_open(place->data, STORE_READ, error);
	return store ? build_view(store, id, error) : NULL;
}

static bool is_queued(const cJSON *build)
{
	return g_strcmp0(json_get_string(build, "state"), build_state_name(BUILD_QUEUED)) == 0;
}

cJSON *show_await(const Place *place, const char *id, int seconds, GError **error)
{
	int64_t deadline = g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND;
	for (int64_t pause = 10 * G_TIME_SPAN_MILLISECOND;;
	     pause = MIN(2 * pause, G_TIME_SPAN_SECOND)) {
		cJSON *build = show_fetch(place, id, error);
		if (!place->server || !is_queued(build) || g_get_monotonic_time() > deadline)
			return build;
		cJSON_Delete(build);
		g_usleep(pause);
	}
}

void show_print_heading(const cJSON *build)
{
	static const char *const fields[][2] = {
		{ "id", "build " },  { "project", ": " },         { "commit", " at " },
		{ "job", ", job " }, { "variant", ", variant " }, { "branch", ", branch " },
		{ "time", ", " },
	};
	g_autoptr(GString) line = g_string_new(NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
		const char *value = json_get_string(build, fields[i][0]);
		if (value)
			g_string_append_printf(line, g_str_equal(fields[i][0], "commit") ? "%s%.12s" : "%s%s",
			                       fields[i][1], value);
	}
	const char *subject = json_get_string(build, "history.commit.subject");
	const char *author = json_get_string(build, "history.commit.author");
	if (subject && author)
		g_string_append_printf(line, "\n\"%s\" by %s", subject, author);
	g_autofree char *printable = text_printable(g_string_append_c(line, '\n')->str);
	cli_print(printable);
}

static bool print_report(const Place *place, const cJSON *build, Format format, GError **error)
{
	const char *id = json_get_string(build, "id"), *problem = json_get_string(build, "error");
	if (problem && !json_get(build, "report"))
		return fail(error, ERROR_INPUT, "build %s could not be analysed: %s", id, problem);
	if (is_queued(build))
		return fail(error, ERROR_INPUT, "build %s still waits for a service to analyse it", id);
	g_autoptr(Report) report = report_from_json(json_get(build, "report"), error);
	if (!report)
		return false;
	g_autofree char *flag = place_flag(place);
	g_autofree char *apply =
		g_strdup_printf("buildlens show %" G_GINT64_FORMAT "%s --format patch | git apply",
	                    build_id_parse(id), flag);
	if (format == FORMAT_TEXT) {
		const cJSON *history = json_get(build, "history");
		g_autofree char *text = history ? history_to_text(history) : g_strdup("");
		show_print_heading(build);
		cli_print(text);
		cli_print("\n");
	}
	cli_print_report(report, format, apply);
	return true;
}

static bool write_out(const void *bytes, size_t length, G_GNUC_UNUSED void *data, GError **error)
{
	return fwrite(bytes, 1, length, stdout) == length ||
	       fail(error, ERROR_INPUT, "cannot write to standard output");
}

static bool print_stored_log(const char *folder, const char *id, GError **error)
{
	g_autoptr(Store) store = store_open(folder, STORE_READ, error);
	g_autoptr(Build) build = store ? builds_find(store, id, error) : NULL;
	g_autoptr(LogStream) stream = build ? log_stream_open(store, &build->log, error) : NULL;
	char bytes[65536];
	gssize length = -1;
	while (stream && (length = log_stream_read(stream, bytes, sizeof bytes, error)) > 0)
		if (!write_out(bytes, length, NULL, error))
			return false;
	return length == 0;
}

static bool print_log(const Place *place, const char *id, GError **error)
{
	if (!place->server)
		return print_stored_log(place->data, id, error);
	g_autofree char *path = g_strdup_printf("/api/v1/builds/%s/log", id);
	g_autoptr(cJSON) done =
		server_call(place->server, &(HttpCall){ .url = path, .on_body = write_out }, error);
	return done;
}

static int run(const Command *command, char **argv, GError **error)
{
	g_auto(Place) place = { 0 };
	g_autofree char *format_name = NULL;
	gboolean wants_log = false;
	const GOptionEntry entries[] = {
		{ "format", 0, 0, G_OPTION_ARG_STRING, &format_name,
		  "text, json, markdown, patch, github or sarif", "FORMAT" },
		{ "log", 0, 0, G_OPTION_ARG_NONE, &wants_log, "Print the log as it was sent", NULL },
		PLACE_OPTIONS(place),
		G_OPTION_ENTRY_NULL,
	};
	g_auto(GStrv) operands = cli_parse(command, argv, entries, NULL, 1, 1, error);
	Format format;
	if (!operands || !format_parse(format_name, FORMAT_SARIF, &format, error) ||
	    !place_settle(&place, error))
		return EXIT_USAGE;
	const char *id = operands[0];
	if (!build_id_parse(id)) {
		fail(error, ERROR_INPUT, "there is no build %s; `buildlens query` lists the ids", id);
		return EXIT_USAGE;
	}
	if (wants_log)
		return print_log(&place, id, error) ? EXIT_DONE : EXIT_USAGE;
	g_autoptr(cJSON) build = show_await(&place, id, WAIT_SECONDS, error);
	return build && print_report(&place, build, format, error) ? EXIT_DONE : EXIT_USAGE;
}

const Command command_show = { "show", "ID", "Print a stored build's report", run };
