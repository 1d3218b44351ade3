/* Two libraries from outside in the wrong order. CMake knows of no edge between them and keeps the
 * list as it is written, so the provider has to move behind the library that uses it. */
#include "base/file_kinds.h"
#include "base/files.h"
#include "cmake/edit/link_places.h"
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

static bool provides(FixContext *context, const char *item, const Missing *symbol)
{
	const Target *imported = project_find_target(context->view->project, item);
	const char *path = imported ? imported->artifact : *item == '/' ? item : NULL;
	Binary *binary = context_open_binary(context, path);
	if (binary)
		return binary_find_definition(binary, symbol->name) != NULL;
	return symbol->known && outside_is_item(symbol->known, item);
}

static bool propose_move(FixContext *context, const Target *target, const Item *provider,
                         const Item *user)
{
	g_autoptr(Scripts) scripts = scripts_open(context->view->tree);
	CallText from, to;
	if (!call_own_frame(scripts, provider->call, target, &from) ||
	    !call_own_frame(scripts, user->call, target, &to))
		return false;
	int moved = call_argument_of(&from, provider);
	int anchor = call_argument_of(&to, user);
	if (moved < 0 || anchor < 0)
		return false;
	g_autoptr(GArray) splices = splices_new();
	ArgumentList list = cmake_list_around(to.file, to.command, anchor);
	cmake_remove_argument(splices, from.file, &from.command->arguments[moved]);
	cmake_add_item_after(splices, &list, anchor, from.command->arguments[moved].text);
	g_autoptr(SourceTree) edited = scripts_apply(scripts, splices);
	Candidate *candidate =
		context_add_candidate(context, edited, "move %s behind %s in the libraries of %s",
	                          path_name(provider->value), path_name(user->value), target->name);
	candidate->fix->site = context_site(context, to.path, to.command->line);
	candidate_touch(candidate, target);
	return true;
}

static void look_at_target(FixContext *context, const Target *target, Missing *symbol,
                           const char *library)
{
	const Item *provider = NULL, *user = NULL;
	FOR_EACH (const Item *, link, target->links) {
		if (provider && is_file(context->view->project, link->value, library))
			user = link;
		else if (!user && provides(context, link->value, symbol))
			provider = link;
	}
	if (!user || (!context->candidates->len && !propose_move(context, target, provider, user)))
		return;
	const char *early = path_name(provider->value), *late = path_name(user->value);
	context_account(context, symbol, early, "earlier on the link line");
	context_conclude(context, REASON_LINK_ORDER,
	                 report_format(context->report, "%s links %s before %s, which uses it",
	                               target->name, early, late),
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
	FOR_EACH (Missing *, symbol, context->missing)
		FOR_EACH (const Reference *, reference, symbol->references)
			if (is_from_outside(context, reference->library))
				FOR_EACH (const Target *, target, context->reach)
					if (!symbol->accounted)
						look_at_target(context, target, symbol, reference->library);
}
