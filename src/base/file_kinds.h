/* What the ending of a file's name says of the file. */
#pragma once

#include "base/base.h"

typedef enum {
	FILE_OTHER,
	FILE_SOURCE, /* C, C++ or a near relative, compiled on its own */
	FILE_HEADER,
	FILE_ASSEMBLY,
	FILE_DEF, /* ".def": a list of macro calls to include, or a DLL's exports for the linker */
	FILE_OBJECT,
} FileKind;

/* The endings of code count in either letter case. */
FileKind file_kind(const char *path);

/* Whether only a compiler reads the file: a source, a header or assembly. */
bool path_is_code(const char *path);

/* These take a file's name without its folder, and give NULL if it is no library's. */
/* "libnet.so.2" and "libnet.dll.a" give "libnet". */
char *library_stem(const char *file);
/* Those, "libnet.2.1.dylib" and "net.cpython-311-x86_64-linux-gnu.so" give "net". */
char *library_name(const char *file);
