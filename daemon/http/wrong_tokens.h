/* The service's count of wrong tokens. wrong_tokens.c says what is done about them. */
#pragma once

#include "base/base.h"

/* All zeros is a fresh one. */
typedef struct {
	GMutex lock;
	double recent; /* it falls as time passes */
	int64_t last;  /* monotonic, like the next */
	int64_t last_logged;
	int64_t unlogged; /* since then */
	int held;         /* requests that are being delayed; atomic */
} WrongTokens;
