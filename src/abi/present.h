/* A Comparison for scripts and for readers. */
#pragma once

#include "abi/abi.h"
#include "base/json.h"
#include "report/page.h"

cJSON *comparison_to_json(const Comparison *comparison);
Page *comparison_layout(const Comparison *comparison);
