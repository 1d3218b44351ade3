/* The single links that would each bring some of a target's missing symbols or headers. */
#pragma once

#include "fix/context.h"

/* What the context's Missing are. */
typedef enum {
	NEED_SYMBOLS,
	NEED_HEADERS,
	NEED_HEADERS_FOR_USERS, /* the #include stands in a header, so the link has to be passed on */
} Need;

typedef struct {
	const Target *owner;   /* gains the link: the user, or a library whose header it includes */
	const Target *library; /* NULL for one from outside */
	const char *item, *package;
	bool passed_on;
	const char *header; /* the included header that speaks for it, or NULL */
	int header_score;   /* its part of `score` */
	GHashTable *covers; /* the set of Missing */
	int score;
} LinkOption;

/* A new array of LinkOption, for what `user` needs (of Missing). */
GPtrArray *link_options_find(const FixContext *context, Need need, const Target *user,
                             const GPtrArray *needed);

/* A new array: `library`, and those whose symbols or headers come with it. */
GPtrArray *libraries_brought_by(const Project *project, Need need, const Target *library);

const Missing *link_option_first_covered(const FixContext *context, const LinkOption *option);

/* The definer of `symbol` among `libraries`, if it has one that a linker can see. */
const Definer *definer_among(const Missing *symbol, const GPtrArray *libraries);
