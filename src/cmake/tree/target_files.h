/* What the rules that CMake wrote for Ninja or Make say of each target. Reading them runs nothing,
 * and costs far less than asking CMake for the same through its File API. */
#pragma once

#include "cmake/tree/build_tree.h"
#include "project/project.h"

/* A target, or a library from outside the project. Its paths are absolute. */
typedef struct TargetFiles {
	char *name;
	TargetType type; /* TARGET_UNKNOWN: it is linked, and the rules do not say into what */
	bool imported;
	char *artifact;     /* NULL for an object library */
	char *rules;        /* Make's folder for it, from the top of the build tree; NULL with Ninja */
	GPtrArray *objects; /* of char * */
	GPtrArray *sources; /* of char *: with those that a unity file includes */
	GPtrArray *object_sources; /* of char *: for each object, the file that is compiled */
	GPtrArray *generated;      /* of char *: what its custom commands declare that they make */
	GPtrArray *companions;     /* of char *: what else its link makes, such as an import library */
	GPtrArray *needs;          /* of TargetFiles: those that it waits for */
	GPtrArray *libraries; /* of char *: the library files that its link names by absolute path */
	GString *compile_flags, *link_flags;
} TargetFiles;

/* A new array that owns its TargetFiles. */
GPtrArray *target_files_array_new(void);
TargetFiles *target_files_add(GPtrArray *targets, const char *name, TargetType type);

/* These append to such an array. */
bool ninja_rules_read(const BuildTree *tree, const char *configuration, GPtrArray *targets,
                      GError **error);
bool make_rules_read(const BuildTree *tree, GPtrArray *targets, GError **error);

/* The file that CMake writes anew each time that it generates. */
char *ninja_rules_main_file(const BuildTree *tree);
/* The files whose change makes the build tool run CMake again, as new absolute paths. */
GPtrArray *ninja_rules_cmake_inputs(const BuildTree *tree);
GPtrArray *make_rules_cmake_inputs(const BuildTree *tree);

/* For those two readers. A relative path starts at the top of the build tree. */

char *rules_path(const BuildTree *tree, const char *path);
bool rules_is_object(const char *path);
void target_files_add_object(TargetFiles *target, const BuildTree *tree, const char *object,
                             const char *source);
void target_files_add_link_input(TargetFiles *target, const char *path);

/* Splits `line`, in place, at spaces and at the first colon, and returns how many words come before
 * that. `escape` quotes the next character. `words` is emptied first. */
guint rules_split(char *line, char escape, GPtrArray *words);
