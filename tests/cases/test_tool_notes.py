"""The notes and fix-its of real compilers and linkers, as data and in every format."""
import subprocess

import pytest

from support import buildlens, need
from support.logs import analyze
from support.schemas import valid_report

MISSPELT = "int counter;\nint next() { return countr + 1; }\n"


def output_of(folder, source, *command):
    need(command[0])
    (folder / "a.cc").write_text(source)
    done = subprocess.run([*command, "a.cc"], cwd=folder, stderr=subprocess.PIPE)
    assert done.returncode
    return done.stderr


def notes_of(log):
    return valid_report(analyze(log))["causes"][0].get("tool_notes", [])


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_a_fix_it_mends_the_line(tmp_path, compiler):
    log = output_of(tmp_path, MISSPELT, compiler, "-c", "-fdiagnostics-parseable-fixits")
    note = notes_of(log)[0]
    assert (note["suggestion"], note["error"]["line"]) == ("counter", 2)

    edit, = note["fix_its"]
    line = MISSPELT.splitlines()[edit["line"] - 1]
    mended = line[:edit["column"] - 1] + edit["text"] + line[edit["end_column"] - 1:]
    assert mended == "int next() { return counter + 1; }"


@pytest.mark.parametrize("form", ["text", "markdown", "github", "sarif", "json"])
def test_every_format_has_the_note(tmp_path, form):
    log = output_of(tmp_path, "#include <cstdio>\nstd::array<int, 2> pair;\n", "g++", "-c")
    assert notes_of(log)[0]["header"] == "<array>"
    shown = buildlens("analyze", "--format", form, input=log).stdout
    assert "did you forget to" in " ".join(shown.split())


def test_a_drawn_fix_it_is_a_suggestion(tmp_path):
    log = output_of(tmp_path, "void f(int &n) {\n  n = 1\n  n = 2;\n}\n", "g++", "-c")
    assert [note["suggestion"] for note in notes_of(log)] == [";"]


def test_the_notes_of_a_warning_and_boilerplate_are_left_out():
    assert notes_of("a.c:2:3: error: 'n' undeclared (first use in this function)\n"
                    "a.c:2:3: note: each undeclared identifier is reported only once for each\n"
                    "a.c:5:1: warning: 'old' is deprecated\n"
                    "a.h:1:5: note: declared here\n"
                    'fix-it:"a.c":{5:1-5:4}:"young"\n') == []


def test_lld_knows_a_similar_symbol(tmp_path):
    need("ld.lld")
    source = "int tally(long) { return 0; }\nint tally(int);\nint main() { return tally(1); }\n"
    log = output_of(tmp_path, source, "g++", "-fuse-ld=lld")
    assert notes_of(log)[0]["suggestion"] == "tally(long)"


def test_the_notes_of_microsoft():
    note, = notes_of("a.cpp(4,9): error C2039: 'size': is not a member of 'Dial'\n"
                     "C:\\w\\dial.h(2,7): message : see declaration of 'Dial'\n")
    assert note["site"] == {"file": "C:/w/dial.h", "line": 2, "column": 7,
                            "message": "see declaration of 'Dial'"}
    note, = notes_of('a.obj : error LNK2019: unresolved external symbol turn\n'
                     "  Hint on symbols that are defined and could potentially match:\n"
                     '    "void __cdecl turn(void)" (?turn@@YAXXZ)\n')
    assert note["suggestion"] == "void __cdecl turn(void)"
