/* What `run` may send or keep of a command's output. */
#pragma once

#include "base/base.h"

#include <stdio.h>

/* A masked copy of `log`, which the caller closes. NULL if the log holds no secret, and may so go
 * byte for byte as it is. */
FILE *masked_copy_of(FILE *log);
