#include "fix/locate/hidden_headers.h"

#include "base/files.h"
#include "base/text.h"
#include "fix/locate/code_uses.h"
#include "project/graph.h"
#include "symbols/standard.h"

/* Those that the C library has, and that a project's own file of the same name would hide. */
#define SYSTEM_HEADERS \
	"assert.h ctype.h errno.h features.h float.h limits.h locale.h math.h signal.h stdint.h " \
	"stdio.h stdlib.h string.h strings.h time.h unistd.h wchar.h endian.h dirent.h fcntl.h " \
	"inttypes.h pthread.h stdarg.h stdbool.h stddef.h"

bool folder_has_header(const SourceTree *tree, const char *folder, const char *header)
{
	g_autofree char *path = g_build_filename(folder, header, NULL);
	return tree_has_file(tree, path);
}

/* Whether one of the libraries offers `name` in another folder than the new one. */
static bool is_offered(const SourceTree *tree, const GPtrArray *libraries, const char *folder,
                       const char *name)
{
	FOR_EACH (const Target *, library, libraries)
		FOR_EACH (const Item *, other, library->includes)
			if (other->scope != SCOPE_PRIVATE && !g_str_equal(other->value, folder) &&
			    folder_has_header(tree, other->value, name))
				return true;
	return false;
}

/* A header beside its includer is found first, whatever the folders. */
static bool searches_for(const SourceTree *tree, const Target *target, const char *name)
{
	g_autoptr(GPtrArray) files = code_files_of(target);
	FOR_EACH (const char *, file, files) {
		g_autoptr(GPtrArray) names = source_includes(tree, file);
		g_autofree char *beside = path_folder(file);
		if (strings_have(names, name) && !folder_has_header(tree, beside, name))
			return true;
	}
	return false;
}

static bool hides_from_dependent(const FixContext *context, const char *folder, const Target *giver,
                                 const char *name)
{
	g_autoptr(GPtrArray) namesakes = source_units_named(context->units, name);
	if (namesakes->len < 2)
		return false;

	const ProjectView *view = context->view;
	g_autoptr(GPtrArray) dependents = graph_dependents(view->project, giver);
	FOR_EACH (const Target *, dependent, dependents) {
		g_autoptr(GPtrArray) libraries = graph_declared(view->project, dependent);
		if (is_offered(view->tree, libraries, folder, name) &&
		    searches_for(view->tree, dependent, name))
			return true;
	}
	return false;
}

/* A stand-in such as compat/getopt.h is meant for the systems that lack the header. */
static bool hides_standard_header(const FixContext *context, const Target *user, const char *name)
{
	return standard_has_header(name) && g_strcmp0(name, context->cause->subject) != 0 &&
	       !g_str_equal(context->view->project->system, "Windows") &&
	       searches_for(context->view->tree, user, name);
}

/* Whether one of the libraries offers a folder of the build tree into which CMake writes `name`. */
static bool is_configured(const Project *project, const GPtrArray *configured,
                          const GPtrArray *libraries, const char *name)
{
	FOR_EACH (const char *, path, configured) {
		const char *below = path_below(project->source_folder, path);
		if (!below || !g_str_has_suffix(path, name))
			continue;

		g_autofree char *written = g_canonicalize_filename(below, project_build_folder(project));
		FOR_EACH (const Target *, library, libraries)
			FOR_EACH (const Item *, folder, library->includes)
				if (folder->scope != SCOPE_PRIVATE && *folder->value == '/' &&
				    g_strcmp0(path_below(folder->value, written), name) == 0)
					return true;
	}
	return false;
}

const char *hidden_header_find(const FixContext *context, const char *folder, const Target *user,
                               const Target *giver)
{
	const SourceTree *tree = context->view->tree;
	g_autoptr(GPtrArray) libraries = graph_declared(context->view->project, user);
	g_autofree char *start = g_strconcat(folder, *folder ? "/" : "", NULL);
	g_autoptr(GPtrArray) configured = scripts_configured_headers(context->view);
	const GPtrArray *files = tree_files(tree);
	for (guint i = tree_seek(tree, start); i < files->len; i++) {
		const char *name = path_below(folder, files->pdata[i]);
		if (!name)
			break;
		if (!source_is_header(name))
			continue;

		if (name_among(name, SYSTEM_HEADERS) || is_offered(tree, libraries, folder, name) ||
		    hides_standard_header(context, user, name) ||
		    is_configured(context->view->project, configured, libraries, name) ||
		    (giver && hides_from_dependent(context, folder, giver, name)))
			return name;
	}
	return NULL;
}
