"""A data folder that is damaged, restored in part, or shared with an older service."""
import concurrent.futures
import contextlib
import fcntl
import json
import os
import random
import shutil
import sqlite3

import pytest

from releases.promises import RELEASES
from support import buildlens, buildlens_json, refusal, snapshot
from support.service import COMMIT, Service, link_log, wait_for

COMMANDS = (
    ["query"],
    ["show", "1"],
    ["ingest", "/dev/null", "--project", "p", "--commit", "c"],
)


def sql(data, script):
    with contextlib.closing(sqlite3.connect(data / "buildlens.db")) as database, database:
        return database.execute(script).fetchall()


def ingest(data, target):
    arguments = ("--project", "widget", "--commit", COMMIT, "--data", data)
    return buildlens_json("ingest", "-", *arguments, input=link_log(target))["id"]


def log_names(data):
    return sorted(path.name for path in data.glob("logs/*/*"))


@pytest.fixture
def data(tmp_path):
    for number in (1, 2, 3):
        ingest(tmp_path / "data", f"app{number}")
    return tmp_path / "data"


def overwrite(path, offset, new):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(new)


def spoil_table(data, name):
    [(page,)] = sql(data, f"SELECT rootpage FROM sqlite_schema WHERE name = '{name}'")
    [(size,)] = sql(data, "PRAGMA page_size")
    overwrite(data / "buildlens.db", (page - 1) * size, b"\xff" * size)


def replace_with_new_database(data):
    (data / "buildlens.db").unlink()
    sql(data, "PRAGMA journal_mode = WAL")


LOSSES = {
    "deleted": lambda data: (data / "buildlens.db").unlink(),
    "emptied": lambda data: os.truncate(data / "buildlens.db", 0),
    "without tables": replace_with_new_database,
}
CORRUPTIONS = {
    "header": lambda data: overwrite(data / "buildlens.db", 0, b"not a database at all"),
    "cut": lambda data: os.truncate(data / "buildlens.db", 8192),
    "builds": lambda data: spoil_table(data, "builds"),
    "a table that a backup does not ask": lambda data: spoil_table(data, "reports"),
}


@pytest.mark.parametrize("loss", LOSSES)
def test_logs_without_their_database_are_left_alone(data, loss):
    LOSSES[loss](data)
    before = snapshot(data)
    for command in (["serve", "--listen", "127.0.0.1:0"], *COMMANDS):
        assert "put a backup in its place" in refusal(*command, "--data", data)
    assert snapshot(data) == before

    (data / "logs").rename(data.parent / "old-logs")
    assert ingest(data, "afresh") == "1"


def test_an_older_database_overwrites_no_newer_log(data, tmp_path):
    shutil.copy(data / "buildlens.db", tmp_path / "older.db")
    newer = {(data / f"logs/0/{ingest(data, name)}-1.zst").read_bytes() for name in ("a", "b")}
    shutil.copy(tmp_path / "older.db", data / "buildlens.db")

    assert ingest(data, "again") == "4"
    with Service(tmp_path) as service:
        wait_for(lambda: "unclaimed" in service.errors())
        assert service.request("GET", "/api/v1/builds/4/log").body == link_log("again")
    assert {path.read_bytes() for path in data.glob("unclaimed/*")} == newer


def test_logs_that_a_kill_left_behind_are_swept(data, tmp_path):
    sql(data, "DELETE FROM builds WHERE id = 3")
    sql(data, "UPDATE builds SET log_version = 2 WHERE id = 2")
    shutil.copy(data / "logs/0/2-1.zst", data / "logs/0/2-2.zst")
    (data / "logs/0/notes.txt").touch()
    (data / "incoming/half").touch()
    with Service(tmp_path):
        wait_for(lambda: log_names(data) == ["1-1.zst", "2-2.zst", "notes.txt"])
    assert not list(data.glob("incoming/*")) and not (data / "unclaimed").exists()


def failed_backup(data, copy):
    result = buildlens("backup", copy, "--data", data, "--format", "json", status=1)
    problems = json.loads(result.stdout)["problems"]
    assert all(problem in result.stderr for problem in problems)
    return problems


@pytest.mark.parametrize(
    "damage, words",
    [
        (os.remove, "is missing"),
        (lambda log: os.truncate(log, 0), "is cut short"),
        (lambda log: os.truncate(log, log.stat().st_size - 2), "is cut short"),
        (lambda log: overwrite(log, log.stat().st_size - 4, b"flip"), "is damaged"),
        (lambda log: log.write_bytes(log.read_bytes() * 2), "length"),
    ],
)
def test_a_backup_saves_the_sound_logs_and_names_the_other(data, tmp_path, damage, words):
    damage(data / "logs/0/2-1.zst")
    [problem] = failed_backup(data, tmp_path / "copy")
    assert "build 2" in problem and words in problem

    assert log_names(tmp_path / "copy") == ["1-1.zst", "3-1.zst"]
    assert len(buildlens_json("query", "--data", tmp_path / "copy")["failures"]) == 3


@pytest.mark.parametrize("damage", [*CORRUPTIONS, *LOSSES])
def test_a_backup_of_a_damaged_database_saves_the_logs_and_fails(data, tmp_path, damage):
    {**CORRUPTIONS, **LOSSES}[damage](data)
    [problem] = failed_backup(data, tmp_path / "copy")
    assert "buildlens.db is corrupt or lost" in problem

    assert log_names(tmp_path / "copy") == log_names(data) != []
    assert not list(tmp_path.glob("copy/buildlens.db*"))
    assert (tmp_path / "copy/damaged.db").exists() == (damage != "deleted")


def test_a_backup_finds_no_fault_with_sound_logs_of_any_size(tmp_path):
    noise = random.Random(3)
    logs = [b"", b"x", b"\n" * 65536, b"ab\n" * 2**20, noise.randbytes(300_000)]
    with Service(tmp_path) as service:
        for log in logs:
            service.upload(log, wait=False, status="passed")
    result = buildlens_json("backup", tmp_path / "copy", "--data", service.data)
    assert result == {"folder": str(tmp_path / "copy"), "builds": len(logs)}
    for log in service.data.glob("logs/0/*"):
        assert log.read_bytes() == (tmp_path / "copy/logs/0" / log.name).read_bytes()


def test_a_backup_holds_no_session(tmp_path):
    with Service(tmp_path, token="secret") as service:
        service.request("POST", "/session", {"token": "secret"}, status=200)
        buildlens("backup", tmp_path / "copy", "--data", service.data)
    counts = [sql(tmp_path / name, "SELECT count(*) FROM sessions") for name in ("data", "copy")]
    assert counts == [[(1,)], [(0,)]]


def test_health_tells_of_a_database_that_has_shown_itself_corrupt(data, tmp_path):
    sql(data, "DELETE FROM tasks")
    spoil_table(data, "reports")
    with Service(tmp_path) as service:
        assert service.get("/healthz") == {"status": "ok"}
        with contextlib.closing(service.connect()) as connection:
            connection.request("GET", "/api/v1/builds/1")
            assert connection.getresponse().status == 500
        assert service.request("GET", "/healthz", status=503).json["status"] == "corrupt"
        assert service.metrics()["database_corrupt"] == 1
    assert "backup" in service.errors()


@pytest.fixture
def released(tmp_path):
    return shutil.copytree(RELEASES / "0.1.0" / "data", tmp_path / "data")


@contextlib.contextmanager
def locked(folder, how):
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)


def test_no_command_migrates_under_an_older_service(released, tmp_path):
    # Every release's service holds this lock.
    with locked(released, fcntl.LOCK_EX), concurrent.futures.ThreadPoolExecutor() as pool:
        for message in pool.map(lambda words: refusal(*words, "--data", released), COMMANDS):
            assert "restart the service with this version" in message
        buildlens("backup", tmp_path / "copy", "--data", released)
        assert sql(released, "PRAGMA user_version") == [(4,)]

    assert buildlens_json("query", "--data", released)["failures"]
    assert sql(released, "PRAGMA user_version") > [(4,)]


def test_tasks_that_a_release_left_get_their_projects(released):
    sql(released, "DELETE FROM tasks")
    sql(released, """INSERT INTO tasks (lane, kind, key, build, state, due) VALUES
        ('source', 'source', '1', 1, 'waiting', 0),
        ('network', 'hook', 'gadget job 12', NULL, 'waiting', 0),
        ('network', 'comment', '7 gizmo', NULL, 'waiting', 0)""")
    buildlens("query", "--data", released)
    projects = sql(released, "SELECT project FROM tasks WHERE lane != 'analysis' ORDER BY id")
    assert projects == [("widget",), ("gadget",), ("gizmo",)]


def test_commands_and_a_new_service_may_start_together(released, tmp_path):
    with concurrent.futures.ThreadPoolExecutor() as pool:
        builds = [pool.submit(ingest, released, f"app{number}") for number in range(4)]
        with Service(tmp_path) as service:
            for number, build in enumerate(builds):
                log = service.request("GET", f"/api/v1/builds/{build.result()}/log").body
                assert log == link_log(f"app{number}")
    assert "another service" not in service.errors()
