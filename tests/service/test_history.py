"""History by git ancestry: what is new, where it began and ended, and whom it spares."""
import random

import pytest

from support import buildlens, buildlens_json, git
from support.repository import OUTCOMES, Repository, Watched, send_outcome


@pytest.fixture
def watched(tmp_path):
    with Watched.start(tmp_path) as watched:
        yield watched


# One job's outcomes along a, b, c...: "-" is not built, and "*" is the build that is asked about.
# Then the commit that touches main.cc, if any.
LINES = [
    ("ok A*", None, dict(standing="new", last_good="a", first_bad="b", suspect="b")),
    ("A*", None, dict(standing="unknown", first_bad="a")),
    ("A A*", None, dict(standing="ongoing", first_bad="a")),
    (
        "ok A A* ok",
        None,
        dict(
            standing="ongoing",
            last_good="a",
            first_bad="b",
            suspect="b",
            first_good="d",
            fixed_by="d",
        ),
    ),
    ("ok - - A*", "c", dict(standing="new", last_good="a", first_bad="d", suspect="c")),
    ("ok - - A*", None, dict(standing="new", last_good="a", first_bad="d")),
    ("A* - - ok", "c", dict(standing="unknown", first_bad="a", first_good="d", fixed_by="c")),
    ("ok A ? disk A*", None, dict(standing="ongoing", last_good="a", first_bad="b", suspect="b")),
    ("ok A* disk ?", None, dict(standing="new", last_good="a", first_bad="b", suspect="b")),
    ("ok A B A*", None, dict(standing="ongoing", last_good="a", first_bad="b", suspect="b")),
    ("B A* B", None, dict(standing="new", first_bad="b", suspect="b", gone="c")),
    ("ok A ok A*", None, dict(standing="new", last_good="c", first_bad="d", suspect="d")),
    ("ok disk*", None, dict(standing="machine")),
]


@pytest.mark.parametrize("outcomes, culprit, expected", LINES)
def test_a_line_of_commits_whose_builds_arrive_newest_first(watched, outcomes, culprit, expected):
    line = list(zip("abcdefg", outcomes.split()))
    watched.line(*(f"{name}:src/main.cc" if name == culprit else name for name, _ in line))
    builds = {
        outcome: watched.send(name, outcome.rstrip("*"))
        for name, outcome in reversed(line)
        if outcome != "-"
    }
    (asked,) = (build for outcome, build in builds.items() if "*" in outcome)
    assert watched.story(asked) == expected
    assert watched.history(asked)["order"] == "ancestry"


@pytest.mark.parametrize("seed", range(3))
def test_any_order_of_arrival_gives_what_a_plain_scan_gives(watched, seed):
    chance = random.Random(seed)
    outcomes = chance.choices(["ok", "A", "A", "?", "disk", "-"], k=24)
    names = [f"c{at}" for at in range(len(outcomes))]
    watched.line(*names)
    built = [at for at, outcome in enumerate(outcomes) if outcome != "-"]
    builds = {at: watched.send(names[at], outcomes[at]) for at in chance.sample(built, len(built))}

    for at in (at for at in built if outcomes[at] == "A"):
        good = [other for other in built if outcomes[other] == "ok"]
        before = max((other for other in good if other < at), default=-1)
        after = min((other for other in good if other > at), default=None)
        story = watched.story(builds[at])
        assert story["first_bad"] == names[outcomes.index("A", before + 1)]
        assert story.get("last_good") == (names[before] if before >= 0 else None)
        assert story.get("first_good") == (after and names[after])
    assert watched.rows() == names[::-1]


def test_the_suspect_names_the_files_that_tie_it_to_the_cause(watched):
    watched.line("a", "b:src/main.cc", "c:src/domain.cc", "d:CMakeLists.txt")
    watched.send("a", "ok")
    history = watched.history(watched.send("d", "A"))
    assert (history["suspect"]["subject"], history["suspect"]["files"]) == ("b", ["src/main.cc"])
    assert '"b", which touches src/main.cc.' in history["summary"]


def test_a_job_that_never_had_the_cause_says_nothing_of_it(watched):
    watched.line("a", "b", "c")
    watched.send("a", "A")
    watched.send("b", "ok", job="linux-release")
    assert watched.story(watched.send("c", "A")) == dict(standing="ongoing", first_bad="a")


def test_flaky_means_that_the_same_job_passed_on_the_same_code(watched):
    watched.line("a", "b")
    failed = watched.send("a", "A")
    watched.send("a", "ok", job="other")
    assert watched.story(failed)["standing"] == "unknown"
    watched.send("a", "ok")
    assert watched.story(failed) == dict(standing="flaky")
    assert watched.view("overview")["open"] == []
    assert watched.story(watched.send("b", "A"))["last_good"] == "a"


def test_failures_since_a_jobs_last_pass_on_the_commit_are_all_open(watched):
    watched.line("a")
    for outcome in ("ok", "A", "B"):
        watched.send("a", outcome)
    overview = watched.view("overview")
    assert [run["status"] for run in overview["jobs"]] == ["failed"]
    assert [each["history"]["standing"] for each in overview["open"]] == ["flaky"] * 2


@pytest.mark.parametrize(
    "failing, passing, only",
    [
        ("linux-debug win64-Debug", "linux-release", "Debug"),
        ("win64-debug windows-release", "ubuntu-debug", "Windows"),
        ("windows-debug", "windows-release linux-debug", "Windows Debug"),
        ("linux-debug", "linux-debug-2", None),
        ("linux-debug", "", None),
        ("twin", "other", None),
    ],
)
def test_what_tells_the_failing_jobs_from_the_passing(watched, failing, passing, only):
    watched.line("a")
    for job in passing.split():
        watched.send("a", "ok", job=job)
    build = [watched.send("a", "A", job=job) for job in failing.split()][0]
    jobs = watched.history(build)["jobs"]
    assert (jobs["failing"], jobs["passing"]) == (sorted(failing.split()), sorted(passing.split()))
    assert jobs.get("only") == only


def test_only_debug_still_holds_when_release_breaks_for_another_cause(watched):
    watched.line("a", "b")
    watched.send("a", "A")
    watched.send("a", "ok", job="linux-release")
    watched.send("b", "B", job="linux-release")
    assert watched.history(watched.send("b", "A"))["jobs"]["only"] == "Debug"


def fork_a_branch(watched):
    """main is a, b, c; topic is a, p, q."""
    watched.line("a")
    watched.repository.switch("-c", "topic")
    watched.line("p", "q")
    watched.repository.switch("main")
    watched.line("b", "c")


def test_a_branch_that_breaks_and_mends_itself_leaves_main_alone(watched):
    fork_a_branch(watched)
    watched.send("q", "ok", branch="topic")
    build = watched.send("p", "A", branch="topic")
    watched.send("a", "ok")
    assert watched.story(build) == dict(
        standing="new", last_good="a", first_bad="p", suspect="p", first_good="q", fixed_by="q"
    )
    assert watched.view("overview")["open"] == []
    assert watched.rows(branch="topic") == ["q", "p", "a"]


def test_a_branch_that_starts_from_a_broken_main(watched):
    fork_a_branch(watched)
    build = watched.send("q", "A", branch="topic")
    watched.send("a", "A")
    watched.send("b", "ok")
    assert watched.story(build) == dict(
        standing="on-base", first_bad="a", first_good="b", fixed_by="b"
    )


@pytest.mark.parametrize("way", ["merge", "test merge", "unknown test merge"])
def test_a_pull_request_that_takes_in_a_broken_main(watched, way):
    fork_a_branch(watched)
    watched.repository.switch(*(["topic"] if way == "merge" else ["-c", "trial"]))
    merge = watched.repository.merge("m", "main" if way == "merge" else "topic")
    watched.repository.switch("main")
    for name, outcome in dict(a="ok", b="A", c="A").items():
        watched.send(name, outcome)
    watched.send("q", "ok", branch="topic", built_commit=watched.repository.hashes["p"])
    build = watched.send(
        "m" if way == "merge" else "q",
        "A",
        branch="topic",
        pull=7,
        built_commit=merge if way == "test merge" else "",
    )
    assert watched.story(build) == dict(
        standing="on-base", last_good="a", first_bad="b", suspect="b"
    )


def test_a_pull_request_is_not_excused_by_what_it_later_did_to_main(watched):
    fork_a_branch(watched)
    watched.repository.merge("m", "topic")
    watched.send("a", "ok")
    watched.send("c", "ok")
    landed = watched.send("m", "A")
    assert watched.story(watched.send("q", "A", branch="topic", pull=7))["standing"] == "new"
    assert watched.story(landed) == dict(standing="new", last_good="c", first_bad="m", suspect="m")
    assert watched.rows() == ["m", "c", "b", "a"]


def test_a_forced_push_takes_commits_off_main(watched):
    watched.line("a", "b")
    watched.send("a", "ok")
    watched.send("b", "A")
    assert len(watched.view("overview")["open"]) == 1
    watched.repository.git("reset", "--hard", "HEAD~")
    watched.line("c")
    watched.send("c", "?")
    assert watched.rows() == ["c", "a"]
    watched.send("b", "A")
    assert watched.rows() == ["c", "a"]
    assert watched.view("overview")["open"] == []


def test_a_short_hash_is_the_same_commit(watched):
    watched.line("a")
    build = send_outcome(watched.service, watched.repository.hashes["a"][:8], "A")
    watched.send("a", "ok")
    assert watched.story(build) == dict(standing="flaky")


def test_a_commit_that_the_repository_lacks_still_shows_main_as_broken(watched):
    watched.line("a")
    watched.send("a", "ok")
    history = watched.history(send_outcome(watched.service, "f" * 40, "A"))
    assert (history["standing"], history["order"]) == ("new", "arrival")
    assert len(watched.view("overview")["open"]) == 1


def test_without_a_repository_it_goes_by_arrival_says_so_and_blames_nobody(watched):
    watched.line("a", "b", "c", "p")
    watched.send("a", "ok", project="bare", branch="develop")
    build = watched.send("b", "A", project="bare", branch="develop")
    on_branch = watched.send("p", "A", project="bare", branch="topic")
    watched.send("c", "ok", project="bare", branch="develop")
    assert watched.story(build) == dict(
        standing="new", last_good="a", first_bad="b", first_good="c"
    )
    assert watched.story(on_branch)["standing"] == "on-base"
    assert "order of arrival" in watched.history(build)["summary"]
    overview = watched.view("overview", project="bare")
    assert (overview["main_branch"], overview["order"]) == ("develop", "arrival")


def test_the_overview_has_what_is_open_worst_first_and_how_long_fixes_took(watched):
    watched.line("a", "b", "c", "d", "e")
    table = {"one": "B - ok A disk", "two": "ok ok ok ok A", "three": "ok ok ok B ?"}
    for job, outcomes in table.items():
        for name, outcome in zip("abcde", outcomes.split()):
            if outcome != "-":
                watched.send(name, outcome, job=job)
    overview = watched.view("overview")
    assert [
        (each["kind"], each["history"]["first_bad"]["subject"], "app" in each["title"])
        for each in overview["open"][:2]
    ] == [("undefined-symbol", "d", True), ("undefined-symbol", "d", False)]
    assert [each["kind"] for each in overview["open"][2:]] == ["disk-full"]
    assert [run["status"] for run in overview["jobs"]] == ["failed"] * 3
    assert (overview["repairs"]["count"], overview["repairs"]["median_seconds"]) == (1, 7200)
    assert {row["kind"]: sum(row["counts"]) for row in overview["trend"]["kinds"]} == {
        "undefined-symbol": 4,
        "disk-full": 1,
    }


def test_ingest_in_a_checkout_gives_show_the_same_history(tmp_path):
    repository = Repository(tmp_path / "widget")
    data = ("--data", tmp_path / "data")
    builds = {}
    for name in "abc":
        repository.commit(name, subject=f"{name} \x1b[31m")
    for name, outcome in dict(b="A", c="ok", a="ok").items():
        log, status = OUTCOMES[outcome]
        (tmp_path / "log").write_bytes(log)
        builds[name] = buildlens_json(
            "ingest",
            tmp_path / "log",
            *data,
            "--project",
            "widget",
            "--status",
            status,
            "--commit",
            repository.hashes[name],
            "--source",
            repository.folder,
        )["id"]
    shown = buildlens("show", builds["b"], *data).stdout
    assert f"New in {repository.hashes['b'][:7]}" in shown
    assert f"Fixed by {repository.hashes['c'][:7]}" in shown
    assert "\x1b" not in shown


def test_shallow_checkouts_join_up_and_admit_their_gaps(tmp_path):
    repository = Repository(tmp_path / "widget")
    data = ("--data", tmp_path / "data")

    def ingest(name, outcome, branch):
        repository.commit(name)
        checkout = tmp_path / name
        git(tmp_path, "init", checkout)
        git(checkout, "fetch", "--depth=1", repository.folder.as_uri())
        log, status = OUTCOMES[outcome]
        (checkout / "log").write_bytes(log)
        place = ("--project", "widget", "--commit", repository.hashes[name], "--branch", branch)
        build = buildlens_json("ingest", "log", *data, *place, "--status", status, cwd=checkout)
        return build["history"]

    ingest("p", "ok", "topic")
    assert ingest("a", "ok", "master")["main_branch"] == "master"
    (joined,) = ingest("b", "A", "master")["causes"].values()
    assert (joined["order"], joined["suspect"]["subject"]) == ("ancestry", "b")
    repository.commit("never built")
    (apart,) = ingest("c", "B", "master")["causes"].values()
    assert (apart["standing"], apart["order"], apart.get("suspect")) == ("new", "arrival", None)
