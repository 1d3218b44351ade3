/* The secrets that a process was given in its environment and its settings. */
#pragma once

#include "base/base.h"

/* Makes known what the patterns would mask in one NAME=VALUE or address: the value of DEPLOY_TOKEN,
 * or the password in that of DATABASE_URL. */
void secrets_add_setting(const char *setting);

/* Does so for each variable, and adds the values of those that BUILDLENS_MASK names. */
void secrets_add_environment(char **environment);
