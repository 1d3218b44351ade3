#include "fix/gates/include_folders.h"

#include "base/files.h"
#include "base/text.h"
#include "cmake/edit/edit.h"
#include "fix/locate/near_names.h"
#include "fix/locate/platforms.h"

/* Many projects have a config.h or a version.h. One that is for others says whose it is. */
#define EVERY_PROJECTS_HEADER "^(config|version)\\.h(pp)?$"

bool folder_looks_public(const char *folder)
{
	return name_among(path_name(folder), "include includes inc public api");
}

bool library_has_public_folder(const Target *library)
{
	FOR_EACH (const Item *, folder, library->includes)
		if (folder->scope != SCOPE_PRIVATE && *folder->value != '/')
			return true;
	return false;
}

static bool matches(const char *pattern, const char *text)
{
	return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

/* The folder's last parts, from where it leaves those that hold the target's own code or bear its
 * name. */
static const char *part_beyond_code(const Target *target, const char *folder)
{
	const char *rest = folder;
	for (const char *end = folder; *end;) {
		end += strcspn(end, "/");
		g_autofree char *outer = g_strndup(folder, end - folder);
		end += *end == '/';

		if (path_below(outer, target->folder) || g_str_has_prefix(target->name, path_name(outer)))
			rest = end;
		FOR_EACH (const Item *, source, target->sources)
			if (path_below(outer, source->value))
				rest = end;
	}
	return rest;
}

const char *include_folders_bar_folder(const FixContext *context, const Target *target,
                                       const char *folder)
{
	Report *report = context->report;
	g_autofree char *words = g_strconcat(part_beyond_code(target, folder), "/", NULL);
	if (platform_fit(words, context->view->project->system) < 0)
		return report_format(report, "%s is for another platform", folder);
	if (matches("(^|/)(" RETIRED_FOLDERS ")/", words))
		return report_format(report, "%s seems to be no longer in use", folder);

	g_autofree char *place = scripts_find_optional_folder(context->view, target, folder);
	if (place)
		return report_format(report, "%s gives that folder only under a condition", place);
	return NULL;
}

static bool starts_project(const SourceTree *tree, const char *folder)
{
	g_autofree char *script = g_build_filename(folder, "CMakeLists.txt", NULL);
	g_autoptr(GBytes) text = tree_read(tree, script);
	return text && g_bytes_get_size(text) &&
	       matches("(?m)^\\s*project\\s*\\(", g_bytes_get_data(text, NULL));
}

/* Whether the script nearest to `path` is that of the includer's folder, or of one above it. */
static bool is_written_above(const Project *project, const char *path, const char *includer)
{
	g_autofree char *folder = path_folder(path);
	while (*folder && *folder != '/' && !g_hash_table_contains(project->folder_calls, folder)) {
		g_autofree char *inner = folder;
		folder = path_folder(inner);
	}
	return path_below(folder, includer);
}

bool include_folder_has_namesake(const FixContext *context, const char *includer,
                                 const char *folder, const char *header)
{
	if (!includer || path_is_absolute(folder) || path_below(folder, includer) ||
	    !matches(EVERY_PROJECTS_HEADER, header))
		return false;
	if (matches(FOREIGN_PATH, folder) &&
	    include_folders_bar_configured(context, includer, folder, header))
		return true;

	g_autoptr(GPtrArray) configured = scripts_configured_headers(context->view);
	FOR_EACH (const char *, path, configured)
		if (g_str_equal(path_name(path), header) && !path_below(folder, path) &&
		    is_written_above(context->view->project, path, includer))
			return true;
	return false;
}

const char *include_folders_bar_configured(const FixContext *context, const char *includer,
                                           const char *folder, const char *header)
{
	if (!matches(EVERY_PROJECTS_HEADER, header))
		return NULL;

	g_autofree char *home = g_strdup(folder);
	while (*home && *home != '/' && !path_below(home, includer)) {
		if (matches(FOREIGN_PATH, home) || starts_project(context->view->tree, home))
			return report_format(context->report, "that %s is of another project, in %s", header,
			                     home);

		g_autofree char *inner = home;
		home = path_folder(inner);
	}
	return NULL;
}

const char *include_folders_bar_install(const FixContext *context, const Target *library,
                                        const char *includer, const char *header)
{
	if (!target_property(library, PROPERTY_INSTALLED) || !source_is_header(includer) ||
	    !scripts_may_install(context->view, includer) || scripts_may_install(context->view, header))
		return NULL;
	return report_format(context->report,
	                     "%s is installed, and would need %s, which is not installed", includer,
	                     header);
}
