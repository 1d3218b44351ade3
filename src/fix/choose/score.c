#include "fix/choose/score.h"

#include "project/graph.h"
#include "project/value.h"

#include <glib/gstdio.h>

enum {
	ALREADY_ON_LINK_LINE = 120, /* any other choice would put two copies into one program */
	PER_NEIGHBOUR = 10,
	MOST_NEIGHBOURS = 4,
	PER_DOUBLING_OF_USERS = 2,
	FITS_SHARED_USER = 8,
	IS_SHARED = 3,
	PER_BROUGHT_LIBRARY = -1,
	MOST_BROUGHT_LIBRARIES = 6,
	PER_DOUBLING_OF_MEGABYTES = -2, /* of an imported file: a component beats the all-in-one */
	MAKES_CYCLE = -30,
	IS_OBJECT_LIBRARY = -45,
	IS_TEST_DOUBLE = -35,
};

bool looks_like_test_double(const char *name)
{
	return g_regex_match_simple("fake|mock|stub|dummy|noop|(^|[/_])test(s|ing)?([/_.]|$)", name,
	                            G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

unsigned library_count_users(const Project *project, const Target *library, const char *folder)
{
	unsigned count = 0;
	FOR_EACH (const Target *, user, project->targets) {
		if (user->imported || (folder && !g_str_equal(user->folder, folder)))
			continue;
		FOR_EACH (const Item *, link, user->links) {
			if (project_find_target(project, link->value) == library) {
				count++;
				break;
			}
		}
	}
	return count;
}

bool link_is_impossible(const Project *project, const Target *user, const Target *library)
{
	if (user == library || !target_is_library(library))
		return true;
	if (strings_have(library->object_libraries, user->name))
		return true;
	return graph_link_closes_forbidden_cycle(project, user, library);
}

static bool is_position_independent(const Target *target)
{
	const char *value = target_property(target, "POSITION_INDEPENDENT_CODE");
	return target->type == TARGET_SHARED || target->type == TARGET_MODULE ||
	       (value && value_is_on(value));
}

int link_score(const FixContext *context, const Target *user, const Target *library)
{
	const Project *project = context->view->project;
	g_autoptr(GPtrArray) brought = graph_dependencies(project, library);
	int score = PER_BROUGHT_LIBRARY * (int)MIN(brought->len, MOST_BROUGHT_LIBRARIES);
	unsigned neighbours = library_count_users(project, library, user->folder);
	score += PER_NEIGHBOUR * (int)MIN(neighbours, MOST_NEIGHBOURS);
	score +=
		PER_DOUBLING_OF_USERS * (int)g_bit_storage(library_count_users(project, library, NULL));
	if (context_is_linked(context, library))
		score += ALREADY_ON_LINK_LINE;
	if (is_position_independent(user) && is_position_independent(library))
		score += FITS_SHARED_USER;
	if (library->type == TARGET_SHARED)
		score += IS_SHARED;
	GStatBuf file;
	if (library->imported && context->view->has_build_tree && library->artifact &&
	    g_stat(library->artifact, &file) == 0)
		score += PER_DOUBLING_OF_MEGABYTES * (int)g_bit_storage(file.st_size >> 20);
	if (library->type == TARGET_OBJECT)
		score += IS_OBJECT_LIBRARY;
	if (array_has(brought, user))
		score += MAKES_CYCLE;
	if (looks_like_test_double(library->name))
		score += looks_like_test_double(user->name) ? IS_TEST_DOUBLE : 2 * IS_TEST_DOUBLE;
	return score;
}
