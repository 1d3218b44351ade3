/* The fixers, a file for each. fix.c says which run for a cause, and in what order. */
#pragma once

#include "fix/context.h"

/* For undefined symbols. */
void fix_device_code(FixContext *context);   /* no-device-code */
void fix_linkage(FixContext *context);       /* linkage-mismatch: a C header without extern "C" */
void fix_export(FixContext *context);        /* not-exported */
void fix_missing_scope(FixContext *context); /* signature-mismatch: a lost `Class::` */
void fix_stale_definition(FixContext *context); /* signature-mismatch: the rest of a rename */
void fix_mismatch(FixContext *context);         /* abi-mismatch, signature-mismatch */
void fix_link_order(FixContext *context);       /* link-order, among libraries from outside */
void fix_option(FixContext *context);           /* option-disabled */
void fix_dependency(FixContext *context);       /* missing-dependency, link-order */
void fix_missing_source(FixContext *context);   /* missing-source */
void fix_unlisted_output(FixContext *context);  /* missing-source, of a custom command */
void fix_instantiation(FixContext *context);    /* not-instantiated */
void fix_static_member(FixContext *context);    /* never-defined, where there is no choice */
void fix_never_defined(FixContext *context);

/* For mistakes in the scripts. A fixer that ends in _last has weaker evidence, and waits until the
 * others have found no patch. */
void fix_moved_path(FixContext *context);
void fix_missing_module(FixContext *context);
void fix_missing_folder(FixContext *context);
void fix_wrong_target(FixContext *context);
void fix_missing_package(FixContext *context);
void fix_empty_variables(FixContext *context); /* also for undefined symbols */
void fix_package_name(FixContext *context);
void fix_unknown_command(FixContext *context);
void fix_export_set(FixContext *context);
void fix_relocation(FixContext *context);
void fix_lost_folders(FixContext *context);
void fix_include_folder(FixContext *context);
void fix_include_folder_last(FixContext *context);
void fix_language_standard(FixContext *context);
void fix_language_standard_last(FixContext *context);
bool names_package_in_wrong_case(const Cause *cause);
bool names_standard(const Cause *cause);
/* Proposes to add the folder above `file`, which defines `symbol`, and to link its library. */
void missing_folder_add_and_link(FixContext *context, const Missing *symbol, const char *file);

/* For other kinds of cause. */
void fix_missing_header(FixContext *context);
void fix_generated_header(FixContext *context);
void fix_generated_source(FixContext *context);
void fix_package_variables(FixContext *context);
void fix_narrow_condition(FixContext *context);
void fix_load_symbol(FixContext *context);
void fix_empty_dll(FixContext *context); /* not-exported, when an import library is not found */
void fix_inline_function(FixContext *context); /* defined-in-header */
void fix_duplicate(FixContext *context);
/* A lost `Class::` or the rest of a rename, where it is the compiler that stops. */
void fix_stray_definition(FixContext *context);
/* Also gets plain compile errors, since only the source shows some of them to be vexing parses. */
void fix_vexing_parse(FixContext *context);

/* These are in fix/code/. */
void fix_compile_errors(FixContext *context);
bool has_stale_definition(const Cause *cause);
void fix_moved_header(FixContext *context);
void fix_header_path(FixContext *context);
void fix_undeclared_call(FixContext *context);
void fix_unguarded_call(FixContext *context);
