/* The files from which CMake wrote a build tree's rules for Ninja. Configuring writes some of them
 * again, mostly with the same text, and their new times would make Ninja ask for new rules. */
#pragma once

#include "cmake/tree/build_tree.h"

typedef struct RulesInputs RulesInputs;

/* NULL if Ninja would run CMake before it builds, and for Make: CMake leaves Makefiles behind even
 * where its generate step fails, so their time says nothing. */
RulesInputs *rules_inputs_read(const BuildTree *tree);
void rules_inputs_free(RulesInputs *inputs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RulesInputs, rules_inputs_free)

/* Gives each file that was written again its old time. False if one has another text now. */
bool rules_inputs_restore_times(const RulesInputs *inputs);
