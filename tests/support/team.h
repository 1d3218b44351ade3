/* An invented team at work on a real git repository, whose CI reports to a real store. Each fault
 * is an undefined symbol, and the team knows which commit made it and which builds show it. */
#pragma once

#include "history/line.h"

#include <git2.h>

#define TEAM_PROJECT "widget"
#define TEAM_MAX_FAULTS 64
#define TEAM_FAULT_PREFIX "fault_"

/* What CI runs. The two legs share a job's name. */
typedef enum {
	PART_PLAIN, /* it is renamed along the way */
	PART_LEG_ONE,
	PART_LEG_TWO,
	PART_STEPS, /* it configures and builds, and reports each step */
	PART_NIGHTLY,
	PART_LINT, /* only pull requests run it */
	PART_COUNT,
} JobPart;

typedef struct TeamCommit {
	git_oid id;
	char hash[GIT_OID_HEXSZ + 1];
	const struct TeamCommit *parents[2];
	uint64_t made, mended; /* a bit for each fault, here or in an ancestor */
} TeamCommit;

typedef struct {
	const TeamCommit *origin;
	unsigned parts; /* a bit for each JobPart that shows it */
} Fault;

typedef struct {
	const TeamCommit *commit;
	const TeamCommit *base; /* what the commit was merged into for this run; or NULL */
	int pull;
	JobPart part;
	uint64_t faults;
	bool by_chance; /* a flaky test or a full disk made it fail */
	bool is_stored;
} TeamRun;

typedef struct {
	int number;
	const TeamCommit *head;
} TeamPull;

typedef struct {
	Store *store;
	const TeamCommit *main;
	GPtrArray *pulls;   /* of TeamPull: the open ones */
	GPtrArray *commits; /* of TeamCommit */
	GPtrArray *runs;    /* of TeamRun, in the order in which they ran */
	Fault faults[TEAM_MAX_FAULTS];
	int fault_count;
	struct TeamState *state;
} Team;

/* Starts with a few commits that pass. `folder` must be empty. */
Team *team_new(const char *folder, guint32 seed);
void team_free(Team *team);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Team, team_free)

/* An hour or two go by: somebody does one thing, and the reports that are due arrive. */
void team_work(Team *team);
/* From here on no report is late or lost, and nothing fails by chance. Mends every fault. */
void team_clean_up(Team *team);

const TeamCommit *team_find(const Team *team, const char *hash);
/* Also true of the commit itself. */
bool team_leads_to(const TeamCommit *ancestor, const TeamCommit *commit);
