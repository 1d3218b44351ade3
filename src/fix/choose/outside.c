#include "fix/choose/outside.h"

#include "base/files.h"
#include "symbols/source_path.h"

static bool names_file(const char *item, const char *name)
{
	const char *file = path_name(item);
	if (g_str_has_prefix(item, "-l") || g_str_has_prefix(file, "lib"))
		file += *item == '-' ? 2 : 3;
	size_t length = strlen(name);
	return g_ascii_strncasecmp(file, name, length) == 0 &&
	       (!file[length] || file[length] == '.' || g_str_has_prefix(file + length, "_static"));
}

bool outside_is_item(const KnownLibrary *library, const char *item)
{
	if (g_strv_contains((const char *const *)library->targets, item))
		return true;
	for (char **name = library->items; *name; name++)
		if (g_str_equal(item, *name) || names_file(item, *name))
			return true;
	return false;
}

const Item *outside_link_among(const GPtrArray *targets, const KnownLibrary *library)
{
	FOR_EACH (const Target *, target, targets)
		FOR_EACH (const Item *, link, target->links)
			if (outside_is_item(library, link->value))
				return link;
	return NULL;
}

static bool finds(const Call *call, const char *package)
{
	return package && call->arguments[0] && g_ascii_strcasecmp(call->arguments[0], package) == 0;
}

bool outside_is_found(const Project *project, const KnownLibrary *library)
{
	FOR_EACH (const Call *, call, project->packages)
		if (finds(call, library->package))
			return true;
	return false;
}

/* An imported target is seen only in and below the folder that found it. */
static bool is_found_for(const Project *project, const Target *user, const char *package)
{
	FOR_EACH (const Call *, call, project->packages) {
		const Call *outermost = call;
		while (outermost->caller)
			outermost = outermost->caller;
		g_autofree char *folder = path_folder(outermost->file);
		if (finds(call, package) && path_below(folder, user->folder))
			return true;
	}
	return false;
}

static void add_link(GArray *links, const char *item, const char *package)
{
	for (guint i = 0; i < links->len; i++)
		if (g_str_equal(g_array_index(links, OutsideLink, i).item, item))
			return;
	OutsideLink link = { item, package };
	g_array_append_val(links, link);
}

static void add_own_spellings(GArray *links, const Project *project, const KnownLibrary *library,
                              const char *package)
{
	FOR_EACH (const Target *, target, project->targets) {
		FOR_EACH (const Item *, link, target->links) {
			/* A path is this machine's, and came from a variable. */
			if (!target->imported && !strchr(link->value, '/') &&
			    outside_is_item(library, link->value))
				add_link(links, link->value, strstr(link->value, "::") ? package : NULL);
		}
	}
}

/* OpenMP and MPI have a target for each language, and only for those that the project enables. */
static const char *target_for_language(const Target *user, const KnownLibrary *library)
{
	bool cxx = false;
	FOR_EACH (const Item *, source, user->sources)
		cxx = cxx || !(source_is_c(source->value) || source_is_header(source->value));
	for (char **name = library->targets; *name; name++)
		if (g_str_has_suffix(*name, cxx ? "_CXX" : "_C"))
			return *name;
	return library->targets[0];
}

GArray *outside_links(const Project *project, const Target *user, const KnownLibrary *library)
{
	GArray *links = g_array_new(false, false, sizeof(OutsideLink));
	const char *package = is_found_for(project, user, library->package) ? NULL : library->package;
	add_own_spellings(links, project, library, package);
	for (char **name = library->targets; *name; name++) {
		const Target *made = project_find_target(project, *name);
		if (made && (!package || !made->imported))
			add_link(links, *name, NULL);
	}
	if (library->targets[0])
		add_link(links, target_for_language(user, library), package);
	for (char **name = library->items; *name; name++)
		add_link(links, *name, NULL);
	return links;
}
