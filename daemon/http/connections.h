/* The open connections: who may have one, and the time that each has left.
 *
 * libmicrohttpd times out silence only, so a client that trickles could hold a connection for ever.
 * Here each has a deadline: its head must arrive by then, and each byte of its body buys time.
 *
 * A fixed limit for each address would throttle a proxy, or a fleet behind one. So any address may
 * use all the seats, and gives one up when an address that has fewer needs it. */
#pragma once

#include "daemon/config.h"

#include <sys/socket.h>

/* Connections without a seat, which are taken just to be told so, or are on their way out. */
#define CONNECTIONS_SPARE 64

typedef struct Connections Connections;

Connections *connections_new(const ServiceConfig *limits);
void connections_free(Connections *connections);

/* The IP address, as text. */
char *connections_address(const struct sockaddr *peer);

/* A connection is known by its socket. Its clock starts at once. */
void connections_add(Connections *connections, int socket, const struct sockaddr *peer);
void connections_remove(Connections *connections, int socket);
/* Whether the connection has a seat, or can get one now. */
bool connections_admit(Connections *connections, int socket);

/* Starts the clock: we wait for the client. */
void connections_expect(Connections *connections, int socket);
void connections_credit(Connections *connections, int socket, size_t bytes);
/* Stops the clock: the client waits for us. */
void connections_excuse(Connections *connections, int socket);

/* Shuts the sockets whose time is over. */
void connections_drop_late(Connections *connections);
