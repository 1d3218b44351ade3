"""The dashboard's routes: its files, its pages' data, notes and the log's lines."""
import gzip
import random

import pytest

from support.repository import send_outcome
from support.service import Service, link_log

PROJECT = "/api/v1/projects/widget"
ANONYMOUS = {"Authorization": None}


@pytest.fixture
def service(tmp_path):
    with Service(tmp_path, token="a token of the tests") as running:
        yield running


def cause_path(service):
    return f"{PROJECT}/causes/{service.upload(link_log())['report']['causes'][0]['fingerprint']}"


def all_pages(service, path, key, **arguments):
    page = service.get(path, **arguments)
    rest = (
        all_pages(service, path, key, **{**arguments, "cursor": page["next"]})
        if "next" in page
        else []
    )
    return page[key] + rest


def test_a_page_finds_its_files_by_relative_addresses(service):
    page = service.request("GET", "/projects/widget/causes/f00", status=200)
    assert b'src="./../../../assets/app.js"' in page.body
    assert "default-src 'none'" in page.headers["Content-Security-Policy"]
    tag = service.request("GET", "/assets/app.js", status=200).headers["ETag"]
    service.request("GET", "/assets/app.js", headers={"If-None-Match": tag}, status=304)
    for path in ("nothing.js", "../schema/003-history.sql", "index.html", "parts"):
        service.request("GET", f"/assets/{path}", status=404)


def test_no_data_is_had_or_changed_without_the_token(service):
    cause = cause_path(service)
    reads = [
        "/",
        "/api/v1/revision",
        "/api/v1/projects",
        f"{PROJECT}/overview",
        f"{PROJECT}/grid",
        f"{PROJECT}/commits/1234",
        cause,
        "/api/v1/names",
        "/api/v1/pulls",
        "/api/v1/builds/1/context",
        "/api/v1/builds/1/lines",
        "/api/v1/builds/1/find?q=a",
    ]
    for path in reads:
        service.request("GET", path, status=200)
        service.request("GET", path, headers=ANONYMOUS, status=401)
    for method, path in (
        ("POST", f"{cause}/notes"),
        ("DELETE", f"{cause}/notes/1"),
        ("PUT", f"{cause}/muted"),
        ("POST", "/api/v1/builds/1/proof"),
    ):
        service.request(method, path, {"text": "x", "muted": True}, ANONYMOUS, status=401)


@pytest.mark.parametrize(
    "path, status",
    [
        ("/api/v1/projects/other/overview", 404),
        (f"{PROJECT}/commits/99", 404),
        (f"{PROJECT}/causes/99", 404),
        (f"{PROJECT}/grid?cursor=99", 404),
        (f"{PROJECT}/grid?branch=*&cursor=x", 400),
        ("/api/v1/builds/9/lines", 404),
        ("/api/v1/builds/1/lines?after=501", 400),
        ("/api/v1/builds/1/lines?line=-1", 400),
        ("/api/v1/builds/1/find?q=", 400),
    ],
)
def test_what_is_refused(service, path, status):
    service.upload(link_log())
    assert service.request("GET", path, status=status).json["error"]


def test_notes_and_mutes_are_kept_and_move_the_revision(service):
    cause = cause_path(service)
    service.wait_idle()
    before = service.get("/api/v1/revision")
    service.request("POST", f"{cause}/notes", {"text": " 链接 <b>\n"}, status=201)
    service.request("PUT", f"{cause}/muted", {"muted": True}, status=200)
    assert service.get("/api/v1/revision") != before
    service.request("POST", f"{cause}/notes", {"text": "链接 <b>"}, status=201)
    (note,) = service.get(cause)["notes"]
    assert note["text"] == "链接 <b>"
    service.request("DELETE", f"{PROJECT}/causes/99/notes/{note['id']}", status=404)
    service.request("DELETE", f"{cause}/notes/{note['id']}", status=200)
    assert service.get(cause)["notes"] == []
    assert service.get(f"{PROJECT}/overview")["open"][0]["history"]["muted"]
    service.request("PUT", f"{cause}/muted", {"muted": False}, status=200)
    assert "muted" not in service.get(cause)["history"]

    service.request("POST", f"{cause}/notes", {"text": " "}, status=400)
    service.request("POST", f"{cause}/notes", {"text": "x" * 8193}, status=413)
    service.request("POST", f"{PROJECT}/causes/99/notes", {"text": "x"}, status=404)
    service.request("PUT", f"{cause}/muted", {"muted": "yes"}, status=400)
    assert "proof" in service.request("POST", "/api/v1/builds/1/proof", status=400).json["error"]


def test_a_commit_merges_the_equal_causes_of_its_jobs(service):
    for job, outcome in dict(one="disk", two="A", three="A", four="ok").items():
        send_outcome(service, "abcdef123", outcome, job=job)
    service.wait_idle()
    view = service.get(f"{PROJECT}/commits/ABCD")
    assert [run["job"] for run in view["runs"]] == ["four", "one", "three", "two"]
    assert [(each["kind"], each["history"]["jobs"]["failing"]) for each in view["causes"]] == [
        ("undefined-symbol", ["three", "two"]),
        ("disk-full", ["one"]),
    ]


def test_pages_of_commits_and_occurrences_miss_and_repeat_nothing(service):
    commits = [f"c{at}" for at in range(60)]
    builds = [send_outcome(service, commit, "A") for commit in commits]
    service.wait_idle()
    for branch in ("", "*"):
        rows = all_pages(service, f"{PROJECT}/grid", "rows", branch=branch)
        assert [row["commit"]["hash"] for row in rows] == commits[::-1]
    cause = f"{PROJECT}/causes/{rows[0]['runs'][0]['causes'][0]}"
    assert [each["build"] for each in all_pages(service, cause, "occurrences")] == builds[::-1]
    assert service.get(cause)["jobs"] == [{"job": "linux-debug", "count": 60}]


def test_any_window_and_any_search_agree_with_the_log(service):
    chance = random.Random(7)
    words = ["", "Compiling", "Größe", "a.*b", "x" * 200, "ОШИБКА"]
    lines = [
        " ".join(chance.choices(words, weights=[9, 900, 1, 1, 300, 1], k=2)).strip()
        for _ in range(9000)
    ]
    log = "".join(f"\x1b[1m{line}\x1b[0m\r\n" for line in lines).encode()
    path = "/api/v1/builds/" + service.upload(gzip.compress(log))["id"]

    for line in [1, len(lines), *chance.sample(range(1, len(lines)), 12)]:
        window = service.get(f"{path}/lines", line=line, before=400, after=400)
        assert window["last"] == len(lines)
        assert [(each["number"], each["text"]) for each in window["lines"]] == list(
            enumerate(lines, 1)
        )[slice(max(line - 401, 0), line + 400)]
        for sought in ("GRÖße", "A.*B", "ошибка"):
            hits = [at for at, text in enumerate(lines, 1) if sought.lower() in text.lower()]
            below, above = [at for at in hits if at > line], [at for at in hits if at < line]
            down = service.get(f"{path}/find", q=sought, line=line)
            up = service.get(f"{path}/find", q=sought, line=line, direction="up")
            assert (down["line"], "wrapped" in down) == ((below or hits)[0], not below)
            assert (up["line"], "wrapped" in up) == ((above or hits)[-1], not above)
    assert service.get(f"{path}/find", q="nowhere") == {}


def test_an_empty_log_and_a_very_long_line(service):
    empty = service.upload(b"", status="passed")["id"]
    assert service.get(f"/api/v1/builds/{empty}/lines") == {"last": 0, "lines": []}
    path = "/api/v1/builds/" + service.upload(("é" * 100000 + " needle\nend").encode())["id"]
    long, end = service.get(f"{path}/lines", before=1)["lines"]
    assert (set(long["text"]), long["cut"], end["text"]) == ({"é"}, True, "end")
    assert service.get(f"{path}/find", q="needle")["line"] == 1


def test_a_packed_log_is_shown_only_within_the_limit_on_logs(tmp_path):
    with Service(tmp_path, "[service]\nmax-log-size = 100K\n") as service:
        service.upload(gzip.compress(b"a line\n" * 20000))
        reply = service.request("GET", "/api/v1/builds/1/lines", status=400)
        assert "max-log-size" in reply.json["error"]


def report_patch(service, job, verdict, new_line="new"):
    patch = f"--- a/one\n+++ b/one\n@@ -1 +1 @@\n-old\n+{new_line}\n"
    build = service.upload(link_log(), job=job, branch="main")
    report = {**build["report"], "verdict": verdict, "patch": patch}
    report["causes"][0]["fixes"] = [{"summary": "renew", "patch": patch, "verdict": verdict}]
    service.request("PUT", f"/api/v1/builds/{build['id']}/report", report, status=200)
    return build


def test_a_proven_patch_is_shown_where_only_another_was_refuted(service):
    report_patch(service, "tried", "refuted")
    report_patch(service, "other", "proven", "newer")
    (finding,) = service.get(f"{PROJECT}/overview")["open"]
    assert finding["fix"]["verdict"] == "proven"


@pytest.mark.parametrize("verdict", ["unproven", "proven"])
def test_a_refuted_patch_is_not_offered_by_way_of_another_job(service, verdict):
    report_patch(service, "tried", "refuted")
    build = report_patch(service, "other", verdict)

    (finding,) = service.get(f"{PROJECT}/overview")["open"]
    assert finding["fix"]["verdict"] == "refuted"
    assert service.get(f"{PROJECT}/causes/{finding['fingerprint']}")["job"] == "tried"
    assert service.get(f"/api/v1/builds/{build['id']}/context")["refuted_in"]["job"] == "tried"
