/* What a project's scripts say and its model does not hold. */
#include "base/files.h"
#include "base/text.h"
#include "cmake/edit/calls.h"
#include "cmake/edit/edit.h"
#include "cmake/syntax/script.h"

static GBytes *read_folder_script(const SourceTree *tree, const char *folder)
{
	g_autofree char *path = g_build_filename(folder, "CMakeLists.txt", NULL);
	return tree_read(tree, path);
}

/* Cuts the last part off; "" is the tree's top. */
static void go_up(char *folder)
{
	char *slash = strrchr(folder, '/');
	if (slash)
		*slash = '\0';
	else
		*folder = '\0';
}

static bool starts_project(const SourceTree *tree, const char *folder)
{
	g_autoptr(GBytes) text = read_folder_script(tree, folder);
	if (!text)
		return false;

	g_autoptr(CmakeFile) file = cmake_parse(text);
	for (unsigned i = 0; i < file->command_count; i++)
		if (name_among(file->commands[i].name, "project cmake_minimum_required"))
			return true;
	return false;
}

/* The nearest folder, from `start` upwards, whose CMakeLists.txt starts a project; else `start`. */
static char *climb_to_project(const SourceTree *tree, const char *start)
{
	g_autofree char *folder = g_strdup(start);
	while (!starts_project(tree, folder)) {
		if (!*folder)
			return g_strdup(start);
		go_up(folder);
	}
	return g_steal_pointer(&folder);
}

/* The search starts at the opened folder, unless that has no CMakeLists.txt and one folder below it
 * stands above all that do, as in a repository with several languages. */
char *scripts_find_root(const SourceTree *tree)
{
	const char *opened = tree_opened_folder(tree);
	g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
	FOR_EACH (const char *, path, tree_files(tree))
		if (path_below(opened, path) && g_str_equal(path_name(path), "CMakeLists.txt"))
			g_ptr_array_add(folders, path_folder(path));
	if (!folders->len)
		return climb_to_project(tree, opened);

	const char *top = folders->pdata[0];
	FOR_EACH (const char *, folder, folders)
		if (strlen(folder) < strlen(top))
			top = folder;

	FOR_EACH (const char *, folder, folders)
		if (!path_below(top, folder))
			return climb_to_project(tree, opened);
	return climb_to_project(tree, top);
}

/* A new array of the tree's scripts that have `word`. */
static GPtrArray *scripts_with_word(const SourceTree *tree, const char *word)
{
	GPtrArray *paths = g_ptr_array_new();
	FOR_EACH (char *, path, tree_files(tree)) {
		g_autoptr(GBytes) text = is_cmake_file(path) ? tree_read(tree, path) : NULL;
		if (text && strstr(g_bytes_get_data(text, NULL), word))
			g_ptr_array_add(paths, path);
	}
	return paths;
}

static void add_roots_above(GPtrArray *roots, const SourceTree *tree, const char *path)
{
	const char *opened = tree_opened_folder(tree);
	guint first = roots->len;
	g_autofree char *folder = g_strdup(path);
	while (*folder && path_below(opened, folder)) {
		go_up(folder);
		if (path_below(opened, folder) && !strings_have(roots, folder) &&
		    starts_project(tree, folder))
			g_ptr_array_insert(roots, (int)first, g_strdup(folder));
	}
}

GPtrArray *scripts_find_roots(const SourceTree *tree, const char *target, const char *file)
{
	GPtrArray *roots = g_ptr_array_new_with_free_func(g_free);
	if (file)
		add_roots_above(roots, tree, file);

	/* A project may lie beside its sources, in a folder such as build/cmake. */
	const char *words[] = { target, file ? path_name(file) : NULL };
	for (size_t i = 0; i < G_N_ELEMENTS(words); i++) {
		g_autoptr(GPtrArray) scripts = words[i] ? scripts_with_word(tree, words[i]) : NULL;
		for (guint at = 0; scripts && at < scripts->len; at++)
			add_roots_above(roots, tree, scripts->pdata[at]);
	}
	return roots;
}

char *scripts_folder_listing(const ProjectView *view, const char *file)
{
	g_autofree char *folder = g_strdup(file);
	for (go_up(folder); *folder; go_up(folder)) {
		g_autoptr(GBytes) text = read_folder_script(view->tree, folder);
		if (!text)
			continue;

		if (!strstr(g_bytes_get_data(text, NULL), path_name(file)))
			return NULL;
		return g_steal_pointer(&folder);
	}
	return NULL;
}

/* Whether the end of `text`, past its variables and conditions, is that of the file's path. */
static bool ends_like_file(const char *text, const char *file)
{
	const char *end = text + strlen(text);
	while (end > text && end[-1] == '>')
		end--;
	const char *start = end;
	while (start > text && !strchr("}:", start[-1]))
		start--;

	g_autofree char *written = g_strndup(start, end - start);
	g_autofree char *tail = g_canonicalize_filename(written, "/");
	return g_str_has_suffix(file, tail) || g_str_equal(file, tail + 1);
}

/* list(FILTER variable EXCLUDE REGEX pattern) */
static bool filters_out(const CmakeCommand *list, const char *file)
{
	if (list->argument_count != 5 || !g_str_equal(list->arguments[0].text, "FILTER") ||
	    !g_str_equal(list->arguments[2].text, "EXCLUDE"))
		return false;

	g_autoptr(GString) pattern = g_string_new(list->arguments[4].text);
	if (list->arguments[4].form != ARGUMENT_BRACKET)
		g_string_replace(pattern, "\\\\", "\\", 0);
	g_autoptr(GRegex) regex = g_regex_new(pattern->str, G_REGEX_RAW, 0, NULL);
	g_autofree char *path = g_strconcat("/", file, NULL);
	return regex && pattern->len && g_regex_match(regex, path, 0, NULL);
}

static bool excludes(const CmakeCommand *command, const char *file)
{
	bool is_list = g_str_equal(command->name, "list") && command->argument_count;
	bool removes = is_list && g_str_equal(command->arguments[0].text, "REMOVE_ITEM");
	for (unsigned i = 0; i < command->argument_count; i++) {
		const char *text = command->arguments[i].text;
		if ((removes || g_str_has_prefix(text, "$<$<")) && ends_like_file(text, file))
			return true;
	}
	return is_list && filters_out(command, file);
}

char *scripts_find_exclusion(const ProjectView *view, const char *file)
{
	g_autofree char *folder = g_strdup(file);
	while (*folder) {
		go_up(folder);
		g_autoptr(GBytes) text = read_folder_script(view->tree, folder);
		g_autoptr(CmakeFile) script = text ? cmake_parse(text) : NULL;
		for (unsigned i = 0; script && i < script->command_count; i++)
			if (excludes(&script->commands[i], file))
				return g_strdup_printf("%s%sCMakeLists.txt:%u", folder, *folder ? "/" : "",
				                       script->commands[i].line);
	}
	return NULL;
}

const Option *scripts_option_in_name(const ProjectView *view, const Target *target)
{
	/* Most names have no option's value in them, and then no script need be read. */
	FOR_EACH (const Option *, option, view->project->options) {
		if (!option->value || !*option->value || !strstr(target->name, option->value))
			continue;

		g_autofree char *reference = g_strdup_printf("${%s}", option->name);
		g_autoptr(Scripts) scripts = scripts_open(view->tree);
		for (const Call *frame = target->call; frame; frame = frame->caller) {
			CallText written;
			if (!scripts_find(scripts, frame, &written) || !written.command->argument_count)
				continue;

			/* A name that is all the variable is a setting for packagers, and no choice of code. */
			const char *name = written.command->arguments[0].text;
			if (strstr(name, reference) && !g_str_equal(name, reference))
				return option;
		}
	}
	return NULL;
}

/* A variable in the text may follow from an option, as that of cmake_dependent_option does. */
static void append_assignments(GString *text, SourceTree *tree)
{
	g_autoptr(Scripts) scripts = scripts_open(tree);
	g_auto(GStrv) parts = g_strsplit(text->str, "${", -1);
	for (guint at = 1; parts[0] && parts[at]; at++) {
		g_autofree char *name = g_strndup(parts[at], strcspn(parts[at], "}"));
		g_autoptr(GArray) commands = scripts_starting_with(scripts, name);
		for (guint i = 0; i < commands->len; i++) {
			const CmakeCommand *command = g_array_index(commands, CallText, i).command;
			for (unsigned word = 1; word < command->argument_count; word++)
				g_string_append_printf(text, " %s", command->arguments[word].text);
		}
	}
}

char *scripts_expressions_naming(const ProjectView *view, const char *file)
{
	GString *all = g_string_new(NULL);
	FOR_EACH (const char *, path, tree_files(view->tree)) {
		if (!is_cmake_file(path))
			continue;
		g_autoptr(GBytes) bytes = tree_read(view->tree, path);
		if (!bytes)
			continue;
		const char *text = g_bytes_get_data(bytes, NULL);
		if (!strstr(text, path_name(file)))
			continue;

		g_autoptr(CmakeFile) script = cmake_parse(bytes);
		for (unsigned i = 0; i < script->command_count; i++) {
			const CmakeCommand *command = &script->commands[i];
			g_autofree char *written =
				g_strndup(text + command->start, command->end - command->start);
			if (strstr(written, "$<") && strstr(written, path_name(file)))
				g_string_append(all, written);
		}
	}
	append_assignments(all, view->tree);
	return g_string_free(all, false);
}

static const char *keyword_value(const CmakeCommand *command, const char *keyword,
                                 const char *otherwise)
{
	for (unsigned at = 1; at + 1 < command->argument_count; at++)
		if (g_str_equal(command->arguments[at].text, keyword))
			return command->arguments[at + 1].text;
	return otherwise;
}

/* Drops a leading ${..._DIR}/. In a wrapper, any other variable is taken for the target's name. */
static char *with_target_name(const char *text, const char *name)
{
	g_autoptr(GRegex) folder =
		g_regex_new("^.*\\$\\{\\w+_DIR\\}/(include/)?", G_REGEX_RAW, 0, NULL);
	g_autofree char *relative = g_regex_replace_literal(folder, text, -1, 0, "", 0, NULL);

	g_autoptr(GRegex) variable = g_regex_new("\\$\\{\\w+\\}", G_REGEX_RAW, 0, NULL);
	return g_regex_replace_literal(variable, relative, -1, 0, name, 0, NULL);
}

/* The names follow the defaults of GenerateExportHeader. */
static void read_export_call(const CmakeCommand *command, const char *target, char **macro,
                             char **header)
{
	g_autofree char *base = with_target_name(keyword_value(command, "BASE_NAME", target), target);
	g_autofree char *upper = g_ascii_strup(base, -1);
	g_autofree char *lower = g_ascii_strdown(base, -1);

	g_autofree char *usual_name = g_strconcat(upper, "_EXPORT", NULL);
	g_autofree char *name =
		with_target_name(keyword_value(command, "EXPORT_MACRO_NAME", usual_name), upper);
	g_strcanon(name, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS, '_');
	*macro = g_strconcat(keyword_value(command, "PREFIX_NAME", ""), name, NULL);

	g_autofree char *usual_file = g_strconcat(lower, "_export.h", NULL);
	*header = with_target_name(keyword_value(command, "EXPORT_FILE_NAME", usual_file), target);
}

static bool generates_export_header(const CmakeCommand *command, const Target *library)
{
	if (!g_str_equal(command->name, "generate_export_header") || !command->argument_count)
		return false;

	const char *target = command->arguments[0].text;
	return g_str_equal(target, library->name) || strstr(target, "${");
}

/* It looks in the files of the calls that made the library. */
bool scripts_find_export_header(const ProjectView *view, const Target *library, char **macro,
                                char **header)
{
	for (const Call *call = library->call; call; call = call->caller) {
		g_autoptr(GBytes) text = tree_read(view->tree, call->file);
		if (!text)
			continue;

		g_autoptr(CmakeFile) file = cmake_parse(text);
		for (unsigned at = 0; at < file->command_count; at++) {
			if (generates_export_header(&file->commands[at], library)) {
				read_export_call(&file->commands[at], library->name, macro, header);
				return true;
			}
		}
	}
	return false;
}
