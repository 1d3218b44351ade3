/* The report's JSON, which is also the form in which it is stored. */
#pragma once

#include "base/json.h"
#include "finding/report.h"

#define REPORT_SCHEMA 1

cJSON *report_to_json(const Report *report);
cJSON *cause_to_json(const Cause *cause);
cJSON *proof_to_json(const Proof *proof);

/* Refuses what is no report, and a later schema. Unknown fields are ignored, and secrets are
 * masked. */
Report *report_from_json(const cJSON *given, GError **error);
