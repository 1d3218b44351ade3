#include "cmake/edit/guards.h"

enum {
	ON_LINUX = 1,
	ON_WINDOWS = 2,
	ON_DARWIN = 4,
	ON_ALL = ON_LINUX | ON_WINDOWS | ON_DARWIN,
};

/* Projects spell one platform in several ways: else() after if(WIN32) is as good as if(UNIX). */
static const struct {
	const char *pattern;
	unsigned systems;
} platform_spellings[] = {
	{ "^(WIN32|.*CMAKE_SYSTEM_NAME\\S* (STREQUAL|MATCHES) \"?Windows\"?)$", ON_WINDOWS },
	{ "^(APPLE|.*CMAKE_SYSTEM_NAME\\S* (STREQUAL|MATCHES) \"?Darwin\"?)$", ON_DARWIN },
	{ "^(LINUX|.*CMAKE_SYSTEM_NAME\\S* (STREQUAL|MATCHES) \"?Linux\"?)$", ON_LINUX },
	{ "^UNIX$", ON_LINUX | ON_DARWIN },
};

/* The systems on which a condition holds; 0 if it is not just about the platform. */
static unsigned systems_of(const char *text)
{
	if (strstr(text, " OR ") || strstr(text, " AND "))
		return 0;

	bool negated = g_str_has_prefix(text, "NOT ");
	if (negated)
		text += strlen("NOT ");
	for (size_t row = 0; row < G_N_ELEMENTS(platform_spellings); row++) {
		unsigned systems = platform_spellings[row].systems;
		if (g_regex_match_simple(platform_spellings[row].pattern, text, G_REGEX_RAW, 0))
			return negated ? ON_ALL & ~systems : systems;
	}
	return 0;
}

bool guard_is_alike_on(const char *text, const char *system, const char *other)
{
	/* The bits are in the order of major_systems. */
	unsigned both = 0;
	for (unsigned i = 0; major_systems[i]; i++)
		if (g_str_equal(major_systems[i], system) || g_str_equal(major_systems[i], other))
			both |= 1U << i;

	unsigned holds = systems_of(text);
	return holds && g_strv_contains(major_systems, system) &&
	       ((holds & both) == both || !(holds & both));
}

static unsigned systems_of_all(const GPtrArray *conditions)
{
	unsigned all = ON_ALL;
	FOR_EACH (const Condition *, condition, conditions)
		if (systems_of(condition->text))
			all &= systems_of(condition->text);
	return all;
}

/* Whether each of `some` that is not about the platform is among `all`. */
static bool are_among(const GPtrArray *some, const GPtrArray *all)
{
	FOR_EACH (const Condition *, condition, some)
		if (!systems_of(condition->text) && !conditions_have(all, condition->text))
			return false;
	return true;
}

bool guard_holds_at(Scripts *scripts, const Project *project, const Target *target,
                    const GPtrArray *guard, const CallText *written)
{
	g_autoptr(GPtrArray) own = conditions_of_call(scripts, project, target->call);
	g_autoptr(GPtrArray) here = conditions_new();
	conditions_add_at(here, written);
	conditions_remove(here, own);
	if (!guard)
		return !here->len;

	unsigned systems = systems_of_all(own);
	return (systems_of_all(here) & systems) == (systems_of_all(guard) & systems) &&
	       are_among(here, guard) && are_among(guard, here);
}

static bool has_command_for(const CmakeFile *file, unsigned first, unsigned end, const char *name)
{
	for (unsigned i = first; i < end; i++) {
		const CmakeCommand *command = &file->commands[i];
		if (command->argument_count && g_str_equal(command->arguments[0].text, name))
			return true;
	}
	return false;
}

/* The last command of a later branch that runs under `guard`; one that speaks of the target is
 * best. NULL if there is none. */
static const CmakeCommand *find_block(Scripts *scripts, const Project *project,
                                      const Target *target, const GPtrArray *guard,
                                      const CallText *declared)
{
	const CmakeFile *file = declared->file;
	const CmakeCommand *found = NULL;
	for (unsigned i = declared->command - file->commands + 1; i < file->command_count; i++) {
		StepKind kind = file->steps[i].kind;
		unsigned end = file->steps[i].next;
		bool is_branch = kind == STEP_IF || kind == STEP_ELSEIF || kind == STEP_ELSE;
		if (!is_branch || end == i + 1 || end == file->command_count)
			continue;

		CallText first = { declared->path, file, &file->commands[i + 1] };
		const CmakeCommand *last = &file->commands[end - 1];
		if (definition_around(&first) || loop_around(&first) || g_str_equal(last->name, "return"))
			continue;
		if (!guard_holds_at(scripts, project, target, guard, &first))
			continue;

		if (has_command_for(file, i + 1, end, target->name))
			return last;
		if (!found)
			found = last;
	}
	return found;
}

/* A new link belongs behind those that the target always has. */
static CallText after_links(Scripts *scripts, const Target *target, const CallText *declared)
{
	const CmakeCommand *block = block_around(declared->file, declared->command);
	CallText last = *declared;
	FOR_EACH (const Call *, call, target->link_calls) {
		CallText written;
		if (call_own_frame(scripts, call, target, &written) && written.file == last.file &&
		    written.command > last.command && block_around(written.file, written.command) == block)
			last = written;
	}
	return last;
}

GuardedPlace guard_find_place(Scripts *scripts, const Project *project, const Target *target,
                              const GPtrArray *guard, const CallText *declared)
{
	const CmakeCommand *last = NULL;
	if (guard)
		last = find_block(scripts, project, target, guard, declared);

	if (last)
		return (GuardedPlace){ { declared->path, declared->file, last }, NULL };
	return (GuardedPlace){ after_links(scripts, target, declared), guard };
}

void guard_write(GArray *splices, const GuardedPlace *place, const GPtrArray *commands)
{
	g_autofree char *condition = NULL;
	if (place->new_block)
		condition = conditions_join(place->new_block);
	cmake_add_commands(splices, place->after.file, place->after.command, condition, commands);
}

void guard_describe(GString *summary, const GPtrArray *guard)
{
	if (!guard)
		return;

	g_autofree char *condition = conditions_join(guard);
	g_string_append_printf(summary, " if %s", condition);
}
