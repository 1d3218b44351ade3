/* Did an edit do what was meant, and nothing else? */
#pragma once

#include "cmake/edit/edit.h"

/* Whether two libraries are built from the same sources or objects. */
bool targets_are_twins(const Target *one, const Target *other);

/* Whether, from the view's model to `after`, each request's items reached its target, no link or
 * source was lost, and no other target changed. A twin may gain the items too. */
bool model_gained_only(const ProjectView *view, const Project *after, LinkRequest *const *requests,
                       guint count, GError **error);
