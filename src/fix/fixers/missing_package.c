/* A script uses an imported target or a command before anything has brought it: the find_package,
 * one of its components, or the include of a module is missing. */
#include "base/files.h"
#include "base/text.h"
#include "finding/cause_match.h"
#include "fix/fixers/fixers.h"
#include "fix/locate/unknown_names.h"

/* These make a target only for each component that is asked for. */
#define HAS_COMPONENTS "^(Boost|Qt[56]?|KF[56]|ICU|Poco|Python[23]?|VTK|SFML)$"

/* The targets of those packages whose component has another name; "" for none. */
static const struct {
	const char *pattern, *component;
} odd_components[] = {
	{ "^Boost::(boost|headers|disable_autolinking|dynamic_linking)$", "" },
	{ "^Python[23]?::Python$", "Development" },
	{ "^Python[23]?::Module$", "Development.Module" },
};

/* What brings the commands that CMake does not have built in. */
static const struct {
	const char *commands, *module, *package;
} command_sources[] = {
	{ "pkg_check_modules pkg_search_module pkg_get_variable", .package = "PkgConfig" },
	{ "protobuf_generate protobuf_generate_cpp", .package = "Protobuf" },
	{ "bison_target", .package = "BISON" },
	{ "flex_target", .package = "FLEX" },
	{ "fetchcontent_declare fetchcontent_makeavailable fetchcontent_getproperties",
	  .module = "FetchContent" },
	{ "externalproject_add externalproject_get_property", .module = "ExternalProject" },
	{ "gtest_discover_tests gtest_add_tests", .module = "GoogleTest" },
	{ "generate_export_header", .module = "GenerateExportHeader" },
	{ "cmake_dependent_option", .module = "CMakeDependentOption" },
	{ "configure_package_config_file write_basic_package_version_file",
	  .module = "CMakePackageConfigHelpers" },
	{ "find_package_handle_standard_args", .module = "FindPackageHandleStandardArgs" },
	{ "feature_summary add_feature_info set_package_properties", .module = "FeatureSummary" },
	{ "cmake_push_check_state", .module = "CMakePushCheckState" },
	{ "check_include_file", .module = "CheckIncludeFile" },
	{ "check_include_files", .module = "CheckIncludeFiles" },
	{ "check_include_file_cxx", .module = "CheckIncludeFileCXX" },
	{ "check_function_exists", .module = "CheckFunctionExists" },
	{ "check_symbol_exists", .module = "CheckSymbolExists" },
	{ "check_cxx_symbol_exists", .module = "CheckCXXSymbolExists" },
	{ "check_library_exists", .module = "CheckLibraryExists" },
	{ "check_type_size", .module = "CheckTypeSize" },
	{ "check_struct_has_member", .module = "CheckStructHasMember" },
	{ "check_c_compiler_flag", .module = "CheckCCompilerFlag" },
	{ "check_cxx_compiler_flag", .module = "CheckCXXCompilerFlag" },
	{ "check_linker_flag", .module = "CheckLinkerFlag" },
	{ "check_c_source_compiles", .module = "CheckCSourceCompiles" },
	{ "check_cxx_source_compiles", .module = "CheckCXXSourceCompiles" },
	{ "check_ipo_supported", .module = "CheckIPOSupported" },
	{ "check_language", .module = "CheckLanguage" },
};

static bool matches(const char *pattern, const char *text)
{
	return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static char *namespace_of(const char *name)
{
	return g_strndup(name, strstr(name, "::") - name);
}

/* The package is mostly called as its namespace is. NULL where the namespace is the project's own.
 */
static const char *find_package_name(const FixContext *context, const char *name)
{
	const KnownLibrary *known = known_library_named(name);
	if (known && g_strv_contains((const char *const *)known->targets, name))
		return known->package;
	if (!strstr(name, "::"))
		return NULL;

	g_autofree char *space = namespace_of(name);
	g_autofree char *prefix = g_strconcat(space, "::", NULL);
	FOR_EACH (const Target *, target, context->view->project->targets) {
		if (!target->imported && g_ascii_strcasecmp(target->name, space) == 0)
			return NULL;
		FOR_EACH (const char *, alias, target->aliases)
			if (!target->imported && g_str_has_prefix(alias, prefix))
				return NULL;
	}

	if (g_str_equal(space, "Qt"))
		FOR_EACH (const Call *, call, context->view->project->packages)
			if (call->arguments[0] && name_among(call->arguments[0], "Qt5 Qt6"))
				return call->arguments[0];
	if (name_among(space, "PkgConfig Qt") || !matches("^[\\w.+-]+$", space))
		return NULL;
	return report_keep(context->report, space);
}

/* An imported target is seen only in the folder that found it, and in those added afterwards. */
static bool is_seen_by(const Project *project, const Call *call, const ScriptUse *use)
{
	while (call->caller)
		call = call->caller;

	g_autofree char *own = use->user ? g_strdup(use->user->folder) : path_folder(use->call->file);
	const Call *frame = g_hash_table_lookup(project->folder_calls, own);
	for (; frame; frame = project_outer_call(project, frame))
		if (!frame->caller && g_str_equal(frame->file, call->file))
			return call->line < frame->line;

	g_autofree char *folder = path_folder(call->file);
	return path_below(folder, own) != NULL;
}

/* The last find_package for it that `use` sees; with NULL, any. */
static const Call *find_call(const Project *project, const char *package, const ScriptUse *use)
{
	const Call *found = NULL;
	FOR_EACH (const Call *, call, project->packages)
		if (call->arguments[0] && !g_path_is_absolute(call->file) &&
		    g_ascii_strcasecmp(call->arguments[0], package) == 0 &&
		    (!use || is_seen_by(project, call, use)))
			found = call;
	return found;
}

static const char *component_of(const char *name)
{
	for (size_t i = 0; i < G_N_ELEMENTS(odd_components); i++)
		if (matches(odd_components[i].pattern, name))
			return odd_components[i].component;
	return strstr(name, "::") + strlen("::");
}

static bool takes_components(const char *package, const Call *call)
{
	return matches(HAS_COMPONENTS, package) ||
	       (call && g_strv_contains(call->arguments, "COMPONENTS"));
}

/* CMake names one of a target's unknown links at a time, so its others are taken too. */
static GPtrArray *find_components(const char *name, const GPtrArray *uses, const Call *seen)
{
	g_autoptr(GPtrArray) names = g_ptr_array_new();
	g_ptr_array_add(names, (char *)name);
	size_t prefix = strstr(name, "::") + strlen("::") - name;
	FOR_EACH (const ScriptUse *, use, uses)
		for (guint i = 0; use->user && i < use->user->links->len; i++) {
			const Item *link = use->user->links->pdata[i];
			if (!seen && link->call == use->call && strncmp(link->value, name, prefix) == 0)
				g_ptr_array_add(names, (char *)link->value);
		}

	GPtrArray *components = g_ptr_array_new();
	FOR_EACH (const char *, target, names) {
		const char *component = component_of(target);
		if (*component && !(seen && g_strv_contains(seen->arguments, component)))
			strings_add_once(components, component);
	}
	strings_sort(components);
	return components;
}

static void add_component(FixContext *context, const char *name, const Call *call,
                          const GPtrArray *uses)
{
	Report *report = context->report;
	const char *package = call->arguments[0];
	g_autoptr(GPtrArray) components = NULL;
	if (strstr(name, "::") && takes_components(package, call))
		components = find_components(name, uses, call);
	if (!components || !components->len) {
		bool is_required = g_strv_contains(call->arguments, "REQUIRED");
		context_add_evidence(context, "%s:%u looks for %s, which %s", call->file, call->line,
		                     package,
		                     is_required ? "has no such target there" : "may not have been found");
		return;
	}

	g_autoptr(ProjectEdit) edit = edit_add_components(context->view, call, components, uses);
	if (edit)
		unknown_name_propose(context, edit, uses);
	context_conclude(context, REASON_MISSING_DEPENDENCY,
	                 report_format(report, "%s is used, but find_package(%s) does not ask for %s",
	                               name, package, (const char *)components->pdata[0]),
	                 "A package makes targets only for the components that are asked for.");
}

static void add_package(FixContext *context, const char *name, const char *package,
                        const GPtrArray *uses)
{
	const ProjectView *view = context->view;
	const Call *example = find_call(view->project, package, NULL);
	g_autofree char *place = example ? NULL : scripts_find_package(view, package);
	if (place) {
		context_add_evidence(context, "%s would bring %s, and does not in this configuration",
		                     place, package);
		return;
	}

	g_autoptr(GPtrArray) components = NULL;
	if (strstr(name, "::") && takes_components(package, example))
		components = find_components(name, uses, NULL);
	else
		components = g_ptr_array_new();

	if (example)
		package = example->arguments[0];
	g_autoptr(ProjectEdit) edit = edit_add_package(view, package, example, components, uses);
	if (!edit)
		return;

	g_autofree char *setting = example ? scripts_find_search_setting(view, example) : NULL;
	if (setting)
		context_reject(
			context, edit->summary,
			report_format(context->report,
		                  "%s chooses which %s is taken, and the new call could take another",
		                  setting, package));
	else
		unknown_name_propose(context, edit, uses);

	const char *advice = "Add the find_package before the use.";
	if (example)
		advice = "An imported target is seen only in the folder that finds its package, and in "
				 "those that it adds afterwards.";
	context_conclude(
		context, REASON_MISSING_DEPENDENCY,
		report_format(context->report, "%s is used without find_package(%s)", name, package),
		advice);
}

void fix_missing_package(FixContext *context)
{
	g_autoptr(GPtrArray) names = unknown_names_find(context);
	if (!names->len)
		return;

	const char *name = names->pdata[0];
	const char *package = find_package_name(context, name);
	g_autofree char *declared =
		strstr(name, "::") ? scripts_find_declaration(context->view, name) : NULL;
	if (!package || (declared && !strstr(declared, "Find")))
		return;

	g_autoptr(GPtrArray) uses = unknown_name_uses(context, name);
	g_autoptr(GPtrArray) unserved = g_ptr_array_new();
	const Call *seen = NULL;
	FOR_EACH (ScriptUse *, use, uses) {
		const Call *call = find_call(context->view->project, package, use);
		if (!call)
			g_ptr_array_add(unserved, use);
		else if (!seen || (use->user && cause_names_target(context->cause, use->user->name)))
			seen = call;
	}

	/* A bare name such as gflags may as well mean the system's library. */
	if (unserved->len && (strstr(name, "::") || find_call(context->view->project, package, NULL)))
		add_package(context, name, package, unserved);
	else if (seen)
		add_component(context, name, seen, uses);
}

/* The command that gives `user` the file, if that stands in the script of `reading` under a
 * condition of its own. Other builds do without the package. */
static const Call *find_optional_use(const FixContext *context, const Target *user,
                                     const char *file, const Call *reading)
{
	const ProjectView *view = context->view;
	FOR_EACH (const Item *, source, user->sources) {
		if (g_strcmp0(source->value, file) != 0 || !source->call ||
		    g_strcmp0(source->call->file, reading->file) != 0)
			continue;

		g_autoptr(ConditionReader) reader = condition_reader_new(view->tree, view->project);
		g_autoptr(GPtrArray) conditions = conditions_around(reader, source->call);
		g_autoptr(GPtrArray) of_user = conditions_around(reader, user->call);
		conditions_remove(conditions, of_user);
		if (conditions->len)
			return source->call;
	}
	return NULL;
}

/* Not if the variable is read before the package is found. */
static bool brings_link(const ProjectView *view, const ProjectEdit *edit, const Target *user)
{
	g_autoptr(Project) project = view->reload(view, edit->tree, NULL);
	const Target *target = project ? project_find_target(project, user->name) : NULL;
	return target && target->links->len > user->links->len;
}

/* The link of a variable such as ${ZLIB_LIBRARIES} is there, and the variable is empty. */
static bool find_for_variables(FixContext *context, const KnownLibrary *known, const Target *user,
                               const char *file)
{
	g_autofree char *pattern = NULL;
	if (g_str_equal(known->package, "Threads"))
		pattern = g_strdup("CMAKE_THREAD_LIBS_INIT");
	else
		pattern = g_strdup_printf("%s_(\\w+_)?(LIBRAR(Y|IES)|INCLUDE_DIRS?)", known->package);

	if (find_call(context->view->project, known->package, NULL))
		return false;
	const Call *call = scripts_find_unset_variable(context->view, user, pattern);
	if (!call)
		return false;

	/* This reads every script, so it comes last. */
	g_autofree char *place = scripts_find_package(context->view, known->package);
	if (place)
		return false;

	ScriptUse use = { known->package, call, NULL };
	g_autoptr(GPtrArray) uses = g_ptr_array_new();
	g_ptr_array_add(uses, &use);
	g_autoptr(GPtrArray) components = g_ptr_array_new();
	if (takes_components(known->package, NULL) && known->targets[0])
		g_ptr_array_add(components, (char *)component_of(known->targets[0]));

	g_autoptr(ProjectEdit) edit =
		edit_add_package(context->view, known->package, NULL, components, uses);
	if (!edit)
		return false;

	candidate_touch(context_add_edit(context, edit), user);

	/* The gates reject the first where it would make every build need the package. */
	use.call = find_optional_use(context, user, file, call);
	g_autoptr(ProjectEdit) guarded = NULL;
	if (use.call)
		guarded = edit_add_package(context->view, known->package, NULL, components, uses);
	if (guarded && brings_link(context->view, guarded, user))
		candidate_touch(context_add_edit(context, guarded), user);

	context_conclude(context, REASON_MISSING_DEPENDENCY,
	                 report_format(context->report,
	                               "%s uses the variables of %s without find_package(%s)",
	                               user->name, known->title, known->package),
	                 "They are empty until the package has been found.");
	return true;
}

void fix_empty_variables(FixContext *context)
{
	g_autoptr(GPtrArray) symbols = context_unaccounted(context);
	const KnownLibrary *found = NULL;
	FOR_EACH (Missing *, symbol, symbols) {
		const KnownLibrary *known = symbol->known;
		if (!known || !known->package || symbol->definers->len || symbol->objections->len ||
		    !symbol->users->len)
			continue;

		const char *file = symbol->user_files->len == 1 ? symbol->user_files->pdata[0] : NULL;
		if (!found && find_for_variables(context, known, symbol->users->pdata[0], file))
			found = known;
		if (found && g_str_equal(known->package, found->package))
			context_account(context, symbol, known->package, known->title);
	}

	const char *header =
		context->cause->kind == KIND_MISSING_HEADER ? context->cause->subject : NULL;
	const KnownLibrary *known =
		header ? known_library_for_header(header, context->view->project->system) : NULL;
	if (known && known->package && context->failed->len)
		find_for_variables(context, known, context->failed->pdata[0],
		                   context_find_file(context, context->cause->file));
}

/* A package with a config file may well be installed under the name as it is written. */
static const char *find_module_in_other_case(const char *package)
{
	static const char *const modules[] = {
		"ALSA",    "BISON",      "BLAS",    "Boost",     "BZip2",    "CUDAToolkit", "CURL",
		"Curses",  "Doxygen",    "EXPAT",   "FLEX",      "Freetype", "GIF",         "Git",
		"GLEW",    "GTest",      "HDF5",    "ICU",       "Iconv",    "Intl",        "JPEG",
		"LAPACK",  "LibArchive", "LibLZMA", "LibXml2",   "Lua",      "MPI",         "OpenCL",
		"OpenGL",  "OpenMP",     "OpenSSL", "PkgConfig", "PNG",      "PostgreSQL",  "Python",
		"Python3", "SQLite3",    "Threads", "TIFF",      "Vulkan",   "X11",         "ZLIB",
	};
	for (size_t i = 0; i < G_N_ELEMENTS(modules); i++)
		if (g_ascii_strcasecmp(package, modules[i]) == 0 && !g_str_equal(package, modules[i]))
			return modules[i];
	return NULL;
}

bool names_package_in_wrong_case(const Cause *cause)
{
	return cause->subject && cause->message &&
	       g_str_has_prefix(cause->message, "By not providing") &&
	       find_module_in_other_case(cause->subject);
}

void fix_package_name(FixContext *context)
{
	const char *wrong = context->cause->subject;
	const char *right = find_module_in_other_case(wrong);
	g_autoptr(ProjectEdit) edit = edit_rename_package(context->view, wrong, right);
	if (!edit)
		return;

	context_add_edit(context, edit);
	context_conclude(
		context, REASON_WRONG_NAME,
		report_format(context->report, "CMake calls the package %s, and not %s", right, wrong),
		"The case of a package's name counts.");
}

void fix_unknown_command(FixContext *context)
{
	const char *quote = strchr(context->cause->message, '"');
	g_autofree char *command = g_ascii_strdown(quote + 1, (gssize)strcspn(quote + 1, "\""));
	g_autoptr(GPtrArray) uses = unknown_command_uses(context, command);
	g_autoptr(GPtrArray) none = g_ptr_array_new();

	for (size_t row = 0; row < G_N_ELEMENTS(command_sources); row++) {
		if (!name_among(command, command_sources[row].commands))
			continue;

		const char *module = command_sources[row].module;
		const char *package = command_sources[row].package;
		g_autoptr(ProjectEdit) edit = NULL;
		if (module)
			edit = edit_add_module(context->view, module, uses);
		else if (uses->len && !find_call(context->view->project, package, uses->pdata[0]))
			edit = edit_add_package(context->view, package, NULL, none, uses);
		if (!edit)
			return;

		context_add_edit(context, edit);
		context_conclude(context, REASON_MISSING_DEPENDENCY,
		                 report_format(context->report, "%s is called before %s has defined it",
		                               command, module ? module : package),
		                 NULL);
	}
}
