/* A mute is for one outbreak of a cause. It ends when that is fixed, so the next is heard of. */
#pragma once

#include "history/streak.h"

bool mute_holds(CommitGraph *graph, const Sighting *sighting);
