/* Secrets in the reports that were stored before their pattern was known. */
#pragma once

#include "store/store.h"

/* Masks all stored reports, unless each of this process's patterns has been applied to them before.
 * Returns the number of builds that it changed. */
int64_t remask_reports(Db *db);
