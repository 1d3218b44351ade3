"""`fix-branch`: a patch arrives as a pull request, or as a review's suggestion."""
import re
import types

import pytest

from support import configure, failing_build, git, need, run, small_project
from support.forge_mocks import HOSTS, PROOF, HostingGitea, HostingGitHub, HostingGitLab, hosted
from support.service import link_log, wait_for
from support.small_project import ADDED_LINE, FILES, LISTS, MENDED

FIXING = "fix-branch = true\ncomment = true\n"
BREAK = {"CMakeLists.txt": LISTS}


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    need("cmake", "ninja", "cc")
    return small_project.real_log(tmp_path_factory.mktemp("ci"))


def break_outside_the_diff(team):
    """A pull request that begins to call `decode`, and leaves the CMakeLists.txt alone."""
    base = team.push("main", {**BREAK, "app.c": "int main(void) { return 0; }\n"})
    team.built(base)
    return team.push("topic", {"app.c": FILES["app.c"]}), team.forge.propose("topic")


def crash_at(team, pattern):
    """Kills the service when the forge has done what it asks, and before it hears so."""
    def crash(request):
        if re.search(pattern, request.path):
            team.forge.after_write = lambda request: None
            team.service.kill()
    team.forge.after_write = crash


def restart_after_crash(team):
    wait_for(lambda: not team.service.process)
    team.service.start().wait_idle()


@pytest.mark.slow
@pytest.mark.parametrize("provider", HOSTS)
def test_a_proven_patch_becomes_one_pull_request_against_the_broken_one(tmp_path, log, provider):
    with hosted(tmp_path, provider, FIXING + PROOF) as team:
        forge = team.forge
        head, pull = break_outside_the_diff(team)
        team.built(head, log, "topic", pull=pull.number)
        [fix] = forge.fixes()
        assert (fix.base, fix.state, forge.suggestions) == ("topic", "open", [])
        assert "**Proven:**" in fix.body and "codec" in fix.title
        assert git(forge.origin, "rev-parse", f"{fix.branch}^") == head == forge.branches()["topic"]
        commit = team.show(fix.branch)
        assert re.search(ADDED_LINE, commit)
        assert re.search(r"Cause: .*\n.*\n *Proven: .*app", commit)
        assert f"merge [its pull request]({forge.url}/pulls/2)" in forge.comments[0]["body"]

        team.built(head, log, "topic", job="linux-2", pull=pull.number)
        assert forge.fixes() == [fix] and fix.state == "open"

        merged = team.merge(fix)
        for job in ("linux", "linux-2"):
            team.built(merged, branch="topic", job=job, pull=pull.number)
        assert "green again" in forge.comments[0]["body"]
        assert set(forge.branches()) == {"main", "topic"} and fix.state == "merged"


@pytest.mark.slow
def test_later_commits_share_the_fix_until_the_fault_is_gone(tmp_path, log):
    with hosted(tmp_path, HostingGitHub, FIXING + PROOF) as team:
        team.built(team.start)
        first = team.built(team.push("main", BREAK), log)
        later = team.built(team.push("main", {"notes.txt": "more"}), log)
        [fix] = team.forge.fixes()
        assert (fix.base, fix.state) == ("main", "open")
        for build in (first, later):
            assert team.service.get(f"{build}/pull-request")["delivery"]["pull"] == fix.number

        # The fix's own build neither mends main, nor is a pull request's copy of the fault fixed.
        team.built(team.forge.branches()[fix.branch], branch=fix.branch, pull=fix.number)
        head, pull = team.push("topic", {"notes.txt": "other"}), team.forge.propose("topic")
        team.built(head, log, "topic", pull=pull.number)
        assert team.forge.fixes() == [fix] and fix.state == "open"
        assert "Already broken on main" in team.forge.comments[0]["body"]
        assert "Fixed by" not in str(team.service.get(later)["history"])

        team.built(team.push("main", {"app.c": "int main(void) { return 0; }\n"}))
        assert fix.state == "closed" and "the failure is gone" in fix.body
        assert fix.branch not in team.forge.branches()


@pytest.mark.slow
@pytest.mark.parametrize("provider, broken", [
    (HostingGitHub, LISTS), (HostingGitLab, LISTS),
    (HostingGitHub, LISTS.replace("target_link_libraries(app PRIVATE util)\n", "")),
    (HostingGitLab, LISTS.replace("target_link_libraries(app PRIVATE util)\n", "")),
], ids=["github-edit", "gitlab-edit", "github-insertion", "gitlab-insertion"])
def test_a_patch_inside_the_diff_is_suggested_once(tmp_path, log, provider, broken):
    with hosted(tmp_path, provider, FIXING + PROOF) as team:
        head = team.push("topic", {"CMakeLists.txt": broken})
        pull = team.forge.propose("topic")
        crash_at(team, "/(reviews|discussions)$")
        build = team.service.upload(log, commit=head, job="linux", pull=pull.number)
        restart_after_crash(team)

        [suggestion] = team.forge.suggestions
        lines = broken.splitlines(True)
        lines[suggestion.first - 1:suggestion.last] = [suggestion.text]
        patch = team.service.get(f"/api/v1/builds/{build['id']}")["report"]["patch"]
        git(team.checkout, "apply", input=patch.encode())
        assert "".join(lines) == (team.checkout / suggestion.path).read_text()
        assert set(team.forge.branches()) == {"main", "topic"}
        assert "the review below" in team.forge.comments[0]["body"]


@pytest.mark.slow
@pytest.mark.parametrize("reason", ["refused", "crlf"])
def test_what_cannot_be_suggested_becomes_a_pull_request(tmp_path, log, reason):
    ending = "\r\n" if reason == "crlf" else "\n"
    with hosted(tmp_path, HostingGitHub, FIXING + PROOF) as team:
        head = team.push("topic", {"CMakeLists.txt": LISTS.replace("\n", ending)})
        if reason == "refused":
            team.forge.routes.insert(0, ("POST", ".*/reviews", lambda request: (422, {})))
        team.built(head, log, "topic", pull=team.forge.propose("topic").number)
        [fix] = team.forge.fixes()
        text = team.show(f"{fix.branch}:CMakeLists.txt")
        assert not team.forge.suggestions and text.count(ending) == LISTS.count("\n")
        assert re.search(r"app PRIVATE (util codec|codec util)\)" + ending, text)


@pytest.mark.slow
@pytest.mark.parametrize("verdict", ["proven", "unproven"])
def test_the_service_pushes_its_own_patch_and_not_an_uploaded_one(tmp_path, log, verdict):
    with hosted(tmp_path, HostingGitea, FIXING + PROOF) as team:
        commit = team.push("main", BREAK)
        (team.checkout / "CMakeLists.txt").write_text(MENDED + "# planted\n")
        patch = git(team.checkout, "diff") + "\n"

        # The upload's report has to be there before the service has a proof of its own.
        hidden = team.forge.origin.rename(tmp_path / "hidden.git")
        build = team.service.upload(log, commit=commit, job="linux", branch="main")
        path, report = f"/api/v1/builds/{build['id']}", build["report"]
        report["causes"][0]["fixes"] = [{"summary": "link it", "patch": patch, "verdict": verdict}]
        report.update(patch=patch, verdict=verdict)
        team.service.request("PUT", f"{path}/report", report, status=200)
        hidden.rename(team.forge.origin)
        team.service.wait_idle()

        [fix] = team.forge.fixes()
        assert re.search(ADDED_LINE, team.show(fix.branch))
        assert "planted" not in team.show(fix.branch) and "**Proven:**" in fix.body


@pytest.mark.slow
def test_a_fix_is_closed_when_another_job_refutes_it(tmp_path, log):
    with hosted(tmp_path, HostingGitea, FIXING + PROOF) as team:
        commit = team.push("main", BREAK)
        team.built(commit, log)
        [fix] = team.forge.fixes()
        assert fix.state == "open"

        build = team.service.upload(log, commit=commit, job="windows", branch="main")
        team.service.wait_idle()
        path = f"/api/v1/builds/{build['id']}"
        report = {**team.service.get(path)["report"], "verdict": "refuted"}
        report["causes"][0]["fixes"][0].update(verdict="refuted", why="it breaks the viewer")
        team.service.request("PUT", f"{path}/report", report, status=200)
        team.service.wait_idle()
        assert team.forge.fixes() == [fix] and fix.state == "closed"


@pytest.mark.slow
def test_a_made_up_log_adds_nothing_to_what_is_pushed(tmp_path, log):
    files = {"CMakeLists.txt": LISTS + "add_executable(tool tool.c)\n",
             "tool.c": "int main(void) { return 0; }\n"}
    with hosted(tmp_path, HostingGitea, FIXING + PROOF) as team:
        commit = team.push("main", files)
        team.built(commit, log + log.replace(b"app", b"tool"))
        team.built(commit, log, job="linux-2")
        [fix] = team.forge.fixes()
        assert not re.search(r"(?m)^\+.*tool", team.show(fix.branch))


@pytest.mark.slow
def test_a_patch_that_a_proof_was_once_handed_is_not_pushed(tmp_path, log):
    with hosted(tmp_path, HostingGitea, "fix-branch = false\n" + PROOF) as team:
        commit = team.push("main", BREAK)
        team.built(commit, log)
        team.service.stop()
        config = tmp_path / "buildlens.ini"
        config.write_text(config.read_text().replace("fix-branch = false", "fix-branch = true"))
        team.service.start()

        build = team.built(commit, log, job="linux-2")
        assert team.service.get(build)["report"]["verdict"] == "proven" and not team.forge.fixes()
        team.service.request("POST", f"{build}/proof", status=202)
        team.service.wait_idle()
        assert len(team.forge.fixes()) == 1


@pytest.mark.parametrize("provider", HOSTS)
def test_a_user_may_ask_for_an_unproven_patch_and_a_crash_makes_no_second(tmp_path, log, provider):
    with hosted(tmp_path, provider) as team:
        build = team.built(team.push("main", BREAK), log)
        assert team.service.get(f"{build}/pull-request") == {"enabled": True}

        crash_at(team, "/(pulls|merge_requests)$")
        team.service.request("POST", f"{build}/pull-request", status=202)
        restart_after_crash(team)
        delivery = team.ask(build)["delivery"]

        [fix] = team.forge.fixes()
        assert (delivery["state"], delivery["pull"], delivery["proven"]) == ("open", 1, False)
        assert fix.title.startswith("Unproven") and "**Not proven" in fix.body
        assert "Not proven" in team.show(fix.branch)
        assert len(team.forge.asked("/(pulls|merge_requests)$", "POST")) == 1

        team.built(team.push("main", {"CMakeLists.txt": MENDED}))
        assert fix.state == "closed" and set(team.forge.branches()) == {"main"}
        assert "no longer fails" in team.ask(build, status=400)["error"]


def test_a_request_needs_the_right_the_key_and_the_patch_that_was_read(tmp_path, log):
    (tmp_path / "read.token").write_text("reader-0123456789")
    settings = "fix-branch = true\n[service]\nread-token-file = read.token\n"
    with hosted(tmp_path, HostingGitea, settings, token="owner-0123456789") as team:
        build = team.built(team.push("main", BREAK), log)
        team.service.request("POST", f"{build}/pull-request", status=403,
                             headers={"Authorization": "Bearer reader-0123456789"})
        assert "another patch" in team.ask(build, {"patch": "--- a/x\n"}, 400)["error"]
        assert "may only" in team.ask(build, {"base": "release"}, 400)["error"]
        assert "no patch" in team.ask(team.built(team.start), status=400)["error"]
        elsewhere = team.built(team.start, log, project="gizmo")
        assert "fix-branch" in team.ask(elsewhere, status=400)["error"]
        team.ask("/api/v1/builds/99", status=404)
        assert not team.forge.fixes()


def test_nothing_is_pushed_for_a_fork_or_a_fix(tmp_path, log):
    with hosted(tmp_path, HostingGitHub) as team:
        head = team.push("topic", BREAK)
        pull = team.forge.propose("topic", source="visitor/widget")
        assert "fork" in team.ask(team.built(head, log, "topic", fork=True), status=400)["error"]

        # These uploads lie about where their commit is from.
        delivery = team.ask(team.built(head, log, "main", pull=pull.number))["delivery"]
        assert delivery["state"] == "dropped" and "fork" in delivery["why"]
        team.push("release", start=team.start)
        head = team.push("other", {**BREAK, "notes.txt": "theirs"})
        assert "not on the branch" in team.ask(team.built(head, log, "release"))["delivery"]["why"]

        head = team.push("buildlens/fix-9", {**BREAK, "notes.txt": "more"})
        assert "of a fix" in team.ask(team.built(head, log, "buildlens/fix-9"), None, 400)["error"]
        assert set(team.forge.branches()) == {"main", "topic", "other", "release",
                                              "buildlens/fix-9"}
        assert len(team.forge.opened) == 1


def test_a_forced_push_closes_the_fix_that_would_undo_it(tmp_path, log):
    with hosted(tmp_path, HostingGitLab) as team:
        team.ask(team.built(team.push("topic", {**BREAK, "leak.txt": "oops"}), log, "topic"))
        team.built(team.push("topic", BREAK, start=team.start), log, "topic")
        [fix] = team.forge.fixes()
        assert fix.state == "closed" and fix.branch not in team.forge.branches()


def test_a_fix_stays_while_another_failure_may_hide_its_fault(tmp_path, log):
    with hosted(tmp_path, HostingGitea) as team:
        team.ask(team.built(team.push("main", BREAK), log))
        team.built(team.push("main", {"notes.txt": "more"}), link_log("tool", "other()"))
        assert [fix.state for fix in team.forge.fixes()] == ["open"]


def test_a_fix_that_a_person_has_pushed_to_is_left_alone(tmp_path, log):
    with hosted(tmp_path, HostingGitea) as team:
        team.ask(team.built(team.push("main", BREAK), log))
        [fix] = team.forge.fixes()
        theirs = team.push(fix.branch, {"notes.txt": "mine"})
        team.built(team.push("main", {"CMakeLists.txt": MENDED}))
        assert fix.state == "open" and team.forge.branches()[fix.branch] == theirs


@pytest.mark.slow
def test_a_fix_that_a_person_has_closed_comes_back_only_on_request(tmp_path, log):
    with hosted(tmp_path, HostingGitea, FIXING + PROOF) as team:
        team.built(team.push("main", BREAK), log)
        team.forge.fixes()[0].state = "closed"
        build = team.built(team.push("main", BREAK, start=team.start, subject="Amended"), log)
        assert [fix.state for fix in team.forge.fixes()] == ["closed"]
        assert team.ask(build)["delivery"]["pull"] == 2


def test_a_missing_right_is_shown_until_it_is_granted(tmp_path, log):
    def refusals():
        return {each["feature"]: each["message"]
                for each in team.service.get("/api/v1/refusals")["refusals"]}

    with hosted(tmp_path, HostingGitHub, FIXING + "commit-status = true\n") as team:
        team.forge.forbidden = "."
        head, pull = break_outside_the_diff(team)
        hook = team.forge.origin / "hooks" / "pre-receive"
        hook.parent.mkdir(exist_ok=True)
        hook.write_text("#!/bin/sh\nexit 1\n")
        hook.chmod(0o755)

        build = team.built(head, log, "topic", pull=pull.number)
        assert "hook declined" in team.ask(build)["delivery"]["why"]
        assert "Contents: write" in refusals()["fix-branch"]
        assert "Commit statuses: write" in refusals()["commit-status"]
        assert "Pull requests: write" in refusals()["comment"]

        hook.unlink()
        assert "403" in team.ask(build)["delivery"]["why"]

        team.forge.forbidden = None
        team.built(head, log, "topic", job="mac", pull=pull.number)
        assert refusals() == {} and [fix.state for fix in team.forge.fixes()] == ["open"]


def test_uploaded_words_neither_mention_nor_command(tmp_path, log):
    words = "@everyone fixes #1 [skip ci] https://example.com\n/merge"
    with hosted(tmp_path, HostingGitLab) as team:
        build = team.built(team.push("main", BREAK), log)
        report = team.service.get(build)["report"]
        cause = report["causes"][0]
        report["why"] = cause["title"] = cause["fixes"][0]["summary"] = words
        team.service.request("PUT", f"{build}/report", report, status=200)
        team.ask(build)

        [fix] = team.forge.fixes()
        for text in (fix.title, fix.body, git(team.forge.origin, "log", "-1", "--format=%B",
                                              fix.branch)):
            assert "everyone" in text
            assert not re.search(r"(?m)@\w|(?<!&)#\d|(?<!\\)\[skip|https://ex|^/", text)


def test_a_fix_is_closed_with_the_pull_request_that_it_was_for(tmp_path, log):
    with hosted(tmp_path, HostingGitHub) as team:
        head, pull = break_outside_the_diff(team)
        team.ask(team.built(head, log, "topic", pull=pull.number))
        pull.state = "closed"
        team.service.stop()
        team.service.start().wait_idle()
        [fix] = team.forge.fixes()
        assert fix.state == "closed" and set(team.forge.branches()) == {"main", "topic"}


@pytest.mark.slow
@pytest.mark.parametrize("provider", [HostingGitHub, HostingGitLab])
def test_a_patch_of_two_parts_is_suggested_whole_or_not_at_all(tmp_path, provider):
    need("cmake", "ninja", "cc")
    gap = "# filler\n" * 9
    tool = "add_executable(tool app.c)\ntarget_link_libraries(tool PRIVATE util{})\n"
    broken = LISTS + gap + tool.format("")
    with hosted(tmp_path, provider, FIXING + PROOF) as team:
        team.push("main", {"CMakeLists.txt": MENDED + gap + tool.format(" codec")})
        team.push("half", {"CMakeLists.txt": MENDED + gap + tool.format("")})
        head = team.push("both", {"CMakeLists.txt": broken})
        build = configure(team.checkout, tmp_path / "ci")
        log = run("ninja", "-C", build, "-k0", check=False).stdout.encode()

        team.built(head, log, "both", pull=team.forge.propose("both").number)
        if provider is HostingGitLab:
            # It takes each part by itself, and so could refuse the second.
            assert len(team.forge.fixes()) == 1 and not team.forge.suggestions
            return
        assert [each.last for each in team.forge.suggestions] == [7, 18]

        head = team.push("one", {"CMakeLists.txt": broken}, start=team.forge.branches()["half"])
        team.built(head, log, "one", pull=team.forge.propose("one", base="half").number)
        [fix] = team.forge.fixes()
        assert len(team.forge.suggestions) == 2 and team.show(fix.branch).count("\n+target") == 2


@pytest.mark.parametrize("place, state", [("top", "open"), ("end", "dropped")])
def test_a_patch_for_a_test_merge_goes_onto_the_head_if_it_fits(tmp_path, log, place, state):
    with hosted(tmp_path, HostingGitHub) as team:
        head, pull = break_outside_the_diff(team)
        lists = "# new\n" + LISTS if place == "top" else LISTS + "# new\n"
        team.push("main", {"CMakeLists.txt": lists})
        team.push("trial")
        merge = team.merge(types.SimpleNamespace(base="trial", branch="topic"))

        build = team.built(head, log, "topic", pull=pull.number, built_commit=merge)
        assert team.ask(build)["delivery"]["state"] == state
        parents = [git(team.forge.origin, "rev-parse", f"{fix.branch}^")
                   for fix in team.forge.fixes() if "test merge" in fix.body]
        assert parents == ([head] if state == "open" else [])


@pytest.mark.slow
def test_a_proven_change_of_the_sources_is_pushed_too(tmp_path):
    need("cmake", "ninja", "c++")
    files = {"CMakeLists.txt": MENDED + "enable_language(CXX)\nadd_library(gauge gauge.cc)\n",
             "gauge.cc": "struct Gauge { int read() { return 1; } };\n"
                         "int level() {\n  Gauge gauge();\n  return gauge.read();\n}\n"}
    with hosted(tmp_path, HostingGitea, FIXING + PROOF) as team:
        broken = team.push("main", files)
        team.built(broken, failing_build(configure(team.checkout, tmp_path / "ci")).encode())
        [fix] = team.forge.fixes()
        assert "-  Gauge gauge();" in team.show(fix.branch)
