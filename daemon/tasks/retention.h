/* Deletes what is past retention-days and retention-size. docs/operation.md has the rules. */
#pragma once

#include "daemon/service.h"

/* The thread ends when the service stops. NULL if everything is kept. */
GThread *retention_start(Service *service);
