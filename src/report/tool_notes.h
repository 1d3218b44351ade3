/* The rows that show what a compiler or linker added to its errors. */
#pragma once

#include "report/page.h"

/* Adds to the page's last section. */
void layout_tool_notes(Page *page, const Cause *cause);
