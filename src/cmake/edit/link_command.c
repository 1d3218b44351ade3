/* The last resort for a link: a new target_link_libraries, in the signature that CMake will take.
 */
#include "base/text.h"
#include "cmake/edit/link_search.h"
#include "cmake/edit/wrapper_keywords.h"

/* The two forms of target_link_libraries. As votes, they add up. */
typedef enum {
	SIGNATURE_KEYWORD = -1,
	SIGNATURE_NONE = 0,
	SIGNATURE_PLAIN = 1,
} Signature;

static Signature signature_with(const char *second_argument)
{
	if (name_among(second_argument, "PRIVATE PUBLIC INTERFACE"))
		return SIGNATURE_KEYWORD;
	return SIGNATURE_PLAIN;
}

static Signature signature_of(const Target *target)
{
	FOR_EACH (const Call *, call, target->link_calls)
		if (call->arguments[0] && call->arguments[1] && *call->arguments[1])
			return signature_with(call->arguments[1]);
	return SIGNATURE_NONE;
}

/* That of a call for `word` which runs only in another configuration. With `path`, in that file. */
static Signature written_signature(Scripts *scripts, const char *word, const char *path)
{
	g_autoptr(GArray) calls = scripts_starting_with(scripts, word);
	for (guint i = 0; i < calls->len; i++) {
		const CallText *written = &g_array_index(calls, CallText, i);
		const CmakeCommand *command = written->command;
		if (g_str_equal(command->name, "target_link_libraries") && command->argument_count > 1 &&
		    (!path || g_str_equal(path, written->path)))
			return signature_with(command->arguments[1].text);
	}
	return SIGNATURE_NONE;
}

/* CMake refuses both signatures on one target. A target with neither follows the most of its
 * folder, or else of the project. */
static bool wants_plain_signature(const LinkSearch *search, const char *word, const char *path)
{
	const Target *target = search->target;
	Signature own = signature_of(target);
	if (own == SIGNATURE_NONE)
		own = written_signature(search->scripts, target->name, NULL);
	if (own == SIGNATURE_NONE && !g_str_equal(word, target->name))
		own = written_signature(search->scripts, word, path);
	if (own != SIGNATURE_NONE)
		return own == SIGNATURE_PLAIN;

	/* ROS's wrappers have used the plain one already, which no call in the tree shows. */
	const char *wrapper = target_property(target, PROPERTY_ASSUMED_FROM);
	if (wrapper && (g_str_has_prefix(wrapper, "ament_") || g_str_has_prefix(wrapper, "catkin_")))
		return true;

	int in_folder = 0;
	int in_project = 0;
	FOR_EACH (const Target *, other, search->view->project->targets) {
		if (other->type == TARGET_INTERFACE || other->imported)
			continue;

		Signature vote = signature_of(other);
		in_project += vote;
		if (g_str_equal(other->folder, target->folder))
			in_folder += vote;
	}

	if (in_folder != 0)
		return in_folder > 0;
	return in_project > 0;
}

/* NULL for the plain signature. The script at `path` calls the target `word`. */
static const char *scope_for_new_command(const LinkSearch *search, const char *word,
                                         const char *path)
{
	if (search->target->type == TARGET_INTERFACE)
		return "INTERFACE";
	if (wants_plain_signature(search, word, path))
		return NULL;
	return places_wanted_scope(search);
}

void places_add_new_command(LinkSearch *search)
{
	for (const Call *frame = search->target->call; frame; frame = frame->caller) {
		CallText written;
		if (!scripts_find(search->scripts, frame, &written))
			continue;

		const char *word = search->target->name;
		if (call_is_for_target(&written, search->target)) {
			if (written.command->argument_count && g_strcmp0(frame->arguments[0], word) == 0)
				word = written.command->arguments[0].text;
		} else if (definition_around(&written)) {
			continue;
		} else {
			written.command = block_end(written.file, loop_around(&written));
		}

		GuardedPlace guarded = { written, NULL };
		if (search->guard || search->last)
			guarded = guard_find_place(search->scripts, search->view->project, search->target,
			                           search->guard, &written);

		places_add(search, PLACE_COMMAND, written.path, whole_command(&guarded.after),
		           scope_for_new_command(search, word, written.path), RANK_NEW_COMMAND);
		LinkPlace *added = &g_array_index(search->places, LinkPlace, search->places->len - 1);
		added->target_word = word;
		added->new_block = guarded.new_block != NULL;

		const char *wrapper = wrapper_for_links(search->view->project, search->target);
		if (wrapper) {
			LinkPlace wrapped = *added;
			wrapped.name = g_strdup(added->name);
			wrapped.command = wrapper;
			wrapped.rank--;
			g_array_append_val(search->places, wrapped);
		}
		return;
	}
}
