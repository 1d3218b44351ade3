/* A FailureQuery, checked and turned into SQL. For search.c. */
#pragma once

#include "store/search.h"
#include "store/sql.h"

typedef struct {
	GString *conditions; /* " AND ..." for each, on `failures AS f`; they are the whole truth */
	GArray *values;      /* of SqlValue, for their `?` */
	GString *terms;      /* what failure_index is asked for candidates; may be empty */
	bool by_commit;      /* the commits give fewer candidates than the index would */
	int64_t lowest_id;
	int64_t cursor; /* only lower ids are wanted */
	int64_t limit;
	bool grouped, only_open;
	const SearchSieve *sieve;
	GStringChunk *strings;
} Filter;

/* It borrows the search's strings. */
Filter *filter_new(Db *db, const FailureQuery *search, GError **error);
void filter_free(Filter *filter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Filter, filter_free)
