/* What the files of gate 2 share. turns.c chooses the configurations, breakage.c judges the patch
 * in each, and configurations.c runs both and works out the guards. */
#pragma once

#include "fix/gates/configurations.h"

#define SYSTEM_SETTING "CMAKE_SYSTEM_NAME="

typedef enum {
	OUTCOME_UNTOUCHED, /* the patch's targets do not exist there, or the project refuses it */
	OUTCOME_CHECKED,
	OUTCOME_UNKNOWN, /* past a limit */
} Outcome;

typedef struct {
	GStrv settings;
	char *name; /* "WITH_ZIP=OFF" */
	Outcome outcome;
	GPtrArray *harmful; /* of Gain, in the present model: those that break it */
} Configuration;

/* A configuration that is of interest for a gain, and the condition that led to it. */
typedef struct {
	const Gain *gain; /* NULL if the patch changes the condition itself */
	Configuration *configuration;
	char *condition; /* NULL for a platform or a setting that no script asks about here */
} Turn;

struct Survey {
	const FixContext *context;
	GHashTable *estimates;
	SourceTree *edited;
	const Change *change;
	ConditionReader *reader;
	GPtrArray *configurations, *turns;
	GHashTable *uses;     /* Gain to Uses, for outside libraries and sources */
	GPtrArray *for_names; /* of Configuration: those that may lack a target which the patch names */
	GPtrArray *to_export; /* of Gain: links that are private here, and leave an export set there */
	const char *harm;
};

/* The model without the patch. It belongs to the table; NULL if there is none, or only a part. */
Project *survey_estimate(const Survey *survey, const char *const *settings);

/* The survey's configuration with those settings, which it gains if it is new. */
Configuration *survey_configuration(Survey *survey, GStrv settings);
void survey_add_turn(Survey *survey, const Gain *gain, GStrv settings, const char *condition);

/* Fills `turns`, `configurations`, `uses` and `for_names`. */
void survey_find_turns(Survey *survey);

/* Whether the project stops CMake in that configuration, whose model is `before`. If so, the
 * nearest configurations that it may accept take over the turns. */
bool survey_turn_past_refusal(Survey *survey, const Configuration *refused, const Project *before);

/* Notes how the patch breaks a configuration, in which it makes the change `there`. */
void survey_judge(Survey *survey, Configuration *configuration, const Change *there);
