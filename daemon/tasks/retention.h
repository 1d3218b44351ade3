/* Deletes what is past retention-days and retention-size, and what killed programs left behind.
 * docs/operation.md has the rules. */
#pragma once

#include "daemon/service.h"

/* The thread ends when the service stops. */
GThread *retention_start(Service *service);
