#include "cmake/tree/rules_inputs.h"

#include "base/files.h"
#include "cmake/tree/target_files.h"

#include <fcntl.h>
#include <sys/stat.h>

typedef struct {
	char *path;
	struct timespec time;
	char *text;
} Input;

struct RulesInputs {
	GArray *files; /* of Input */
};

static void clear_input(void *data)
{
	Input *input = data;
	g_free(input->path);
	g_free(input->text);
}

static bool is_later(struct timespec one, struct timespec other)
{
	if (one.tv_sec != other.tv_sec)
		return one.tv_sec > other.tv_sec;
	return one.tv_nsec > other.tv_nsec;
}

/* NULL for a folder. The cache counts without its internal entries, since some of CMake's own
 * modules add one at their second run. */
static char *read_text(const char *path)
{
	char *text = NULL;
	if (!g_file_get_contents(path, &text, NULL, NULL))
		return NULL;

	char *internal = strstr(text, "\n# INTERNAL cache entries\n");
	if (internal)
		*internal = '\0';
	return text;
}

/* False if the file is gone, or is later than the rules. */
static bool add_input(RulesInputs *inputs, const BuildTree *tree, const char *path,
                      const struct stat *rules)
{
	struct stat status;
	if (stat(path, &status) != 0 || is_later(status.st_mtim, rules->st_mtim))
		return false;

	/* tar, `mv` and `cp -p` bring another text under an old time. In the build folder, that is more
	 * likely the work of restore_time. */
	if (is_later(status.st_ctim, rules->st_ctim) && !path_below(tree->folder, path))
		return false;

	Input input = { g_strdup(path), status.st_mtim, read_text(path) };
	g_array_append_val(inputs->files, input);
	return true;
}

RulesInputs *rules_inputs_read(const BuildTree *tree)
{
	if (!tree->ninja)
		return NULL;

	/* Rules from a machine whose clock is ahead would look newer than any edit. */
	g_autofree char *rules = ninja_rules_main_file(tree);
	struct stat status;
	struct timespec now;
	clock_gettime(CLOCK_REALTIME, &now);
	if (stat(rules, &status) != 0 || is_later(status.st_mtim, now))
		return NULL;

	/* With CMAKE_SUPPRESS_REGENERATION the rules name none. */
	g_autoptr(GPtrArray) paths = ninja_rules_cmake_inputs(tree);
	if (!paths->len)
		return NULL;

	g_autoptr(RulesInputs) inputs = g_new(RulesInputs, 1);
	inputs->files = g_array_new(false, false, sizeof(Input));
	g_array_set_clear_func(inputs->files, clear_input);
	FOR_EACH (const char *, path, paths)
		if (!add_input(inputs, tree, path, &status))
			return NULL;
	return g_steal_pointer(&inputs);
}

void rules_inputs_free(RulesInputs *inputs)
{
	g_array_unref(inputs->files);
	g_free(inputs);
}

static bool restore_time(const Input *input)
{
	struct stat status;
	if (stat(input->path, &status) != 0)
		return false;
	if (!is_later(status.st_mtim, input->time))
		return true;

	g_autofree char *text = read_text(input->path);
	if (!text || g_strcmp0(text, input->text) != 0)
		return false;

	const struct timespec times[] = { status.st_atim, input->time };
	return utimensat(AT_FDCWD, input->path, times, 0) == 0;
}

bool rules_inputs_restore_times(const RulesInputs *inputs)
{
	for (guint i = 0; i < inputs->files->len; i++)
		if (!restore_time(&g_array_index(inputs->files, Input, i)))
			return false;
	return true;
}
