/* Secrets in a report that was made elsewhere, or of other text than a log's. */
#pragma once

#include "base/json.h"

/* Masks the strings of a report's JSON, or of a part of it, and tells whether any changed. A patch
 * stays as it is: it is made of the repository's lines, and has to apply. */
bool report_mask_json(cJSON *json);
