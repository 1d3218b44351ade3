"""tools/check-layers, with the project's own rules, on a tree that breaks one of them."""
import re
import sys

import pytest

from support import ROOT, run, write_files

pytestmark = pytest.mark.quick

RULES = (ROOT / "tools/layers.txt").read_text()
FOLDERS = " ".join(re.findall(r"^layer (.*)", RULES, flags=re.M)).split()
SOUND = {
    "tools/layers.txt": RULES,
    **{f"{folder}/part.h": "" for folder in FOLDERS},
    "src/base/part.h": "typedef struct { struct { int a; } inner; } Pair;\n"
                       "typedef struct Hidden Hidden;\ntypedef const char *(*Namer)(Pair *pair);\n"
                       "typedef void Taker(Pair *pair);\nenum Colour { RED };\n",
    "src/base/part.c": "typedef int Private;\n",
    "src/git/part.h": "/* typedef int Pair; */\nstruct Hidden { int a; };\ntypedef int Private;\n",
    "src/cmake/edit/edit.h": '#include "cmake/edit/part.h"\n#include <stdio.h>\n',
    "src/fix/suggest.c": '#include "cmake/eval/part.h"\n#include "fix/fixers/part.h"\n',
    "src/fix/fixers/one.c": '#include "cmake/edit/edit.h"\n#include "fix/part.h"\n',
}


def check(folder, changes):
    write_files(folder, {**SOUND, **changes})
    return run(sys.executable, ROOT / "tools/check-layers", folder, check=False)


def test_a_sound_tree_passes(tmp_path):
    done = check(tmp_path, {})
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize("path, text, expected", [
    ("src/base/a.c", '#include "git/part.h"', ":1: may not include src/git/part.h"),
    ("src/base/a.c", '\n# include "../git/part.h"', ":2: may not include src/git/part.h"),
    ("src/base/a.c", "#include <git/part.h>", "src/git comes after src/base"),
    ("src/store/a.c", '#include "daemon/part.h"', "daemon comes after src/store"),
    ("src/project/a.c", '#include "cmake/model/part.h"', "comes after src/project"),
    ("src/symbols/a.c", '#include "project/part.h"', "comes after src/symbols"),
    ("src/prove/build/a.c", '#include "prove/isolate/part.h"', "comes after src/prove/build"),
    ("src/fix/a.c", '#include "cmake/eval/part.h"', "deny src/fix/* src/cmake/*"),
    ("src/fix/locate/a.c", '#include "cmake/syntax/part.h"', "deny src/fix/* src/cmake/*"),
    ("src/check/a.c", '#include "cmake/edit/part.h"', "deny * src/cmake/edit/*"),
    ("src/fix/a.c", "CallText *call;", "may not say CallText"),
    ("src/new/a.c", "", "its folder is in no layer"),
    ("src/log/a.h", "typedef enum { ONE } Pair;", "defines Pair, as src/base/part.h does"),
    ("src/log/a.h", "typedef struct Hidden Hidden;", "defines Hidden"),
    ("daemon/a.h", "typedef int Namer[2];", "defines Namer"),
    ("src/log/a.h", "typedef bool (*Taker)(\n\tvoid);", "defines Taker"),
    ("src/log/a.h", "enum Colour { BLUE };", "defines enum Colour"),
    ("tools/layers.txt", RULES + "layer src/gone\n", "there is no folder src/gone"),
    ("tools/layers.txt", "forbid a b\n", ":1: this is no rule"),
], ids=lambda value: value[:30])
def test_a_violation_fails(tmp_path, path, text, expected):
    done = check(tmp_path, {path: text})
    assert done.returncode == 1 and expected in done.stderr and path in done.stderr
