/* Bytes to UTF-8: ICU names the encoding, unless the user did, and iconv converts. */
#pragma once

#include "base/base.h"

typedef struct Decoder Decoder;

/* A NULL `encoding` is detected. */
Decoder *decoder_new(const char *encoding, GError **error);
void decoder_free(Decoder *decoder);

/* Converts the bytes of `text` from `start` on, in place. It may hold some back for the next call.
 */
void decoder_take(Decoder *decoder, GString *text, size_t start);
/* Appends what was held back, and gets ready for another log. */
void decoder_finish(Decoder *decoder, GString *text);
