/* A project's places in the data folder. All that they hold can be made again. */
#pragma once

#include "daemon/service.h"

typedef enum {
	FOLDER_MIRROR,
	FOLDER_CACHE,
	FOLDER_WORKSPACES, /* a folder in it for each [proof] section */
	FOLDER_COUNT,
} ProjectFolder;

/* Where every project's folder of that kind is. */
char *projects_folder(const Service *service, ProjectFolder kind);
char *project_folder(const Service *service, const char *project, ProjectFolder kind);

/* Held while a proof of the section runs. The file's time is that of the last one. */
char *workspace_lock_path(const Service *service, const ProjectConfig *project,
                          const ProofConfig *section);
/* The same, from the section's folder. */
char *workspace_lock_of(const char *section_folder);
