/* The search of `query`, which `show` uses too. */
#pragma once

#include "cli/place.h"
#include "store/search.h"

/* For a query that owns its strings. */
void query_clear(FailureQuery *search);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FailureQuery, query_clear)

/* {"failures", "next"}, with as many pages joined as the limit asks for. In a checkout, the commit
 * may be in git's notation. */
cJSON *query_run(const Place *place, FailureQuery *search, GError **error);
