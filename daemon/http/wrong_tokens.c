/* Wrong tokens are logged, and answered more slowly the more of them come.
 *
 * Behind a proxy everyone has one address, so nobody is ever locked out: a right token does not
 * come here, and the count is for the whole service. A delayed request holds a connection and its
 * thread, so only a few are delayed at a time. The others get a 429, and lose their connection. */
#include "daemon/http/request_private.h"

/* A person who mistypes is not kept waiting. */
#define FREE_TRIES 10
/* Each further try adds to the delay, until that is LONGEST_DELAY_SECONDS. */
#define SLOWER_TRIES 40
#define LONGEST_DELAY_SECONDS 1.0
#define FORGET_ONE_AFTER (10 * G_TIME_SPAN_SECOND)
#define LOG_INTERVAL (10 * G_TIME_SPAN_SECOND)
/* One in so many of max-connections may be delayed. */
#define CONNECTIONS_PER_HELD 8

/* The token is left out: it may be a right one with a slip, or another service's. */
static void log_sender(const Request *request, int64_t unlogged)
{
	const struct sockaddr *peer = request_peer(request->connection);
	g_autofree char *address = connections_address(peer);
	g_autoptr(GString) line = g_string_new(NULL);
	g_string_printf(line, "a wrong token from %s for %s %s", address, request->route->method,
	                request->route->pattern);

	const char *forwarded = request_header(request, "X-Forwarded-For");
	if (forwarded) {
		/* The nearest proxy wrote the last part, and the client may have written the others. */
		const char *comma = strrchr(forwarded, ',');
		const char *last = comma ? comma + 1 + strspn(comma + 1, " ") : forwarded;
		if (g_hostname_is_ip_address(last))
			g_string_append_printf(line, ", forwarded for %.64s", last);
	}

	if (unlogged)
		g_string_append_printf(line, "; %" G_GINT64_FORMAT " more since the last such line",
		                       unlogged);
	service_log("%s", line->str);
}

/* Returns the delay in seconds. */
static double count_and_log(WrongTokens *wrong, const Request *request)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&wrong->lock);
	int64_t now = g_get_monotonic_time();
	double forgotten = (double)(now - wrong->last) / FORGET_ONE_AFTER;
	wrong->recent = CLAMP(wrong->recent - forgotten + 1, 1, FREE_TRIES + SLOWER_TRIES);
	wrong->last = now;

	if (wrong->recent <= FREE_TRIES || now - wrong->last_logged >= LOG_INTERVAL) {
		log_sender(request, wrong->unlogged);
		wrong->last_logged = now;
		wrong->unlogged = 0;
	} else {
		wrong->unlogged++;
	}

	return MAX(wrong->recent - FREE_TRIES, 0) / SLOWER_TRIES * LONGEST_DELAY_SECONDS;
}

bool wrong_token_delay(Request *request)
{
	Service *service = request->service;
	WrongTokens *wrong = &service->wrong_tokens;
	service_count(service, "wrong_tokens_total", NULL, NULL);
	double delay = count_and_log(wrong, request);
	if (delay == 0)
		return true;

	int64_t most_held = service->config->service.max_connections / CONNECTIONS_PER_HELD;
	bool may_hold = g_atomic_int_add(&wrong->held, 1) < most_held;
	if (may_hold)
		service_pause(service, delay);
	g_atomic_int_add(&wrong->held, -1);
	if (may_hold)
		return true;

	reply_error(request, 429, "the token is wrong, and too many wrong ones are arriving");
	reply_header(request, "Retry-After", "10");
	reply_header(request, "Connection", "close");
	return false;
}
