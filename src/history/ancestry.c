#include "history/ancestry.h"

#define MOST_COMMITS 1000
/* How much older than its parent a commit may claim to be, through a wrong clock. */
#define CLOCK_SLACK_SECONDS (24 * 3600)

struct Ancestry {
	CommitGraph *graph;
	GHashTable *found;   /* Node to the order in which it was found, from 1 */
	GPtrArray *frontier; /* of Nodes whose parents have not been read */
	int64_t top_place;   /* the main branch up to here is among them */
};

Ancestry *ancestry_new(CommitGraph *graph, Node *node)
{
	Ancestry *ancestry = g_new(Ancestry, 1);
	*ancestry = (Ancestry){ graph, g_hash_table_new(NULL, NULL), g_ptr_array_new(), INT64_MIN };
	ancestry_add(ancestry, node);
	return ancestry;
}

void ancestry_free(Ancestry *ancestry)
{
	g_hash_table_unref(ancestry->found);
	g_ptr_array_unref(ancestry->frontier);
	g_free(ancestry);
}

void ancestry_add(Ancestry *ancestry, Node *node)
{
	if (!node || g_hash_table_contains(ancestry->found, node))
		return;

	guint order = g_hash_table_size(ancestry->found) + 1;
	g_hash_table_insert(ancestry->found, node, GUINT_TO_POINTER(order));
	g_ptr_array_add(ancestry->frontier, node);
	if (node->has_place)
		ancestry->top_place = MAX(ancestry->top_place, node->place);
}

/* Reads the parents of the youngest commit, unless even that is too old to descend from `sought`.
 */
static bool read_further(Ancestry *ancestry, const Node *sought)
{
	const Node *youngest = NULL;
	guint at = 0;
	FOR_EACH (const Node *, node, ancestry->frontier) {
		if (!youngest || node->time > youngest->time) {
			youngest = node;
			at = node_at;
		}
	}
	if (!youngest || youngest->time < sought->time - CLOCK_SLACK_SECONDS ||
	    g_hash_table_size(ancestry->found) >= MOST_COMMITS)
		return false;

	g_ptr_array_remove_index(ancestry->frontier, at);
	for (guint i = 0; i < youngest->parents->len; i++)
		ancestry_add(ancestry, node_parent(ancestry->graph, youngest, i));
	return true;
}

int ancestry_distance(Ancestry *ancestry, const Node *node)
{
	while (!g_hash_table_contains(ancestry->found, node))
		if (!node->was_read || !read_further(ancestry, node))
			return -1;
	return GPOINTER_TO_INT(g_hash_table_lookup(ancestry->found, node)) - 1;
}

bool ancestry_has(Ancestry *ancestry, const Node *node)
{
	if (node->has_place && node->place <= ancestry->top_place)
		return true;
	if (ancestry_distance(ancestry, node) >= 0)
		return true;
	return node->has_place && node->place <= ancestry->top_place;
}

bool ancestry_leads_to(CommitGraph *graph, const Node *ancestor, Node *node)
{
	g_autoptr(Ancestry) ancestry = ancestry_new(graph, node);
	return ancestry_has(ancestry, ancestor);
}
