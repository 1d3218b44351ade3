/* The fixers, a file for each. fix.c says which run for a cause, and in what order. */
#pragma once

#include "fix/context.h"

/* For undefined symbols. */
void fix_device_code(Inquiry *inquiry); /* no-device-code */
void fix_linkage(Inquiry *inquiry);     /* linkage-mismatch: a C header without extern "C" */
void fix_export(Inquiry *inquiry);      /* not-exported */
void fix_mismatch(Inquiry *inquiry);    /* abi-mismatch, signature-mismatch */
void fix_link_order(Inquiry *inquiry);  /* link-order, among libraries from outside */
void fix_option(Inquiry *inquiry);      /* option-disabled */
void fix_dependency(Inquiry *inquiry);  /* missing-dependency, link-order */
void fix_source(Inquiry *inquiry);      /* missing-source */
void fix_never_defined(Inquiry *inquiry);

/* For other kinds of cause. */
void fix_header(Inquiry *inquiry);
void fix_empty_dll(Inquiry *inquiry); /* not-exported, when an import library is not found */
void fix_duplicate(Inquiry *inquiry);
/* Also gets plain compile errors, since only the source shows some of them to be vexing parses. */
void fix_vexing_parse(Inquiry *inquiry);
