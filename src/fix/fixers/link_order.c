/* Two libraries from outside in the wrong order. CMake knows of no edge between them and keeps the
 * list as it is written, so the provider has to stand behind the library that uses it. */
#include "base/file_kinds.h"
#include "base/files.h"
#include "cmake/edit/edit.h"
#include "fix/choose/outside.h"
#include "fix/fixers/fixers.h"
#include "fix/log_names.h"
#include "symbols/binary.h"

/* Whether `item` is the file `logged`: "-lpng", "png" and "/usr/lib/libpng.a" are all libpng.a. */
static bool is_file(const Project *project, const char *item, const char *logged)
{
	const Target *imported = project_find_target(project, item);
	const char *file = imported && imported->artifact ? imported->artifact : item;
	g_autofree char *stem = library_stem(path_name(logged));
	g_autofree char *bare = g_strconcat("lib", file + (g_str_has_prefix(file, "-l") ? 2 : 0), NULL);
	return g_str_equal(path_name(file), path_name(logged)) || g_strcmp0(bare, stem) == 0;
}

static Binary *open_item(FixContext *context, const char *item)
{
	const Target *target = project_find_target(context->view->project, item);
	if (target)
		return context_binary(context, target);
	return *item == '/' ? context_open_binary(context, item) : NULL;
}

static bool define_same_symbol(Binary *one, Binary *other)
{
	const GArray *symbols = binary_symbols(one);
	for (guint i = 0; i < symbols->len; i++) {
		const BinarySymbol *symbol = &g_array_index(symbols, BinarySymbol, i);
		if (symbol->binding == BINDING_STRONG && binary_find_definition(other, symbol->name))
			return true;
	}
	return false;
}

/* A library may stand early so that its definitions win over those that it would move behind. */
static bool may_move(FixContext *context, const Target *target, const Item *provider,
                     const Item *user)
{
	Binary *moved = open_item(context, provider->value);
	bool is_passed = false;
	FOR_EACH (const Item *, link, target->links) {
		Binary *passed = is_passed ? open_item(context, link->value) : NULL;
		if (moved && passed && define_same_symbol(moved, passed))
			return false;
		if (link == user)
			break;
		if (is_passed && (!moved || !passed))
			return false;
		is_passed = is_passed || link == provider;
	}
	return true;
}

static bool provides(FixContext *context, const char *item, const Missing *symbol)
{
	Binary *binary = open_item(context, item);

	if (binary)
		return binary_find_definition(binary, symbol->name) != NULL;
	return symbol->known && outside_is_item(symbol->known, item);
}

/* `library` is the file that the log names as the symbol's user. */
static void look_at_target(FixContext *context, const Target *target, Missing *symbol,
                           const char *library)
{
	const Item *provider = NULL;
	const Item *user = NULL;
	FOR_EACH (const Item *, link, target->links) {
		if (provider && is_file(context->view->project, link->value, library))
			user = link;
		else if (!user && provides(context, link->value, symbol))
			provider = link;
	}
	if (!user)
		return;

	/* One move serves all the symbols of the provider. */
	if (!context->candidates->len) {
		g_autoptr(ProjectEdit) edit = edit_link_behind(context->view, target, provider, user,
		                                               may_move(context, target, provider, user));
		if (!edit)
			return;
		context_add_edit(context, edit);
	}

	const char *early = path_name(provider->value);
	const char *late = path_name(user->value);
	context_account(context, symbol, early, "earlier on the link line");

	g_autofree char *title =
		g_strdup_printf("%s links %s before %s, which uses it", target->name, early, late);
	context_conclude(context, REASON_LINK_ORDER, title,
	                 "The linker reads each static library once, in order, so a library has to "
	                 "stand after those that use it.");
}

static bool is_from_outside(const FixContext *context, const char *library)
{
	const Target *target = target_in_log(context->view->project, library);
	return library && (!target || target->imported);
}

void fix_link_order(FixContext *context)
{
	FOR_EACH (Missing *, symbol, context->missing) {
		FOR_EACH (const Reference *, reference, symbol->references) {
			if (!is_from_outside(context, reference->library))
				continue;

			FOR_EACH (const Target *, target, context->in_link)
				if (!symbol->taken_by)
					look_at_target(context, target, symbol, reference->library);
		}
	}
}
