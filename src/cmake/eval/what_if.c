#include "cmake/eval/what_if.h"

#define SYSTEM_SETTING "CMAKE_SYSTEM_NAME="

Project *cmake_evaluate_with(const SourceTree *tree, const EvaluateOptions *options,
                             const char *const *settings)
{
	g_autoptr(GPtrArray) defines = g_ptr_array_new();
	if (options->defines)
		g_ptr_array_extend(defines, (GPtrArray *)options->defines, NULL, NULL);

	EvaluateOptions changed = *options;
	changed.defines = defines;
	for (; settings && *settings; settings++) {
		g_ptr_array_add(defines, (char *)*settings);
		if (g_str_has_prefix(*settings, SYSTEM_SETTING)) {
			changed.system = *settings + strlen(SYSTEM_SETTING);
			changed.compiler = NULL;
		}
	}
	return cmake_evaluate(tree, &changed, NULL);
}
