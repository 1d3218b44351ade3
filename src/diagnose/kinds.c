#include "diagnose/kinds.h"

/* clang-format off */
static const KindTraits traits[KIND_COUNT] = {
	[KIND_UNKNOWN] = { WEIGHT_HINT, SCOPE_STEP,
		"a step[ of {target}] failed: {message}",
		"No rule knows this tool, so these are the step's own words. Run the step alone to see "
		"more. A rule of your own (--rules) can add advice next time." },
	[KIND_UNDEFINED_SYMBOL] = { WEIGHT_PLAIN, SCOPE_STEP,
		"undefined symbol {symbol}[ in the link of {target}]",
		"Nothing in the link defines what the code uses. Link the library that does[ to {target}], "
		"or compile the source file that holds the definition." },
	[KIND_DUPLICATE_SYMBOL] = { WEIGHT_PLAIN, SCOPE_STEP,
		"duplicate symbol {symbol}[ in the link of {target}]",
		"Several objects define the same name. Make a definition in a header inline, or extern with "
		"one definition in a source file, and compile each source into only one linked target." },
	[KIND_LIBRARY_NOT_FOUND] = { WEIGHT_MISSING, SCOPE_STEP,
		"the linker cannot find the library[ {subject}][ for {target}]",
		"Install the library's development package, or link its imported target or full path. CMake "
		"also passes a name[ like {subject}] on as a library when no target has that name." },
	[KIND_RELOCATION] = { WEIGHT_EFFECT, SCOPE_STEP,
		"the linker cannot relocate code[ for {target}]",
		"An object was compiled for another kind of output. Compile it[ ({object})] with -fPIC "
		"(POSITION_INDEPENDENT_CODE in CMake), or link the shared build of its library." },
	[KIND_INCOMPATIBLE_BINARY] = { WEIGHT_UNFIT, SCOPE_STEP,
		"an input[ of {target}] was built for another platform or toolchain[: {subject}]",
		"Rebuild or replace it with one for the same architecture, compiler and settings, and "
		"clear any cache that holds the old one." },
	[KIND_LINK_ERROR] = { WEIGHT_VAGUE, SCOPE_STEP,
		"the link[ of {target}] failed: {message}",
		"The linker refused its inputs or options. Run the link command alone, with -v, to see "
		"which one it means." },
	[KIND_MISSING_HEADER] = { WEIGHT_PLAIN, SCOPE_SUBJECT,
		"the compiler cannot find the header[ {subject}][ for {target}]",
		"Link the target that owns the header, so that its include folders come along, or install "
		"its package. If the build generates it, depend on the step that does.",
		"It is {file}, which is not the project's, that needs the header. Install the package that "
		"has it, and link that library's imported target[ to {target}], which brings the folders "
		"of its own dependencies." },
	[KIND_VEXING_PARSE] = { WEIGHT_PLAIN, SCOPE_STEP,
		"most vexing parse[ in {file}]: a variable's definition was read as a function's declaration",
		"C++ reads `T x(U(y));` and `T x();` as declarations of a function x, so each later use of x "
		"fails too. Write the initialiser in braces, as in `T x{U(y)};`." },
	[KIND_WARNING_AS_ERROR] = { WEIGHT_PLAIN, SCOPE_STEP,
		"a warning counts as an error[ in {file}]: {message}",
		"The build turns warnings into errors, and a new compiler often brings new ones. Mend the "
		"code, or exempt this one warning[ ({name})].",
		"Do not edit {file}, which is not the project's. Include its folder as SYSTEM, keep -Werror "
		"to the project's own targets, or update that library." },
	[KIND_COMPILER_CRASH] = { WEIGHT_PLAIN, SCOPE_STEP,
		"the compiler crashed[ on {file}]",
		"This is a bug in the compiler, not an error in the code. Try another version, or less "
		"optimisation for this file, and report it with the preprocessed source." },
	[KIND_UNSUPPORTED_TOOLCHAIN] = { WEIGHT_UNFIT, SCOPE_STEP,
		"the toolchain does not support this build: {message}",
		"Use a version of the tool that supports[ {name} and] what the project asks for, or change "
		"the setting that asks for it." },
	[KIND_COMPILE_ERROR] = { WEIGHT_PLAIN, SCOPE_STEP,
		"compile error[ in {file}]: {message}",
		"Mend this first error[ at line {line}]; the later ones of the same file often follow from it.",
		"Do not edit {file}, which is not the project's. Look at[ {includer}, and at] how the "
		"project uses it: the macros and includes that come before it, the language standard, and "
		"whether that library's version fits this compiler." },
	[KIND_PACKAGE_NOT_FOUND] = { WEIGHT_PLAIN, SCOPE_SUBJECT,
		"the required package[ {subject}] was not found",
		"Install its development files, or add their prefix to the search path (CMAKE_PREFIX_PATH, "
		"PKG_CONFIG_PATH)." },
	[KIND_UNKNOWN_TARGET] = { WEIGHT_PLAIN, SCOPE_SUBJECT,
		"there is no such target[: {subject}]",
		"Check the spelling, and that the find_package(), add_subdirectory() or option that creates "
		"it takes effect in this configuration, before it is used." },
	[KIND_MISSING_SOURCE] = { WEIGHT_PLAIN, SCOPE_STEP,
		"a listed source is not there[: {subject}]",
		"Commit the file or take it off the list. If it belongs to a submodule, check that out; if "
		"the build generates it, name it as a command's OUTPUT." },
	[KIND_DEPENDENCY_CYCLE] = { WEIGHT_PLAIN, SCOPE_STEP,
		"the dependencies form a cycle[ through {name}]",
		"Remove one of its links, or move what both sides need into a library of its own. Only "
		"static libraries may depend on each other." },
	[KIND_CONFIGURE_ERROR] = { WEIGHT_VAGUE, SCOPE_STEP,
		"configuring failed: {message}",
		"Look at the call[ in {file}][ at line {line}] and the settings that it tests. After a change "
		"of toolchain, configure in a fresh build folder.",
		"Do not edit {file}, which is not the project's. Look at the call[ in {includer}] that "
		"leads there, its arguments, and the version of that package or of CMake." },
	[KIND_MISSING_INPUT] = { WEIGHT_PLAIN, SCOPE_STEP,
		"an input is missing and no rule makes it[: {subject}]",
		"If another step makes the file, declare it among that step's OUTPUT or BYPRODUCTS "
		"(BUILD_BYPRODUCTS of an ExternalProject). If it moved or was removed, configure again." },
	[KIND_DUPLICATE_RULE] = { WEIGHT_PLAIN, SCOPE_STEP,
		"several rules make the same output[: {subject}]",
		"Give each its own output name or folder. A custom target must not have the name of a file "
		"that a command makes." },
	[KIND_COMMAND_NOT_FOUND] = { WEIGHT_MISSING, SCOPE_STEP,
		"a program that the build runs was not found[: {subject}]",
		"Install it on the machine that builds, or put its folder on PATH." },
	[KIND_COMMAND_FAILED] = { WEIGHT_VAGUE, SCOPE_STEP,
		"a command[ of {target}] failed: {message}",
		"The step[ that makes {output}] is a script or a generator, not the compiler. Run its "
		"command alone to see why it fails." },
	[KIND_LOAD_SYMBOL] = { WEIGHT_MISSING, SCOPE_STEP,
		"a program cannot start: the loader finds no such symbol[ as {symbol}]",
		"The library that is loaded is not the one it was linked with, or was linked with this symbol "
		"unresolved. Check the search path (ldd shows it), and rebuild both with the same settings." },
	[KIND_LOAD_LIBRARY] = { WEIGHT_MISSING, SCOPE_STEP,
		"a program cannot start: the loader cannot find a library[: {subject}]",
		"Install the library, or add its folder to the program's RPATH or the loader's search path." },
	[KIND_LOAD_VERSION] = { WEIGHT_MISSING, SCOPE_STEP,
		"a program cannot start: it needs a newer library[ than {subject}][, with {name}]",
		"It was built against a newer library than the one that is loaded. Put the newer one first in "
		"the search path, or build on the oldest system that must run it." },
	[KIND_OUT_OF_MEMORY] = { WEIGHT_MACHINE, SCOPE_LOG,
		"the machine ran out of memory[ while building {target}]",
		"The code is not at fault. Run fewer jobs at once (-j, or a job pool for links), or use a "
		"machine with more memory." },
	[KIND_DISK_FULL] = { WEIGHT_MACHINE, SCOPE_LOG,
		"the disk is full",
		"The code is not at fault. Free space in the build and temporary folders, or write less debug "
		"information, and build again." },
	[KIND_DOWNLOAD_FAILED] = { WEIGHT_UNFIT, SCOPE_STEP,
		"a download failed[: {subject}]",
		"Check that the address still exists and that the machine can reach it. If the failure comes "
		"and goes, retry, or keep a mirror." },
	[KIND_TIMEOUT] = { WEIGHT_UNFIT, SCOPE_LOG,
		"the time limit ran out[ for {subject}]",
		"The last lines show what was running. Look for a step that hangs, or raise the limit." },
	[KIND_FILE_LOCKED] = { WEIGHT_MACHINE, SCOPE_LOG,
		"a file is in use by another process[: {subject}]",
		"Stop the program that holds it (a test that still runs, a debugger, a virus scanner), and "
		"build again." },
	[KIND_TEST_FAILED] = { WEIGHT_VAGUE, SCOPE_LOG,
		"a test failed[: {subject}]",
		"The build itself succeeded. Run the test alone to see its output, as with `ctest "
		"--rerun-failed --output-on-failure`." },
};
/* clang-format on */

const KindTraits *kind_traits(Kind kind)
{
	return &traits[kind];
}

Weight diagnostic_weight(const Diagnostic *diagnostic)
{
	Kind kind = diagnostic->kind;
	Weight weight = traits[kind].weight;
	if (diagnostic->team_rule && weight <= WEIGHT_VAGUE)
		return WEIGHT_TEAM;
	if (diagnostic->role == ROLE_FAULT)
		return weight;
	if (diagnostic->role != ROLE_SUSPECT)
		return kind == KIND_UNKNOWN ? WEIGHT_ECHO : MIN(weight, WEIGHT_SUSPECT);

	/* These three make other tools report errors that are not there. */
	if (kind == KIND_DISK_FULL || kind == KIND_OUT_OF_MEMORY || kind == KIND_INCOMPATIBLE_BINARY)
		return weight;
	return MIN(weight, WEIGHT_SUSPECT);
}
