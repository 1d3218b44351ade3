"""Broken CMake projects as data, and the check that buildlens mends each as a maintainer would.

A case is a file of sections. The first holds `key: value` lines; each other starts with a line
`=== path`. In a file, a line that starts with `[-]` is in the broken project only, and one that
starts with `[+]` in the mended one only. The patch has to turn the one into the other exactly. The
mended project is then built from nothing. A case without such lines must get no patch. The broken
project need not configure.

A line that starts with `[<]` or `[>]` gives the project an earlier commit. That has the `[<]` lines
and the unmarked ones. The commit that breaks the build takes out `[<]` and puts in `[>]`.

    about      what the case shows, for its reader
    reason     what a cause's `reason` must be
    says       text that the report must hold
    rejected   text that the reason for a rejected patch must hold
    run        programs of the mended build that must exit with 0
    also       other configurations that must still build, each as one word of CMake's arguments
    modes      `build` (buildlens fix), `source` (analyze --source), or both, the default
    configure  CMake's arguments
    target     what to build
    needs      programs or files without which the case is skipped
    line-ends  `crlf`
"""
import json
import os
import re
import shlex
import shutil

import pytest

from support import (PROGRAM, buildlens_json, commit_all, configure, failing_build, git, need, run,
                     run_cmake, snapshot, write_files)

KEYS = ("about", "reason", "says", "rejected", "run", "also", "modes", "configure", "target",
        "needs", "line-ends")
MODES = "build", "source"


def read_keys(head):
    """Refuses what it does not know, for a misspelt key would check nothing."""
    keys = {}
    for line in filter(None, head.splitlines()):
        key, _, value = line.partition(": ")
        if key not in KEYS:
            raise ValueError(f"unknown key '{key}'; the keys are {', '.join(KEYS)}")
        if key in keys:
            raise ValueError(f"'{key}' is set twice")
        if not value.strip():
            raise ValueError(f"'{key}' has no value")
        keys[key] = value

    if not set(keys.get("modes", "").split()) <= set(MODES):
        raise ValueError(f"unknown mode in '{keys['modes']}'")
    if keys.get("line-ends", "crlf") != "crlf":
        raise ValueError(f"unknown line ends '{keys['line-ends']}'")
    return keys


class Case:
    def __init__(self, text):
        head, *parts = re.split(r"^=== (.+)\n", text, flags=re.M)
        self.keys = read_keys(head)
        self.sections = dict(zip(parts[::2], parts[1::2]))

    def words(self, key, default=""):
        return shlex.split(self.keys.get(key, default))

    def files(self, kept, dropped):
        line_end = "\r\n" if self.keys.get("line-ends") == "crlf" else "\n"
        return {
            path: "".join((line[len("[-]"):] if line.startswith(kept) else line) + line_end
                          for line in text.splitlines() if not line.startswith(dropped))
            for path, text in self.sections.items()
        }

    @property
    def earlier(self):
        """None if the case has no history. A file without lines is not there yet."""
        if not re.search(r"^\[[<>]]", "".join(self.sections.values()), flags=re.M):
            return None
        files = self.files("[<]", ("[>]", "[-]", "[+]"))
        return {path: text for path, text in files.items() if text}

    @property
    def broken(self):
        return self.files(("[-]", "[>]"), ("[+]", "[<]"))

    @property
    def mended(self):
        return self.files(("[+]", "[>]"), ("[-]", "[<]"))


def cases_in(folder):
    """A pytest parameter for each *.case file in a folder."""
    return [pytest.param(path, id=path.stem) for path in sorted(folder.glob("*.case"))]


def first_failure(case, source, build):
    """The log of CMake's run if it refuses the project, and else of the build."""
    done = run_cmake(source, build, *case.words("configure"), check=False)
    if done.returncode:
        return done.stdout + done.stderr
    return failing_build(build, *case.words("target"))


def ask_for_fix(case, mode, source, build, log):
    if mode == "source":
        defines = [flag for flag in case.words("configure") if flag.startswith("-D")]
        return buildlens_json("analyze", "--source", source, *defines, input=log.encode())
    done = run(PROGRAM, "fix", "-C", build, *case.words("target"), "--format", "json", check=False)
    assert done.returncode == (0 if case.broken != case.mended else 1), done.stdout + done.stderr
    return json.loads(done.stdout)


def check_report(case, mode, report):
    shown = f"in {mode} mode: {json.dumps(report, indent=1)}"
    if "reason" in case.keys:
        assert case.keys["reason"] in [cause.get("reason") for cause in report["causes"]], shown
    assert case.keys.get("says", "") in json.dumps(report, indent=1), shown
    if "rejected" in case.keys:
        reasons = [one["why"] for cause in report["causes"] for one in cause.get("rejected", ())]
        assert any(case.keys["rejected"] in reason for reason in reasons), shown
    if case.broken == case.mended:
        assert not [fix for cause in report["causes"] for fix in cause.get("fixes", ())
                    if fix["verdict"] != "refuted"], shown
        assert "patch" not in report and report.get("verdict") != "proven", shown
    else:
        assert report.get("verdict") == ("proven" if mode == "build" else "unproven"), shown
        assert "patch" in report, shown


def build_from_nothing(case, source, build, *more_flags):
    shutil.rmtree(build)
    configure(source, build, *case.words("configure"), *more_flags)
    if "target" in case.keys:
        run("cmake", "--build", build, "--target", *case.words("target"))
    run("cmake", "--build", build)
    run("ninja", "-C", build, "-t", "missingdeps")


def check_patch(case, mode, patch, source, build):
    """The patch gives the mended project, and that works. The sources end as they were."""
    git(source, "apply", "-", input=patch.encode())
    patched = {path: (source / path).read_bytes().decode() for path in case.mended}
    assert patched == case.mended, f"in {mode} mode:\n{patch}"

    build_from_nothing(case, source, build)
    for program in case.words("run"):
        run(build / program)
    for flags in case.words("also"):
        build_from_nothing(case, source, build, *flags.split())
    git(source, "apply", "--reverse", "-", input=patch.encode())


def check_case(path, scratch):
    """Break the project once, ask in each mode, compare and rebuild. Gives the reports by mode."""
    case = Case(path.read_text())
    for needed in case.words("needs"):
        if not os.path.exists(needed):
            need(needed)
    if case.earlier:
        commit_all(write_files(scratch / "source", case.earlier), "Start")
    source, build = write_files(scratch / "source", case.broken), scratch / "build"
    commit_all(source, "Break the build")
    log = first_failure(case, source, build)

    before = snapshot(scratch)
    reports = {}
    for mode in case.words("modes") or MODES:
        reports[mode] = ask_for_fix(case, mode, source, build, log)
        assert snapshot(scratch) == before, f"{mode} mode changed a file"
        check_report(case, mode, reports[mode])

    patches = {report["patch"]: mode for mode, report in reports.items() if "patch" in report}
    for patch, mode in patches.items():
        check_patch(case, mode, patch, source, build)
    return reports
