/* Places to build in that leave the user's trees alone.
 *
 * A build tree is full of absolute paths, so a plain copy of it would still write to the original.
 * A sandbox shows a writable stand-in at the same paths. Without one, a private copy of the sources
 * is configured afresh. */
#pragma once

#include "base/lock.h"
#include "cmake/tree/build_tree.h"
#include "prove/build/builder.h"

typedef enum {
	ISOLATION_AUTO, /* the first of the next three that works */
	ISOLATION_OVERLAY,
	ISOLATION_BIND,
	ISOLATION_COPY,
} Isolation;

const char *isolation_name(Isolation isolation);
bool isolation_parse(const char *name, Isolation *isolation, GError **error);

typedef struct {
	Isolation kind;     /* overlay or bind */
	bool own_namespace; /* see namespace.h; false for bubblewrap */
	char *scratch;      /* a folder that can be written on both sides */
	FileLock lock;      /* shows other runs that the folder is in use */
	GPtrArray *command; /* see bubblewrap.h */
} Sandbox;

/* Of the options, these use the deadline, the cancellable and the cache folder. Where this machine
 * allows no such sandbox, or has no room for it, the error is ERROR_NO_SANDBOX. */
Sandbox *sandbox_new(const BuildTree *home, Isolation wanted, const BuilderOptions *options,
                     GError **error);
/* Runs a program there with our own standard streams, and returns its exit status, or -1. Waits for
 * every child that this process has, so that none outlives the sandbox. */
int sandbox_run(Sandbox *sandbox, const char *const *argv, GCancellable *cancellable,
                GError **error);
void sandbox_free(Sandbox *sandbox);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sandbox, sandbox_free)

/* Brings the kept copy of `home` up to date, and returns its build tree, which is the caller's
 * alone while it holds `*lock`. */
BuildTree *private_copy_open(const BuildTree *home, const BuilderOptions *options, FileLock *lock,
                             GError **error);
