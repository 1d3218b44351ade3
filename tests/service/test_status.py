"""The one answer to "is it green, and whose fault is it?", as each of its readers gives it."""
import datetime
import shutil
import time

import pytest

from support import buildlens, buildlens_json, git, refusal
from support.repository import Watched
from support.service import Service, link_log, wait_for

DECODE, LISTEN = "codec::decode(int)", "net::listen()"
FLAKY_TEST = (b"1/1 Test #1: timing ...........***Failed    0.01 sec\n"
              b"The following tests FAILED:\n\t  1 - timing (Failed)\nErrors while running CTest\n")


@pytest.fixture
def watched(tmp_path):
    with Watched.start(tmp_path) as watched:
        yield watched


def lacking(*symbols):
    line = b"main.cc:(.text+0x9): undefined reference to `%s'\n"
    return link_log().replace(line % DECODE.encode(),
                              b"".join(line % symbol.encode() for symbol in symbols))


def fail_with(watched, name, log, **arguments):
    arguments = {"job": "linux-debug", "branch": "main", "status": "failed", **arguments}
    return watched.service.upload(log, commit=watched.repository.hashes[name], **arguments)["id"]


def state(watched, **arguments):
    status = watched.view("status", **arguments)
    if not arguments:
        overview = watched.view("overview")
        assert (overview["state"], overview["waiting"]) == (status["state"], status["waiting"])
    return status["state"], status["waiting"]


def blames(watched, **arguments):
    names = {value: name for name, value in watched.repository.hashes.items()}
    return [(part.get("symbols"), part.get("blame"), names.get(part.get("since")))
            for part in watched.view("status", **arguments)["open"]]


def start_pull(watched, *names):
    watched.service.wait_idle()  # a fetch takes the checked-out branch for the main one
    watched.repository.switch("-c", "topic")
    watched.line(*names)
    watched.repository.switch("main")
    return {"pull": 7, "branch": "topic", "event": "pull"}


def test_green_needs_every_job_at_the_head(watched):
    watched.line("a")
    for job in ("linux", "mac"):
        watched.send("a", "ok", job=job)
    assert state(watched) == ("passing", [])

    watched.line("b")
    watched.send("b", "ok", job="linux")
    assert state(watched) == ("waiting", ["mac"])
    watched.send("b", "?", job="mac")
    assert state(watched) == ("waiting", ["mac"])
    watched.send("b", "ok", job="mac")
    assert state(watched) == ("passing", [])
    assert state(watched, branch="nowhere") == ("unknown", [])


def test_a_head_that_no_job_has_finished(watched):
    watched.line("a", "b")
    watched.send("a", "ok")
    assert state(watched) == ("waiting", ["linux-debug"])
    assert watched.view("status")["unbuilt_head"] == watched.repository.hashes["b"]


def test_the_first_step_of_a_job_is_not_its_pass(watched):
    for name in "ab":
        watched.line(name)
        watched.send(name, "ok", attempt=name, step="configure")
        assert name == "a" or state(watched) == ("waiting", ["linux-debug"])
        watched.send(name, "ok", attempt=name, step="build")
        assert state(watched) == ("passing", [])


@pytest.mark.parametrize("step, expected", [("build", "waiting"), ("link", "failing")])
def test_a_rerun_of_a_pass_reopens_no_older_failure(watched, step, expected):
    watched.line("a", "b")
    watched.send("a", "A", attempt="1", step="build")
    watched.send("b", "ok", attempt="2", step="build")
    assert state(watched) == ("passing", [])

    watched.service.upload(b"", commit=watched.repository.hashes["b"], job="linux-debug",
                           branch="main", attempt="3", step=step, step_key="k", started="true")
    assert state(watched) == (expected, ["linux-debug"])


@pytest.mark.parametrize("is_built_again", (True, False))
def test_main_is_pushed_back_to_a_broken_commit(watched, is_built_again):
    watched.line("a", "b")
    watched.send("a", "A")
    watched.send("b", "ok")
    assert state(watched)[0] == "passing"

    git(watched.repository.folder, "reset", "--hard", "HEAD~")
    if is_built_again:
        watched.send("a", "A")
    wait_for(lambda: watched.view("status")["state"] == "failing")
    assert watched.view("overview")["head"]["subject"] == "a"


def test_a_dropped_commit_takes_its_failure_along(watched):
    watched.line("a", "b")
    watched.send("a", "ok")
    watched.send("b", "A")
    watched.service.wait_idle()
    git(watched.repository.folder, "reset", "--hard", "HEAD~")
    watched.send("a", "ok")
    assert state(watched) == ("passing", []) and watched.rows() == ["a"]


def test_a_job_that_only_pull_requests_run_has_no_say_on_main(watched):
    watched.line("a", "b")
    watched.send("b", "A", job="lint", pull=7, branch="topic")
    watched.send("b", "ok")
    assert state(watched) == ("passing", []) and state(watched, pull=7)[0] == "failing"


def test_a_renamed_job_drops_out_and_a_nightly_one_stays(watched):
    for at in range(8):
        watched.line(f"c{at}")
        watched.send(f"c{at}", "A" if at < 3 else "ok", job="old" if at < 3 else "new")
        if at == 1:
            watched.send("c1", "B", job="nightly", event="schedule")
    assert [part["jobs"] for part in watched.view("status")["open"]] == [["nightly"]]

    server = "--server", watched.service.url, "--project", "widget"
    assert "no job" in refusal("status", *server, "--retire", "nihgtly")
    assert "passing: widget" in buildlens("status", *server, "--retire", "nightly").stdout
    watched.send("c7", "B", job="nightly", event="schedule")
    assert state(watched)[0] == "failing"


def test_an_allowed_failure_does_not_count(watched):
    watched.line("a")
    watched.send("a", "ok")
    watched.send("a", "A", job="experiment", allowed_failure="true")
    assert state(watched) == ("passing", [])


def test_a_pull_requests_own_break_stays_its_own(watched):
    watched.line("a")
    watched.send("a", "ok")
    pull = start_pull(watched, "p:main.cc", "q")
    watched.send("p", "A", **pull)
    summary = watched.history(watched.send("q", "A", **pull))["summary"]
    assert "new in this pull request" in summary and "(buildlens tests)" in summary
    assert blames(watched, pull=7) == [([DECODE], "this-change", "p")]


def test_a_test_that_is_flaky_on_main_has_no_suspect(watched):
    watched.line("a")
    fail_with(watched, "a", FLAKY_TEST)
    watched.send("a", "ok")
    history = watched.history(fail_with(watched, "p", FLAKY_TEST, **start_pull(watched, "p")))
    assert "flaky on main" in history["summary"] and "suspect" not in history
    assert blames(watched, pull=7) == [(None, "flaky", None)]


def test_a_failure_from_a_base_that_is_fixed_since(watched):
    watched.line("a", "b")
    watched.send("a", "ok")
    watched.send("b", "A")
    pull = start_pull(watched, "p")
    failed = watched.send("p", "A", **pull)
    watched.service.wait_idle()

    watched.repository.clock = int(time.time()) + 60
    watched.line("c")
    watched.send("c", "ok")
    assert "from main, fixed there since: rebase" in watched.history(failed)["summary"]
    watched.send("p", "ok", **pull)
    assert watched.history(failed)["blame"] == "base"


def test_each_symbol_of_a_link_has_its_own_blame(watched):
    watched.line("a", "b")
    watched.send("a", "ok")
    watched.send("b", "A")
    fail_with(watched, "p", lacking(DECODE, LISTEN), **start_pull(watched, "p"))
    assert blames(watched, pull=7) == [([LISTEN], "this-change", "p"), ([DECODE], "base", "b")]


def test_a_link_that_gains_a_symbol_keeps_its_history(watched):
    watched.line("a", "b", "c")
    watched.send("a", "ok")
    watched.send("b", "A")
    fail_with(watched, "c", lacking(DECODE, LISTEN))
    assert blames(watched) == [([DECODE], None, "b"), ([LISTEN], None, "c")]

    watched.line("d")
    watched.send("d", "ok")
    assert watched.view("overview")["repairs"]["count"] == 1


def test_a_git_pull_is_not_blamed_for_what_it_merged(watched):
    watched.line("a")
    watched.send("a", "ok")
    start_pull(watched, "mine")
    watched.line("theirs:main.cc")
    watched.send("theirs", "A")
    watched.service.wait_idle()
    watched.repository.switch("topic")
    watched.repository.merge("pull", "main")
    git(watched.repository.folder, "branch", "-M", "main")
    story = watched.story(watched.send("pull", "A"))
    assert (story["first_bad"], story["suspect"]) == ("theirs", "theirs")


def test_of_two_commits_that_touch_the_same_file_neither_is_the_suspect(watched):
    watched.line("a", "b:main.cc", "c:main.cc")
    watched.send("a", "ok")
    assert "suspect" not in watched.story(watched.send("c", "A"))


def test_a_full_disk_does_not_hide_the_first_bad_commit(watched):
    watched.line("a", "b")
    watched.send("a", "ok")
    broken = watched.send("b", "A")
    watched.send("b", "disk")
    assert watched.view("grid")["rows"][0]["cells"][0]["build"] == broken
    assert blames(watched)[0] == ([DECODE], None, "b")


def test_a_mute_ends_with_its_cause(watched):
    watched.line("a")
    watched.send("a", "A")
    watched.send("a", "B", job="other")
    first, second = (part["fingerprint"] for part in watched.view("status")["open"])
    watched.service.request("PUT", f"/api/v1/projects/widget/causes/{first}/muted",
                            {"muted": True}, status=200)
    listed = [(part["fingerprint"], "muted" in part) for part in watched.view("status")["open"]]
    assert listed == [(second, False), (first, True)]

    watched.line("b", "c")
    for job in ("linux-debug", "other"):
        watched.send("b", "ok", job=job)
    watched.send("c", "A")
    watched.send("c", "B", job="other")
    assert ["muted" in part for part in watched.view("status")["open"]] == [False, False]


def test_a_late_build_takes_the_place_of_its_own_time(tmp_path):
    def at(hours):
        moment = datetime.datetime.now(datetime.timezone.utc) - datetime.timedelta(hours=hours)
        return moment.strftime("%Y-%m-%dT%H:%M:%SZ")

    with Service(tmp_path) as service:
        service.upload(b"", commit="2" * 40, branch="main", status="passed", job_time=at(1))
        service.upload(link_log(), commit="1" * 40, branch="main", job_time=at(2))
        assert service.get("/api/v1/projects/widget/status")["state"] == "passing"


def test_the_commands(watched):
    server = "--server", watched.service.url
    checkout = {"cwd": watched.repository.folder}
    watched.line("a", "b:main.cc")
    watched.send("a", "B", job="other")
    watched.send("a", "ok")
    watched.send("b", "ok", job="other")
    build = watched.send("b", "A")
    expected = watched.view("status")

    assert buildlens_json("status", *server, status=1, **checkout) == expected
    data = ("--data", watched.service.data)
    assert buildlens_json("status", *data, status=1, **checkout) == expected
    text = buildlens("status", *server, status=1, **checkout).stdout
    assert text.startswith("failing: widget, branch main") and "(buildlens tests)" in text
    assert f"next: buildlens show {build}" in text
    assert "not both" in refusal("status", *server, "--pull", "7", "--branch", "x", **checkout)
    assert "--project" in refusal("status", *server, cwd="/")

    still_open = buildlens_json("query", *server, "--open")["failures"]
    assert [failure["build"] for failure in still_open] == [build]
    assert DECODE in buildlens("show", *server, "--commit", "HEAD", **checkout).stdout
    assert LISTEN in buildlens("show", *server, "--commit", "HEAD~", **checkout).stdout

    watched.line("c")
    watched.send("c", "ok")
    watched.service.wait_idle()
    watched.send("c", "ok", job="other")
    watched.service.wait_idle()
    assert buildlens("status", *server, **checkout).stdout.startswith("passing")


@pytest.mark.parametrize("branch, pull", [("main", None), ("topic", None), ("topic", 7)])
def test_status_sees_a_push_that_nothing_has_built(watched, branch, pull):
    watched.line("a")
    watched.send("a", "ok")
    watched.service.wait_idle()
    place = {"branch": branch, "pull": pull} if pull else {"branch": branch}
    question = ("--pull", str(pull)) if pull else ("--branch", branch)

    def push(name):
        watched.repository.switch(branch)
        watched.line(name)
        watched.repository.switch("main")

    def ask(status):
        return buildlens_json("status", "--server", watched.service.url, "--project", "widget",
                              *question, status=status)

    git(watched.repository.folder, "branch", "topic")
    push("b")
    watched.send("b", "ok", **place)
    watched.service.wait_idle()
    assert "stale" not in ask(0)

    push("c")
    assert ask(1)["unbuilt_head"] == watched.repository.hashes["c"]
    watched.send("c", "ok", **place)
    watched.service.wait_idle()
    assert ask(0)["commit"] == watched.repository.hashes["c"]


def test_status_tells_of_a_repository_that_does_not_answer(watched, tmp_path):
    watched.line("a")
    watched.send("a", "ok")
    watched.service.wait_idle()
    watched.repository.folder.rename(tmp_path / "gone")
    time.sleep(1)  # answers are timed in seconds
    done = buildlens("status", "--server", watched.service.url, "--project", "widget")
    assert "the head may have moved" in done.stdout
    assert "stale" not in watched.view("status")


def test_status_makes_a_lost_mirror_again(watched):
    watched.line("a")
    watched.send("a", "ok")
    watched.service.wait_idle()
    shutil.rmtree(watched.service.data / "mirrors")
    watched.line("b")
    assert watched.view("status", fresh="true")["unbuilt_head"] == watched.repository.hashes["b"]
