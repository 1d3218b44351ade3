/* Lists that are read again and again. A page is asked for with the ETag that it last had, since an
 * answer of "not modified" costs nothing of GitHub's rate limit. */
#pragma once

#include "daemon/providers/api.h"

typedef struct PageCache PageCache;

PageCache *page_cache_new(void);
void page_cache_free(PageCache *cache);
/* Forgets the pages that have not been read since the last call. */
void page_cache_sweep(PageCache *cache);

typedef struct {
	const char *path; /* ends with '?' or '&' */
	const char *key;  /* of the array in a page; NULL if the page is the array */
	/* If set, says that nothing after this element is wanted. The rest of its page still comes. */
	ApiMatcher is_far_enough;
	const void *data;
} PagedList;

/* The list's elements, as one array. Fails, as for a rate limit, rather than use up the last of the
 * account's calls. */
cJSON *pages_read(Api *api, PageCache *cache, const PagedList *list, GError **error);
