#include "daemon/providers/pages.h"

#define MAX_PAGES 2000
#define CACHED_PAGES 10 /* of one list; later ones shift with each new element anyway */

typedef struct {
	char *etag;
	cJSON *elements;
	int64_t total; /* of the whole list; 0 if the server does not say */
	bool is_last;
	bool was_read;
} ListPage;

struct PageCache {
	GHashTable *pages; /* by path */
};

static void page_free(void *data)
{
	ListPage *page = data;
	g_free(page->etag);
	cJSON_Delete(page->elements);
	g_free(page);
}

PageCache *page_cache_new(void)
{
	PageCache *cache = g_new0(PageCache, 1);
	cache->pages = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, page_free);
	return cache;
}

void page_cache_free(PageCache *cache)
{
	g_hash_table_unref(cache->pages);
	g_free(cache);
}

void page_cache_sweep(PageCache *cache)
{
	GHashTableIter pages;
	g_hash_table_iter_init(&pages, cache->pages);
	for (ListPage *page; g_hash_table_iter_next(&pages, NULL, (void **)&page);) {
		if (page->was_read)
			page->was_read = false;
		else
			g_hash_table_iter_remove(&pages);
	}
}

/* These are nine tenths of a page, and nothing reads them. */
static void drop_bulk(cJSON *element)
{
	static const char *const keys[] = { "repository", "head_repository",  "head_commit",
		                                "actor",      "triggering_actor", "user",
		                                "artifacts" };
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
		cJSON_DeleteItemFromObjectCaseSensitive(element, keys[i]);
}

static ListPage *parse_page(const HttpReply *reply, const char *key, GError **error)
{
	g_autoptr(cJSON) json = json_parse(reply->body->str, reply->body->len, NULL);
	const cJSON *elements = key ? json_get(json, key) : json;
	if (!cJSON_IsArray(elements) && !cJSON_IsNull(elements)) {
		fail(error, ERROR_INPUT,
		     "the answer is not the list that was asked for; check the api key");
		return NULL;
	}

	ListPage *page = g_new0(ListPage, 1);
	page->etag = g_strdup(g_hash_table_lookup(reply->headers, "etag"));
	page->total = json_get_integer(json, "total_count");
	page->elements = cJSON_Duplicate(elements, true);
	for (cJSON *element = page->elements->child; element; element = element->next)
		drop_bulk(element);
	return page;
}

/* Lends the page. */
static const ListPage *read_page(Api *api, PageCache *cache, const char *path, const char *key,
                                 GError **error)
{
	ListPage *page = g_hash_table_lookup(cache->pages, path);
	g_autoptr(HttpReply) reply = api_get_sparingly(api, path, page ? page->etag : NULL, error);
	if (!reply)
		return NULL;

	if (!page || reply->status != HTTP_NOT_MODIFIED) {
		page = parse_page(reply, key, error);
		if (!page)
			return NULL;
		g_hash_table_insert(cache->pages, g_strdup(path), page);
	}

	/* A page that has not changed may have gained a successor. */
	page->is_last = g_strcmp0(g_hash_table_lookup(reply->headers, "x-next-page"), "") == 0;
	page->was_read = true;
	return page;
}

/* Pages are counted, since a Link header would be an address that we did not write. */
cJSON *pages_read(Api *api, PageCache *cache, const PagedList *list, GError **error)
{
	g_autoptr(cJSON) all = cJSON_CreateArray();
	int64_t count = 0, last_first_id = -1;
	for (int number = 1; number <= MAX_PAGES; number++) {
		g_autofree char *path =
			g_strdup_printf("%sper_page=100&limit=50&page=%d", list->path, number);
		const ListPage *page = read_page(api, cache, path, list->key, error);
		if (!page)
			return NULL;

		/* A server that does not page gives the same again. */
		const cJSON *first = page->elements->child;
		if (!first || json_get_integer(first, "id") == last_first_id)
			return g_steal_pointer(&all);
		last_first_id = json_get_integer(first, "id");

		const cJSON *last = first;
		for (const cJSON *element = first; element; element = element->next) {
			cJSON_AddItemToArray(all, cJSON_Duplicate(element, true));
			last = element;
			count++;
		}

		bool done = page->is_last || (page->total && count >= page->total) ||
		            (list->is_far_enough && list->is_far_enough(last, list->data));
		if (number > CACHED_PAGES)
			g_hash_table_remove(cache->pages, path);
		if (done)
			return g_steal_pointer(&all);
	}

	fail(error, ERROR_LIMIT, "%s has more than %d pages; lower backfill-days", list->path,
	     MAX_PAGES);
	return NULL;
}
