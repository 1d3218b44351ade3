/* Findings for scripts and for readers. */
#pragma once

#include "base/json.h"
#include "check/findings.h"
#include "report/page.h"

cJSON *findings_to_json(const Findings *findings);
Page *findings_layout(const Findings *findings, bool offer_apply);
