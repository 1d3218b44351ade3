/* Changes to a project's CMake files, and questions about their text, in terms of targets. This is
 * the only header of the folder that other parts include.
 *
 * Nothing is written to disk: an edit is a new SourceTree. */
#pragma once

#include "project/view.h"

typedef struct {
	SourceTree *tree; /* the view's tree with the change */
	char *summary;    /* "link net to codec" */
	char *file;       /* the first command that it changes or follows */
	unsigned line;
	GPtrArray *targets; /* of Target: those whose declaration it changes */
} ProjectEdit;

void project_edit_free(ProjectEdit *edit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ProjectEdit, project_edit_free)

/* Why links could not be added. An error of the view's `reload` is passed on as it is. */
#define EDIT_ERROR (edit_error_quark())
GQuark edit_error_quark(void);

typedef enum {
	EDIT_NOTHING_ASKED,
	EDIT_NO_DECLARATION,    /* the target is made outside the tree */
	EDIT_NO_EFFECT,         /* the item did not reach the target */
	EDIT_SIDE_EFFECT,       /* something else changed too */
	EDIT_LEAVES_EXPORT_SET, /* an exported target would need a library that is not exported */
} EditProblem;

/* Adding links */

/* What one target should gain. */
typedef struct {
	const Target *target;
	GPtrArray *items;    /* of char *, in the project's spelling */
	GPtrArray *packages; /* of char *: to be found first */
	bool passed_on;      /* the target's users need the items too; a PRIVATE one is moved */
} LinkRequest;

/* A new array of LinkRequest pointers, one for each target. */
GPtrArray *link_requests_new(void);
void link_requests_add(GPtrArray *requests, const Target *target, const char *item,
                       const char *package, bool passed_on);

/* It remembers the place that worked for each target, so a runner-up costs no experiment. */
typedef struct LinkEditor LinkEditor;

LinkEditor *link_editor_new(const ProjectView *view);
void link_editor_free(LinkEditor *editor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LinkEditor, link_editor_free)

/* One edit for all `requests`; NULL, with the reason, when no place works for one of them. */
ProjectEdit *edit_add_links(LinkEditor *editor, const GPtrArray *requests, GError **error);

/* Other edits. Each returns NULL if it finds no place to make the change. */

typedef struct {
	const Target *target;
	const char *file;
} SourceAddition;

/* One edit for all `additions` (of SourceAddition). With `verify`, each place is confirmed by
 * loading the model again; without, the likeliest is taken. */
ProjectEdit *edit_add_sources(const ProjectView *view, const GArray *additions, bool verify);

/* `moved` and `anchor` are among the links of `target`. */
ProjectEdit *edit_move_link_behind(const ProjectView *view, const Target *target, const Item *moved,
                                   const Item *anchor);

/* `folder` is one of the PRIVATE include folders of `library`. */
ProjectEdit *edit_make_include_public(const ProjectView *view, const Target *library,
                                      const Item *folder);

/* How a link is spelled */

/* The name by which the project's lists would call `library`: its own, or an alias. */
const char *link_spelling(const Project *project, const Target *library);

/* New text such as "${ZLIB_LIBRARIES}", if the project's lists say that and never `imported`. */
char *link_spelling_by_variable(const ProjectView *view, const char *imported);

/* New text: the argument that gave `target` its `link`, as it is written; NULL if not known. */
char *link_spelling_as_written(const ProjectView *view, const Target *target, const Item *link);

/* What the scripts say, and the model does not */

/* New text: the folder of the top CMakeLists.txt that belongs to the tree's opened folder. */
char *scripts_find_root(const SourceTree *tree);

/* New text: the nearest folder above `file` with a script of its own, if that script names the
 * file; else NULL. */
char *scripts_folder_listing(const ProjectView *view, const char *file);

/* New text: all commands that name `file` and have a generator expression, to be searched for the
 * names of options. */
char *scripts_expressions_naming(const ProjectView *view, const char *file);

/* Whether the build generates a header with an export macro for `library`. If so, `macro` and
 * `header` get new text, such as "NET_EXPORT" and "net_export.h". */
bool scripts_find_export_header(const ProjectView *view, const Target *library, char **macro,
                                char **header);
