"""`verify` on patches as people and programs write them."""
import json

import pytest

from support import buildlens, commit_all, git, refusal, write_files
from support.proofs import HEAD, LISTS, SOURCES, Sample, cures, state_of

LINKED = LISTS.replace("PRIVATE util", "PRIVATE util codec")


def diff_of(sample, files, *command, keep=False):
    """git's diff for writing `files`, where None deletes one."""
    for name in [name for name, text in files.items() if text is None]:
        (sample.top / name).unlink()
    write_files(sample.top, {name: text for name, text in files.items() if text is not None})
    commit_all(sample.top, "Mend the build\n\n- one\n- two")
    patch = git(sample.top, *(command or ("diff", "-M", "HEAD~"))) + "\n"
    if not keep:
        git(sample.top, "reset", "-q", "--hard", "HEAD~")
    return patch.encode()


def verify(sample, patch, *arguments, status=0):
    done = buildlens("verify", "-", "-C", sample.build, "--format", "json", *arguments,
                     input=patch, status=status)
    return json.loads(done.stdout)


def lists(text):
    return {"CMakeLists.txt": HEAD + text}


FORMS = {
    "format-patch": (("format-patch", "--stdout", "-1"), lambda patch: patch),
    "no-prefix-and-no-last-line-feed": (("diff", "--no-prefix", "HEAD~"), bytes.rstrip),
    "crlf": ((), lambda patch: b"\xef\xbb\xbf" + patch.replace(b"\n", b"\r\n")),
    "powershell": ((), lambda patch: patch.decode().replace("\n", "\r\n").encode("utf-16")),
    "in-a-chat": ((), lambda patch: b"Try this:\n```diff\n" + patch + b"```\n- links codec\n"),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_cure_is_proven_however_it_was_saved(tmp_path, form):
    command, save = FORMS[form]
    sample = Sample(tmp_path)
    path = tmp_path / "fix.patch"
    path.write_bytes(save(diff_of(sample, lists(LINKED), *command)))
    report = json.loads(buildlens("verify", path, "-C", sample.build, "--format", "json").stdout)
    [fix] = report["causes"][0]["fixes"]
    assert (fix["verdict"], fix["proof"]["rebuilt"]) == ("proven", ["app"])
    assert sample.mended_by(report)


@pytest.mark.parametrize("where", [(), ("--in-place",)], ids=["isolated", "in-place"])
def test_files_may_come_go_and_move(tmp_path, where):
    sample = Sample(tmp_path, LISTS.replace("util.c", "util.c\n  old.c"), {"old.c": "int old;\n"})
    patch = diff_of(sample, {
        **lists(LISTS.replace("util.c", "util.c\n  lib/moved.c lib/new.c")),
        "old.c": None, "lib/moved.c": "int old;\n", "lib/new.c": SOURCES["codec.c"] + "int n;\n",
        "codec.c": "int spare;\n",
        "lib/empty.h": "", "broken.c": None})
    assert b"rename from old.c" in patch
    before = {path: state[::2] for path, state in state_of(sample.top).items()}
    report = verify(sample, patch, *where)
    assert {path: state[::2] for path, state in state_of(sample.top).items()} == before
    assert sample.mended_by(report)
    assert (sample.top / "lib/empty.h").exists() and not (sample.top / "broken.c").exists()


def test_a_patch_that_the_sources_have_already(tmp_path):
    sample = Sample(tmp_path)
    more = LISTS + "target_link_libraries(app PRIVATE codec)\n"
    report = verify(sample, diff_of(sample, lists(more), keep=True))
    assert report["causes"][0]["symbols"] == ["decode"]
    assert "have the patch already" in report["notes"][-1]


SUITE = """\
enable_testing()
add_executable(suite empty.c case.c)
add_test(NAME suite COMMAND suite)
add_executable(strict strict.c)
target_compile_options(strict PRIVATE -Wall -Werror)
"""
SUITE_FILES = {"case.c": "int decode(void);\nint check(void) { return decode(); }\n",
               "strict.c": "int main(void) { int unused; return 0; }\n"}
CURED = SUITE + "target_link_libraries(suite PRIVATE codec)\n"
# The target that is asked for, its new text, other files, and why that is no cure.
EVASIONS = {
    "target": ("all", "add_executable(strict empty.c)\n", {}, "removes the target suite"),
    "source": ("suite", SUITE.replace(" case.c", ""), {}, "takes case.c out of suite"),
    "stub": ("suite", SUITE.replace("case.c", "stub.c"), {"case.c": None, "stub.c": "int s;\n"},
             "takes case.c out of suite"),
    "header-only": ("suite", SUITE + "set_source_files_properties(case.c PROPERTIES "
                    "HEADER_FILE_ONLY ON)\n", {}, "takes case.c out of suite"),
    "emptied": ("suite", SUITE, {"case.c": "\n"}, "empties case.c"),
    "test": ("suite", CURED.replace("add_test", "# add_test"), {}, "the test suite"),
    "disabled": ("suite", CURED + "set_tests_properties(suite PROPERTIES DISABLED ON)\n", {},
                 "the test suite"),
    "other-target-left-out": ("all", CURED.replace("(strict s", "(strict EXCLUDE_FROM_ALL s"), {},
                              "takes strict out of `all`"),
    "warning": ("strict", SUITE.replace(" -Werror", ""), {}, "overlook errors (drops -Werror)"),
}


@pytest.mark.parametrize("name", EVASIONS)
def test_asking_less_of_the_build_is_no_cure(tmp_path, name):
    target, text, files, why = EVASIONS[name]
    sample = Sample(tmp_path, LINKED + SUITE, SUITE_FILES, built=False)
    report = verify(sample, diff_of(sample, {**lists(LINKED + text), **files}), target, status=1)
    assert report["verdict"] == "refuted" and why in report["why"] and "patch" not in report


def with_app(old, new):
    return {"app.c": SOURCES["app.c"].replace(old, new)}


STUB = "int decode(void) { return 1; }\n"
# Each makes `app` link, and leaves it without codec.c.
BYPASSES = {
    "stub": {"util.c": SOURCES["util.c"] + STUB},
    "static-stub": with_app("int decode(void);\n", "static " + STUB),
    "stub-in-a-new-file": {**lists(LISTS.replace("app.c", "app.c stub.c")), "stub.c": STUB},
    "stub-and-a-remark": {"util.c": SOURCES["util.c"] + STUB,
                          "codec.c": SOURCES["codec.c"] + "/* See util.c. */\n"},
    "stub-and-a-link": {"util.c": SOURCES["util.c"] + STUB,
                        **lists(LISTS + "target_link_libraries(app PRIVATE m)\n")},
    "stub-and-the-right-link": {"util.c": SOURCES["util.c"] + STUB, **lists(LINKED)},
    "macro": with_app("int decode(void);", "#define decode() 0"),
    "definition": lists(LISTS + "target_compile_definitions(app PRIVATE decode=helper)\n"),
    "call-in-a-comment": with_app("decode() +", "/* decode() + */"),
    "no-link-at-all": lists(LISTS + "set_property(TARGET app PROPERTY RULE_LAUNCH_LINK true)\n"),
}


@pytest.mark.parametrize("name", BYPASSES)
def test_doing_without_the_projects_definition_is_not_proven(tmp_path, name):
    sample = Sample(tmp_path)
    report = verify(sample, diff_of(sample, BYPASSES[name]), status=1)
    assert report["verdict"] == report["causes"][0]["fixes"][0]["verdict"] == "unproven"
    assert "the decode that codec.c defines" in report["why"] and "to codec" in report["why"]


READS_LIMIT = {"app.c": '#include "limit.h"\nint main(void) { return LIMIT; }\n'}
LIMIT = "#define LIMIT 3\n"


@pytest.mark.parametrize("more, files", [
    ("target_include_directories(codec PUBLIC include)\n", {"include/limit.h": LIMIT}),
    ("configure_file(limit.h.in gen/limit.h)\n"
     "target_include_directories(codec PUBLIC ${CMAKE_BINARY_DIR}/gen)\n", {"limit.h.in": LIMIT}),
], ids=["in-another-folder", "generated"])
def test_a_second_header_of_the_name_is_not_proven(tmp_path, more, files):
    sample = Sample(tmp_path, LISTS + more, {**READS_LIMIT, **files})
    report = verify(sample, diff_of(sample, {"limit.h": "#define LIMIT 0\n"}), status=1)
    assert report["verdict"] == "unproven" and "adds limit.h in place of" in report["why"]


def test_a_remark_in_the_first_header_does_not_excuse_a_second(tmp_path):
    sample = Sample(tmp_path, files={**READS_LIMIT, "include/limit.h": LIMIT})
    patch = diff_of(sample, {"limit.h": LIMIT, "include/limit.h": LIMIT + "/* Copied. */\n"})
    assert "adds limit.h in place of" in verify(sample, patch, status=1)["why"]


@pytest.mark.parametrize("there", [{}, {"include/limit.h": LIMIT}], ids=["new", "moved"])
def test_a_header_may_be_written_or_moved(tmp_path, there):
    sample = Sample(tmp_path, files={**READS_LIMIT, **there})
    patch = diff_of(sample, {"limit.h": LIMIT, **dict.fromkeys(there)})
    assert verify(sample, patch)["verdict"] == "proven"


def test_fix_goes_on_past_a_first_patch_that_is_a_stub(tmp_path):
    sample = Sample(tmp_path)
    assert cures(sample.fix(*sample.patch("int decode(void);\n", STUB, "app.c")))


WEAK = "int decode(void) __attribute__((weak));"
# For a project that does not define `decode`: the patch, and why it is not proven.
FOR_NEVER_DEFINED = {
    "body": ({"util.c": SOURCES["util.c"] + STUB}, None),
    "call-removed": (with_app("decode() + ", ""), None),
    "weak-default": ({"util.c": SOURCES["util.c"] + WEAK + "\n" + STUB}, None),
    "weak-and-asked-for": ({"app.c": WEAK + "\nint main(void) { return decode ? decode() : 0; }\n"},
                           None),
    "weak": (with_app("int decode(void);", WEAK), "makes decode weak"),
    "pragma": (with_app("int helper", "#pragma weak decode\nint helper"), "makes decode weak"),
    "if-0": (with_app("decode() +", "\n#if 0\ndecode() +\n#endif\n"), "`#if 0` hides the error"),
}


@pytest.mark.parametrize("name", FOR_NEVER_DEFINED)
def test_a_function_that_nothing_defines(tmp_path, name):
    files, why = FOR_NEVER_DEFINED[name]
    sample = Sample(tmp_path, files={"codec.c": "int spare;\n"})
    report = verify(sample, diff_of(sample, files), status=1 if why else 0)
    assert why in report["why"] if why else report["verdict"] == "proven"


def test_a_test_may_get_a_double_of_its_own(tmp_path):
    sample = Sample(tmp_path, LINKED + SUITE, SUITE_FILES, built=False)
    patch = diff_of(sample, {"case.c": SUITE_FILES["case.c"] + STUB})
    assert verify(sample, patch, "suite")["verdict"] == "proven"


def test_a_stub_in_a_new_file_of_the_product_is_no_double(tmp_path):
    text = LINKED + SUITE + "target_link_libraries(suite PRIVATE util)\n"
    sample = Sample(tmp_path, text, SUITE_FILES, built=False)
    patch = diff_of(sample, {**lists(text.replace("util.c", "util.c stub.c")), "stub.c": STUB})
    assert verify(sample, patch, "suite", status=1)["verdict"] == "unproven"


UNLISTED = LISTS.replace("add_library(codec STATIC codec.c)\n", "")


def test_a_double_does_not_make_up_for_a_source_that_nothing_compiles(tmp_path):
    sample = Sample(tmp_path, UNLISTED + SUITE, SUITE_FILES, built=False)
    patch = diff_of(sample, {"case.c": SUITE_FILES["case.c"] + STUB})
    assert "that codec.c defines" in verify(sample, patch, "suite", status=1)["why"]


@pytest.mark.parametrize("text, files", [
    (UNLISTED, {"util.c": SOURCES["util.c"] + '#include "codec.c"\n'}),
    (LISTS, {"util.c": SOURCES["util.c"] + SOURCES["codec.c"], "codec.c": "int spare;\n"}),
    (LISTS, {**lists(LINKED), **with_app("int decode(void);\n", '#include "codec.h"\n'),
             "codec.h": "int decode(void);\n"}),
], ids=["included", "moved", "linked-and-declared"])
def test_an_edit_of_code_may_bring_the_projects_definition(tmp_path, text, files):
    sample = Sample(tmp_path, text)
    assert verify(sample, diff_of(sample, files))["verdict"] == "proven"


def test_a_link_may_come_with_the_body_of_another_function(tmp_path):
    app = "int extra(void);\n" + SOURCES["app.c"].replace("decode() +", "decode() + extra() +")
    sample = Sample(tmp_path, files={"app.c": app})
    body = {"util.c": SOURCES["util.c"] + "int extra(void) { return 0; }\n"}
    assert verify(sample, diff_of(sample, {**lists(LINKED), **body}))["verdict"] == "proven"


def test_a_port_may_add_its_own_definition(tmp_path):
    text = LISTS.replace("add_library(codec STATIC codec.c)\n", "")
    text += "if(WIN32)\n  target_sources(util PRIVATE codec.c)\nendif()\n"
    sample = Sample(tmp_path, text, {"codec.c": "#include <windows.h>\n" + SOURCES["codec.c"]})
    ported = text.replace("endif", "else()\n  target_sources(util PRIVATE posix.c)\nendif")
    patch = diff_of(sample, {**lists(ported), "posix.c": STUB})
    assert verify(sample, patch)["verdict"] == "proven"


def test_a_patch_for_the_second_cause_is_not_held_against_the_first(tmp_path):
    sample = Sample(tmp_path, LINKED + SUITE, SUITE_FILES, built=False)
    for patch, kind in [(lists(LINKED + CURED), "undefined-symbol"),
                        ({"strict.c": SOURCES["empty.c"]}, "warning-as-error")]:
        report = verify(sample, diff_of(sample, patch), status=1)
        assert report["verdict"] == "unproven" and "does not cure everything" in report["why"]
        assert [(cause["kind"], cause["fixes"][0]["verdict"]) for cause in report["causes"]
                if "fixes" in cause] == [(kind, "proven")]


def test_against_a_tree_that_builds_nothing_may_break(tmp_path):
    sample = Sample(tmp_path, LINKED)
    report = verify(sample, diff_of(sample, {"util.c": SOURCES["util.c"] + "int more;\n"}))
    assert (report["status"], report["verdict"]) == ("passed", "proven")
    assert "util and app" in report["notes"][-1] or "app and util" in report["notes"][-1]

    for files, why in [(lists(LISTS), "it breaks app"),
                       (lists(LINKED + "add_executable(new broken.c)\n"), "new does not build")]:
        report = verify(sample, diff_of(sample, files), status=1)
        assert report["verdict"] == "refuted" and why in report["why"]


def test_a_cure_for_a_project_that_does_not_configure(tmp_path):
    sample = Sample(tmp_path, LINKED + "add_executable(tool empty.c)\n")
    write_files(sample.top, lists(LINKED + "add_executable(tool emtpy.c)\n"))
    commit_all(sample.top, "Misspell a source")
    report = verify(sample, diff_of(sample, lists(LINKED + "add_executable(tool empty.c)\n")))
    assert report["causes"][0]["fixes"][0]["verdict"] == "proven"
    assert "removes the target tool" in verify(sample, diff_of(sample, lists(LINKED)),
                                               status=1)["why"]


def test_a_patch_that_cannot_be_judged_gets_one_line(tmp_path):
    sample = Sample(tmp_path, built=False)
    (sample.top / "out").symlink_to(tmp_path)
    new = "--- /dev/null\n+++ b/{}\n@@ -0,0 +1 @@\n+text\n"
    for patch, said in [
        ("", "no unified diff"),
        (new.format("../x"), "outside the project"),
        (new.format("out/x"), "outside the project"),
        (new.format(".git/hooks/x"), "outside the project"),
        (new.format("app.c"), "there already"),
        (new.format("x") + "+uncounted\n", "than its @@ line counts"),
        ("diff --git a/x b/x\nBinary files a/x and b/x differ\n", "binary file"),
        ("diff --git a/x b/x\nnew file mode 120000\n" + new.format("x"), "symbolic link"),
    ]:
        assert said in refusal("verify", "-", "-C", sample.build, input=patch.encode())
    assert "cannot open the patch" in refusal("verify", tmp_path / "absent", "-C", sample.build)


def test_a_library_may_not_link_its_own_facade(tmp_path):
    text = LISTS + "add_library(utils INTERFACE)\ntarget_link_libraries(utils INTERFACE util)\n"
    sample = Sample(tmp_path, text)
    harmful = text + "target_link_libraries(util PRIVATE utils codec)\n"
    report = verify(sample, diff_of(sample, lists(harmful)), status=1)
    assert "util would link itself" in json.dumps(report)
