#include "daemon/http/request_private.h"

#define STREAM_BLOCK_BYTES 65536

typedef struct {
	BodyReader read;
	void *data;
	GDestroyNotify free_data;
} Stream;

Request *request_new(Service *service, struct MHD_Connection *connection, const char *method)
{
	Request *request = g_new0(Request, 1);
	request->service = service;
	request->connection = connection;
	request->method = method;
	request->parts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
	request->arguments = g_ptr_array_new_with_free_func(g_free);
	request->body = g_string_new(NULL);
	request->started = g_get_monotonic_time();
	return request;
}

void request_free(Request *request)
{
	g_clear_pointer(&request->response, MHD_destroy_response);
	if (request->free_take_data)
		request->free_take_data(request->take_data);
	g_clear_object(&request->gunzip);
	g_string_free(request->body, true);
	g_atomic_pointer_add(&request->service->pooled_bytes, -request->pooled_bytes);
	g_ptr_array_unref(request->arguments);
	g_hash_table_unref(request->parts);
	g_free(request->path);
	g_free(request);
}

const struct sockaddr *request_peer(struct MHD_Connection *connection)
{
	return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
}

Service *request_service(const Request *request)
{
	return request->service;
}

const char *request_path(const Request *request)
{
	return request->path;
}

const char *request_part(const Request *request, const char *name)
{
	return g_hash_table_lookup(request->parts, name);
}

GPtrArray *request_arguments(const Request *request, const char *name)
{
	GPtrArray *values = g_ptr_array_new();
	for (guint i = 0; i < request->arguments->len; i += 2)
		if (g_str_equal(request->arguments->pdata[i], name))
			g_ptr_array_add(values, request->arguments->pdata[i + 1]);
	return values;
}

const char *request_argument(const Request *request, const char *name)
{
	g_autoptr(GPtrArray) values = request_arguments(request, name);
	return values->len ? values->pdata[0] : NULL;
}

const char *request_filled_argument(const Request *request, const char *name)
{
	const char *value = request_argument(request, name);
	return value && *value ? value : NULL;
}

bool request_check_arguments(const Request *request, const GPtrArray *names, const char *repeatable,
                             GError **error)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
	for (guint i = 0; i < request->arguments->len; i += 2) {
		const char *name = request->arguments->pdata[i];
		if (!g_hash_table_add(seen, (char *)name) && g_strcmp0(name, repeatable) != 0)
			return fail(error, ERROR_INPUT, "the parameter \"%s\" is given twice", name);
		if (strings_have(names, name))
			continue;
		g_autofree char *known = strings_enumerate(names, names->len);
		return fail(error, ERROR_INPUT, "unknown parameter \"%s\"; there are %s", name, known);
	}
	return true;
}

const char *request_header(const Request *request, const char *name)
{
	return MHD_lookup_connection_value(request->connection, MHD_HEADER_KIND, name);
}

const GString *request_body(const Request *request)
{
	return request->body;
}

cJSON *request_json(const Request *request, GError **error)
{
	return json_parse(request->body->str, request->body->len, error);
}

static bool set_response(Request *request, int status, const char *type,
                         struct MHD_Response *response)
{
	g_clear_pointer(&request->response, MHD_destroy_response);
	request->response = response;
	request->status = status;
	if (type)
		reply_header(request, "Content-Type", type);
	return true;
}

void reply_header(Request *request, const char *name, const char *value)
{
	MHD_add_response_header(request->response, name, value);
}

bool reply_bytes(Request *request, int status, const char *type, const void *bytes, size_t length)
{
	return set_response(
		request, status, type,
		MHD_create_response_from_buffer(length, (void *)bytes, MHD_RESPMEM_MUST_COPY));
}

bool reply_json(Request *request, int status, const cJSON *json)
{
	g_autofree char *text = json_print(json, false);
	g_autofree char *line = g_strconcat(text, "\n", NULL);
	return reply_bytes(request, status, "application/json", line, strlen(line));
}

bool reply_error(Request *request, int status, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	g_autoptr(cJSON) json = cJSON_CreateObject();
	json_put_string(json, "error", message);
	reply_json(request, status, json);
	if (status == 503 || status == 507)
		reply_header(request, "Retry-After", "10");
	return true;
}

bool request_refuse(Request *request, int status, const char *format, ...)
{
	va_list arguments;
	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);

	reply_error(request, status, "%s", message);
	return false;
}

void reply_failure(Request *request, const GError *error)
{
	static const int statuses[] = {
		[ERROR_INPUT] = 400,    [ERROR_NOT_FOUND] = 404, [ERROR_LIMIT] = 413,
		[ERROR_NO_SPACE] = 507, [ERROR_TIMEOUT] = 503,   [ERROR_CANCELLED] = 503,
		[ERROR_SYSTEM] = 500,   [ERROR_CONFIGURE] = 500, [ERROR_NO_SANDBOX] = 500,
	};
	int status = error->domain == BUILDLENS_ERROR ? statuses[error->code] : 500;
	if (status >= 500)
		service_log("%s %s: %s", request->method, request->path, error->message);
	/* Such messages name the service's own files. */
	if (status == 500)
		reply_error(request, status, "the service failed; its log says why");
	else
		reply_error(request, status, "%s",
		            status == 507 ? "the service's disk is full" : error->message);
}

void request_call(Request *request, bool (*function)(Request *request, GError **error))
{
	g_autoptr(GError) error = NULL;
	if (!function(request, &error) && error)
		reply_failure(request, error);
}

static ssize_t read_stream(void *data, G_GNUC_UNUSED uint64_t position, char *buffer, size_t size)
{
	Stream *stream = data;
	gssize length = stream->read(stream->data, buffer, size);
	if (length > 0)
		return length;
	return length ? MHD_CONTENT_READER_END_WITH_ERROR : MHD_CONTENT_READER_END_OF_STREAM;
}

static void free_stream(void *data)
{
	Stream *stream = data;
	if (stream->free_data)
		stream->free_data(stream->data);
	g_free(stream);
}

bool reply_stream(Request *request, const char *type, int64_t length, BodyReader read, void *data,
                  GDestroyNotify free_data)
{
	Stream *stream = g_new(Stream, 1);
	*stream = (Stream){ read, data, free_data };
	return set_response(
		request, 200, type,
		MHD_create_response_from_callback(length < 0 ? MHD_SIZE_UNKNOWN : (uint64_t)length,
	                                      STREAM_BLOCK_BYTES, read_stream, stream, free_stream));
}
