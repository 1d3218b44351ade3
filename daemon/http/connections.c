#include "daemon/http/connections.h"

#include <netdb.h>

#define LOCK(connections) \
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&(connections)->lock)

typedef struct {
	int socket;
	char *address;
	int64_t deadline; /* monotonic */
	bool seated, dropped;
} Connection;

struct Connections {
	const ServiceConfig *limits;
	GMutex lock;
	GHashTable *by_socket;
	GHashTable *seats; /* how many each address has */
	int64_t seated;
};

static void connection_free(void *connection)
{
	g_free(((Connection *)connection)->address);
	g_free(connection);
}

Connections *connections_new(const ServiceConfig *limits)
{
	Connections *connections = g_new0(Connections, 1);
	connections->limits = limits;
	connections->by_socket = g_hash_table_new_full(NULL, NULL, NULL, connection_free);
	connections->seats = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_mutex_init(&connections->lock);
	return connections;
}

void connections_free(Connections *connections)
{
	g_hash_table_unref(connections->by_socket);
	g_hash_table_unref(connections->seats);
	g_mutex_clear(&connections->lock);
	g_free(connections);
}

static Connection *find(const Connections *connections, int socket)
{
	return g_hash_table_lookup(connections->by_socket, GINT_TO_POINTER(socket));
}

static int seats_of(const Connections *connections, const Connection *connection)
{
	return GPOINTER_TO_INT(g_hash_table_lookup(connections->seats, connection->address));
}

static void set_seated(Connections *connections, Connection *connection, bool seated)
{
	int change = seated - connection->seated, seats = seats_of(connections, connection) + change;
	connection->seated = seated;
	connections->seated += change;
	if (seats)
		g_hash_table_insert(connections->seats, g_strdup(connection->address),
		                    GINT_TO_POINTER(seats));
	else
		g_hash_table_remove(connections->seats, connection->address);
}

static void drop(Connections *connections, Connection *connection)
{
	set_seated(connections, connection, false);
	connection->dropped = true;
	shutdown(connection->socket, SHUT_RDWR);
}

/* Of the address with the most seats, the connection that has kept us waiting longest. */
static Connection *find_first_to_drop(const Connections *connections)
{
	Connection *worst = NULL;
	g_autoptr(GList) all = g_hash_table_get_values(connections->by_socket);
	for (const GList *link = all; link; link = link->next) {
		Connection *connection = link->data;
		int more = worst ? seats_of(connections, connection) - seats_of(connections, worst) : 1;
		if (connection->seated &&
		    (more > 0 || (more == 0 && connection->deadline < worst->deadline)))
			worst = connection;
	}
	return worst;
}

static bool seat(Connections *connections, Connection *connection)
{
	if (connection->seated || connection->dropped)
		return connection->seated;
	if (connections->seated >= connections->limits->max_connections) {
		Connection *first_to_drop = find_first_to_drop(connections);
		if (seats_of(connections, first_to_drop) <= seats_of(connections, connection) + 1)
			return false;
		drop(connections, first_to_drop);
	}
	set_seated(connections, connection, true);
	return true;
}

static int64_t latest_deadline(const Connections *connections)
{
	return g_get_monotonic_time() + connections->limits->idle_seconds * G_TIME_SPAN_SECOND;
}

char *connections_address(const struct sockaddr *peer)
{
	char address[NI_MAXHOST] = "";
	socklen_t size =
		peer->sa_family == AF_INET6 ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in);
	getnameinfo(peer, size, address, sizeof address, NULL, 0, NI_NUMERICHOST);
	return g_strdup(address);
}

void connections_add(Connections *connections, int socket, const struct sockaddr *peer)
{
	Connection *connection = g_new(Connection, 1);
	*connection =
		(Connection){ socket, connections_address(peer), .deadline = latest_deadline(connections) };
	LOCK(connections);
	g_hash_table_insert(connections->by_socket, GINT_TO_POINTER(socket), connection);
	/* With all the spare ones in use, the server would accept nobody's. */
	if (!seat(connections, connection) &&
	    g_hash_table_size(connections->by_socket) - connections->seated > CONNECTIONS_SPARE / 2)
		drop(connections, connection);
}

void connections_remove(Connections *connections, int socket)
{
	LOCK(connections);
	Connection *connection = find(connections, socket);
	if (connection)
		set_seated(connections, connection, false);
	g_hash_table_remove(connections->by_socket, GINT_TO_POINTER(socket));
}

bool connections_admit(Connections *connections, int socket)
{
	LOCK(connections);
	return seat(connections, find(connections, socket));
}

void connections_expect(Connections *connections, int socket)
{
	LOCK(connections);
	find(connections, socket)->deadline = latest_deadline(connections);
}

void connections_excuse(Connections *connections, int socket)
{
	LOCK(connections);
	find(connections, socket)->deadline = G_MAXINT64;
}

void connections_credit(Connections *connections, int socket, size_t bytes)
{
	int64_t rate = connections->limits->min_bytes_per_second;
	int64_t bought = rate ? (int64_t)bytes * G_TIME_SPAN_SECOND / rate : G_MAXINT64;
	LOCK(connections);
	Connection *connection = find(connections, socket);
	int64_t most = latest_deadline(connections) - connection->deadline;
	connection->deadline += MIN(bought, most);
}

void connections_drop_late(Connections *connections)
{
	LOCK(connections);
	g_autoptr(GList) all = g_hash_table_get_values(connections->by_socket);
	for (const GList *link = all; link; link = link->next)
		if (((Connection *)link->data)->deadline < g_get_monotonic_time())
			drop(connections, link->data);
}
