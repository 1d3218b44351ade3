/* A request's body on its way to the route: counted, and unpacked if it came as gzip. */
#include "daemon/http/request_private.h"

/* Bodies that are kept in memory share a pool for what they have past their first part. So a few
 * large ones, as anyone may send to a hook's route, neither fill the memory nor shut others out. */
#define UNPOOLED_BYTES (1 << 20)
#define POOL_BYTES (256 << 20)

void request_stream_body(Request *request, int64_t most_bytes, BodyTaker take, void *data,
                         GDestroyNotify free_data)
{
	request->most_bytes = most_bytes;
	request->take = take;
	request->take_data = data;
	request->free_take_data = free_data;
}

void request_limit_body(Request *request, int64_t most_bytes)
{
	request->most_bytes = most_bytes;
}

void *request_stream_data(const Request *request)
{
	return request->take_data;
}

int64_t body_declared_length(const Request *request)
{
	const char *length = request_header(request, "Content-Length");
	if (request_header(request, "Transfer-Encoding"))
		return -1;
	return length ? g_ascii_strtoll(length, NULL, 10) : 0;
}

static bool refuse_size(Request *request)
{
	return request_refuse(request, 413,
	                      "the body is larger than the limit of %" G_GINT64_FORMAT " bytes",
	                      request->most_bytes);
}

bool body_prepare(Request *request)
{
	const Route *route = request->route;
	request->most_bytes = route->most_bytes ? route->most_bytes : DEFAULT_MOST_BODY_BYTES;
	const char *encoding = request_header(request, "Content-Encoding");
	if (encoding && g_ascii_strcasecmp(encoding, "identity") != 0) {
		/* A hook's signature is checked before anything reads its bytes. */
		if (g_ascii_strcasecmp(encoding, "gzip") != 0 || route->access == ACCESS_HOOK)
			return request_refuse(request, 415, "this route does not take Content-Encoding: %s",
			                      encoding);
		request->gunzip = G_CONVERTER(g_zlib_decompressor_new(G_ZLIB_COMPRESSOR_FORMAT_GZIP));
	}
	if (route->begin)
		request_call(request, route->begin);
	if (request->response)
		return false;

	if (body_declared_length(request) > request->most_bytes)
		return refuse_size(request);
	return true;
}

static bool keep(Request *request, const char *bytes, size_t length)
{
	gssize more = MAX(request->bytes - UNPOOLED_BYTES, 0) - request->pooled_bytes;
	request->pooled_bytes += more;
	gssize pooled = g_atomic_pointer_add(&request->service->pooled_bytes, more) + more;
	if (more && pooled > MAX(POOL_BYTES, request->most_bytes))
		return request_refuse(request, 503, "too many large bodies are arriving at once");
	g_string_append_len(request->body, bytes, length);
	return true;
}

static bool deliver(Request *request, const char *bytes, size_t length)
{
	request->bytes += length;
	if (request->bytes > request->most_bytes)
		return refuse_size(request);
	if (!request->take)
		return keep(request, bytes, length);
	g_autoptr(GError) error = NULL;
	if (!request->take(bytes, length, request->take_data, &error))
		reply_failure(request, error);
	return !error;
}

static bool unpack(Request *request, const char *bytes, size_t length)
{
	char buffer[65536];
	for (gsize used = 0, made = 0; length || made == sizeof buffer; bytes += used, length -= used) {
		g_autoptr(GError) error = NULL;
		GConverterResult result = g_converter_convert(request->gunzip, bytes, length, buffer,
		                                              sizeof buffer, 0, &used, &made, &error);
		if (result == G_CONVERTER_ERROR && !length)
			return true; /* it only asks for more input */
		if (result == G_CONVERTER_ERROR)
			return request_refuse(request, 400, "the body is not valid gzip");

		request->inside_gzip_member = result != G_CONVERTER_FINISHED;
		if (result == G_CONVERTER_FINISHED)
			g_converter_reset(request->gunzip);
		if (!deliver(request, buffer, made))
			return false;
	}
	return true;
}

bool body_add(Request *request, const char *bytes, size_t length)
{
	if (request->gunzip)
		return unpack(request, bytes, length);
	return deliver(request, bytes, length);
}

bool body_finish(Request *request)
{
	if (request->inside_gzip_member)
		return request_refuse(request, 400, "the gzip body is cut short");
	return true;
}
