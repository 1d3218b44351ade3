/* The bytes of a file or of memory, with xz undone. libarchive could undo it too, but lets an xz
 * file ask for gigabytes of memory. */
#pragma once

#include "base/base.h"

typedef struct ByteSource ByteSource;

/* Reads `descriptor`, or the bytes if it is negative. */
ByteSource *byte_source_new(int descriptor, const void *bytes, size_t length);
void byte_source_free(ByteSource *source);

/* The number of bytes read: 0 at the end, and -1 with `error` set. */
ssize_t byte_source_read(ByteSource *source, void *into, size_t room, GError **error);

/* How many bytes it has taken from the file. */
int64_t byte_source_taken(const ByteSource *source);
