/* A symbol is in order if the runtime, or anything that the target declares, defines it at all.
 * Otherwise the blame goes to a strong definition, looked for in three widening rings: what the
 * target gets through others' private links; what the programs that use the target link beside it;
 * and the rest of the project.
 *
 * Where those programs get the symbol from different places, or define it themselves, the target
 * leaves it open on purpose, as a hook or for a test double, and nothing is blamed. */
#include "check/blame.h"

#include "project/graph.h"

struct SupplierView {
	Scene *scene;
	const Target *user;
	GHashTable *declared; /* of Supplier */
	GPtrArray
		*consumers; /* of Target: the linked ones that depend on the user; NULL until needed */
};

static void rank_supplier(GHashTable *ranks, const Supplier *supplier)
{
	if (!g_hash_table_contains(ranks, supplier))
		g_hash_table_insert(ranks, (Supplier *)supplier,
		                    GUINT_TO_POINTER(g_hash_table_size(ranks) + 1));
}

/* The Suppliers that `target` depends on in any way, each with its distance as a rank. */
static GHashTable *reach_of(Scene *scene, const Target *target)
{
	GHashTable *ranks = g_hash_table_lookup(scene->reaches, target);
	if (ranks)
		return ranks;
	ranks = g_hash_table_new(NULL, NULL);
	g_hash_table_insert(scene->reaches, (Target *)target, ranks);
	g_autoptr(GPtrArray) owners = graph_link_line(scene->project, target);
	g_ptr_array_insert(owners, 0, (Target *)target);
	g_ptr_array_extend_and_steal(owners, graph_dependencies(scene->project, target));
	FOR_EACH (const Target *, owner, owners)
		rank_supplier(ranks, catalog_supplier(scene->catalog, owner->name));
	FOR_EACH (const Target *, owner, owners)
		FOR_EACH (const Item *, link, owner->links)
			rank_supplier(ranks, catalog_supplier(scene->catalog, link->value));
	return ranks;
}

/* An outside package may spread one library over several targets, so even under `strict` all that
 * it passes on counts as linked directly. */
static void declare_links(SupplierView *view, const Target *owner)
{
	Scene *scene = view->scene;
	FOR_EACH (const Item *, link, owner->links) {
		if (owner == view->user ? link->scope == SCOPE_INTERFACE
		                        : link->scope == SCOPE_PRIVATE || link->link_only)
			continue;
		const Supplier *supplier = catalog_supplier(scene->catalog, link->value);
		const Target *next = supplier->target;
		if (g_hash_table_add(view->declared, (Supplier *)supplier) && next &&
		    (!scene->strict || (next->imported && next->type == TARGET_INTERFACE)))
			declare_links(view, next);
	}
}

SupplierView *supplier_view_new(Scene *scene, const Target *user)
{
	SupplierView *view = g_new(SupplierView, 1);
	*view =
		(SupplierView){ .scene = scene, .user = user, .declared = g_hash_table_new(NULL, NULL) };
	g_hash_table_add(view->declared, (Supplier *)catalog_runtime(scene->catalog));
	/* A linked file also holds what it took in from static libraries, which is not its own. */
	if (!target_is_linked(user))
		g_hash_table_add(view->declared, (Supplier *)catalog_supplier(scene->catalog, user->name));
	declare_links(view, user);
	reach_of(scene, user); /* reads the outside libraries that may be to blame */
	return view;
}

void supplier_view_free(SupplierView *view)
{
	g_hash_table_unref(view->declared);
	g_clear_pointer(&view->consumers, g_ptr_array_unref);
	g_free(view);
}

static const GPtrArray *consumers_of(SupplierView *view)
{
	if (view->consumers)
		return view->consumers;
	g_autoptr(GPtrArray) dependents = graph_dependents(view->scene->project, view->user);
	view->consumers = g_ptr_array_new();
	FOR_EACH (Target *, dependent, dependents)
		if (target_is_linked(dependent) && !dependent->imported)
			g_ptr_array_add(view->consumers, dependent);
	return view->consumers;
}

/* A shared library offers again what it took in from a static one. */
static const Supply *origin_of(Scene *scene, const Supply *supply, const char *symbol)
{
	const Target *target = supply->supplier->target;
	if (!target || target->type != TARGET_SHARED)
		return supply;
	GHashTable *ranks = reach_of(scene, target);
	for (const Supply *other = catalog_find(scene->catalog, symbol); other; other = other->next)
		if (other->supplier->target && other->supplier->target->type == TARGET_STATIC &&
		    g_hash_table_contains(ranks, other->supplier))
			return other;
	return supply;
}

/* The definition, outside the user, that `target` is nearest to. */
static const Supply *nearest_supply(const SupplierView *view, const Target *target,
                                    const char *symbol)
{
	Scene *scene = view->scene;
	GHashTable *ranks = reach_of(scene, target);
	const Supply *best = NULL;
	guint best_rank = G_MAXUINT;
	for (const Supply *supply = catalog_find(scene->catalog, symbol); supply;
	     supply = supply->next) {
		guint rank = GPOINTER_TO_UINT(g_hash_table_lookup(ranks, supply->supplier));
		const Target *owner = supply->supplier->target;
		if (rank && rank < best_rank && owner != view->user &&
		    !(owner && owner->type == TARGET_OBJECT))
			best = supply, best_rank = rank;
	}
	return best;
}

static bool can_be_declared(const Supply *supply)
{
	const Target *target = supply->supplier->target;
	return supply->strong &&
	       (!target || (target_is_library(target) && target->type != TARGET_OBJECT));
}

/* Sets `*agreed` to where the consumers get the symbol; false if they differ. */
static bool consumers_agree(SupplierView *view, const char *symbol, const Supply **agreed)
{
	const GPtrArray *consumers = consumers_of(view);
	FOR_EACH (const Target *, consumer, consumers) {
		const Supply *supply = nearest_supply(view, consumer, symbol);
		if (!supply)
			continue;
		supply = origin_of(view->scene, supply, symbol);
		if (*agreed && *agreed != supply)
			return false;
		*agreed = supply;
	}
	return true;
}

/* Of several libraries that nothing speaks for, the one that brings the least along. */
static const Supply *lightest_supply(SupplierView *view, const char *symbol)
{
	const Supply *best = NULL;
	guint least = G_MAXUINT;
	for (const Supply *supply = catalog_find(view->scene->catalog, symbol); supply;
	     supply = supply->next) {
		const Target *target = supply->supplier->target;
		if (!target || target == view->user || target->imported || !can_be_declared(supply))
			continue;
		guint weight = g_hash_table_size(reach_of(view->scene, target));
		if (weight <= least)
			best = supply, least = weight;
	}
	return best;
}

static bool is_declared(const SupplierView *view, const char *symbol)
{
	for (const Supply *supply = catalog_find(view->scene->catalog, symbol); supply;
	     supply = supply->next)
		if (g_hash_table_contains(view->declared, supply->supplier))
			return true;
	return false;
}

const Supplier *supplier_view_blame(SupplierView *view, const char *symbol, bool unresolved)
{
	if (is_declared(view, symbol))
		return NULL;
	const Supply *supply = nearest_supply(view, view->user, symbol);
	if (!supply && unresolved) {
		if (!consumers_agree(view, symbol, &supply))
			return NULL;
		supply = supply ? supply : lightest_supply(view, symbol);
		/* A module with its own copy of its host's static library would have its own state. */
		if (supply && view->user->type == TARGET_MODULE && supply->supplier->target &&
		    supply->supplier->target->type == TARGET_STATIC)
			return NULL;
	}
	return supply && can_be_declared(supply) ? supply->supplier : NULL;
}

char *supplier_view_explain(SupplierView *view, const Supplier *supplier)
{
	Scene *scene = view->scene;
	if (g_hash_table_contains(reach_of(scene, view->user), supplier)) {
		FOR_EACH (const Item *, link, view->user->links) {
			const Target *direct = project_find_target(scene->project, link->value);
			if (direct && direct == supplier->target)
				return g_strdup("it names the library as INTERFACE, which is for its users only");
			if (direct && g_hash_table_contains(reach_of(scene, direct), supplier))
				return g_strdup_printf("it gets the library only through `%s`", direct->name);
		}
	}
	const GPtrArray *consumers = consumers_of(view);
	FOR_EACH (const Target *, consumer, consumers)
		if (g_hash_table_contains(reach_of(scene, consumer), supplier))
			return g_strdup_printf("`%s` happens to link both", consumer->name);
	return g_strdup("nothing that it is linked with brings the library");
}
