#include "daemon/folders.h"

char *projects_folder(const Service *service, ProjectFolder kind)
{
	static const char *const names[FOLDER_COUNT] = { "mirrors", "cache", "workspaces" };
	return g_build_filename(store_folder(service->store), names[kind], NULL);
}

char *project_folder(const Service *service, const char *project, ProjectFolder kind)
{
	g_autofree char *parent = projects_folder(service, kind);
	return g_strconcat(parent, "/", project, kind == FOLDER_MIRROR ? ".git" : "", NULL);
}

char *workspace_lock_of(const char *section_folder)
{
	return g_strconcat(section_folder, ".lock", NULL);
}

char *workspace_lock_path(const Service *service, const ProjectConfig *project,
                          const ProofConfig *section)
{
	g_autofree char *workspaces = project_folder(service, project->name, FOLDER_WORKSPACES);
	g_autofree char *folder = g_build_filename(workspaces, section->name, NULL);
	return workspace_lock_of(folder);
}
