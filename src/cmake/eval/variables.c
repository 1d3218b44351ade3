/* Each variable has a stack of Bindings, one for each scope that has set it. After
 *
 *     set(A 1)  set(B 2)        in scope 0
 *     set(A 3)                  in scope 1, a function
 *
 * A's stack is 3 over 1, and B's is 2. A look-up reads the top of a stack. Each scope also chains
 * the variables that it has set, so leaving scope 1 pops A and never looks at B. */
#include "cmake/eval/variables.h"

#include "base/text.h"
#include "project/value.h"

#define SHORT_BYTES 72
#define RECORD_BYTES 64 /* of a Variable or Binding, with the allocator's share */

typedef struct Variable Variable;

typedef struct Binding {
	struct Binding *below;
	Variable *earlier; /* the one that got its Binding in this scope before */
	guint scope;
	char *value; /* NULL hides the value below */
	size_t length, capacity;
	char short_value[SHORT_BYTES]; /* saves an allocation */
} Binding;

struct Variable {
	Binding *top;
	char *cached;
	char name[];
};

struct Variables {
	GHashTable *by_name;
	GPtrArray *scopes; /* for each, the last Variable that got a Binding there, or NULL */
	Binding *spare;    /* a chain of those that scopes have left */
	size_t size;
};

static void free_variable(void *data)
{
	Variable *variable = data;
	g_free(variable->cached);
	g_free(variable);
}

Variables *variables_new(void)
{
	Variables *variables = g_new0(Variables, 1);
	variables->by_name = g_hash_table_new_full(value_hash, g_str_equal, NULL, free_variable);
	variables->scopes = g_ptr_array_new();
	variables_enter_scope(variables);
	return variables;
}

void variables_free(Variables *variables)
{
	while (variables->scopes->len)
		variables_leave_scope(variables);
	while (variables->spare) {
		g_autofree Binding *first = variables->spare;
		variables->spare = first->below;
	}

	g_ptr_array_unref(variables->scopes);
	g_hash_table_unref(variables->by_name);
	g_free(variables);
}

size_t variables_size(const Variables *variables)
{
	return variables->size;
}

static guint innermost_scope(const Variables *variables)
{
	return variables->scopes->len - 1;
}

void variables_enter_scope(Variables *variables)
{
	g_ptr_array_add(variables->scopes, NULL);
}

static void free_value(const Binding *binding, char *value)
{
	if (value != binding->short_value)
		g_free(value);
}

void variables_leave_scope(Variables *variables)
{
	Variable *variable = g_ptr_array_steal_index(variables->scopes, innermost_scope(variables));
	while (variable) {
		Binding *binding = variable->top;
		variable->top = binding->below;
		variable = binding->earlier;
		variables->size -= binding->capacity + RECORD_BYTES;
		free_value(binding, binding->value);
		binding->below = variables->spare;
		variables->spare = binding;
	}
}

static const char *normal_value(const Variable *variable)
{
	return variable && variable->top ? variable->top->value : NULL;
}

static const char *value_of(const Variable *variable)
{
	if (!variable)
		return NULL;
	if (normal_value(variable))
		return normal_value(variable);
	return variable->cached;
}

const char *variables_get(const Variables *variables, const char *name)
{
	return value_of(g_hash_table_lookup(variables->by_name, name));
}

const char *variables_get_normal(const Variables *variables, const char *name)
{
	return normal_value(g_hash_table_lookup(variables->by_name, name));
}

const char *variables_get_cached(const Variables *variables, const char *name)
{
	const Variable *variable = g_hash_table_lookup(variables->by_name, name);
	return variable ? variable->cached : NULL;
}

static Variable *declare(Variables *variables, const char *name)
{
	Variable *variable = g_hash_table_lookup(variables->by_name, name);
	if (!variable) {
		size_t size = strlen(name) + 1;
		variable = g_malloc0(sizeof *variable + size);
		memcpy(variable->name, name, size);
		g_hash_table_insert(variables->by_name, variable->name, variable);
		variables->size += size + RECORD_BYTES;
	}
	return variable;
}

static bool is_bound(const Binding *binding, guint scope)
{
	return binding && binding->scope == scope;
}

/* Moves `value`, which may lie in the old value, to new room. */
static void store(Variables *variables, Binding *binding, const char *value, size_t length,
                  size_t room)
{
	char *replaced = binding->value;
	variables->size -= binding->capacity;
	binding->capacity = MAX(room, SHORT_BYTES);
	variables->size += binding->capacity;
	binding->length = length;
	binding->value = NULL;
	if (value) {
		binding->value = binding->short_value;
		if (room > SHORT_BYTES)
			binding->value = g_malloc(room);
		memmove(binding->value, value, length + 1);
	}
	free_value(binding, replaced);
}

/* Sets the variable in `scope`, whose Binding is, or belongs, at `place` in its stack. */
static void assign(Variables *variables, Variable *variable, Binding **place, guint scope,
                   const char *value)
{
	if (!is_bound(*place, scope)) {
		Binding *added = variables->spare;
		if (added)
			variables->spare = added->below;
		else
			added = g_new(Binding, 1);

		*added = (Binding){ .below = *place,
			                .earlier = variables->scopes->pdata[scope],
			                .scope = scope };
		*place = added;
		variables->scopes->pdata[scope] = variable;
		variables->size += RECORD_BYTES;
	}
	size_t length = value ? strlen(value) : 0;
	store(variables, *place, value, length, length + 1);
}

void variables_set(Variables *variables, const char *name, const char *value)
{
	Variable *variable = declare(variables, name);
	assign(variables, variable, &variable->top, innermost_scope(variables), value);
}

void variables_set_in_parent(Variables *variables, const char *name, const char *value)
{
	guint scope = innermost_scope(variables);
	if (!scope)
		return;
	Variable *variable = declare(variables, name);
	if (!is_bound(variable->top, scope)) /* this scope goes on seeing the old value */
		assign(variables, variable, &variable->top, scope, normal_value(variable));
	assign(variables, variable, &variable->top->below, scope - 1, value);
}

void variables_set_cached(Variables *variables, const char *name, const char *value)
{
	Variable *variable = declare(variables, name);
	g_autofree char *replaced = variable->cached;
	variable->cached = g_strdup(value);

	if (value)
		variables->size += strlen(value);
	if (replaced)
		variables->size -= strlen(replaced);
}

size_t variables_append(Variables *variables, const char *name, const char *separator,
                        const char *text)
{
	/* Start from this scope's own copy of the value. */
	Variable *variable = declare(variables, name);
	guint scope = innermost_scope(variables);
	if (!is_bound(variable->top, scope) || !variable->top->value) {
		const char *inherited = value_of(variable);
		assign(variables, variable, &variable->top, scope, inherited ? inherited : "");
	}

	Binding *binding = variable->top;
	size_t needed = binding->length + strlen(separator) + strlen(text) + 1;
	if (needed > binding->capacity)
		store(variables, binding, binding->value, binding->length, 2 * needed);

	char *end = binding->value + binding->length;
	if (binding->length)
		end = stpcpy(end, separator);
	end = stpcpy(end, text);
	binding->length = end - binding->value;
	return binding->length;
}

GPtrArray *variables_names(const Variables *variables, bool only_cached)
{
	GPtrArray *names = g_ptr_array_new();
	GHashTableIter iterator;
	void *entry;
	g_hash_table_iter_init(&iterator, variables->by_name);

	while (g_hash_table_iter_next(&iterator, NULL, &entry)) {
		Variable *variable = entry;
		const char *value = only_cached ? variable->cached : value_of(variable);
		if (value)
			g_ptr_array_add(names, variable->name);
	}
	strings_sort(names);
	return names;
}
