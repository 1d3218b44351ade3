/* A build's log: whole, and the lines and the search behind the dashboard's viewer. Only the
 * holder of the service's own token gets it as it was sent; all else is masked. */
#include "daemon/routes/dashboard.h"

#include "daemon/log_index.h"
#include "secrets/mask.h"

#include <fcntl.h>

#define MOST_LINES_EACH_WAY 500
#define MOST_SOUGHT_BYTES 1024
#define MOST_LINES (INT64_MAX / 2)
#define LOG_TYPE "text/plain; charset=utf-8"

static gssize read_as_sent(void *stream, char *buffer, size_t size)
{
	g_autoptr(GError) error = NULL;
	gssize length = log_stream_read(stream, buffer, size, &error);
	if (error)
		service_log("%s", error->message);
	return length;
}

static gssize read_masked(void *log, char *buffer, size_t size)
{
	g_autoptr(GError) error = NULL;
	gssize length = masked_log_read(log, buffer, size, &error);
	if (error)
		service_log("%s", error->message);
	return length;
}

bool get_log(Request *request, GError **error)
{
	Store *store = request_service(request)->store;
	g_autoptr(Build) build = builds_find(store, request_part(request, "id"), error);
	if (!build)
		return false;

	if (request_rights(request) == RIGHTS_OWNER) {
		LogStream *stream = log_stream_open(store, &build->log, error);
		return stream && reply_stream(request, LOG_TYPE, build->log.bytes, read_as_sent, stream,
		                              (GDestroyNotify)log_stream_free);
	}

	g_autofree char *path = log_path(store, &build->log);
	MaskedLog *log = masked_log_open(open(path, O_RDONLY | O_CLOEXEC), build->encoding, error);
	return log &&
	       reply_stream(request, LOG_TYPE, -1, read_masked, log, (GDestroyNotify)masked_log_free);
}

static LogIndex *open_index(Request *request, GError **error)
{
	const Service *service = request_service(request);
	g_autoptr(Build) build = builds_find(service->store, request_part(request, "id"), error);
	if (!build)
		return NULL;

	g_autofree char *path = log_path(service->store, &build->log);
	LogIndexOptions options = {
		.build = build->id,
		.version = build->log.version,
		.path = path,
		.encoding = build->encoding,
		.folder = store_folder(service->store),
		.most_bytes = service->config->service.max_log_bytes,
		.cancellable = service->stopping,
	};
	return log_index_get(service->log_indexes, &options, error);
}

/* 0 if the argument is not there. */
static bool read_number(const Request *request, const char *name, int64_t most, int64_t *number,
                        GError **error)
{
	const char *text = request_argument(request, name);
	*number = 0;
	return !text || g_ascii_string_to_signed(text, 10, 0, most, number, NULL) ||
	       fail(error, ERROR_INPUT, "%s must be a number from 0 to %" G_GINT64_FORMAT, name, most);
}

bool get_log_lines(Request *request, GError **error)
{
	int64_t line, before, after;
	if (!read_number(request, "line", MOST_LINES, &line, error) ||
	    !read_number(request, "before", MOST_LINES_EACH_WAY, &before, error) ||
	    !read_number(request, "after", MOST_LINES_EACH_WAY, &after, error))
		return false;
	g_autoptr(LogIndex) index = open_index(request, error);
	if (!index)
		return false;
	int64_t last = log_index_last(index);
	line = line ? MIN(line, last) : last;
	g_autoptr(cJSON) json = cJSON_CreateObject();
	cJSON_AddNumberToObject(json, "last", (double)last);
	return cJSON_AddItemToObject(json, "lines",
	                             log_index_lines(index, line - before, line + after, error)) &&
	       reply_json(request, 200, json);
}

/* Searches the lines below `line`, or those above it. */
static int64_t find_on_side(const LogIndex *index, const char *text, int64_t line, bool below,
                            bool backwards, GError **error)
{
	return log_index_find(index, text, below ? line + 1 : 1, below ? MOST_LINES : line, backwards,
	                      error);
}

bool get_log_match(Request *request, GError **error)
{
	const char *text = request_argument(request, "q");
	bool up = g_strcmp0(request_argument(request, "direction"), "up") == 0;
	int64_t line;
	if (!text || !*text || strlen(text) > MOST_SOUGHT_BYTES)
		return fail(error, ERROR_INPUT, "the text to find must have 1 to %d bytes",
		            MOST_SOUGHT_BYTES);
	if (!read_number(request, "line", MOST_LINES, &line, error))
		return false;
	g_autoptr(LogIndex) index = open_index(request, error);
	if (!index)
		return false;

	/* The line itself is searched last, whichever way round. */
	line -= up;
	int64_t found = find_on_side(index, text, line, !up, up, error);
	bool wrapped = found == 0;
	if (wrapped)
		found = find_on_side(index, text, line, up, up, error);
	g_autoptr(cJSON) json = cJSON_CreateObject();
	json_put_count(json, "line", found);
	json_put_flag(json, "wrapped", wrapped && found);
	return found >= 0 && reply_json(request, 200, json);
}
