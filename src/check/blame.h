/* Decides which library, if any, a target should declare for a symbol that it uses. */
#pragma once

#include "check/catalog.h"

typedef struct {
	const Project *project;
	Catalog *catalog;
	bool strict;
	GHashTable *reaches; /* Target to the Suppliers that a link of it sees, kept for reuse */
} Scene;

/* One target's view of the suppliers. */
typedef struct SupplierView SupplierView;

SupplierView *supplier_view_new(Scene *scene, const Target *user);
void supplier_view_free(SupplierView *view);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SupplierView, supplier_view_free)

/* NULL where all is well, or where no library can be blamed. `unresolved` says that the user's own
 * link did not find the symbol, or that it has no link. */
const Supplier *supplier_view_blame(SupplierView *view, const char *symbol, bool unresolved);

/* How the user gets by without declaring `supplier`, in words. */
char *supplier_view_explain(SupplierView *view, const Supplier *supplier);
