/* What the commands that declare targets do to the model. A trace of the real CMake and our own
 * evaluator both feed this, so the two models cannot drift apart.
 *
 * While the commands run, paths are absolute and Items are as written, because a generator
 * expression may ask about a target that comes later. declarations_finish() turns them into what
 * the model promises. */
#pragma once

#include "cmake/model/words.h"
#include "project/project.h"

typedef struct Folder {
	const char *source, *binary;
	struct Folder *parent;
	GPtrArray *targets;
	GPtrArray *includes, *definitions, *links; /* of Item; a subfolder starts with its parent's */
} Folder;

typedef enum {
	PATH_OF_FOLDER,
	PATH_OF_SOURCE,
	PATH_OF_LIBRARY, /* or any other link item */
} PathKind;

/* What differs between the two feeders. */
typedef struct {
	const char *(*variable)(void *data, const char *name);
	const Call *(*running_call)(void *data);
	void (*set_property)(void *data, Target *target, const char *name, const char *value);
	/* The model's form of a path that a target of `home` has, as new text. */
	char *(*model_path)(void *data, const Folder *home, const char *path, PathKind kind);

	/* Those that follow may be NULL. */
	bool (*sources_are_absolute)(void *data); /* policy CMP0076 */
	void (*note)(void *data, const char *what_was_skipped);
	/* These count memory and work, and return false at their limit. */
	bool (*hold)(void *data, size_t bytes);
	bool (*step)(void *data);
} DeclarationHost;

typedef struct {
	Project *project;
	const DeclarationHost *host;
	void *data;
	Folder *folder;     /* the one whose CMakeLists.txt is running */
	GPtrArray *folders; /* owns them all */
	GHashTable *homes;  /* Target to Folder */
} Declarations;

Declarations *declarations_new(Project *project, const DeclarationHost *host, void *data);
void declarations_free(Declarations *state);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Declarations, declarations_free)

/* Around each CMakeLists.txt. The paths are absolute; `binary` is NULL if it is not known. */
void declarations_enter_folder(Declarations *state, const char *source, const char *binary);
/* Notes the add_subdirectory() that led to the folder which was just entered. */
void declarations_set_folder_call(Declarations *state, const Call *call);
void declarations_leave_folder(Declarations *state);

typedef struct {
	const char *name;
	void (*run)(Declarations *state, const Words *args);
} DeclaringCommand;

/* add_library, target_link_libraries, include_directories and the like. Ends with an empty row. */
extern const DeclaringCommand declaring_commands[];

/* Sets or appends to the property `name`, which the model keeps as `items`. */
void declarations_set_items(Declarations *state, GPtrArray *items, const char *name,
                            const char *list, bool append);
/* The same for a target. False, with nothing done, for a property that is not kept as Items. */
bool declarations_set_target_items(Declarations *state, Target *target, const char *name,
                                   const char *list, bool append);

/* set_property(<kind> <owner>... [APPEND | APPEND_STRING] PROPERTY <name> <value>...) */
typedef struct {
	guint owners_end, name; /* indexes of arguments */
	const char *separator;  /* goes after the old value; NULL to replace it */
} PropertySetting;

PropertySetting property_setting(const Words *args);

typedef void ItemTaker(Declarations *state, Target *target, const char *item, Scope scope);
/* Reads <target> [SYSTEM] [BEFORE] (<scope> <item>...)..., where a file set's folders are no items.
 */
void declarations_take_scoped(Declarations *state, const Words *args, ItemTaker *take);

/* NULL for a flag that defines no macro. */
const char *definition_in_flag(const char *flag);
/* Whether it is built from sources, and so takes its folder's settings. */
bool target_compiles(const Target *target);

/* The host's limits and notes, where it has them. */
bool declarations_hold(const Declarations *state, size_t bytes);
bool declarations_step(const Declarations *state);
void declarations_note(const Declarations *state, const char *before, const char *name,
                       const char *after);

/* Does what CMake does when it generates. Every property must be in its Target by now. */
void declarations_finish(Declarations *state, const char *compiler, const char *compiler_version);
