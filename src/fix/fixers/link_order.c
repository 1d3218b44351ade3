/* Two libraries from outside in the wrong order. CMake knows of no edge between them and keeps the
 * list as it is written, so the provider has to move behind the library that uses it. */
#include "base/files.h"
#include "fix/fixers/fixers.h"
#include "fix/log_names.h"
#include "fix/choose/outside.h"
#include "cmake/edit/link_places.h"
#include "symbols/binary.h"

/* Whether `item` is the file `logged`: "-lpng", "png" and "/usr/lib/libpng.a" are all libpng.a. */
static bool is_file(const Project *project, const char *item, const char *logged)
{
	const Target *imported = project_find_target(project, item);
	const char *file = imported && imported->artifact ? imported->artifact : item;
	g_autofree char *stem = path_stem(logged);
	g_autofree char *bare = g_strconcat("lib", file + (g_str_has_prefix(file, "-l") ? 2 : 0), NULL);
	return g_str_equal(path_name(file), path_name(logged)) || g_str_equal(bare, stem);
}

static bool provides(Inquiry *inquiry, const char *item, const Missing *symbol)
{
	const Target *imported = project_find_target(inquiry->bench->project, item);
	const char *path = imported ? imported->artifact : *item == '/' ? item : NULL;
	Binary *binary = inquiry_open_binary(inquiry, path);
	if (binary)
		return binary_find_definition(binary, symbol->name) != NULL;
	return symbol->known && outside_is_item(symbol->known, item);
}

static bool propose_move(Inquiry *inquiry, const Target *target, const Item *provider,
                         const Item *user)
{
	g_autoptr(Scripts) scripts = scripts_open(inquiry->bench->tree);
	Written from, to;
	if (!spots_own_frame(scripts, provider->call, target, &from) ||
	    !spots_own_frame(scripts, user->call, target, &to))
		return false;
	int moved = spots_argument_of(&from, provider);
	int anchor = spots_argument_of(&to, user);
	if (moved < 0 || anchor < 0)
		return false;
	g_autoptr(GArray) splices = splices_new();
	ArgumentList list = cmake_list_around(to.file, to.command, anchor);
	cmake_remove_argument(splices, from.file, &from.command->arguments[moved]);
	cmake_add_item_after(splices, &list, anchor, from.command->arguments[moved].text);
	g_autoptr(SourceTree) edited = scripts_apply(scripts, splices);
	Candidate *candidate =
		inquiry_add_candidate(inquiry, edited, "move %s behind %s in the libraries of %s",
	                          path_name(provider->value), path_name(user->value), target->name);
	candidate->fix->site = inquiry_site(inquiry, to.path, to.command->line);
	candidate_touch(candidate, target);
	return true;
}

static void look_at_target(Inquiry *inquiry, const Target *target, Missing *symbol,
                           const char *library)
{
	const Item *provider = NULL, *user = NULL;
	FOR_EACH (const Item *, link, target->links) {
		if (provider && is_file(inquiry->bench->project, link->value, library))
			user = link;
		else if (!user && provides(inquiry, link->value, symbol))
			provider = link;
	}
	if (!user || (!inquiry->candidates->len && !propose_move(inquiry, target, provider, user)))
		return;
	const char *early = path_name(provider->value), *late = path_name(user->value);
	inquiry_account(inquiry, symbol, early, "earlier on the link line");
	inquiry_conclude(inquiry, REASON_LINK_ORDER,
	                 report_format(inquiry->report, "%s links %s before %s, which uses it",
	                               target->name, early, late),
	                 "The linker reads each static library once, in order, so a library has to "
	                 "stand after those that use it.");
}

static bool is_from_outside(const Inquiry *inquiry, const char *library)
{
	const Target *target = target_in_log(inquiry->bench->project, library);
	return library && (!target || target->imported);
}

void fix_link_order(Inquiry *inquiry)
{
	FOR_EACH (Missing *, symbol, inquiry->missing)
		FOR_EACH (const Reference *, reference, symbol->references)
			if (is_from_outside(inquiry, reference->library))
				FOR_EACH (const Target *, target, inquiry->reach)
					if (!symbol->accounted)
						look_at_target(inquiry, target, symbol, reference->library);
}
