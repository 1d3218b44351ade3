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
#define CLIENTS_SPARE 64

typedef struct Clients Clients;

Clients *clients_new(const ServiceConfig *limits);
void clients_free(Clients *clients);

/* A connection is known by its socket. Its clock starts at once. */
void clients_add(Clients *clients, int socket, const struct sockaddr *peer);
void clients_remove(Clients *clients, int socket);
/* Whether the connection has a seat, or can get one now. */
bool clients_admit(Clients *clients, int socket);

/* Starts the clock: we wait for the client. */
void clients_expect(Clients *clients, int socket);
void clients_credit(Clients *clients, int socket, size_t bytes);
/* Stops the clock: the client waits for us. */
void clients_excuse(Clients *clients, int socket);

/* Shuts the sockets whose time is over. */
void clients_drop_late(Clients *clients);
