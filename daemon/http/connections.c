#include "daemon/http/connections.h"

#include <netdb.h>

#define LOCK(clients) \
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locked = g_mutex_locker_new(&(clients)->lock)

typedef struct {
	int socket;
	char *address;
	int64_t deadline; /* monotonic */
	bool seated, dropped;
} Client;

struct Clients {
	const ServiceConfig *limits;
	GMutex lock;
	GHashTable *by_socket;
	GHashTable *seats; /* how many each address has */
	int64_t seated;
};

static void client_free(void *client)
{
	g_free(((Client *)client)->address);
	g_free(client);
}

Clients *clients_new(const ServiceConfig *limits)
{
	Clients *clients = g_new0(Clients, 1);
	clients->limits = limits;
	clients->by_socket = g_hash_table_new_full(NULL, NULL, NULL, client_free);
	clients->seats = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_mutex_init(&clients->lock);
	return clients;
}

void clients_free(Clients *clients)
{
	g_hash_table_unref(clients->by_socket);
	g_hash_table_unref(clients->seats);
	g_mutex_clear(&clients->lock);
	g_free(clients);
}

static Client *find(const Clients *clients, int socket)
{
	return g_hash_table_lookup(clients->by_socket, GINT_TO_POINTER(socket));
}

static int seats_of(const Clients *clients, const Client *client)
{
	return GPOINTER_TO_INT(g_hash_table_lookup(clients->seats, client->address));
}

static void set_seated(Clients *clients, Client *client, bool seated)
{
	int change = seated - client->seated, seats = seats_of(clients, client) + change;
	client->seated = seated;
	clients->seated += change;
	if (seats)
		g_hash_table_insert(clients->seats, g_strdup(client->address), GINT_TO_POINTER(seats));
	else
		g_hash_table_remove(clients->seats, client->address);
}

static void drop(Clients *clients, Client *client)
{
	set_seated(clients, client, false);
	client->dropped = true;
	shutdown(client->socket, SHUT_RDWR);
}

/* Of the address with the most seats, the connection that has kept us waiting longest. */
static Client *find_greediest(const Clients *clients)
{
	Client *worst = NULL;
	g_autoptr(GList) all = g_hash_table_get_values(clients->by_socket);
	for (const GList *link = all; link; link = link->next) {
		Client *client = link->data;
		int more = worst ? seats_of(clients, client) - seats_of(clients, worst) : 1;
		if (client->seated && (more > 0 || (more == 0 && client->deadline < worst->deadline)))
			worst = client;
	}
	return worst;
}

static bool seat(Clients *clients, Client *client)
{
	if (client->seated || client->dropped)
		return client->seated;
	if (clients->seated >= clients->limits->max_connections) {
		Client *greediest = find_greediest(clients);
		if (seats_of(clients, greediest) <= seats_of(clients, client) + 1)
			return false;
		drop(clients, greediest);
	}
	set_seated(clients, client, true);
	return true;
}

static int64_t latest_deadline(const Clients *clients)
{
	return g_get_monotonic_time() + clients->limits->idle_seconds * G_TIME_SPAN_SECOND;
}

void clients_add(Clients *clients, int socket, const struct sockaddr *peer)
{
	char address[NI_MAXHOST] = "";
	socklen_t size =
		peer->sa_family == AF_INET6 ? sizeof(struct sockaddr_in6) : sizeof(struct sockaddr_in);
	getnameinfo(peer, size, address, sizeof address, NULL, 0, NI_NUMERICHOST);
	Client *client = g_new(Client, 1);
	*client = (Client){ socket, g_strdup(address), .deadline = latest_deadline(clients) };
	LOCK(clients);
	g_hash_table_insert(clients->by_socket, GINT_TO_POINTER(socket), client);
	/* With all the spare ones in use, the server would accept nobody's. */
	if (!seat(clients, client) &&
	    g_hash_table_size(clients->by_socket) - clients->seated > CLIENTS_SPARE / 2)
		drop(clients, client);
}

void clients_remove(Clients *clients, int socket)
{
	LOCK(clients);
	Client *client = find(clients, socket);
	if (client)
		set_seated(clients, client, false);
	g_hash_table_remove(clients->by_socket, GINT_TO_POINTER(socket));
}

bool clients_admit(Clients *clients, int socket)
{
	LOCK(clients);
	return seat(clients, find(clients, socket));
}

void clients_expect(Clients *clients, int socket)
{
	LOCK(clients);
	find(clients, socket)->deadline = latest_deadline(clients);
}

void clients_excuse(Clients *clients, int socket)
{
	LOCK(clients);
	find(clients, socket)->deadline = G_MAXINT64;
}

void clients_credit(Clients *clients, int socket, size_t bytes)
{
	int64_t rate = clients->limits->min_bytes_per_second;
	int64_t bought = rate ? (int64_t)bytes * G_TIME_SPAN_SECOND / rate : G_MAXINT64;
	LOCK(clients);
	Client *client = find(clients, socket);
	int64_t most = latest_deadline(clients) - client->deadline;
	client->deadline += MIN(bought, most);
}

void clients_drop_late(Clients *clients)
{
	LOCK(clients);
	g_autoptr(GList) all = g_hash_table_get_values(clients->by_socket);
	for (const GList *link = all; link; link = link->next)
		if (((Client *)link->data)->deadline < g_get_monotonic_time())
			drop(clients, link->data);
}
