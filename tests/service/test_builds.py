"""Uploading builds and reports, and reading them back."""
import concurrent.futures
import gzip
import json
import random

import pytest

from support import buildlens, buildlens_json, refusal
from support.service import COMMIT, Service, link_log

PATCH = "--- a/CMakeLists.txt\n+++ b/CMakeLists.txt\n@@ -1 +1 @@\n-link(app)\n+link(app codec)\n"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with Service(tmp_path_factory.mktemp("service")) as running:
        yield running


def stored_log(service, build):
    return service.request("GET", f"/api/v1/builds/{build['id']}/log", status=200).body


def put_report(service, build, report, status):
    return service.request("PUT", f"/api/v1/builds/{build['id']}/report", report, status=status)


def with_proven_fix(report):
    fix = {"summary": "link codec", "patch": PATCH, "verdict": "proven"}
    return {
        **report,
        "causes": [{**report["causes"][0], "fixes": [fix]}],
        "verdict": "proven",
        "patch": PATCH,
    }


@pytest.mark.parametrize("folder", ["refs/heads/", "refs/remotes/origin/"])
def test_a_branch_may_be_given_as_its_reference(service, folder):
    project = f"refs{len(folder)}"
    build = service.upload(
        link_log(), project=project, branch=folder + "fix/link", base_branch=folder + "main"
    )
    assert (build["branch"], build["base_branch"]) == ("fix/link", "main")
    for branch in "fix/link", folder + "fix/link":
        found = service.get("/api/v1/failures", project=project, branch=branch)["failures"]
        assert [failure["build"] for failure in found] == [build["id"]]


def test_a_stored_report_is_that_of_analyze(service):
    build = service.upload(
        link_log(),
        job="linux (gcc, 64)",
        branch="topic/ü",
        pull=7,
        define=["A=1", "", "-DB=x y"],
        built_commit="F" * 40,
    )
    assert build["report"] == buildlens_json("analyze", input=link_log())
    assert build["report"]["causes"][0]["symbols"] == ["codec::decode(int)"]
    expected = {
        "project": "widget",
        "commit": COMMIT,
        "job": "linux (gcc, 64)",
        "branch": "topic/ü",
        "pull": 7,
        "defines": ["A=1", "B=x y"],
        "built_commit": "f" * 40,
        "state": "done",
        "status": "failed",
    }
    assert {key: build[key] for key in expected} == expected


@pytest.mark.parametrize("size", [0, 1, 65536, 131072, 131073, 3_000_000])
def test_a_log_comes_back_byte_for_byte(service, size):
    log = random.Random(size).randbytes(size)
    assert stored_log(service, service.upload(log, wait=False)) == log


@pytest.mark.parametrize(
    "log, word, status, causes",
    [
        (b"", "passed", "passed", 0),
        (b"", "failed", "failed", 1),
        (b"", "", "unknown", 0),
        (b"all is well\n", "FAILED", "failed", 1),
        (link_log() + b"the second try worked\n", "passed", "passed", 0),
    ],
)
def test_the_word_of_the_ci_overrides_the_log(service, log, word, status, causes):
    report = service.upload(log, status=word)["report"]
    assert (report["status"], len(report["causes"])) == (status, causes)


def test_gzip_as_an_encoding_is_unpacked_and_as_a_file_is_kept(service):
    log = b"[1/2] Building\n" * 50000 + link_log()
    packed = gzip.compress(log[:1000]) + gzip.compress(log[1000:])
    encoded = service.upload(packed, headers={"Content-Encoding": "gzip"})
    as_file = service.upload(gzip.compress(log))
    assert stored_log(service, encoded) == log
    assert gzip.decompress(stored_log(service, as_file)) == log
    assert encoded["report"]["causes"][0]["log_line"] > 50000
    assert encoded["report"] == as_file["report"]


def test_a_body_may_come_in_chunks(service):
    build = service.upload(iter(link_log().splitlines(keepends=True)))
    assert stored_log(service, build) == link_log()


@pytest.mark.parametrize(
    "arguments, status, words",
    [
        ({"commit": ""}, 400, "commit is missing"),
        ({"commit": "a b"}, 400, "will not do as a commit"),
        ({"project": "..%2Fup"}, 400, "will not do as a project"),
        ({"status": "green"}, 400, "passed or failed"),
        ({"pull": "seven"}, 400, "must be a number"),
        ({"define": "WITH_GPU"}, 400, "VAR=VALUE"),
        ({"fork": "perhaps"}, 400, "neither true nor false"),
        ({"job": ["a", "b"]}, 400, "twice"),
        ({"job": "j" * 2000}, 400, "longer than 1024"),
        ({"job": "a\0b"}, 400, "not UTF-8"),
        ({"job": b"\xff"}, 400, "not UTF-8"),
        ({"brnach": "main"}, 400, "brnach"),
        ({"encoding": "klingon"}, 400, "klingon"),
        ({"ci_url": "javascript:alert(1)"}, 400, "http://"),
        ({"headers": {"Content-Encoding": "gzip"}}, 400, "not valid gzip"),
        ({"headers": {"Content-Encoding": "br"}}, 415, "br"),
        ({"headers": {"Content-Type": "multipart/form-data; boundary=x"}}, 415, "--data-binary"),
    ],
)
def test_a_bad_upload_is_refused_with_its_reason(service, arguments, status, words):
    reply = service.post_log(link_log() * 5000, **arguments)
    assert reply.status == status and words in reply.json["error"]


def test_gzip_that_is_cut_short_is_refused(service):
    reply = service.post_log(gzip.compress(link_log())[:-6], headers={"Content-Encoding": "gzip"})
    assert reply.status == 400 and "cut short" in reply.json["error"]


def test_unknown_addresses_and_methods(service):
    for path in (
        "/api/v1/builds/999999",
        "/api/v1/builds/x/log",
        "/api/v1/nothing",
        "/api/v1/schema/001-builds.sql",
    ):
        service.request("GET", path, status=404)
    assert service.request("DELETE", "/api/v1/builds/1", status=405).headers["Allow"] == "GET"
    assert service.request("HEAD", "/healthz", status=200).body == b""
    assert "/healthz" in service.get("/api/v1/schema/openapi.json")["paths"]


def test_one_key_gives_one_build_in_a_project(service):
    def send(project):
        return service.upload(link_log(), project=project, headers={"Idempotency-Key": "k"})["id"]

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        ids = set(pool.map(send, ["keyed"] * 8))
    assert len(ids) == 1 and send("other") not in ids
    assert len(service.get("/api/v1/failures", project="keyed")["failures"]) == 1


def test_uploads_of_one_attempt_keep_every_failure(service):
    def send(log, key, **arguments):
        return service.upload(
            log, project="steps", attempt="ci:1", headers={"Idempotency-Key": key}, **arguments
        )

    configured = send(b"-- Configuring done\n", "1", status="passed")
    failed = send(link_log("one"), "2", status="failed")
    cleaned_up = send(b"done\n", "3", status="passed", branch="main")
    assert (
        configured["id"]
        == failed["id"]
        == cleaned_up["id"]
        == send(link_log("one"), "2", status="failed")["id"]
    )
    assert cleaned_up["status"] == "failed" and stored_log(service, failed) == link_log("one")
    assert [
        failure["target"]
        for failure in service.get("/api/v1/failures", project="steps", branch="main")["failures"]
    ] == ["one"]
    other_leg = send(link_log("two"), "4", status="failed")
    assert other_leg["id"] != failed["id"] and stored_log(service, other_leg) == link_log("two")


def test_a_failed_step_replaces_a_log_that_shows_no_outcome(service):
    service.upload(b"step\n", project="steps", attempt="ci:3")
    failed = service.upload(link_log(), project="steps", attempt="ci:3", status="failed")
    assert stored_log(service, failed) == link_log()


def test_a_step_that_passed_hides_none_that_names_no_status(service):
    def send(log, **arguments):
        return service.upload(log, project="steps", attempt="ci:2", **arguments)

    send(b"-- Configuring done\n", status="passed")
    assert send(link_log())["status"] == send(b"done\n", status="passed")["status"] == "failed"


@pytest.mark.parametrize("wait", [True, False])
def test_the_report_of_a_runner_is_shown_as_proven_there(service, wait):
    report = with_proven_fix(buildlens_json("analyze", input=link_log()))
    build = service.upload(link_log(), project=f"runner-{wait}", status="failed", wait=wait)
    put_report(service, build, report, 200)
    service.wait_idle()
    stored = service.wait_for_build(build["id"])
    assert (stored["stage"], stored["report"]["verdict"]) == ("runner", "proven")
    assert stored["report"]["causes"][0]["fixes"][0]["proof"]["runner"]
    assert (
        len(service.get("/api/v1/failures", project=f"runner-{wait}", verdict="proven")["failures"])
        == 1
    )
    assert (
        buildlens("show", build["id"], "--server", service.url, "--format", "patch").stdout == PATCH
    )


def test_a_bad_report_changes_nothing(service):
    build = service.upload(link_log())
    good = build["report"]
    for report, status in [
        ("{", 400),
        ("[]", 400),
        ({**good, "schema": 99}, 400),
        ({**good, "causes": []}, 400),
        ({**good, "causes": [{"kind": "timeout"}]}, 400),
        ({**good, "verdict": "proven"}, 400),
        ({**good, "verdict": "proven", "patch": PATCH}, 400),
        ({"schema": 1, "status": "passed", "causes": []}, 409),
    ]:
        put_report(service, build, report, status)
    put_report(service, {"id": 999999}, good, 404)
    assert service.wait_for_build(build["id"])["report"] == good


@pytest.mark.parametrize("flag", ["--data", "--server"])
def test_ingest_and_show_work_beside_and_through_a_service(service, tmp_path, flag):
    place = (flag, service.data if flag == "--data" else service.url + "/")
    log = b"\xef\xbb\xbf" + link_log().replace(b"\n", b"\r\n")
    (tmp_path / "build.log").write_bytes(log)
    fields = (
        "--project",
        "widget",
        "--commit",
        COMMIT.upper(),
        "--job",
        "a&b=c",
        "--pull",
        "3",
        "-DA=1",
        *place,
    )
    for stored in (
        buildlens_json("ingest", tmp_path / "build.log", *fields),
        buildlens_json("ingest", "-", *fields, input=log),
    ):
        build = service.wait_for_build(stored["id"])
        assert (build["commit"], build["job"], build["pull"], build["defines"]) == (
            COMMIT,
            "a&b=c",
            3,
            ["A=1"],
        )
        assert buildlens_json("show", stored["id"], *place) == build["report"] == stored["report"]
        assert buildlens("show", stored["id"], "--log", *place).stdout.encode() == log
    assert "codec::decode" in buildlens("show", stored["id"], *place).stdout
    assert json.loads(buildlens("show", stored["id"], "--format", "sarif", *place).stdout)["runs"]
    assert "no build 999999" in refusal("show", "999999", *place)


def test_a_failed_build_has_a_cause_even_if_its_log_cannot_be_read(service):
    build = service.upload(gzip.compress(link_log())[:40], project="unread", status="failed")
    assert (build["state"], build["report"]["status"]) == ("error", "failed")
    [failure] = service.get("/api/v1/failures", project="unread")["failures"]
    assert (failure["kind"], failure["message"]) == ("unknown", build["error"])
    assert buildlens_json("show", build["id"], "--server", service.url) == build["report"]


def test_a_password_in_the_address_is_refused_and_not_printed(service):
    message = refusal("query", "--server", service.url.replace("//", "//me:hunter2@"))
    assert "BUILDLENS_TOKEN" in message and "hunter2" not in message
