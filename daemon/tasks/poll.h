/* Asks each project's CI for finished jobs, for the keys `poll` and `backfill-days`. */
#pragma once

#include "daemon/service.h"

/* A thread for each such project. They end when the service stops; freeing the array waits for
 * that. */
GPtrArray *poll_start(Service *service);
