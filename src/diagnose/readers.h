/* The code behind the rules' `read` key, for what spans lines or needs more than a pattern. */
#pragma once

#include "diagnose/scan.h"

typedef struct {
	const char *name;
	RuleReader read;
} NamedReader;

/* Each ends with an empty row. */
extern const NamedReader build_readers[], cmake_readers[], compile_readers[], link_readers[],
	note_readers[];

RuleReader reader_named(const char *name);

/* Adds the line in hand to CMake's open message, or ends that. */
void cmake_message_continue(Scan *scan);
void cmake_message_end(Scan *scan);

/* Starts the notes of a new error, with the guess that its own message may hold. */
void notes_start(Scan *scan, Diagnostic *error);
/* Adds the draft's place and message to the notes of the last error. */
void notes_add(Scan *scan, const Diagnostic *draft);

/* A warning that a shared library's own dependency is not found becomes the cause, once `error`
 * shows that this library has undefined symbols. */
void link_blame_needed_library(Scan *scan, const Diagnostic *error);
