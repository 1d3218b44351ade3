/* After one error a compiler reports others that are not there, so each source file has one fault:
 * its first error. The most vexing parse is the exception. `Timer t();` declares a function, and
 * the first error comes only at a later `t.start()`, where it looks like any other. */
#include "diagnose/group.h"

#include "diagnose/paths.h"
#include "diagnose/wording.h"

#define MAX_WARNINGS_COMPARED 100

/* MSVC's codes for "warning treated as error" and "left of '.x' must have class/struct/union". */
#define MSVC_WARNING_AS_ERROR "C2220"
#define MSVC_NOT_A_CLASS "C2228"

static bool is_vexing_warning(const Diagnostic *diagnostic)
{
	return diagnostic->kind == KIND_VEXING_PARSE && diagnostic->role == ROLE_SUSPECT;
}

/* Whether `error` is a result of the vexing parse that `warning` points at. */
static bool follows_from(const Diagnostic *error, const Diagnostic *warning)
{
	if (g_strcmp0(error->code, MSVC_WARNING_AS_ERROR) == 0)
		return g_strcmp0(error->name, warning->code) == 0;
	if (error->kind == KIND_VEXING_PARSE || g_strcmp0(error->code, MSVC_NOT_A_CLASS) == 0)
		return true;

	const char *variable = warning->name;
	if (!variable || error->line < warning->line)
		return false;
	return wording_has_word(error->message, variable) || wording_has_word(error->source, variable);
}

/* The index of the first error that comes of a vexing parse, or past the end. */
static guint first_vexing_error(const GPtrArray *errors, const GPtrArray *warnings)
{
	for (guint i = 0; i < MIN(warnings->len, MAX_WARNINGS_COMPARED); i++)
		if (follows_from(errors->pdata[0], warnings->pdata[i]))
			return 0;

	/* Failed member accesses directly before a known vexing parse belong to it. */
	guint member_errors = 0;
	for (guint i = 0; i < errors->len; i++) {
		const Diagnostic *error = errors->pdata[i];
		if (error->kind == KIND_VEXING_PARSE)
			return i - member_errors;

		if (g_strcmp0(error->code, MSVC_NOT_A_CLASS) == 0)
			member_errors++;
		else
			member_errors = 0;
	}
	return errors->len;
}

/* Its members are the declarations if the log shows any, and otherwise the uses. */
static void add_vexing_fault(GPtrArray *faults, const GPtrArray *errors, guint first,
                             const GPtrArray *warnings)
{
	g_autoptr(GPtrArray) declarations = g_ptr_array_copy((GPtrArray *)warnings, NULL, NULL);
	g_autoptr(GPtrArray) uses = g_ptr_array_new();
	for (guint i = first; i < errors->len; i++) {
		Diagnostic *error = errors->pdata[i];
		if (error->kind == KIND_VEXING_PARSE && g_str_has_suffix(error->rule->name, "declaration"))
			g_ptr_array_add(declarations, error);
		else if (error->kind == KIND_VEXING_PARSE || g_strcmp0(error->code, MSVC_NOT_A_CLASS) == 0)
			g_ptr_array_add(uses, error);
	}

	GPtrArray *members = declarations->len ? declarations : uses;
	Fault *fault = fault_new(faults, KIND_VEXING_PARSE, members->pdata[0]);
	g_ptr_array_extend(fault->members, members, NULL, NULL);
	fault->weight = WEIGHT_PLAIN;
	fault->effects = errors->len - first + warnings->len - members->len;
}

/* Adds the faults of one source file. */
static void group_unit(const GPtrArray *unit, GPtrArray *faults)
{
	g_autoptr(GPtrArray) errors = g_ptr_array_new();
	g_autoptr(GPtrArray) warnings = g_ptr_array_new();
	FOR_EACH (Diagnostic *, diagnostic, unit) {
		if (is_vexing_warning(diagnostic))
			g_ptr_array_add(warnings, diagnostic);
		else
			g_ptr_array_add(errors, diagnostic);
	}
	if (!errors->len)
		return;

	guint first_vexing = first_vexing_error(errors, warnings);
	if (first_vexing < errors->len)
		add_vexing_fault(faults, errors, first_vexing, warnings);
	if (first_vexing == 0)
		return;

	Diagnostic *lead = errors->pdata[0];
	Fault *first = fault_new(faults, lead->kind, lead);
	for (guint i = 0; i < first_vexing; i++) {
		Diagnostic *error = errors->pdata[i];

		/* No earlier error makes a header go missing, and in mixed output this one may even be
		 * another source's. */
		Fault *fault = first;
		if (i > 0 && error->kind == KIND_MISSING_HEADER && !error->step->delimited)
			fault = fault_new(faults, error->kind, error);
		g_ptr_array_add(fault->members, error);
	}
}

void group_compile_errors(const GPtrArray *diagnostics, GPtrArray *faults)
{
	/* A unit is an array of the diagnostics of one source file. */
	g_autoptr(GPtrArray) units = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
	GPtrArray *nameless = NULL;
	GPtrArray *last = NULL;

	FOR_EACH (Diagnostic *, diagnostic, diagnostics) {
		const Diagnostic *failure = diagnostic->step->failure;
		bool compiles_one_source = diagnostic->step->delimited && failure && failure->output &&
		                           log_path_is_object(failure->output);
		const char *name = compiles_one_source ? NULL : diagnostic->unit;

		GPtrArray *unit = last;
		if (name) {
			unit = g_hash_table_lookup(by_name, name);
			/* An error in a header belongs to the source whose errors come next. */
			if (!unit)
				unit = g_steal_pointer(&nameless);
		}

		if (!unit) {
			unit = g_ptr_array_new();
			g_ptr_array_add(units, unit);
			if (!name)
				nameless = unit;
		}

		if (name)
			g_hash_table_insert(by_name, (char *)name, unit);
		g_ptr_array_add(unit, diagnostic);
		last = unit;
	}

	FOR_EACH (const GPtrArray *, unit, units)
		group_unit(unit, faults);
}
