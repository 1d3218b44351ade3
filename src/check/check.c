#include "check/check.h"

#include "base/object_path.h"
#include "check/blame.h"
#include "check/holes.h"

/* The symbols of the objects that one target is made of. */
typedef struct {
	GPtrArray *binaries;
	GHashTable *defined;
	GPtrArray *uses; /* of Use */
} Contents;

typedef struct {
	const char *symbol, *object;
	const Target *part; /* the target itself, or one of its object libraries */
} Use;

typedef struct {
	Scene scene;
	Findings *findings;
	Outside *outside;
	const BuildResult *result;
} Checker;

static void contents_clear(Contents *contents)
{
	g_ptr_array_unref(contents->uses);
	g_hash_table_unref(contents->defined);
	g_ptr_array_unref(contents->binaries);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Contents, contents_clear)

static void add_object(Contents *contents, Binary *binary, const char *path, const Target *part)
{
	g_ptr_array_add(contents->binaries, binary);
	const GArray *symbols = binary_symbols(binary);
	for (guint i = 0; i < symbols->len; i++) {
		const BinarySymbol *symbol = &g_array_index(symbols, BinarySymbol, i);
		Use use = { symbol->name, path, part };
		if (binary_symbol_is_defined(symbol))
			g_hash_table_add(contents->defined, (char *)symbol->name);
		else if (symbol->binding == BINDING_UNDEFINED)
			g_ptr_array_add(contents->uses, g_memdup2(&use, sizeof use));
	}
}

/* False unless all of the part's objects are there and can be read. */
static bool add_part(Checker *checker, Contents *contents, const Target *part)
{
	const Failure *failure = build_result_failure(checker->result, part->name);
	if (failure && failure->in_compiler)
		return false;
	Report *report = checker->findings->report;
	FOR_EACH (const char *, path, part->objects) {
		g_autoptr(GError) error = NULL;
		Binary *binary = binary_open(path, &error);
		if (!binary && error->code != ERROR_NOT_FOUND)
			report_add_line(report, report->notes, "%s", error->message);
		if (!binary)
			return false;
		add_object(contents, binary, path, part);
	}
	return true;
}

static bool read_contents(Checker *checker, Contents *contents, const Target *target)
{
	*contents = (Contents){ g_ptr_array_new_with_free_func((GDestroyNotify)binary_free),
		                    g_hash_table_new(g_str_hash, g_str_equal),
		                    g_ptr_array_new_with_free_func(g_free) };
	g_autoptr(GPtrArray) parts = target_parts(checker->scene.project, target);
	FOR_EACH (const Target *, part, parts)
		if (!add_part(checker, contents, part))
			return false;
	return true;
}

/* An object library among others' sources passes nothing on to them, so they answer for it. Any
 * other answers for itself. */
static bool answers_for(const Target *target, const Target *part)
{
	return part == target || strings_have(target->object_libraries, part->name);
}

static bool is_part_of_others(const Project *project, const Target *library)
{
	FOR_EACH (const Target *, target, project->targets)
		if (strings_have(target->object_libraries, library->name))
			return true;
	return false;
}

static Undeclared *finding_for(Checker *checker, GHashTable *rows, SupplierView *view,
                               const Target *user, const Supplier *supplier, const char *object)
{
	Undeclared *row = g_hash_table_lookup(rows, supplier);
	if (row)
		return row;
	Report *report = checker->findings->report;
	g_autofree char *how = supplier_view_explain(view, supplier);
	row = g_new(Undeclared, 1);
	*row = (Undeclared){ .user = user,
		                 .library = supplier->name,
		                 .provider = supplier->target,
		                 .symbols = g_ptr_array_new(),
		                 .object = object_path_below_target(object),
		                 .how = report_keep(report, how) };
	g_hash_table_insert(rows, (Supplier *)supplier, row);
	g_ptr_array_add(checker->findings->undeclared, row);
	return row;
}

static void name_symbols(void *supplier, void *value, void *findings)
{
	(void)supplier;
	Undeclared *row = value;
	g_autoptr(GPtrArray) mangled = row->symbols;
	row->symbols = findings_name_symbols(findings, mangled);
}

static void check_uses(Checker *checker, const Target *target, Contents *contents)
{
	g_autoptr(SupplierView) view = supplier_view_new(&checker->scene, target);
	g_autoptr(GPtrArray) holes = find_holes(checker->findings, checker->outside, target);
	g_autoptr(GHashTable) open = g_hash_table_new(g_str_hash, g_str_equal);
	FOR_EACH (char *, name, holes)
		g_hash_table_add(open, name);
	bool has_link = target_is_linked(target) && !build_result_stops(checker->result, target->name);
	g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
	FOR_EACH (const Use *, use, contents->uses) {
		/* Each name is judged once. A runner's `main` is the program's to choose. */
		if (!answers_for(target, use->part) || g_str_equal(use->symbol, "main") ||
		    !g_hash_table_add(contents->defined, (char *)use->symbol))
			continue;
		bool unresolved = !has_link || g_hash_table_contains(open, use->symbol);
		const Supplier *supplier = supplier_view_blame(view, use->symbol, unresolved);
		if (supplier)
			g_ptr_array_add(
				finding_for(checker, rows, view, target, supplier, use->object)->symbols,
				(char *)use->symbol);
	}
	g_hash_table_foreach(rows, name_symbols, checker->findings);
}

static void check_target(Checker *checker, const Target *target)
{
	if (target->type == TARGET_UTILITY || target->type == TARGET_INTERFACE ||
	    (target->type == TARGET_OBJECT && is_part_of_others(checker->scene.project, target)))
		return;
	g_auto(Contents) contents;
	if (read_contents(checker, &contents, target)) {
		check_uses(checker, target, &contents);
		checker->findings->checked++;
	} else {
		g_ptr_array_add(checker->findings->not_checked, (char *)target->name);
	}
}

static int compare_rows(const void *left, const void *right)
{
	const Undeclared *a = *(Undeclared *const *)left;
	const Undeclared *b = *(Undeclared *const *)right;
	return a->user != b->user ? strcmp(a->user->name, b->user->name)
	                          : strcmp(a->library, b->library);
}

Findings *check_build(const BuildResult *result, bool strict)
{
	const BuildModel *model = result->model;
	g_autoptr(Outside) outside = outside_new(model);
	g_autoptr(Catalog) catalog = catalog_new(model->project, outside);
	g_autoptr(GHashTable) reaches =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_hash_table_unref);
	Checker checker = {
		{ model->project, catalog, strict, reaches }, findings_new(), outside, result
	};
	checker.findings->report->status = result->passed ? STATUS_PASSED : STATUS_FAILED;
	FOR_EACH (const BuildTarget *, build_target, model->targets)
		check_target(&checker, build_target->target);
	g_ptr_array_sort(checker.findings->undeclared, compare_rows);
	return checker.findings;
}
