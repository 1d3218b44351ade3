/* The secrets that a process was given in its environment. */
#pragma once

#include "base/base.h"

/* Makes known what the patterns would mask in NAME=VALUE: the value of DEPLOY_TOKEN, or the
 * password in that of DATABASE_URL. Also the values of the variables that BUILDLENS_MASK names. */
void secrets_add_environment(char **environment);
