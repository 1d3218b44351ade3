"""`check` on small CMake projects, built for real."""
import shutil

import pytest

from support import (REFERENCE, buildlens, buildlens_json, configure, git, need, refusal, run,
                     snapshot, write_files)

HEAD = """cmake_minimum_required(VERSION 3.20)
project(p C)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
"""
SOURCES = {
    "low.c": "int low(void) { return 1; }\n",
    "mid.c": "int low(void);\nint mid(void) { return low(); }\n",
    "alone.c": "int mid(void) { return 0; }\n",
    "both.c": "int low(void), mid(void);\nint main(void) { return low() + mid(); }\n",
    "main.c": "int mid(void);\nint main(void) { return mid(); }\n",
    "weak.c": "__attribute__((weak)) int low(void) { return 1; }\n",
    "maybe.c": "__attribute__((weak)) int low(void);\nint mid(void) { return low ? low() : 0; }\n",
    "heap.c": "void *malloc(unsigned long size) { return 0; }\n",
    "allocates.c": "#include <stdlib.h>\nvoid *grab(void) { return malloc(9); }\n",
    "sine.c": "#include <math.h>\nint main(int n, char **v) { return sin(n); }\n",
    "open.c": "int nowhere(void);\nint f(void) { return nowhere(); }\n",
    "other.c": "int other(void) { return 2; }\n",
}
LIBRARIES = "add_library(low low.c)\nadd_library(mid mid.c)\n"
APP = "add_executable(app both.c)\ntarget_link_libraries(app PRIVATE mid)\n"
PRIVATE = LIBRARIES + "target_link_libraries(mid PRIVATE low)\n" + APP


def links(user, *items):
    return f"target_link_libraries({user} PRIVATE {' '.join(items)})\n"


def program(name, source, *items):
    return f"add_executable({name} {source})\n" + links(name, *items)


def project(folder, script, *flags, **options):
    need("cmake", "ninja", "cc")
    source = write_files(folder / "source", {**SOURCES, "CMakeLists.txt": HEAD + script})
    return configure(source, folder / "build", *flags, **options)


def pairs(result):
    return [f"{row['target']}>{row['uses']}" for row in result["undeclared"]]


# name: (script, findings, findings under --strict)
RULES = {
    "private dependency of a static library": (PRIVATE, "app>low", "app>low"),
    "a shared library takes in a private dependency": (
        LIBRARIES + links("mid", "low") + "add_library(top SHARED both.c)\n" + links("top", "mid"),
        "top>low", "top>low"),
    "link-only dependency, as of an installed static library": (
        "add_library(low low.c)\nadd_library(mid alone.c)\n"
        "target_link_libraries(mid INTERFACE $<LINK_ONLY:low>)\n" + APP, "app>low", "app>low"),
    "public dependency": (LIBRARIES + "target_link_libraries(mid PUBLIC low)\n" + APP,
                          "", "app>low"),
    "alias behind an interface library": (
        LIBRARIES + links("mid", "low") + APP + "add_library(p::low ALIAS low)\n"
        "add_library(face INTERFACE)\ntarget_link_libraries(face INTERFACE p::low)\n"
        + links("app", "face"), "", "app>low"),
    "the program links what its library needs": (
        LIBRARIES + program("app", "main.c", "mid", "low"), "mid>low", "mid>low"),
    "no program at all": (LIBRARIES, "mid>low", "mid>low"),
    "weak definition": ("add_library(low weak.c)\nadd_library(mid mid.c)\n", "", ""),
    "weak reference": ("add_library(low low.c)\nadd_library(mid maybe.c)\n", "", ""),
    "a stand-in for the C library": (
        "add_library(heap heap.c)\nadd_library(user allocates.c)\n", "", ""),
    "a hook that programs fill differently": (
        LIBRARIES + "add_library(fake low.c)\n" + program("app", "main.c", "mid", "low")
        + program("app_test", "main.c", "mid", "fake"), "", ""),
    "a hook that the program fills": (
        LIBRARIES + program("app", "main.c low.c", "mid"), "", ""),
    "objects that one library gathers": (
        "add_library(low OBJECT low.c)\nadd_library(mid OBJECT mid.c)\n"
        "add_library(whole $<TARGET_OBJECTS:low> $<TARGET_OBJECTS:mid>)\n"
        + program("app", "both.c", "whole"), "", ""),
    "gathered objects use a library": (
        "add_library(low low.c)\nadd_library(mid OBJECT mid.c)\n"
        "add_library(whole $<TARGET_OBJECTS:mid>)\n" + program("app", "main.c", "whole", "low"),
        "whole>low", "whole>low"),
    "objects that are both gathered and linked": (
        "add_library(low low.c)\nadd_library(mid OBJECT mid.c)\n"
        "add_library(whole $<TARGET_OBJECTS:mid>)\n" + links("whole", "low")
        + program("app", "main.c", "mid", "low"), "", ""),
    "a linked object library": (
        "add_library(low low.c)\nadd_library(mid OBJECT mid.c)\n"
        + program("app", "main.c", "mid", "low"), "mid>low", "mid>low"),
    "a shared library offers what it took in": (
        "add_library(low low.c)\nadd_library(mid SHARED mid.c)\n" + links("mid", "low") + APP,
        "", ""),
    "a module uses its host": (
        "add_library(low low.c)\nadd_library(plugin MODULE mid.c)\n", "", ""),
    "a system library": (
        "add_library(other other.c)\n" + links("other", "m") + program("app", "sine.c", "other"),
        "app>m", "app>m"),
}


@pytest.mark.parametrize("name", RULES)
def test_rule(tmp_path, name):
    script, plain, strict = RULES[name]
    build = project(tmp_path, script)
    for flags, expected in ((), plain), (("--strict",), strict):
        result = buildlens_json("check", "-C", build, "--in-place", "--no-patch", *flags,
                                status=1 if expected else 0)
        assert pairs(result) == expected.split()
        assert result["not_checked"] == [] and result["holes"] == []


@pytest.mark.parametrize("generator", ["Ninja", "Ninja Multi-Config", "Unix Makefiles"])
def test_one_proven_patch_for_all_and_the_trees_stay_as_they_were(tmp_path, generator):
    script = PRIVATE + "add_library(again mid.c)\n"
    build = project(tmp_path, script, generator=generator)
    before = snapshot(tmp_path)
    result = buildlens_json("check", "-C", build, status=1)
    assert snapshot(tmp_path) == before
    assert pairs(result) == ["again>low", "app>low"]
    assert result["undeclared"][1]["symbols"] == ["low"]
    assert result["verdict"] == "proven" and "app" in str(result["proof"])
    git(tmp_path / "source", "apply", "-", input=result["patch"].encode())
    assert buildlens_json("check", "-C", build)["undeclared"] == []


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_unity_builds_precompiled_headers_and_shortened_paths(tmp_path, generator):
    deep = "${CMAKE_BINARY_DIR}/" + "/".join(["x" * 100] * 10) + "/b oth.c"
    script = (PRIVATE + "set_target_properties(app mid PROPERTIES UNITY_BUILD ON)\n"
              "target_precompile_headers(app PRIVATE <stddef.h>)\n"
              f'configure_file(both.c "{deep}" COPYONLY)\n'
              + program("deep", f'other.c "{deep}"', "mid"))
    build = project(tmp_path, script, generator=generator)
    result = buildlens_json("check", "-C", build, "--no-patch", status=1)
    assert (pairs(result), result["not_checked"]) == (["app>low", "deep>low"], [])


def test_a_tree_with_nothing_to_look_at_is_not_clean(tmp_path):
    build = project(tmp_path, "add_library(low EXCLUDE_FROM_ALL low.c)\n")
    assert "no target could be checked" in refusal("check", "-C", build)


def test_formats_and_apply(tmp_path):
    build = project(tmp_path, PRIVATE)

    def output(*flags):
        return buildlens("check", "-C", build, *flags, status=1).stdout
    assert "today     it gets the library only through `mid`" in output()
    assert "+target_link_libraries(app PRIVATE mid low)\n```" in output("--format", "markdown")
    assert output("--format", "github").startswith("::error file=CMakeLists.txt,line=7,")
    assert output("--format", "patch").startswith("--- a/CMakeLists.txt\n")
    output("--apply")
    assert "(app PRIVATE mid low)" in (tmp_path / "source" / "CMakeLists.txt").read_text()


@pytest.mark.parametrize("system, triple", [("Windows", "x86_64-pc-windows-msvc"),
                                            ("Darwin", "arm64-apple-macos11")])
def test_objects_of_other_platforms(tmp_path, system, triple):
    need("clang", "llvm-ar", "llvm-nm", "llvm-readobj", "llvm-rc")
    build = project(tmp_path, LIBRARIES, f"-DCMAKE_SYSTEM_NAME={system}",
                    "-DCMAKE_C_COMPILER=clang", f"-DCMAKE_C_COMPILER_TARGET={triple}",
                    "-DCMAKE_TRY_COMPILE_TARGET_TYPE=STATIC_LIBRARY",
                    "-DCMAKE_INSTALL_NAME_TOOL=unused")
    result = buildlens_json("check", "-C", build, status=1)
    assert (pairs(result), result["verdict"]) == (["mid>low"], "proven")


def test_a_hole_that_a_library_fills(tmp_path):
    build = project(tmp_path, LIBRARIES + program("app", "main.c", "mid", "low"),
                    "-DBUILD_SHARED_LIBS=ON")
    result = buildlens_json("check", "-C", build, status=1)
    assert [(row["target"], row["symbols"]) for row in result["holes"]] == [("mid", ["low"])]
    assert pairs(result) == ["mid>low"] and result["verdict"] == "proven"


def test_a_hole_that_nothing_fills_is_never_proven(tmp_path):
    build = project(tmp_path, PRIVATE + "add_library(open SHARED open.c allocates.c)\n")
    result = buildlens_json("check", "-C", build, status=1)
    assert [row["symbols"] for row in result["holes"]] == [["nowhere"]]
    assert result["verdict"] == "unproven" and "leaves 1 finding" in result["why"]


def test_a_cycle_of_shared_libraries_gets_no_patch(tmp_path):
    build = project(tmp_path, LIBRARIES + links("low", "mid"), "-DBUILD_SHARED_LIBS=ON")
    result = buildlens_json("check", "-C", build, status=1)
    assert "cycle" in result["undeclared"][0]["unpatched"] and "patch" not in result


def test_a_link_that_cannot_be_written_does_not_cost_the_others_their_patch(tmp_path):
    sealed = ("add_library(sealed mid.c)\n"
              "cmake_language(DEFER CALL set_property TARGET sealed PROPERTY LINK_LIBRARIES)\n")
    build = project(tmp_path, PRIVATE + sealed)
    result = buildlens_json("check", "-C", build, status=1)
    assert ["unpatched" in row for row in result["undeclared"]] == [False, True]
    assert "(app PRIVATE mid low)" in result["patch"] and result["verdict"] == "unproven"


def test_a_link_that_fails_already(tmp_path):
    script = "add_library(low low.c)\nadd_library(mid alone.c)\n" + APP
    result = buildlens_json("check", "-C", project(tmp_path, script), status=1)
    assert (pairs(result), result["build"]) == (["app>low"], "failed")


def test_a_failed_build_is_not_clean(tmp_path):
    write_files(tmp_path / "source", {"bad.c": "int f( {"})
    build = project(tmp_path, "add_library(low low.c)\nadd_library(bad bad.c)\n")
    result = buildlens_json("check", "-C", build, status=1)
    assert (result["undeclared"], result["not_checked"]) == ([], ["bad"])


def test_a_baseline_gates_only_new_findings(tmp_path):
    build = project(tmp_path, PRIVATE + "add_library(open SHARED mid.c)\n")
    accepted = buildlens("check", "-C", build, "--no-patch", "--format", "json", status=1).stdout
    write_files(tmp_path, {"accepted.json": "\ufeff" + accepted.replace("\n", "\r\n")})
    gate = ("check", "-C", build, "--baseline", tmp_path / "accepted.json")
    assert buildlens_json(*gate)["accepted"] == 3
    with open(tmp_path / "source" / "CMakeLists.txt", "a") as script:
        script.write("add_library(fresh mid.c)\n")
    result = buildlens_json(*gate, status=1)
    assert pairs(result) == ["fresh>low"] and result["patch"].count("+target_link") == 1


def test_bad_usage(tmp_path):
    write_files(tmp_path, {"list.json": "[]", "text.json": "app low"})
    for name, words in ("list", "not the output"), ("text", "text.json"), ("absent", "make it"):
        assert words in refusal("check", "-C", tmp_path, "--baseline", tmp_path / f"{name}.json")
    assert str(tmp_path) in refusal("check", "-C", tmp_path)
    assert "--no-patch" in refusal("check", "-C", tmp_path, "--no-patch", "--apply")


@pytest.mark.slow
def test_the_reference_project_is_clean(tmp_path):
    need("cmake", "ninja", "c++")
    build = configure(shutil.copytree(REFERENCE, tmp_path / "source"), tmp_path / "build")
    run("cmake", "--build", build)
    result = buildlens_json("check", "-C", build, "--in-place")
    assert result["checked"] > 10 and result["not_checked"] == []
