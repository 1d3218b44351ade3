"""Lets CMake examine a toolchain once in a test session, and not once for each tiny project.

CMake keeps what it has learnt about the compilers in CMakeFiles/VERSION/ and in the cache. A new
build tree that starts with a copy of both is configured as if for the second time. The copy comes
from a real configure of the project's first lines, with the same settings and environment.
"""
import os
import pathlib
import re
import shutil
import subprocess
import tempfile

# Any other command above project() might choose another compiler.
PLAIN_OPENING = re.compile(r"\s*(cmake_minimum_required\([^)]*\)\s*)?project\([\w-]+([\w\s]*)\)")
# The cache entries that belong to one project or one folder.
OWN_ENTRY = re.compile(r"toolchain_|CMAKE_PROJECT_|CMAKE_HOME_DIRECTORY|CMAKE_CACHEFILE_DIR"
                       r"|CMAKE_FIND_PACKAGE_REDIRECTS_DIR|//")

folder = None  # conftest.py sets it; a benchmark leaves it unset, and gets whole configures
examined = {}


def examine(script, settings, generator):
    """A configured build tree for `script`, or None if CMake fails on it."""
    source = pathlib.Path(tempfile.mkdtemp(dir=folder))
    (source / "CMakeLists.txt").write_text(script)
    build = source / "build"
    done = subprocess.run(["cmake", "-G", generator, "-S", source, "-B", build, *settings],
                          capture_output=True)
    return build if done.returncode == 0 else None


def reuse(source, build, flags, generator):
    """Start `build` with the results of the compiler checks, where they are sure to be the same."""
    lists = pathlib.Path(source, "CMakeLists.txt")
    if not folder or not lists.exists() or os.path.exists(build):
        return
    opening = PLAIN_OPENING.match(lists.read_text(errors="replace"))
    if not opening or not all(str(flag).startswith("-D") for flag in flags):
        return
    settings = tuple(flag for flag in flags if flag.startswith("-DCMAKE_"))
    if any("/" in setting for setting in settings):
        return  # such as a toolchain file, which may say anything

    script = f"{opening[1] or ''}project(toolchain{opening[2]})\n"
    environment = frozenset(item for item in os.environ.items() if item[0] != "PYTEST_CURRENT_TEST")
    key = script, settings, generator, environment
    if key not in examined:
        examined[key] = examine(script, settings, generator)
    if not examined[key]:
        return

    for results in examined[key].glob("CMakeFiles/[0-9]*"):
        shutil.copytree(results, pathlib.Path(build, "CMakeFiles", results.name))
    cache = (examined[key] / "CMakeCache.txt").read_text().splitlines(keepends=True)
    pathlib.Path(build, "CMakeCache.txt").write_text(
        "".join(line for line in cache if not OWN_ENTRY.match(line)))
