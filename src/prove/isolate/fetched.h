/* Lets a proof use what FetchContent has downloaded for the user's tree, without the network. */
#pragma once

#include "prove/build/builder.h"

/* The folder of the downloads, without links; NULL if the tree has none to itself. */
char *fetched_folder(const BuildTree *tree);

/* Gives `text` with the paths that it has in the copy. */
typedef char *(*Relocate)(const void *data, const char *text);

/* Puts the downloads of `home` into the folder `to` of a private copy, unless they are there. */
bool fetched_copy(const BuildTree *home, const char *to, Relocate relocate, const void *data,
                  const BuilderOptions *options, GError **error);

/* Keeps CMake from failing on a git server that is out of reach. It changes the settings of the
 * clones, so `tree` must be a copy, or be seen from inside a sandbox. */
void fetched_allow_offline(const BuildTree *tree, const BuilderOptions *options);
