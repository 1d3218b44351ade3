/* The model of a CMake project: targets, sources, links, and the calls that declared them.
 * A build tree or the evaluator fills it, and its readers need not know which.
 *
 * The project owns all that hangs from it, and its strings live in its pool. A path in the source
 * tree is relative to the tree's top (git/tree.h); any other path is absolute. A source or an
 * include folder is named by its real folder, not by a link to that. */
#pragma once

#include "base/base.h"

/* A command as it ran. `caller` leads out through functions, macros and include()s, and is NULL
 * at a folder's CMakeLists.txt. */
typedef struct Call {
	const char *command; /* in lower case */
	const char *file;
	unsigned line;
	const char *const *arguments; /* expanded and split into list items; ends with NULL */
	const struct Call *caller;
} Call;

typedef enum {
	TARGET_EXECUTABLE,
	TARGET_STATIC,
	TARGET_SHARED,
	TARGET_MODULE,
	TARGET_OBJECT,
	TARGET_INTERFACE,
	TARGET_UNKNOWN, /* an imported library of either type */
	TARGET_UTILITY,
} TargetType;

typedef enum {
	SCOPE_PLAIN, /* no keyword: passed on like PUBLIC, and not to be mixed with keywords */
	SCOPE_PUBLIC,
	SCOPE_PRIVATE,
	SCOPE_INTERFACE,
} Scope;

/* An element of a target's links, sources, include folders or definitions. */
typedef struct {
	const char *value; /* generator expressions evaluated; a link keeps its alias's spelling */
	Scope scope;
	const Call *call; /* the built-in command that added it; NULL if that is not known */
	bool link_only;   /* from inside $<LINK_ONLY:...>: users link it, but are not to use it */
} Item;

typedef struct {
	const char *name;
	TargetType type;
	bool imported;
	const Call *call;           /* add_library or add_executable; NULL for a package's own target */
	const char *folder;         /* of the CMakeLists.txt that was running */
	const char *artifact;       /* the linked file, where a build tree or a package names it */
	const char *import_library; /* of a DLL */
	GPtrArray *aliases;         /* of const char * */
	GPtrArray *links;           /* of Item, direct ones in order; $<TARGET_OBJECTS:x> is a source */
	GPtrArray *link_calls; /* of Call: each target_link_libraries for it, even one without items */
	GPtrArray *installs;   /* of Call: each install() and export() that names it */
	GPtrArray *sources;    /* of Item */
	GPtrArray *object_libraries; /* of const char *: targets whose objects are among its sources */
	GPtrArray *includes;         /* of Item, with those of its folder */
	GPtrArray *definitions;      /* of Item, with those of its folder */
	GPtrArray *features;         /* of Item, as written: "cxx_std_17" */
	GPtrArray *objects;          /* of const char *: its object files, in a build tree */
	GHashTable *properties;      /* name to value, such as OUTPUT_NAME or CXX_VISIBILITY_PRESET */
} Target;

/* These are not among CMake's properties. They mark the members of an export set, the targets that
 * install() names, and the programs that add_test() runs. */
#define PROPERTY_EXPORTED "BUILDLENS_EXPORTED"
#define PROPERTY_INSTALLED "BUILDLENS_INSTALLED"
#define PROPERTY_RUN_AS_TEST "BUILDLENS_RUN_AS_TEST"
/* In a build tree, the words of a link line that has a version script or a .def file. */
#define PROPERTY_LINK_LINE "BUILDLENS_LINK_LINE"
/* The command, defined outside the tree, from whose call the evaluator has inferred the target. */
#define PROPERTY_ASSUMED_FROM "BUILDLENS_ASSUMED_FROM"
/* The list that add_dependencies() fills. */
#define PROPERTY_WAITS_FOR "MANUALLY_ADDED_DEPENDENCIES"

/* Stands for the build tree in a model that the evaluator filled. */
#define UNBUILT_FOLDER "/buildlens-build"

typedef struct {
	const char *name, *value;
	const Call *call; /* option() or set(CACHE) */
} Option;

typedef struct {
	const char *source_folder; /* of the top CMakeLists.txt */
	const char *build_folder;  /* NULL when the evaluator filled the model */
	const char *system;        /* CMAKE_SYSTEM_NAME */
	const char *configuration; /* "Debug"; "" without a build type */
	GPtrArray *targets;        /* of Target, in the order of their declaration */
	GPtrArray *options;        /* of Option */
	GPtrArray *packages;       /* of Call: each find_package that ran */
	GPtrArray *skipped;        /* of const char *: what the evaluator left out or gave up on */
	GPtrArray *generators;     /* of Call: each add_custom_command that ran */
	GPtrArray *noted_calls;    /* of Call: those of the commands of project_notes_command() */
	GPtrArray *unknown_calls;  /* of Call: those of commands that the evaluator could not see */
	GPtrArray *stray_calls;    /* of Call: those for an alias or a missing target; evaluator only */
	GPtrArray *fatal_calls;    /* of Call: each message() that stops CMake; evaluator only */
	GHashTable *folder_calls;  /* a folder to the Call of add_subdirectory that added it */
	GHashTable *configured_macros; /* a set: each #cmakedefine that is on; evaluator only */
	bool incomplete;               /* the evaluator stopped at a limit */

	GHashTable *by_name;
	GHashTable *strings;
	GPtrArray *blocks; /* the pool; the last one has `spare` bytes free at its start */
	size_t spare;
} Project;

Project *project_new(void);
Project *project_ref(Project *project);
void project_unref(Project *project);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Project, project_unref)

/* Copies into the project's pool, where equal texts are one pointer. NULL stays NULL. */
const char *project_keep(Project *project, const char *text);

const Call *project_new_call(Project *project, const char *command, const char *file, unsigned line,
                             const char *const *arguments, const Call *caller);
/* Returns the target that has the name already, if there is one. */
Target *project_add_target(Project *project, const char *name, TargetType type, const Call *call);
void project_add_alias(Project *project, const char *alias, Target *target);
Item *project_add_item(Project *project, GPtrArray *items, const char *value, Scope scope,
                       const Call *call);
void project_add_option(Project *project, const char *name, const char *value, const Call *call);
void project_set_property(Project *project, Target *target, const char *name, const char *value);

/* Whether it looks for a library, fetches a project, or may write a source while configuring. */
bool project_notes_command(const char *command);
/* Whether CMake stops unless its first argument is a target. */
bool project_command_needs_target(const char *command);

/* The top of the build tree, in the model's absolute paths. */
const char *project_build_folder(const Project *project);

/* NULL if the project has no option of that name. */
const Option *project_find_option(const Project *project, const char *name);
/* The frame around `call`: its caller or, at a folder's CMakeLists.txt, the call that added the
 * folder. NULL at the project's top. */
const Call *project_outer_call(const Project *project, const Call *call);

bool project_compiles(const Project *project, const char *file);
/* By name or alias; NULL for a system library, a flag or an unknown name. */
Target *project_find_target(const Project *project, const char *name);
const char *target_property(const Target *target, const char *name);
/* As in CMake's TYPE property: "STATIC_LIBRARY". */
const char *target_type_name(TargetType type);
/* Whether another target can link it. */
bool target_is_library(const Target *target);
/* Whether a linker runs to make it. */
bool target_is_linked(const Target *target);
bool target_has_source(const Target *target, const char *path);
/* Whether `link` is `item`, under any of its names. */
bool link_is_item(const Project *project, const Item *link, const char *item);
