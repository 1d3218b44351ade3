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

static void client_free(void *client)
{
	g_free(((Connection *)client)->address);
	g_free(client);
}

Connections *connections_new(const ServiceConfig *limits)
{
	Connections *connections = g_new0(Connections, 1);
	connections->limits = limits;
	connections->by_socket = g_hash_table_new_full(NULL, NULL, NULL, client_free);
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

static int seats_of(const Connections *connections, const Connection *client)
{
	return GPOINTER_TO_INT(g_hash_table_lookup(connections->seats, client->address));
}

static void set_seated(Connections *connections, Connection *client, bool seated)
{
	int change = seated - client->seated, seats = seats_of(connections, client) + change;
	client->seated = seated;
	connections->seated += change;
	if (seats)
		g_hash_table_insert(connections->seats, g_strdup(client->address), GINT_TO_POINTER(seats));
	else
		g_hash_table_remove(connections->seats, client->address);
}

static void drop(Connections *connections, Connection *client)
{
	set_seated(connections, client, false);
	client->dropped = true;
	shutdown(client->socket, SHUT_RDWR);
}

/* Of the address with the most seats, the connection that has kept us waiting longest. */
static Connection *find_greediest(const Connections *connections)
{
	Connection *worst = NULL;
	g_autoptr(GList) all = g_hash_table_get_values(connections->by_socket);
	for (const GList *link = all; link; link = link->next) {
		Connection *client = link->data;
		int more = worst ? seats_of(connections, client) - seats_of(connections, worst) : 1;
		if (client->seated && (more > 0 || (more == 0 && client->deadline < worst->deadline)))
			worst = client;
	}
	return worst;
}

static bool seat(Connections *connections, Connection *client)
{
	if (client->seated || client->dropped)
		return client->seated;
	if (connections->seated >= connections->limits->max_connections) {
		Connection *greediest = find_greediest(connections);
		if (seats_of(connections, greediest) <= seats_of(connections, client) + 1)
			return false;
		drop(connections, greediest);
	}
	set_seated(connections, client, true);
	return true;
}

static int64_t latest_deadline(const Connections *connections)
{
	return g_get_monotonic_time() + connections->limits->idle_seconds * G_TIME_SPAN_SECOND;
}

void connections_add(Connections *connections, int socket, const struct sockaddr *peer)
{
	char address[NI_MAXHOST] = "";
	socklen_t size =
		peer->sa_family == AF_INET6 ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in);
	getnameinfo(peer, size, address, sizeof address, NULL, 0, NI_NUMERICHOST);
	Connection *client = g_new(Connection, 1);
	*client = (Connection){ socket, g_strdup(address), .deadline = latest_deadline(connections) };
	LOCK(connections);
	g_hash_table_insert(connections->by_socket, GINT_TO_POINTER(socket), client);
	/* With all the spare ones in use, the server would accept nobody's. */
	if (!seat(connections, client) &&
	    g_hash_table_size(connections->by_socket) - connections->seated > CONNECTIONS_SPARE / 2)
		drop(connections, client);
}

void connections_remove(Connections *connections, int socket)
{
	LOCK(connections);
	Connection *client = find(connections, socket);
	if (client)
		set_seated(connections, client, false);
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
	Connection *client = find(connections, socket);
	int64_t most = latest_deadline(connections) - client->deadline;
	client->deadline += MIN(bought, most);
}

void connections_drop_late(Connections *connections)
{
	LOCK(connections);
	g_autoptr(GList) all = g_hash_table_get_values(connections->by_socket);
	for (const GList *link = all; link; link = link->next)
		if (((Connection *)link->data)->deadline < g_get_monotonic_time())
			drop(connections, link->data);
}
