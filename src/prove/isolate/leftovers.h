/* An earlier run's patch may have had a header or a library made in the kept copy, with which the
 * unpatched tree would now pass there. */
#pragma once

#include "prove/build/builder.h"

/* Takes from the build tree `copy` what `home` lacks. Objects stay, so little is compiled again. */
void leftovers_drop(const BuildTree *copy, const BuildTree *home, const BuilderOptions *options);
