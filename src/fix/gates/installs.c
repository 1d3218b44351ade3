#include "fix/gates/installs.h"

#include "project/graph.h"

static bool is_installed(const Target *target)
{
	return target_property(target, PROPERTY_INSTALLED) != NULL;
}

/* The project's own shared libraries that `user` loads, and that no install() names. */
static GPtrArray *find_left_behind(const Project *project, const Target *user)
{
	GPtrArray *libraries = graph_dependencies(project, user);
	for (guint i = libraries->len; i-- > 0;) {
		const Target *library = libraries->pdata[i];
		if (library->type != TARGET_SHARED || library->imported || is_installed(library))
			g_ptr_array_remove_index(libraries, i);
	}
	return libraries;
}

/* If it needed such a library before, the project has some other way to ship them.
 * RUNTIME_DEPENDENCIES is no such way, since it leaves out what the project builds itself. */
static bool ships_its_libraries(const Project *before, const Target *user)
{
	const Target *old = project_find_target(before, user->name);
	g_autoptr(GPtrArray) libraries = old ? find_left_behind(before, old) : NULL;
	return !libraries || libraries->len;
}

/* The first installed target that the patch leaves without `*libraries`; or NULL. */
static const Target *find_user(const Change *change, GPtrArray *libraries)
{
	const Target *first = NULL;
	g_autoptr(GPtrArray) users = g_ptr_array_new();
	FOR_EACH (const Gain *, gain, change->gains) {
		if (gain->kind != GAIN_LINK || gain_is_outside(gain) || array_has(users, gain->user))
			continue;
		g_ptr_array_add(users, (Target *)gain->user);
		g_ptr_array_extend_and_steal(users, graph_dependents(change->after, gain->user));
	}

	FOR_EACH (const Target *, user, users) {
		if (!is_installed(user) || !target_is_linked(user))
			continue;

		g_autoptr(GPtrArray) needed = find_left_behind(change->after, user);
		if (!needed->len || ships_its_libraries(change->before, user))
			continue;

		FOR_EACH (const Target *, library, needed)
			array_add_once(libraries, library);
		if (!first)
			first = user;
	}
	return first;
}

void installs_complete(const FixContext *context, Candidate *candidate, const Change *change,
                       bool may_edit)
{
	g_autoptr(GPtrArray) libraries = g_ptr_array_new();
	const Target *user = find_user(change, libraries);
	if (!user)
		return;

	g_autoptr(ProjectEdit) edit = NULL;
	if (may_edit)
		edit = edit_install_with(candidate->edited, change->after, user, libraries);
	if (edit) {
		candidate_extend(candidate, context->view, context->report, edit);
		return;
	}

	FOR_EACH (const Target *, library, libraries)
		report_add_line(context->report, candidate->fix->evidence,
		                "%s is installed, so %s has to be installed too", user->name,
		                library->name);
}
