"""What `fix` proves, and above all what it refuses to."""
import os
import time

import pytest

from support import buildlens, git, refusal, run
from support.proofs import LISTS, SOURCES, Sample, cures, given_fix

GENERATORS = pytest.mark.parametrize("generator", ["Ninja", "Unix Makefiles"])
LINK = "target_link_libraries(app PRIVATE util)"

# `core` needs `codec`, and only `app` shows it.
THROUGH_CORE = """\
add_library(codec STATIC codec.c)
add_library(core STATIC core.c)
add_executable(app main.c)
target_link_libraries(app PRIVATE core)
"""
CORE_FILES = {
    "core.c": "int decode(void);\nint core(void) { return decode(); }\nint spare;\n",
    "main.c": "int core(void);\nint main(void) { return core(); }\n",
}


def only_fix(report):
    [cause] = report["causes"]
    return cause["fixes"][0]


def test_a_green_tree_passes(tmp_path):
    report = Sample(tmp_path, LISTS.replace("PRIVATE util", "PRIVATE util codec")).fix()
    assert (report["status"], report["causes"]) == ("passed", [])
    assert "verdict" not in report and "patch" not in report


@GENERATORS
def test_the_proof_names_what_was_built(tmp_path, generator):
    sample = Sample(tmp_path, THROUGH_CORE + """\
add_executable(hidden EXCLUDE_FROM_ALL empty.c)
target_link_libraries(hidden PRIVATE core)
add_executable(compat_one EXCLUDE_FROM_ALL empty.c)
add_executable(compat_old EXCLUDE_FROM_ALL broken.c)
add_executable(bystander EXCLUDE_FROM_ALL broken.c)
add_custom_target(compat_format COMMAND false)
""", CORE_FILES, ["-DCMAKE_BUILD_TYPE=Debug"], generator)
    report = sample.fix("--reference", "compat_*")
    proof = only_fix(report)["proof"]
    assert report["verdict"] == "proven"
    assert (proof["configuration"], proof["rebuilt"]) == ("Debug", ["app"])
    assert sorted(proof["dependents"]) == ["core", "hidden"]
    assert (proof["reference"], proof["already_broken"]) == (["compat_one"], ["compat_old"])
    assert sample.mended_by(report)


def test_a_reference_pattern_without_a_target_is_named_and_proves_nothing(tmp_path):
    sample = Sample(tmp_path)
    report = sample.fix("--reference", "ap? gpu_*", "--apply", status=1)
    assert report["verdict"] == only_fix(report)["verdict"] == "unproven"
    assert "gpu_*" in report["why"] and "ap?" not in report["why"]
    assert git(sample.top, "status", "--porcelain") == ""


@GENERATORS
def test_a_cause_behind_another_is_proven_with_it(tmp_path, generator):
    sample = Sample(tmp_path, THROUGH_CORE.replace("PRIVATE core", "PRIVATE"), CORE_FILES,
                    generator=generator)
    report = sample.fix()
    first, second = report["causes"]
    assert (first["symbols"], second["symbols"]) == (["core"], ["decode"])
    assert second["fixes"][0]["after"] == [first["fingerprint"]]
    assert "after" not in first["fixes"][0]
    for cause in report["causes"]:
        assert cause["fixes"][0]["verdict"] == "proven"
        built = sample.mended_by(cause["fixes"][0])
        assert built == (cause is second)


def test_a_partly_cured_cause_goes_on(tmp_path):
    sample = Sample(tmp_path, LISTS.replace("PRIVATE util", "PRIVATE m"))
    report = sample.fix(*sample.patch("PRIVATE m", "PRIVATE m util"))
    assert [sorted(cause["symbols"]) for cause in report["causes"]] == [["decode", "helper"],
                                                                        ["decode"]]
    assert len({cause["fingerprint"] for cause in report["causes"]}) == 2
    assert report["verdict"] == "proven" and sample.mended_by(report)


@GENERATORS
def test_an_incurable_cause_is_listed_and_not_blamed(tmp_path, generator):
    report = Sample(tmp_path, LISTS + "add_executable(other broken.c)\n",
                    generator=generator).fix(status=1)
    causes = {cause["kind"]: cause for cause in report["causes"]}
    assert sorted(causes) == ["compile-error", "undefined-symbol"]
    fix = causes["undefined-symbol"]["fixes"][0]
    assert (fix["verdict"], fix["proof"]["already_broken"]) == ("proven", ["other"])
    assert report["verdict"] == "unproven"


def test_a_patch_whose_target_never_builds_is_not_proven(tmp_path):
    codec = "int nowhere(void);\nint decode(void) { return nowhere(); }\n"
    report = Sample(tmp_path, files={"codec.c": codec}).fix(status=1)
    first, second = report["causes"]
    assert first["fixes"][0]["verdict"] == report["verdict"] == "unproven"
    assert "app still does not build" in first["fixes"][0]["why"]
    assert second["symbols"] == ["nowhere"]


def test_a_reference_target_with_the_same_fault_is_mended_too(tmp_path):
    sample = Sample(tmp_path, LISTS + "add_executable(twin app.c)\n"
                    "target_link_libraries(twin PRIVATE util)\n")
    report = sample.fix("app", "--reference", "twin")
    assert report["verdict"] == "proven" and sample.mended_by(report)


def test_cmakes_answers_to_our_trace_options_are_not_shown(tmp_path):
    sample = Sample(tmp_path, built=False)
    lists = sample.source / "CMakeLists.txt"
    lists.write_text(lists.read_text() + "unclosed(\n")
    cause, = sample.fix(status=1)["causes"]
    assert "Parse error" in cause["excerpt"] and "trace" not in cause["excerpt"].lower()


# More of the project, a wrong patch, and the reason for which it must be refuted.
WRONG_PATCHES = {
    "changes-nothing": ("", LINK, LINK + " # hope", "app still fails in the same way"),
    "mixed-signatures": ("", LINK, LINK + "\ntarget_link_libraries(app codec)",
                         "does not configure"),
    "shared-cycle": ("add_library(a SHARED codec.c)\nadd_library(b SHARED util.c)\n"
                     "target_link_libraries(a PRIVATE b)\n",
                     LINK, LINK + "\ntarget_link_libraries(app PRIVATE a)\n"
                     "set_property(TARGET app PROPERTY LINK_LIBRARIES a util)\n"
                     "cmake_language(DEFER CALL target_link_libraries b PRIVATE a)",
                     "does not configure"),
    "export-set": ("install(TARGETS util EXPORT set)\ninstall(EXPORT set DESTINATION lib)\n",
                   LINK, LINK + "\ntarget_link_libraries(util PUBLIC codec)", "does not configure"),
    "imported-out-of-scope": ("add_subdirectory(vendor)\n", "PRIVATE util",
                              "PRIVATE util vendor::codec", "does not configure"),
    "interface-define": ("add_library(loud STATIC codec.c)\n"
                         "target_compile_definitions(loud INTERFACE main=1)\n",
                         LINK, LINK + "\ntarget_link_libraries(app PRIVATE loud)",
                         "app no longer compiles"),
    "ignores-symbols": ("", "PRIVATE util", "PRIVATE util -Wl,--unresolved-symbols=ignore-all",
                        "hides the error"),
    "flag-behind-a-target": ("add_library(lax INTERFACE)\n"
                             "target_link_options(lax INTERFACE LINKER:--noinhibit-exec)\n",
                             "PRIVATE util", "PRIVATE util lax", "error"),
    "links-with-holes": ("", "add_executable(app", "add_library(app SHARED", "another type"),
    "removes-the-target": ("", "add_executable(app app.c)\n" + LINK, "", "removes the target app"),
    "leaves-all": ("", "add_executable(app", "add_executable(app EXCLUDE_FROM_ALL", "out of `all`"),
    "breaks-a-target-outside-all": (
        "add_executable(tool EXCLUDE_FROM_ALL tool.c)\ntarget_link_libraries(tool PRIVATE util)\n",
        "STATIC util.c", "STATIC util.c codec.c)\n"
        "target_compile_definitions(util INTERFACE tool_value=1", "it breaks tool, which built"),
    "brings-a-broken-library": (
        "add_library(rotten STATIC EXCLUDE_FROM_ALL codec.c broken.c)\n"
        "add_executable(tool tool.c)\ntarget_link_libraries(tool PRIVATE util)\n",
        LINK, LINK + "\ntarget_link_libraries(util PUBLIC rotten)", "it breaks"),
    "names-a-missing-file": ("", "PRIVATE util", "PRIVATE util /nowhere/libcodec.a",
                             "does not start"),
}


@pytest.mark.parametrize("name", WRONG_PATCHES)
def test_a_wrong_patch_is_refuted_and_gives_way(tmp_path, name):
    more, old, new, why = WRONG_PATCHES[name]
    sample = Sample(tmp_path, LISTS + more, {
        "tool.c": "int tool_value;\nint main(void) { return tool_value; }\n",
        "vendor/CMakeLists.txt": "add_library(vendor::codec INTERFACE IMPORTED)\n"})
    report = sample.fix(*sample.patch(old, new))
    wrong = given_fix(report)
    assert wrong["verdict"] == "refuted" and why in wrong["why"] and "proof" not in wrong
    assert only_fix(report)["verdict"] == "proven" and sample.mended_by(report)


def test_make_flags_in_the_environment_hide_no_error(tmp_path):
    report = Sample(tmp_path, generator="Unix Makefiles").fix(env={**os.environ, "MAKEFLAGS": "i"})
    assert report["status"] == "failed" and cures(report)


def test_a_cache_entry_of_a_refuted_patch_does_not_help_the_next(tmp_path):
    sample = Sample(tmp_path, LISTS + "if(SHORTCUT)\n  message(FATAL_ERROR leaked)\nendif()\n")
    patch = sample.patch(LINK, LINK + '\nset(SHORTCUT ON CACHE BOOL "")')
    report = sample.fix("--in-place", *patch)
    assert given_fix(report)["verdict"] == "refuted" and cures(report)
    assert "SHORTCUT" not in (sample.build / "CMakeCache.txt").read_text()


@GENERATORS
def test_an_edited_header_is_proven_on_all_that_include_it(tmp_path, generator):
    sample = Sample(tmp_path, "add_executable(app app.c)\n"
                    "add_executable(far EXCLUDE_FROM_ALL far.c)\n", {
                        "api.h": "int decode(void);\n",
                        "inner/wrap.h": '#  include "../api.h"\n',
                        "app.c": '#include "api.h"\nint main(void) { return decode(); }\n',
                        "far.c": '#include "inner/wrap.h"\nint decode(void) { return 1; }\n'
                                 "int main(void) { return decode(); }\n"}, generator=generator)
    patch = sample.patch("int decode(void);", "static int decode(void) { return 0; }", "api.h")
    wrong = given_fix(sample.fix("--in-place", *patch, status=1))
    assert wrong["verdict"] == "refuted" and "it breaks far" in wrong["why"]
    assert not sample.builds(), "an object of the patched header was left looking current"


def test_a_failure_that_passes_by_itself_proves_nothing(tmp_path):
    sample = Sample(tmp_path, LISTS + """\
target_link_libraries(app PRIVATE ${CMAKE_BINARY_DIR}/late.ld)
file(WRITE ${CMAKE_BINARY_DIR}/late.ld "")
set_target_properties(app PROPERTIES RULE_LAUNCH_LINK "sh ${CMAKE_SOURCE_DIR}/flaky.sh")
""", {"flaky.sh": '"$@" || { echo "INPUT(libcodec.a)" > late.ld; exit 1; }\n'}, built=False)
    report = sample.fix(status=1)
    assert (report["status"], report["verdict"]) == ("failed", "unproven")
    assert "without a patch" in report["why"] and "patch" not in report


def test_a_file_made_by_a_refuted_patch_proves_nothing(tmp_path):
    sample = Sample(tmp_path, """\
add_library(codec STATIC EXCLUDE_FROM_ALL codec.c)
add_library(util STATIC util.c)
add_custom_target(table COMMAND touch table.h)
add_executable(app app.c)
add_executable(tool empty.c)
target_include_directories(app PRIVATE ${CMAKE_BINARY_DIR})
add_library(tables INTERFACE)
target_include_directories(tables INTERFACE tables)
""", {"app.c": '#include "table.h"\nint main(void) { return 0; }\n', "tables/table.h": "\n"})
    patch = sample.patch("tool empty.c)", "tool empty.c broken.c)\nadd_dependencies(app table)")
    report = sample.fix(*patch, status=1)
    assert given_fix(report)["verdict"] == "refuted"
    assert report["verdict"] == "unproven" and "went away without a patch" in report["why"]


@GENERATORS
def test_a_failure_without_a_message_is_not_clean(tmp_path, generator):
    report = Sample(tmp_path, "add_custom_target(quiet ALL COMMAND false)\n",
                    generator=generator).fix(status=1)
    assert (report["status"], report["verdict"]) == ("failed", "unproven") and report["causes"]


def test_a_tree_that_no_longer_configures_is_diagnosed(tmp_path):
    sample = Sample(tmp_path)
    with open(sample.source / "CMakeLists.txt", "a") as lists:
        lists.write("find_package(Absent REQUIRED)\n")
    report = sample.fix(status=1)
    assert (report["status"], report["verdict"]) == ("failed", "unproven")
    assert (report["causes"][0]["kind"], report["causes"][0]["subject"]) == ("package-not-found",
                                                                             "Absent")


def test_only_the_failing_configuration_shows_the_failure(tmp_path):
    in_debug = "target_link_libraries(app PRIVATE $<$<CONFIG:Debug>:codec>)\n"
    sample = Sample(tmp_path, LISTS + in_debug, generator="Ninja Multi-Config")
    report = sample.fix()
    assert report["status"] == "passed" and "only Debug was built" in report["notes"][-1]
    report = sample.fix("--config", "release")
    assert only_fix(report)["proof"]["configuration"] == "Release"
    assert sample.mended_by(report, "--config", "Release")


def test_progress_goes_to_standard_error(tmp_path):
    done = buildlens("fix", "-C", Sample(tmp_path).build, "--jobs", "1")
    assert "trying: " in done.stderr and "trying: " not in done.stdout
    assert "proven" in done.stdout and "buildlens fix --apply -C " in done.stdout


def test_bad_usage_gets_one_line(tmp_path):
    sample = Sample(tmp_path, built=False)
    run("cp", "-a", sample.build, tmp_path / "moved")
    (tmp_path / "stale.patch").write_text("--- a/app.c\n+++ b/app.c\n@@ -1 +1 @@\n-other\n+text\n")
    (tmp_path / "outside.patch").write_text("--- a/../x\n+++ b/../x\n@@ -1 +1 @@\n-a\n+b\n")
    tree = ("-C", sample.build)
    for arguments, said in [
        (("-C", tmp_path / "absent"), "no such folder"),
        (("-C", sample.source), "no CMakeCache.txt"),
        (("-C", tmp_path / "moved"), "moved or copied"),
        ((*tree, "--isolation", "jail"), "jail"),
        ((*tree, "--isolation", "copy", "--in-place"), "exclude each other"),
        ((*tree, "--timeout", "-1"), "--timeout"),
        ((*tree, "--config", "Release"), "no configuration"),
        ((*tree, "--wrapper", "cc_test"), "COMMAND:KEYWORD"),
        ((*tree, "--first-patch", tmp_path / "absent"), "not a file"),
        ((*tree, "--first-patch", tmp_path / "stale.patch"), "does not apply to app.c"),
        ((*tree, "--first-patch", tmp_path / "outside.patch"), "no text file of the project"),
        ((*tree, "--first-patch", sample.source / "app.c"), "no unified diff"),
    ]:
        assert said in refusal("fix", *arguments)


@GENERATORS
def test_an_unknown_target_is_bad_usage(tmp_path, generator):
    sample = Sample(tmp_path, generator=generator, built=False)
    done = buildlens("fix", "-C", sample.build, "ap", status=2)
    assert done.stdout == "" and done.stderr.endswith('no target "ap"\n')


@GENERATORS
def test_outputs_dated_in_the_future_are_not_trusted(tmp_path, generator):
    sample = Sample(tmp_path, LISTS + "add_executable(tool tool.c)\n", {
        "both.h": "\n", "tool.c": '#include "both.h"\nint main(void) { return 0; }\n'},
        generator=generator, built=False)
    assert sample.builds("--target", "tool")
    for output in (sample.build / "tool", *sample.build.rglob("tool.c.o")):
        os.utime(output, (time.time() + 3600,) * 2)
    option, patch = sample.patch("\n", "#error no\n", "both.h")
    header_part = patch.read_text()
    sample.patch("PRIVATE util", "PRIVATE util codec")
    patch.write_text(patch.read_text() + header_part)
    assert "it breaks tool" in given_fix(sample.fix("app", option, patch))["why"]


def test_a_candidate_that_leads_nowhere_gives_way(tmp_path):
    include = '#include "codec.h"\n'
    sample = Sample(tmp_path, LISTS + "add_library(hollow STATIC hollow.c)\n", {
        "codec.h": "int decode(void);\n",
        "app.c": include + "int main(void) { return decode(); }\n",
        "hollow.c": include + "int nowhere(void);\nint decode(void) { return nowhere(); }\n"})
    report = sample.fix(*sample.patch(LINK, LINK + "\ntarget_link_libraries(app PRIVATE hollow)"))
    assert given_fix(report)["verdict"] == "refuted" and "nowhere" in given_fix(report)["why"]
    assert only_fix(report)["verdict"] == "proven" and cures(report)


def test_a_dependent_that_fails_in_a_new_way_is_not_excused(tmp_path):
    sample = Sample(tmp_path, THROUGH_CORE + "add_executable(tool tool.c)\n"
                    "target_link_libraries(tool PRIVATE core)\n", {
                        **CORE_FILES,
                        "codec.c": "int decode(void) { return 0; }\nint limit = 1;\n",
                        "tool.c": CORE_FILES["main.c"] + "int limit = 2;\n"}, built=False)
    report = sample.fix("app", status=1)
    fix = report["causes"][0]["fixes"][0]
    assert fix["verdict"] == "unproven" and "tool still does not build" in fix["why"]
    assert report["causes"][1]["kind"] == "duplicate-symbol"


@GENERATORS
@pytest.mark.parametrize("rule", [
    "configure_file(app.c ${MADE} COPYONLY)",
    "add_custom_command(OUTPUT ${MADE} COMMAND cp ${CMAKE_SOURCE_DIR}/app.c ${MADE})",
    "configure_file(app.c first.c COPYONLY)\nadd_custom_target(refresh COMMAND cp first.c ${MADE})"
    "\nadd_dependencies(util refresh)"], ids=["cmake", "command", "target"])
def test_an_edit_of_a_generated_file_is_refuted(tmp_path, generator, rule):
    lists = LISTS.replace("app.c", "made.c") + "set(MADE ${CMAKE_SOURCE_DIR}/made.c)\n" + rule
    sample = Sample(tmp_path, lists + "\n", {"made.c": SOURCES["app.c"]}, generator=generator)
    report = sample.fix(*sample.patch("decode() + ", "", "made.c"))
    assert given_fix(report)["verdict"] == "refuted"
    assert "generates made.c" in given_fix(report)["why"] and cures(report)


def test_a_folder_is_no_target_for_make(tmp_path):
    sample = Sample(tmp_path, "add_subdirectory(tests)\n",
                    {"tests/CMakeLists.txt": "add_executable(one ../broken.c)\n"},
                    generator="Unix Makefiles", built=False)
    assert 'no target "tests"' in buildlens("fix", "-C", sample.build, "tests", status=2).stderr


def test_no_line_is_named_of_a_log_that_nobody_has(tmp_path):
    [cause] = Sample(tmp_path).fix()["causes"]
    assert cause["symbols"] and "log_line" not in cause


def test_a_patch_that_was_saved_with_crlf(tmp_path):
    sample = Sample(tmp_path)
    option, path = sample.patch("PRIVATE util", "PRIVATE util codec m")
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert "+target_link_libraries(app PRIVATE util codec m)\n" in sample.fix(option, path)["patch"]


@pytest.mark.parametrize("edited", ["app.c", "link.c"])
def test_an_edit_reaches_those_who_compile_the_file_through_a_link(tmp_path, edited):
    (tmp_path / "source").mkdir()
    (tmp_path / "source/link.c").symlink_to("app.c")
    sample = Sample(tmp_path, LISTS + "add_library(by_name OBJECT EXCLUDE_FROM_ALL app.c)\n"
                    "add_library(by_link OBJECT EXCLUDE_FROM_ALL link.c)\n",
                    {"codec.c": "int spare;\n"})
    report = sample.fix(*sample.patch("decode() + ", "", edited))
    assert sorted(given_fix(report)["proof"]["dependents"]) == ["by_link", "by_name"]
