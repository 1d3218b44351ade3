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
	Project *project;   /* the model of `tree`, if the editor has loaded it; else NULL */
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

/* Conditions. An array of them holds where each does. */

typedef struct {
	char *text;       /* as an if() takes it: "WITH_ZIP", "NOT WIN32" */
	bool in_function; /* its names may be parameters, and mean nothing elsewhere */
} Condition;

/* With a package's name after it, the variable that makes find_package() fail. */
#define SETTING_DISABLE_PACKAGE "CMAKE_DISABLE_FIND_PACKAGE_"

/* The values of CMAKE_SYSTEM_NAME that a patch is tried with. It ends with NULL. */
extern const char *const major_systems[];

GPtrArray *conditions_new(void);
bool conditions_have(const GPtrArray *conditions, const char *text);
/* Copies `text`, unless it is there already. */
void conditions_add(GPtrArray *conditions, const char *text, bool in_function);
void conditions_remove(GPtrArray *conditions, const GPtrArray *implied);
/* Adds that the option stays on, or off. */
void conditions_add_option(GPtrArray *conditions, const Option *option);
/* Adds that the system is none of `left_out`, which are major systems other than `present`. */
void conditions_add_platform(GPtrArray *conditions, const char *present, const GPtrArray *left_out);

/* Reads a tree's scripts. The tree and its model must outlive it. */
typedef struct ConditionReader ConditionReader;

ConditionReader *condition_reader_new(SourceTree *tree, const Project *project);
void condition_reader_free(ConditionReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ConditionReader, condition_reader_free)

/* New arrays of Condition: what has to hold for a call to run, or for a target to have a source. */
GPtrArray *conditions_around(ConditionReader *reader, const Call *call);
GPtrArray *conditions_around_source(ConditionReader *reader, const Item *source);
/* Whether a condition, a loop or a folder's name in a variable is on the way to the call. */
bool call_may_not_run(ConditionReader *reader, const Call *call);
void conditions_add_all(GPtrArray *conditions, const GPtrArray *more);
/* Adds those around the commands that put the macro into a variable, as a definition or a flag. */
void conditions_add_for_macro(GPtrArray *conditions, ConditionReader *reader, const char *macro);
/* Adds those under which a script switches the variable on, and then the variable itself. */
void conditions_add_variable(GPtrArray *conditions, ConditionReader *reader, const char *name);
/* New text: the last value that flags or definitions give the macro, or NULL. `words` may be NULL.
 */
char *words_macro_value(const char *words, const char *macro);
/* Whether the text is a whole number, as a level is. */
bool read_level(const char *text, gint64 *level);
/* Adds those that may reach the call through a function's parameter, a loop's list or a name that
 * is put together. */
void conditions_add_indirect(GPtrArray *conditions, ConditionReader *reader, const Call *call);
/* Adds what the generator expressions with `word` ask about, in the call or in those that led to
 * it. */
void conditions_add_expressions(GPtrArray *conditions, ConditionReader *reader, const Call *call,
                                const char *word);
/* A new array of "VAR=VALUE", each of which takes the call's item out of a cached list that a loop
 * around it goes through, or chooses another folder or script than the call's. */
GPtrArray *settings_without_call(ConditionReader *reader, const Call *call);
/* A new array of the Conditions that were written or removed since `before`, and of those around
 * removed lines. */
GPtrArray *conditions_changed(ConditionReader *reader, SourceTree *before, bool around_additions);
/* Adds that the call found its package, if that is optional and the project ever asks. */
void conditions_add_package(GPtrArray *conditions, ConditionReader *reader, const Call *call);
/* New text: the setting under which a find_package or pkg_check_modules finds nothing. NULL for
 * another command, and if the package is required. */
char *setting_for_absent_package(const Call *call);
/* Whether the project is written for more than one platform. */
bool conditions_ask_for_platform(ConditionReader *reader);

typedef struct {
	const Target *target;
	GPtrArray *conditions; /* those of its declaration that the command does not have */
} NamedTarget;

/* A new array of NamedTarget, for the commands that were written since `before`. */
GPtrArray *targets_named_since(ConditionReader *reader, SourceTree *before);

/* An argument that is written under an if(). */
typedef struct {
	const char *text;
	const char *command;
	const char *subject; /* the command's first argument */
	const char *script;
	unsigned line;
	char *condition;    /* under which the command runs */
	Condition opposite; /* under which it does not */
} BranchWord;

typedef bool WordTest(const char *text, const void *data);

/* A new array of the wanted BranchWords in the scripts that lead to `targets`. The conditions of
 * `user` are taken for granted. */
GPtrArray *branch_words_find(ConditionReader *reader, const GPtrArray *targets, const Target *user,
                             WordTest *is_wanted, const void *data);

/* Whether the condition asks only about what `settings` and the model's options decide, so that no
 * guess of the evaluator has a say in it. */
bool condition_is_certain(ConditionReader *reader, const Condition *condition,
                          const char *const *settings);

/* A new array of GStrv, each with "VAR=VALUE" settings that may turn the condition. */
GPtrArray *condition_settings(ConditionReader *reader, const Condition *condition);

/* Adding links */

/* What one target should gain. */
typedef struct {
	const Target *target;
	GPtrArray *items;       /* of char *, in the project's spelling */
	GPtrArray *packages;    /* of char *: to be found first */
	GHashTable *package_of; /* an item to the one of those that it needs */
	bool passed_on;         /* the target's users need the items too; a PRIVATE one is moved */
	bool last;          /* the items go behind the target's other links, even in a sorted list */
	GPtrArray *guard;   /* of Condition: link them only under these; or NULL */
	bool if_exists;     /* link each only where it is a target */
	bool may_be_static; /* the target is static in another configuration, and exported there */
} LinkRequest;

/* A new array of LinkRequest pointers, one for each target and guard. */
GPtrArray *link_requests_new(void);
/* Returns the request that has the item. */
LinkRequest *link_requests_add(GPtrArray *requests, const Target *target, const char *item,
                               const char *package, bool passed_on);
/* Adds an item of `original`, with the package for it, under `guard` (which may be NULL). */
void link_requests_add_guarded(GPtrArray *requests, const LinkRequest *original, const char *item,
                               GPtrArray *guard);
/* The same for an item that is to be linked only where it is a target. */
void link_requests_add_if_exists(GPtrArray *requests, const LinkRequest *original,
                                 const char *item);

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
	const GPtrArray *guard; /* of Condition: compile it only under these; or NULL */
} SourceAddition;

/* One edit for all `additions` (of SourceAddition). With `verify`, each place is confirmed by
 * loading the model again; without, the likeliest is taken. */
ProjectEdit *edit_add_sources(const ProjectView *view, const GArray *additions, bool verify);

typedef struct {
	const Target *target, *generator;
} Ordering;

/* Makes each target wait for its generator. `project` is the model of `tree`. */
ProjectEdit *edit_add_orderings(SourceTree *tree, const Project *project, const GArray *orderings);

/* The same in the view's tree, where a wrapper's own list for that comes first. */
ProjectEdit *edit_order_targets(const ProjectView *view, const GArray *orderings);

/* Lists the output `name` of a custom command among the sources of a target of the same file. */
ProjectEdit *edit_list_output(const ProjectView *view, const Target *target, const Call *generator,
                              const char *name);

/* `call` runs in `other`, the model with `option` on, and gives a target `file` if that is not
 * NULL. Makes the if() that asks for the option hold also where `user` is built. */
ProjectEdit *edit_widen_condition(const ProjectView *view, const Project *other, const Call *call,
                                  const char *file, const char *option, const Target *user);

/* `link` and `anchor` are among the links of `target`. The link moves there if it may, and if only
 * libraries stand between them. Otherwise it is named a second time. */
ProjectEdit *edit_link_behind(const ProjectView *view, const Target *target, const Item *link,
                              const Item *anchor, bool may_move);

/* `folder` is one of the PRIVATE include folders of `library`. */
ProjectEdit *edit_make_include_public(const ProjectView *view, const Target *library,
                                      const Item *folder);

/* Wrong names */

/* Wherever a script names the missing file or folder `from`, or something in it. */
ProjectEdit *edit_move_path(SourceTree *tree, const char *from, const char *to);
/* Wherever `wrong` stands for a target. */
ProjectEdit *edit_rename_target(const ProjectView *view, const char *wrong, const char *right);
ProjectEdit *edit_rename_package(const ProjectView *view, const char *wrong, const char *right);

/* Whether a script names `file`, in other words than those that also fit the path `missing`. */
bool scripts_name_file(const ProjectView *view, const char *file, const char *missing);
/* New text: the path that the command at that line starts with, and the log calls `logged`. */
char *scripts_path_at(const ProjectView *view, const char *script, unsigned line,
                      const char *logged);
/* New text such as "zip/CMakeLists.txt:2": where a script may declare or look for a library of that
 * name, whether it runs or not. NULL if none does. */
char *scripts_find_declaration(const ProjectView *view, const char *name);

/* Folders and packages that are not there yet */

/* A command that needs a target or another command. */
typedef struct {
	const char *name;
	const Call *call;
	const Target *user; /* the target that links it; NULL for another use, which cannot wait */
} ScriptUse;

/* New array of new text: the folders with a script that does not run, although the one above does.
 */
GPtrArray *scripts_unbuilt_folders(const ProjectView *view);
/* Whether a script may add the folder, under some condition. */
bool scripts_add_folder(const ProjectView *view, const char *folder);
/* New text, "FILE:LINE", where its add_subdirectory is commented out; or NULL. */
char *scripts_find_folder_in_comment(const ProjectView *view, const char *folder);
/* Whether one command takes both names for targets. */
bool scripts_name_both(const ProjectView *view, const char *name, const char *other);
/* New text, as from scripts_find_declaration: where the package is fetched, or sought in an if().
 */
char *scripts_find_package(const ProjectView *view, const char *package);

/* New text, "FILE:LINE": where the script of a find_package tells it which copy to take, in a way
 * that a call in another folder cannot repeat. NULL if it does not. */
char *scripts_find_search_setting(const ProjectView *view, const Call *call);

/* The first of the commands for `target` that reads a variable whose name matches `pattern`, in any
 * case, if no script sets such a variable; else NULL. */
const Call *scripts_find_unset_variable(const ProjectView *view, const Target *target,
                                        const char *pattern);

/* `uses` are of ScriptUse, and `components` of names. `example` is a find_package for the same
 * package elsewhere, or NULL. */
ProjectEdit *edit_add_folder(const ProjectView *view, const char *folder, const GPtrArray *uses);
ProjectEdit *edit_add_package(const ProjectView *view, const char *package, const Call *example,
                              const GPtrArray *components, const GPtrArray *uses);
ProjectEdit *edit_add_components(const ProjectView *view, const Call *call,
                                 const GPtrArray *components, const GPtrArray *uses);
ProjectEdit *edit_add_module(const ProjectView *view, const char *module, const GPtrArray *uses);

/* A target's settings */

/* Whether a command of the target's own sets the property. */
bool scripts_set_property(const ProjectView *view, const Target *target, const char *name);
ProjectEdit *edit_set_property(const ProjectView *view, const GPtrArray *targets, const char *name,
                               const char *value);
/* `old` is the one of the target's features that it replaces, or NULL. */
ProjectEdit *edit_require_feature(const ProjectView *view, const Target *target,
                                  const char *feature, const Item *old, bool passed_on);
/* Changes the value that `target` takes from `variable`; with NULL, that of its -std flag. */
ProjectEdit *edit_raise_setting(const ProjectView *view, const Target *target, const char *variable,
                                const char *old, const char *new);

typedef struct {
	const char *path;
	bool in_build_tree; /* it is the build tree's folder for `path` */
} IncludeFolder;

ProjectEdit *edit_add_include_folders(const ProjectView *view, const Target *target,
                                      const GArray *folders, bool passed_on);
/* Puts back a call for include folders that the script had `before`, and has no more. */
ProjectEdit *edit_restore_folders(SourceTree *tree, const char *path, GBytes *before);
/* Whether the later of two versions of a script has a new call for include folders. */
bool script_gained_folders(GBytes *before, GBytes *after);
/* The same as edit_add_include_folders for a package's folders, such as "${ZLIB_INCLUDE_DIRS}".
 * With `beside`, one of the target's calls, a new call follows that one and so has its conditions.
 */
ProjectEdit *edit_add_include_variable(const ProjectView *view, const Target *target,
                                       const char *variable, bool passed_on, const Call *beside);
/* New text: that variable, as the scripts have it; NULL if they do not, or `user` has it already.
 */
char *scripts_find_include_variable(const ProjectView *view, const char *package,
                                    const Target *user);
/* A new array of new text: the headers that CMake itself writes into the build tree, each with the
 * path that it would have in the source tree. */
GPtrArray *scripts_configured_headers(const ProjectView *view);

/* Export sets */

/* Whether those who link `user` also link a library that it has, with or without passing it on. */
bool link_reaches_users(const Target *user, bool passed_on);
/* Exports `library`, and what its users need, wherever `user` is exported. */
ProjectEdit *edit_join_export_set(const ProjectView *view, const Target *user,
                                  const Target *library);
/* Installs `libraries`, which `user` needs to run. `project` is the model of `tree`. */
ProjectEdit *edit_install_with(SourceTree *tree, const Project *project, const Target *user,
                               const GPtrArray *libraries);
/* New text: the config file of the project's package, or its template; NULL unless there is one. */
char *scripts_find_package_config(const SourceTree *tree);
ProjectEdit *edit_find_dependency(SourceTree *tree, const char *config, const char *arguments);

/* How a link is spelled */

/* The name by which the project's lists would call `library`: its own, or an alias. */
const char *link_spelling(const Project *project, const Target *library);

/* New text such as "${ZLIB_LIBRARIES}", if the project's lists say that and never `imported`. */
char *link_spelling_by_variable(const ProjectView *view, const char *imported);

/* The same for a package or a pkg-config prefix, if the project uses its variables; else NULL.
 * `component` may be NULL. */
char *link_spelling_of_package(const ProjectView *view, const char *package, const char *component);

/* New text: the argument that gave `target` its `link`, as it is written; NULL if not known. */
char *link_spelling_as_written(const ProjectView *view, const Target *target, const Item *link);

/* What the scripts say, and the model does not */

/* New text: the folder of the top CMakeLists.txt that belongs to the tree's opened folder. */
char *scripts_find_root(const SourceTree *tree);

/* New texts: each folder in or below the opened one whose CMakeLists.txt starts a project, and that
 * may build `target`. Those above `file` (or NULL) come first, outer ones before inner ones. */
GPtrArray *scripts_find_roots(const SourceTree *tree, const char *target, const char *file);

/* New text: the nearest folder above `file` with a script of its own, if that script names the
 * file; else NULL. */
char *scripts_folder_listing(const ProjectView *view, const char *file);

/* New text: all commands that name `file` and have a generator expression, and what their variables
 * are set from. It is to be searched for the names of options. */
char *scripts_expressions_naming(const ProjectView *view, const char *file);

/* New text such as "src/CMakeLists.txt:7": where a script above `file` takes it out of a list, or
 * names it under a generator expression's condition. NULL if none does. */
char *scripts_find_exclusion(const ProjectView *view, const char *file);

/* A set() of a variable, whether it runs or not. */
typedef struct {
	char *place, *folder, *value;
	bool is_conditional;
} Assignment;

/* A new array of the Assignments in the target's folder and those above, nearest first, as far as
 * the first folder that always sets the variable. A script that one of them includes counts as part
 * of it. */
GPtrArray *scripts_find_assignments(const ProjectView *view, const Target *target,
                                    const char *variable);

/* The same for each -std=c++NN that may be for the target. The value is the NN. */
GPtrArray *scripts_find_standard_flags(const ProjectView *view, const Target *target);

/* Whether a command that may be for the target has that flag of a compiler or a linker. */
bool scripts_give_flag(const ProjectView *view, const Target *target, const char *flag);

/* New text, "FILE:LINE": where a script gives the target that include folder, or lists a source of
 * that name, under a condition that the target does not have. NULL if none does. */
char *scripts_find_optional_folder(const ProjectView *view, const Target *target,
                                   const char *folder);
char *scripts_find_optional_source(const ProjectView *view, const Target *target, const char *name);

/* Whether install() names a folder around the file, or it or a list names the file. */
bool scripts_may_install(const ProjectView *view, const char *file);

/* Whether some command, which need not run, starts with that name. */
bool scripts_may_declare(const ProjectView *view, const char *target);

/* The cache variable that the target's name is made from, as in codec_${BACKEND}; or NULL. */
const Option *scripts_option_in_name(const ProjectView *view, const Target *target);

/* Whether the build generates a header with an export macro for `library`. If so, `macro` and
 * `header` get new text, such as "NET_EXPORT" and "net_export.h". */
bool scripts_find_export_header(const ProjectView *view, const Target *library, char **macro,
                                char **header);
