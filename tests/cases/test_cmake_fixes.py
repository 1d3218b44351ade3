"""The patches for mistakes in CMake's own scripts, also where the project does not configure."""
import pathlib

import pytest

from support import (buildlens, buildlens_json, commit_all, git, run_cmake, write_files)
from support.fixcases import Case, cases_in, check_case, first_failure

CASES = pathlib.Path(__file__).parent / "cmake"
OPENING = "cmake_minimum_required(VERSION 3.16)\nproject(sample C)\n"
MAIN = "int spin(void);\nint main(void) { return spin(); }\n"
SPIN = "int spin(void) { return 0; }\n"


@pytest.mark.parametrize("case", cases_in(CASES))
def test_case(case, tmp_path):
    check_case(case, tmp_path)


def suggest(source, build):
    log = first_failure(Case(""), source, build)
    return buildlens_json("analyze", "--source", source, input=log.encode())


def fix(source, build, *words, status, generator="Ninja"):
    assert run_cmake(source, build, generator=generator, check=False).returncode
    return buildlens_json("fix", "-C", build, *words, status=status)


def test_git_shows_a_source_and_a_target_under_their_new_names(tmp_path):
    lists = "add_library(wheel wheel.c)\nadd_executable(app main.c)\n" \
            "target_link_libraries(app wheel)\n"
    source = write_files(tmp_path / "source",
                         {"CMakeLists.txt": OPENING + lists, "wheel.c": SPIN, "main.c": MAIN})
    commit_all(source, "Add the wheel")
    git(source, "mv", "wheel.c", "rotor.c")
    assert "+add_library(wheel rotor.c)" in suggest(source, tmp_path / "build")["patch"]

    commit_all(source, "Rename the file")
    renamed = lists.replace("wheel wheel.c", "turbine rotor.c")
    write_files(source, {"CMakeLists.txt": OPENING + renamed})
    assert "+target_link_libraries(app turbine)" in suggest(source, tmp_path / "build")["patch"]


def test_a_deleted_source_is_not_replaced_by_its_namesake(tmp_path):
    source = write_files(tmp_path / "source", {
        "CMakeLists.txt": OPENING + "add_executable(app main.c spin.c)\n",
        "main.c": MAIN, "spin.c": SPIN, "sketch/spin.c": "int spin(void) { return 1; }\n",
    })
    commit_all(source, "Add the wheel")
    (source / "spin.c").unlink()
    report = suggest(source, tmp_path / "build")
    assert "patch" not in report
    assert "spin.c was deleted" in report["causes"][0]["evidence"][0]


MOVED = {"CMakeLists.txt": OPENING + "add_executable(app main.c spin.c)\n",
         "main.c": MAIN, "parts/spin.c": SPIN}


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
def test_a_proof_builds_the_reference_but_not_what_is_meant_to_fail(tmp_path, generator):
    source = write_files(tmp_path / "source", {
        **MOVED,
        "CMakeLists.txt": MOVED["CMakeLists.txt"] + "add_library(extra EXCLUDE_FROM_ALL extra.c)\n"
                                                    "add_library(bad EXCLUDE_FROM_ALL bad.c)\n",
        "extra.c": SPIN, "bad.c": "#error on purpose\n",
    })
    report = fix(source, tmp_path / "build", "--reference", "ext*", status=0, generator=generator)
    proof = report["causes"][0]["fixes"][0]["proof"]
    assert (proof["rebuilt"], proof["reference"]) == (["app"], ["extra"])


@pytest.mark.parametrize("more, why", [
    ("find_package(Absent REQUIRED)\n", "CMake does not configure the project"),
    ("add_library(bad bad.c)\n", "the patch does not cure everything"),
    ("add_library(lost lost.c)\n", "the patch does not cure everything"),
])
def test_a_patch_is_not_proven_while_something_else_fails(tmp_path, more, why):
    source = write_files(tmp_path / "source", {
        **MOVED, "CMakeLists.txt": MOVED["CMakeLists.txt"] + more, "bad.c": "#error broken\n"})
    report = fix(source, tmp_path / "build", status=1)
    assert report["verdict"] == "unproven" and why in report["why"]
    assert not [one for cause in report["causes"] for one in cause.get("fixes", ())
                if one["verdict"] == "proven"]


@pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
@pytest.mark.parametrize("define, status", [("LARGE", 0), ("SMALL", 1)])
def test_another_configuration_has_to_build_without_a_baseline(tmp_path, generator, define, status):
    source = write_files(tmp_path / "source", {
        **MOVED, "CMakeLists.txt": MOVED["CMakeLists.txt"] + "add_compile_definitions(${SIZE})\n",
        "parts/spin.c": "#ifdef SMALL\n#error too large\n#endif\n" + SPIN})
    report = fix(source, tmp_path / "build", f"--also=-DSIZE={define}", status=status,
                 generator=generator)
    patch = report["causes"][0]["fixes"][0]
    if status:
        assert patch["verdict"] == "unproven" and "too large" in report["why"]
    else:
        assert "app" in patch["proof"]["also"][0]["built"]


def test_a_given_patch_has_to_build_in_another_configuration_too(tmp_path):
    source = write_files(tmp_path / "source", {
        **MOVED, "CMakeLists.txt": MOVED["CMakeLists.txt"] + "add_compile_definitions(${SIZE})\n",
        "parts/spin.c": "#ifdef SMALL\n#error too large\n#endif\n" + SPIN})
    (tmp_path / "patch").write_text(suggest(source, tmp_path / "build")["patch"])
    report = buildlens_json("verify", "-C", tmp_path / "build", tmp_path / "patch",
                            "--also=-DSIZE=SMALL", status=1)
    assert report["verdict"] == "unproven" and "too large" in report["why"]


def test_a_removed_target_is_not_taken_for_a_misspelling(tmp_path):
    lists = OPENING + "add_executable(mixer main.c spin.c)\n{}install(TARGETS mixerd)\n"
    source = write_files(tmp_path / "source", {
        "CMakeLists.txt": lists.format("add_executable(mixerd main.c spin.c)\n"),
        "main.c": MAIN, "spin.c": SPIN})
    commit_all(source, "Add the daemon")
    write_files(source, {"CMakeLists.txt": lists.format("")})
    report = suggest(source, tmp_path / "build")
    assert "patch" not in report and "another target" in report["causes"][0]["evidence"][0]


MODULES = {
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.28)\nproject(sample CXX)\n"
                      "add_library(shapes)\n"
                      "target_sources(shapes PUBLIC FILE_SET CXX_MODULES FILES shapes.cppm)\n"
                      "add_executable(app main.cc)\n",
    "shapes.cppm": "export module geo.shapes;\nexport int area() { return 0; }\n",
    "main.cc": "import geo.shapes;\nint main() { return area(); }\n",
}
NO_MODULE = {
    "clang": "/ci/main.cc:1:8: fatal error: module 'geo.shapes' not found\n",
    "gcc": "/ci/main.cc:1:1: error: unknown Compiled Module Interface: no such module\n",
    "old gcc": "In module imported at /ci/main.cc:1:1:\n"
               "geo.shapes: error: failed to read compiled module: No such file or directory\n"
               "geo.shapes: note: compiled module file is 'gcm.cache/geo.shapes.gcm'\n"
               "geo.shapes: fatal error: returning to the gate for a mechanical issue\n",
    "msvc": "C:\\ci\\main.cc(1): error C2230: could not find module 'geo.shapes'\n",
}


def suggest_for_module(folder, files, compiler):
    log = f"FAILED: CMakeFiles/app.dir/main.cc.o\nc++ -c /ci/main.cc\n{NO_MODULE[compiler]}"
    return buildlens_json("analyze", "--source", write_files(folder, files), input=log.encode())


@pytest.mark.parametrize("compiler", NO_MODULE)
def test_an_import_gets_the_library_of_its_module(tmp_path, compiler):
    report = suggest_for_module(tmp_path, MODULES, compiler)
    assert "+target_link_libraries(app PRIVATE shapes)" in report["patch"]


def test_a_module_that_two_libraries_have_gets_neither(tmp_path):
    twin = "add_library(flat)\ntarget_sources(flat PUBLIC FILE_SET CXX_MODULES FILES flat.cppm)\n"
    files = {**MODULES, "CMakeLists.txt": MODULES["CMakeLists.txt"] + twin,
             "flat.cppm": "export module geo.shapes;\nexport int area() { return 1; }\n"}
    assert "patch" not in suggest_for_module(tmp_path, files, "clang")


@pytest.mark.parametrize("lines", [
    "#ifdef _WIN32\nimport win.console;\n#endif\n",
    "/*\nimport win.console;\n*/\n",
])
def test_an_import_that_is_not_compiled_gets_no_link(tmp_path, lines):
    other = "add_library(term)\ntarget_sources(term PUBLIC FILE_SET CXX_MODULES FILES term.cppm)\n"
    files = {**MODULES, "CMakeLists.txt": MODULES["CMakeLists.txt"] + other,
             "term.cppm": "export module win.console;\n", "main.cc": lines + MODULES["main.cc"]}
    patch = suggest_for_module(tmp_path, files, "clang")["patch"]
    assert "+target_link_libraries(app PRIVATE shapes)" in patch


LINK_LOG = (b"/usr/bin/ld: main.o: in function `main':\n"
            b"main.c:(.text+0x5): undefined reference to `spin'\n"
            b"make: *** [Makefile:2: app] Error 1\n")


@pytest.mark.parametrize("script", ["Makefile", "CMakeLists.txt"])
def test_who_gave_the_sources_is_not_asked_for_them(tmp_path, script):
    write_files(tmp_path, {script: "# Nothing yet.\n", "main.c": MAIN})
    shown = buildlens("analyze", "--source", tmp_path, input=LINK_LOG).stdout
    assert "undefined-symbol" in shown and "--source" not in shown


def test_code_is_fixed_in_a_project_without_cmake(tmp_path):
    write_files(tmp_path, {
        "Makefile": "app: main.cc\n",
        "main.cc": "struct Dial { int turn(); };\nint main() {\n  Dial dial();\n"
                   "  return dial.turn();\n}\n",
    })
    log = (b"main.cc:4:15: error: request for member 'turn' in 'dial', which is of non-class type "
           b"'Dial()'\nmake: *** [Makefile:2: app] Error 1\n")
    report = buildlens_json("analyze", "--source", tmp_path, input=log)
    assert "+  Dial dial{};" in report["patch"]
    assert "only the code was looked at" in report["notes"][0]
