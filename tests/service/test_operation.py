"""Starting, stopping, limits, retention and backups."""
import concurrent.futures
import contextlib
import fcntl
import gzip
import os
import random
import socket
import sqlite3
import time

import pytest

from support import buildlens, buildlens_json, refusal, snapshot, write_files
from support.service import COMMIT, Service, link_log, wait_for

UPLOAD = "/api/v1/projects/widget/builds?commit=abc"


def change_database(folder, script):
    with contextlib.closing(sqlite3.connect(folder / "buildlens.db")) as database:
        database.executescript(script)


def ingest(folder, log=link_log(), project="widget"):
    return buildlens_json(
        "ingest", "-", "--project", project, "--commit", COMMIT, "--data", folder, input=log
    )["id"]


def open_upload(service, length):
    connection = service.connect()
    connection.putrequest("POST", UPLOAD)
    connection.putheader("Content-Length", length)
    connection.endheaders()
    return connection


def test_what_keeps_a_service_from_starting_gets_one_line(tmp_path):
    (tmp_path / "file").touch()
    with Service(tmp_path) as service:
        taken = service.url.removeprefix("http://")
        assert "in use" in refusal("serve", "--listen", taken, "--data", tmp_path / "other")
        assert "another service" in refusal(
            "serve", "--listen", "127.0.0.1:0", "--data", service.data
        )
    assert "IP address and a port" in refusal("serve", "--listen", "127.0.0.1:99999")
    assert "data folder" in refusal("serve", "--listen", "127.0.0.1:0", "--data", tmp_path / "file")
    assert "no answer" in refusal("query", "--server", service.url)


@pytest.mark.parametrize(
    "script, words",
    [
        ("PRAGMA user_version = 999", "newer buildlens"),
        ("PRAGMA user_version = 0; PRAGMA application_id = 0", "another program's"),
    ],
)
def test_a_database_that_is_not_for_us_is_left_untouched(tmp_path, script, words):
    data = tmp_path / "data"
    ingest(data)
    change_database(data, script)
    before = snapshot(data)
    for command in (
        ["serve", "--listen", "127.0.0.1:0"],
        ["query"],
        ["show", "1"],
        ["backup", tmp_path / "copy"],
        ["ingest", "/dev/null", "--project", "p", "--commit", "c"],
    ):
        assert words in refusal(*command, "--data", data)
    assert snapshot(data) == before


def test_several_first_users_share_one_new_folder(tmp_path):
    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        assert len(set(pool.map(ingest, [tmp_path / "data"] * 6))) == 6


def test_a_stop_lets_an_upload_in_progress_finish(tmp_path):
    log = random.Random(1).randbytes(400_000)
    with Service(tmp_path) as service, contextlib.closing(open_upload(service, len(log))) as upload:
        upload.send(log[:-1])
        wait_for(lambda: list(service.data.glob("incoming/*")))
        service.process.terminate()
        time.sleep(0.2)
        upload.send(log[-1:])
        assert upload.getresponse().status == 202
        assert service.process.wait(60) == 0
        service.kill()
        service.start()
        assert service.wait_for_build(1)["log_bytes"] == len(log)


def test_bodies_past_their_limits_leave_nothing(tmp_path):
    with Service(tmp_path, "[service]\nmax-log-size = 1M\nmax-report-size = 1K\n") as service:
        too_much = b"x" * (2**20 + 1)
        assert service.post_log(too_much).status == 413
        assert service.post_log(iter([too_much])).status == 413
        assert (
            service.post_log(gzip.compress(too_much), headers={"Content-Encoding": "gzip"}).status
            == 413
        )
        with contextlib.closing(open_upload(service, 10**12)) as unsent:
            assert unsent.getresponse().status == 413
        with contextlib.closing(open_upload(service, 1000)) as abandoned:
            abandoned.send(b"half a log")
        assert service.upload(too_much[1:])["id"] == "1"
        service.request("PUT", "/api/v1/builds/1/report", " " * 1025, status=413)
        wait_for(lambda: not list(service.data.glob("incoming/*")))


def test_connections_past_the_limit_are_told_so(tmp_path):
    with Service(tmp_path, "[service]\nmax-connections = 2\n") as service:
        with contextlib.closing(open_upload(service, 9)), contextlib.closing(
            open_upload(service, 9)
        ):
            assert service.request("GET", "/healthz", status=503).headers["Retry-After"]
        wait_for(lambda: service.request("GET", "/healthz").status == 200)


def test_a_client_that_takes_every_connection_starves_no_other(tmp_path):
    config = "[service]\nmax-connections = 4\nidle-timeout = 600\n"
    with Service(tmp_path, config) as service, contextlib.ExitStack() as held:
        address = ("127.0.0.1", service.connect().port)
        for _ in range(100):
            held.enter_context(socket.create_connection(address, source_address=("127.0.0.2", 0)))

        # Until the burst's dropped connections have closed, the server may have no room to accept.
        def is_served():
            with contextlib.suppress(ConnectionError):
                return service.post_log(link_log()).status == 202

        wait_for(is_served)


def test_large_bodies_share_a_pool_that_small_ones_do_not_need(tmp_path):
    def put(length):
        return service.request("PUT", "/api/v1/builds/1/report", b"x" * length).status

    with Service(tmp_path) as service:
        service.upload(link_log())
        with contextlib.ExitStack() as held:
            for _ in range(9):
                connection = held.enter_context(contextlib.closing(service.connect()))
                connection.putrequest("PUT", "/api/v1/builds/1/report")
                connection.putheader("Content-Length", 32 << 20)
                connection.endheaders(bytes(29 << 20))
            wait_for(lambda: put(8 << 20) == 503)
            assert put(1000) == 400
        wait_for(lambda: put(8 << 20) == 400)


@pytest.mark.parametrize(
    "head",
    [
        b"GET /healthz HTTP/1.1\r\nX-Slow: ",
        f"POST {UPLOAD} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999\r\n\r\n".encode(),
    ],
)
def test_a_client_that_trickles_is_dropped(tmp_path, head):
    with Service(tmp_path, "[service]\nidle-timeout = 1\n") as service:
        with socket.create_connection(("127.0.0.1", service.connect().port)) as client:
            client.sendall(head)
            with pytest.raises(ConnectionError):
                for _ in range(600):
                    client.sendall(b"x")
                    time.sleep(0.1)
        service.request("GET", "/api/v1/builds/1", status=404)


def test_a_full_queue_refuses_uploads(tmp_path):
    with Service(tmp_path, "[service]\nmax-queue = 1\n") as service:
        change_database(
            service.data,
            (
                "INSERT INTO tasks (lane, kind, state, due) VALUES ('network', 'later', 'waiting',"
                " 1 << 60)"
            ),
        )
        assert service.post_log(link_log()).status == 503
        assert service.metrics()['queue_length{lane="network"}'] == 1
        change_database(service.data, "DELETE FROM tasks")
        service.upload(link_log())
        metrics = service.metrics()
        assert metrics["uploads_total"] == metrics['http_requests_total{status="503"}'] == 1
        assert metrics['builds_analysed_total{status="failed"}'] == 1


@pytest.mark.parametrize(
    "setting, kept",
    [("", 5), ("retention-days = 30", 3), ("retention-size = 250K", 2), ("retention-size = 1K", 1)],
)
def test_retention_deletes_the_oldest_builds(tmp_path, setting, kept):
    data = tmp_path / "data"
    for number in range(5):
        ingest(data, link_log() + random.Random(number).randbytes(100_000).hex("\n", 40).encode())
    change_database(data, "UPDATE builds SET time = time - 31 * 86400 WHERE id <= 2")
    with Service(tmp_path, f"[service]\n{setting}\n") as service:
        wait_for(lambda: len(list(data.glob("logs/*/*"))) == kept)
        service.wait_idle()
        found = service.get("/api/v1/failures", q="decode")["failures"]
        assert [int(failure["build"]) for failure in found] == [5, 4, 3, 2, 1][:kept]


def test_retention_goes_by_each_builds_time_and_takes_unused_folders(tmp_path):
    data = tmp_path / "data"
    ingest(data)
    ingest(data, project="gone")
    change_database(data, "UPDATE builds SET time = 0 WHERE project = 'gone'")
    staying = ["mirrors/widget.git/HEAD", "workspaces/widget/busy/own/x"]
    going = ["mirrors/gone.git/HEAD", "cache/gone/x", "workspaces/widget/idle/own/x"]
    locks = [f"workspaces/widget/{section}.lock" for section in ("idle", "busy")]
    write_files(data, dict.fromkeys(staying + going + locks, ""))
    os.utime(data / locks[0], (0, 0))
    config = ("[service]\nretention-days = 30\n[project widget]\nrepository = none\n"
              "[proof widget busy]\n[proof widget idle]\n")
    with Service(tmp_path, config) as service:
        wait_for(lambda: not any((data / path).exists() for path in [*going, "discarded"]))
        assert service.get("/api/v1/projects")["projects"] == ["widget"]
        assert all((data / path).exists() for path in staying)


def test_retention_size_covers_mirrors_and_workspaces_but_takes_none_in_use(tmp_path):
    data = tmp_path / "data"
    ingest(data)
    staying = {"mirrors/widget.git/pack": 400, "workspaces/widget/busy/own/x": 2000,
               "workspaces/widget/recent/own/x": 400}
    going = {"cache/widget/x": 2000, "workspaces/widget/earlier/own/x": 400,
             "workspaces/widget/no-longer-configured/own/x": 2000}
    write_files(data, {path: os.urandom(size << 10) for path, size in (staying | going).items()})
    os.utime(data / "workspaces/widget/earlier", (0, 0))
    with open(data / "workspaces/widget/busy.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with Service(tmp_path, "[service]\nretention-size = 1M\n") as service:
            wait_for(lambda: not any((data / path).exists() for path in [*going, "discarded"]))
            assert service.get("/api/v1/builds/1")["status"] == "failed"
    assert all((data / path).exists() for path in staying)
    assert service.errors().count("retention-size leaves no room") == len(going)


@pytest.mark.parametrize("mirror_size, builds_kept", [(200_000, 7), (300_000, 9)])
def test_a_mirror_pushes_out_a_quarter_of_the_builds_at_most(tmp_path, mirror_size, builds_kept):
    data = tmp_path / "data"
    for _ in range(11):
        ingest(data)
    change_database(data, "UPDATE builds SET log_stored_bytes = 110000, report_bytes = 0")
    write_files(data, {"mirrors/widget.git/pack": os.urandom(mirror_size)})
    with Service(tmp_path, "[service]\nretention-size = 1M\n"):
        wait_for(lambda: len(list(data.glob("logs/*/*"))) == builds_kept)
    assert (data / "mirrors/widget.git").exists() == (builds_kept == 7)


def test_a_backup_taken_during_uploads_can_be_served(tmp_path):
    copy = tmp_path / "restored" / "data"
    with Service(tmp_path) as service, concurrent.futures.ThreadPoolExecutor(1) as pool:
        service.upload(link_log("app1"))
        backup = pool.submit(buildlens_json, "backup", copy, "--data", service.data)
        sent = 1
        while not backup.done():
            sent += 1
            service.upload(link_log(f"app{sent}"), wait=False)
        assert "not empty" in refusal("backup", copy, "--data", service.data)
    with Service(copy.parent) as restored:
        assert backup.result()["builds"] >= 1
        for number in range(1, backup.result()["builds"] + 1):
            assert (
                restored.wait_for_build(number)["report"]["causes"][0]["target"] == f"app{number}"
            )
    assert buildlens("show", "1", "--log", "--data", copy).stdout.encode() == link_log("app1")
