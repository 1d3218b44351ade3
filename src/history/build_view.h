#pragma once

#include "base/json.h"
#include "store/store.h"

/* A build with its "report" and "history", as the API gives it and `show` reads it. */
cJSON *build_view(Store *store, const char *id, GError **error);
