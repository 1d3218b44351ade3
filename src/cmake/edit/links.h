/* Writes links into a project's CMake files, and finds the right place by experiment: edit, load
 * the model again, and see that the items arrived and nothing else changed. */
#pragma once

#include "cmake/edit/calls.h"
#include "fix/fix.h"

/* What one target should gain. */
typedef struct {
	const Target *target;
	GPtrArray *items;    /* of char *, in the project's spelling */
	GPtrArray *packages; /* of char *: to be found first */
	bool passed_on;      /* the target's users need the items too; a PRIVATE one is moved */
} LinkRequest;

/* A new array of LinkRequest pointers. */
GPtrArray *link_requests_new(void);
void link_requests_add(GPtrArray *requests, const Target *target, const char *item,
                       const char *package, bool passed_on);

/* The name by which the project's lists would call `library`: its own, or an alias. */
const char *link_spelling(const Project *project, const Target *library);

/* Takes argument `at` out of its PRIVATE or INTERFACE list. Where it is alone there, the keyword
 * becomes PUBLIC instead; then the result is true, as nothing is left to add. */
bool link_edit_unscope(GArray *splices, const CallText *written, unsigned at);

typedef struct LinkEditor LinkEditor;

/* It remembers the place that worked for each target, so a runner-up costs no experiment. */
LinkEditor *link_editor_new(const ProjectView *view);
void link_editor_free(LinkEditor *editor);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(LinkEditor, link_editor_free)

/* NULL, with the reason, when no place works for one of the targets. */
Candidate *link_editor_write(LinkEditor *editor, Report *report, const GPtrArray *requests,
                             GError **error);
