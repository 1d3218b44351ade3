"""A proof starts from the build tree's own rules, but only while CMake would write the same."""
import os
import shutil

import pytest

from support import buildlens_json, write_files
from support.proofs import HEAD, LISTS, SOURCES, Sample, cures

WHOLE = LISTS.replace("PRIVATE util", "PRIVATE util codec")
USES_SIN = "#include <math.h>\nvolatile double x;\nint main(void) { return sin(x); }\n"
USES_ANSWER = {"app.c": '#include "answer.h"\nint main(void) { return ANSWER; }\n',
               "include/answer.h": "#define ANSWER 0\n"}


def spy_on_cmake(sample):
    """Returns a file that gets CMake's output from now on."""
    said = sample.folder / "said.txt"
    spy = sample.folder / "cmake-spy"
    spy.write_text(f'#!/bin/bash\nset -o pipefail\n{shutil.which("cmake")} "$@" 2>&1 |'
                   f" tee -a {said}\n")
    spy.chmod(0o755)

    cache = sample.build / "CMakeCache.txt"
    status = cache.stat()
    lines = [f"CMAKE_COMMAND:INTERNAL={spy}" if line.startswith("CMAKE_COMMAND:") else line
             for line in cache.read_text().splitlines()]
    cache.write_text("\n".join(lines) + "\n")
    os.utime(cache, ns=(status.st_atime_ns, status.st_mtime_ns))
    return said


def generate_steps(sample, **options):
    said = spy_on_cmake(sample)
    assert cures(sample.fix("--in-place", **options))
    return said.read_text().count("Generating done")


@pytest.mark.parametrize("generator", ["Ninja", "Ninja Multi-Config"])
@pytest.mark.parametrize("more", [
    "",
    "file(GLOB headers CONFIGURE_DEPENDS *.h)\n",
    'file(WRITE ${CMAKE_BINARY_DIR}/more.cmake "")\ninclude(${CMAKE_BINARY_DIR}/more.cmake)\n',
    'if(RAN)\nset(RAN_TWICE ON CACHE INTERNAL "")\nendif()\nset(RAN ON CACHE INTERNAL "")\n',
    'target_include_directories(app SYSTEM PRIVATE "a b/../c d" ${CMAKE_BINARY_DIR})\n'
    "target_compile_definitions(util PUBLIC NAME=\"x y\")\ntarget_link_libraries(util PRIVATE m)\n",
], ids=["plain", "watched-glob", "input-written-again", "cache-grows", "flags"])
def test_only_the_patch_is_generated(tmp_path, generator, more):
    assert generate_steps(Sample(tmp_path, LISTS + more, generator=generator)) == 1


def test_an_edit_of_code_keeps_the_rules(tmp_path):
    sample = Sample(tmp_path)
    write_files(sample.source, {"util.c": SOURCES["util.c"] + "\n", "notes.txt": ""})
    assert generate_steps(sample) == 1


def test_an_edit_of_the_lists_gets_new_rules(tmp_path):
    sample = Sample(tmp_path)
    lists = sample.source / "CMakeLists.txt"
    lists.write_text(lists.read_text() + "target_compile_options(app PRIVATE -O1)\n")
    assert generate_steps(sample) == 2


def test_rules_from_a_clock_that_is_ahead_hide_no_edit(tmp_path):
    sample = Sample(tmp_path, WHOLE)
    os.utime(sample.build / "build.ninja", (2 ** 32, 2 ** 32))
    lists = sample.source / "CMakeLists.txt"
    lists.write_text(lists.read_text() + "target_link_options(app PRIVATE -Wl,--no-such-flag)\n")
    assert sample.fix(status=1)["status"] == "failed"


# With old rules, any patch to CMakeLists.txt would seem to cure these.
@pytest.mark.parametrize("lists, files, value, cause", [
    (LISTS + "target_link_libraries(app PRIVATE $ENV{MORE})\n", {}, "codec", "app other links"),
    (LISTS + "target_link_libraries(util PRIVATE $ENV{MORE})\n", {}, "codec", "app other links"),
    (WHOLE + "target_link_libraries(util PRIVATE $ENV{MORE})\n",
     {"util.c": "#include <math.h>\nvolatile double x;\nint helper(void) { return sin(x); }\n"},
     "m", "app other links"),
    (LISTS + "target_sources(util PRIVATE $ENV{MORE})\n", {}, "codec.c", "util other sources"),
    (LISTS + "target_include_directories(app PRIVATE $ENV{MORE})\n", USES_ANSWER, "include",
     "app other flags"),
    (LISTS + "target_compile_definitions(app PRIVATE $ENV{MORE})\n",
     {"app.c": "int main(void) { return ANSWER; }\n"}, "ANSWER=0", "app other flags"),
], ids=["link", "passed-on-link", "system-link", "source", "include", "definition"])
def test_what_new_rules_cure_gets_no_patch(tmp_path, lists, files, value, cause):
    sample = Sample(tmp_path, lists, files)
    assert not sample.builds()
    report = sample.fix(status=1, env={**os.environ, "MORE": value})
    assert not report.get("patch")
    [found] = report["causes"]
    assert found["title"] == f"CMake must run again: it now gives {cause}"


def test_a_library_that_is_found_too_late_is_no_pass(tmp_path):
    lists = WHOLE + "target_link_libraries(app PRIVATE ${LATE})\nset(LATE m CACHE STRING \"\")\n"
    [cause] = Sample(tmp_path, lists, {"app.c": USES_SIN}).fix(status=1)["causes"]
    assert "used before it is set" in cause["advice"]


def test_other_rules_for_a_build_that_is_done_are_no_failure(tmp_path):
    sample = Sample(tmp_path, WHOLE + "target_link_libraries(app PRIVATE $ENV{MORE})\n")
    assert sample.fix(env={**os.environ, "MORE": "m"})["status"] == "passed"


def test_a_new_version_in_a_definition_is_no_failure(tmp_path):
    lists = WHOLE + 'target_compile_definitions(app PRIVATE "VERSION=\\"v $ENV{MORE}\\"")\n'
    sample = Sample(tmp_path, lists, generator="Unix Makefiles", built=False)
    assert sample.fix(env={**os.environ, "MORE": "2 beta"})["status"] == "passed"


def test_a_new_file_for_a_watched_glob_is_built(tmp_path):
    lists = "file(GLOB parts CONFIGURE_DEPENDS app/*.c)\nadd_executable(app ${parts} util.c)\n"
    sample = Sample(tmp_path, lists, {"app/main.c": SOURCES["app.c"]})
    write_files(sample.source, {"app/codec.c": SOURCES["codec.c"]})
    assert sample.fix()["status"] == "passed" and sample.builds()


def test_a_stale_source_folder_is_no_pass(tmp_path):
    lists = "aux_source_directory(app parts)\nadd_executable(app ${parts} util.c)\n"
    sample = Sample(tmp_path, lists, {"app/main.c": SOURCES["app.c"]})
    write_files(sample.source, {"app/codec.c": SOURCES["codec.c"]})
    [cause] = sample.fix(status=1)["causes"]
    assert "app/codec.c was added since aux_source_directory" in cause["title"]


def test_a_source_that_a_glob_has_lost_is_named(tmp_path):
    lists = "file(GLOB parts app/*.c)\nadd_executable(app ${parts})\n"
    sample = Sample(tmp_path, lists, {"app/main.c": SOURCES["empty.c"], "app/old.c": "int old;\n"})
    (sample.source / "app/old.c").unlink()
    [cause] = sample.fix(status=1)["causes"]
    assert "app/old.c was removed" in cause["title"]


def test_a_listed_header_that_is_gone_is_no_pass(tmp_path):
    sample = Sample(tmp_path, WHOLE + "target_sources(util PRIVATE util.h)\n", {"util.h": "\n"})
    (sample.source / "util.h").unlink()
    assert sample.builds()
    assert sample.fix(status=1)["causes"][0]["kind"] == "missing-source"


@pytest.mark.parametrize("mode", ["SEND_ERROR", "FATAL_ERROR"])
def test_an_error_of_the_project_is_not_taken_for_ours(tmp_path, mode):
    lists = WHOLE + f'if(DEFINED ENV{{STOP}})\nmessage({mode} "told to stop")\nendif()\n'
    report = Sample(tmp_path, lists).fix(status=1, env={**os.environ, "STOP": "1"})
    assert "told to stop" in report["causes"][0]["title"]


def test_an_edit_under_an_old_time_is_no_pass(tmp_path):
    sample = Sample(tmp_path, WHOLE)
    lists = sample.source / "CMakeLists.txt"
    lists.write_text(HEAD + LISTS)
    os.utime(lists, (10 ** 9, 10 ** 9))
    assert cures(sample.fix())


def test_a_patch_is_not_proven_by_the_flags_that_new_rules_bring(tmp_path):
    lists = LISTS + "target_link_options(app PRIVATE $ENV{MORE})\n"
    sample = Sample(tmp_path, lists, {"app.c": USES_SIN})
    report = sample.fix(status=1, env={**os.environ, "MORE": "-Wl,--no-as-needed;-lm"})
    assert report["why"].startswith("CMake must run again") and not report.get("patch")


def test_a_patch_that_brings_flags_itself_is_proven(tmp_path):
    assert cures(Sample(tmp_path, LISTS + "target_compile_options(codec INTERFACE -O1)\n").fix())


def test_a_given_patch_gets_no_credit_for_a_file_that_cmake_writes_anew(tmp_path):
    lists = WHOLE + ('file(GENERATE OUTPUT answer.h CONTENT "$ENV{MORE}\\n")\n'
                     "target_include_directories(app PRIVATE ${CMAKE_BINARY_DIR})\n")
    sample = Sample(tmp_path, lists, {"app.c": USES_ANSWER["app.c"]})
    _, patch = sample.patch("add_library(util", "# Helpers\nadd_library(util")
    report = buildlens_json("verify", "-C", sample.build, patch,
                            env={**os.environ, "MORE": "#define ANSWER 0"})
    assert not report["causes"]


LATE_OPTION = WHOLE + 'if(STRICT)\ntarget_compile_options(util PRIVATE -Wall)\nendif()\n' \
                      'option(STRICT "" ON)\n'


def test_other_rules_for_a_tree_that_was_never_built_get_a_note(tmp_path):
    report = Sample(tmp_path, LATE_OPTION, generator="Unix Makefiles", built=False).fix()
    assert report["status"] == "passed" and "gave util other flags" in report["notes"][0]


def test_a_target_outside_the_goals_does_not_make_the_rules_stale(tmp_path):
    lists = LATE_OPTION + ("add_executable(extra EXCLUDE_FROM_ALL empty.c)\n"
                           "target_link_libraries(extra PRIVATE util)\n")
    assert Sample(tmp_path, lists, generator="Unix Makefiles").fix()["status"] == "passed"
