"""A 202 is a promise: through kill -9, a full disk and a log that brings its reader down."""
import concurrent.futures
import contextlib
import http.client
import itertools
import os
import pathlib
import random
import signal
import sqlite3
import time

import pytest

from support import buildlens_json, need, run
from support.measure import process_family
from support.service import COMMIT, Service, link_log, wait_for


def log_of(key):
    noise = random.Random(key)
    return (
        noise.randbytes(noise.choice([10, 2000, 100_000])).hex("\n", 40).encode()
        + b"\n"
        + link_log(key)
    )


def assert_intact(service, accepted):
    service.wait_idle()
    for key, build in accepted.items():
        assert service.request("GET", f"/api/v1/builds/{build}/log").body == log_of(key)
        found = service.get("/api/v1/failures", target=key)["failures"]
        assert [failure["build"] for failure in found] == [build]


def assert_sound(folder, builds):
    with contextlib.closing(sqlite3.connect(folder / "buildlens.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        assert database.execute("SELECT state, count(*) FROM builds GROUP BY 1").fetchall() == [
            ("done", builds)
        ]


@pytest.mark.slow
def test_fifty_kills_lose_and_double_nothing(tmp_path):
    accepted, unanswered, keys = {}, [], (f"app{number}" for number in itertools.count())

    def send(key):
        accepted[key] = service.upload(log_of(key), wait=False, headers={"Idempotency-Key": key})[
            "id"
        ]

    def send_until_killed(batch):
        for key in batch:
            try:
                send(key)
            except (OSError, http.client.HTTPException):
                unanswered.append(key)
                return

    moments = random.Random(9)
    service = Service(tmp_path, checked=False)
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        for _ in range(50):
            with service:
                before = len(accepted)
                senders = [
                    pool.submit(send_until_killed, list(itertools.islice(keys, 100)))
                    for _ in range(4)
                ]
                wait_for(lambda: len(accepted) > before)
                time.sleep(moments.uniform(0, 0.03))
                service.kill()
                for sender in senders:
                    sender.result()
    assert len(unanswered) >= 50
    with service:
        for key in unanswered:
            send(key)
        assert_intact(service, accepted)
    assert_sound(service.data, len(accepted))
    assert not list(service.data.glob("incoming/*"))


@pytest.mark.slow
def test_a_full_disk_is_refused_and_corrupts_nothing(tmp_path):
    need("unshare")
    (tmp_path / "data").mkdir()
    small_disk = [
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        'mount -t tmpfs -o size=12m tmpfs "$0" && exec "$@"',
        tmp_path / "data",
    ]
    if run(*small_disk, "true", check=False).returncode:
        pytest.skip("needs user namespaces, to mount a small disk")
    with Service(tmp_path, wrapper=small_disk) as service:
        disk = pathlib.Path(f"/proc/{service.process.pid}/root{service.data}")
        ballast = disk / "ballast"
        ballast.write_bytes(bytes(8 << 20))
        accepted, refusals = {}, 0
        for key in (f"app{number}" for number in range(2000)):
            reply = service.post_log(log_of(key))
            assert reply.status in (202, 507)
            if reply.status == 202:
                accepted[key] = reply.json["id"]
            elif (refusals := refusals + 1) == 30:
                break
        assert accepted and refusals == 30
        assert service.post_log(random.Random(0).randbytes(5 << 20)).status == 507
        service.get("/api/v1/failures")
        ballast.unlink()
        accepted["after"] = service.upload(log_of("after"))["id"]
        assert_intact(service, accepted)
        run("cp", "-r", disk, tmp_path / "copy")
    assert_sound(tmp_path / "copy", len(accepted))


def children(service):
    return process_family(service.process.pid)[1:]


def stall_first_build(folder):
    """Leaves a queued build whose log is a pipe that nobody writes to, so reading it never ends."""
    buildlens_json(
        "ingest", "-", "--project", "widget", "--commit", COMMIT, "--data", folder, input=link_log()
    )
    with contextlib.closing(sqlite3.connect(folder / "buildlens.db")) as database:
        database.executescript(
            "UPDATE builds SET state = 'queued', stage = NULL; UPDATE tasks SET kind = 'analyse'"
        )
    [log] = folder.glob("logs/*/*")
    saved = log.rename(folder / "saved")
    os.mkfifo(log)
    return lambda: saved.rename(log)


def test_a_log_that_kills_its_reader_three_times_is_set_aside(tmp_path):
    mend = stall_first_build(tmp_path / "data")
    with Service(tmp_path, "[service]\nworkers = 1\n") as service:
        killed = set()
        for _ in range(3):
            [reader] = wait_for(lambda: set(children(service)) - killed)
            os.kill(reader, signal.SIGKILL)
            killed.add(reader)
        build = service.wait_for_build(1)
        assert (build["state"], build["status"]) == ("error", "failed") and "crashed" in build[
            "error"
        ]
        assert service.upload(link_log())["state"] == "done"
        assert [task["build"] for task in service.get("/api/v1/set-aside")["tasks"]] == ["1"]
        mend()
        assert service.request("POST", "/api/v1/set-aside/retry").json == {"revived": 1}
        assert service.wait_for_build(1)["state"] == "done"
        assert service.get("/api/v1/failures", kind="unknown")["failures"] == []


def test_a_log_that_never_ends_holds_up_neither_a_stop_nor_the_queue(tmp_path):
    stall_first_build(tmp_path / "data")
    with Service(tmp_path) as service:
        wait_for(lambda: children(service))
        assert service.upload(link_log())["state"] == "done"
    with Service(tmp_path, "[service]\nanalysis-timeout = 1\n") as service:
        assert "analysis-timeout" in service.wait_for_build(1)["error"]
