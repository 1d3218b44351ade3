"""A log as it was sent is for the service's own token. No other answer holds a secret."""
import gzip
import json
import random
import shutil
import sqlite3

import pytest

from releases.promises import RELEASES
from support import PROGRAM, buildlens, run, write_files
from support.ci_mocks import Gitea, watching
from support.jobs import environment
from support.secrets import READABLE, draw, leaked, password, plant_all, private_key
from support.service import COMMIT, Service, link_log

FAILED = "##[error]Process completed with exit code 1.\n"
NOBODY = {"Authorization": None}
READER = {"Authorization": "Bearer for-reading"}
SHARED = "[service]\nread-token-file = read.token\npublic-read = true\n"
WITH_RULES = "[service]\nrules-file = team.rules\n"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    folder = write_files(tmp_path_factory.mktemp("secrets"), {"read.token": "for-reading"})
    with Service(folder, SHARED, "the-owners-token") as service:
        yield service


def log_of(service, build, headers=None):
    return service.request("GET", f"/api/v1/builds/{build}/log", headers=headers, status=200).body


def viewed(service, build):
    page = service.get(f"/api/v1/builds/{build}/lines", line=1, after=500)
    return [line["text"] for line in page["lines"]]


def failed_clone(address):
    return f"fatal: unable to access '{address}': Could not resolve host\n{FAILED}"


def session_of(service, token):
    page = {**NOBODY, "X-Requested-With": "buildlens"}
    reply = service.request("POST", "/session", {"token": token}, page, 200)
    return {**page, "Cookie": reply.headers["Set-Cookie"].split(";")[0]}


@pytest.mark.parametrize(
    "save",
    [str.encode, lambda text: text.encode("utf-16"), lambda text: gzip.compress(text.encode())],
    ids=["plain", "UTF-16", "gzip"],
)
def test_only_the_services_own_token_gets_the_log_as_it_was_sent(service, save):
    planted = plant_all(random.Random(1))
    secrets = [secret for one in planted for secret in one.secrets]
    text = "".join(f"{one.text}\n\nstep {number}\n" for number, one in enumerate(planted)) + FAILED
    sent = save(text)
    build = service.upload(sent)["id"]

    assert log_of(service, build) == sent
    assert log_of(service, build, session_of(service, service.token)) == sent

    steps = [line if line.startswith("step") else "" for line in text.split("\n")]
    readers = [NOBODY, READER, session_of(service, "for-reading"), {**READER, "Range": "bytes=9-"}]
    for headers in readers:
        lines = log_of(service, build, headers).decode().split("\n")
        assert not leaked(secrets, *lines)
        assert [line if line.startswith("step") else "" for line in lines] == steps

    assert not leaked(secrets, viewed(service, build))
    assert service.get(f"/api/v1/builds/{build}/find", q="step 1")["line"] == 6
    for secret in secrets[::9]:
        assert "line" not in service.get(f"/api/v1/builds/{build}/find", q=secret)


def test_code_symbols_paths_and_hashes_stay_readable(service):
    text = "\n".join(READABLE) + "\n"
    build = service.upload(text)["id"]
    assert log_of(service, build, READER).decode().splitlines() == READABLE


def test_masking_twice_changes_nothing(service):
    text = "".join(f"{one.text}\nnext\n" for one in plant_all(random.Random(2)))
    once = log_of(service, service.upload(text)["id"], READER)
    assert log_of(service, service.upload(once)["id"], READER) == once


def test_a_secret_is_masked_anywhere_in_a_very_long_line(service):
    secret = password(random.Random(3))
    text = f"--password {secret} " * 60000 + "\nlast\n"
    build = service.upload(text)["id"]
    lines = log_of(service, build, READER).decode().splitlines()
    assert len(lines) == 2 and not leaked([secret], lines[0])


def test_an_uploaded_report_and_a_builds_details_are_masked_but_its_patch_is_not(service):
    secret = password(random.Random(4))
    build = service.upload(link_log(), define=f"API_TOKEN={secret}",
                           ci_url=f"https://ci.example.com/7?token={secret}")
    patch = "--- a/a.c\n+++ b/a.c\n@@ -1 +1 @@\n-token=last\n+token=first\n"
    note = f"ran with \x1b[1mTOKEN\x1b[0m={secret}"
    report = {**build["report"], "notes": [note], "patch": patch}
    report["causes"][0].update(title=f"cannot reach https://ci:{secret}@example.com",
                               sites=[{"file": "a.c", "source": "token=last;"}])
    service.request("PUT", f"/api/v1/builds/{build['id']}/report", report, status=200)

    stored = service.get(f"/api/v1/builds/{build['id']}")
    assert not leaked([secret], stored, service.get("/api/v1/failures"))
    assert not service.get("/api/v1/failures", q=secret)["failures"]
    assert stored["report"]["patch"] == patch
    assert stored["report"]["causes"][0]["sites"][0]["source"] == "token=last;"


def test_the_services_own_secrets_need_no_pattern(service):
    build = service.upload(f"sent {service.token} and for-reading\n{FAILED}")
    assert "sent *** and ***" in build["report"]["causes"][0]["excerpt"]
    assert log_of(service, build["id"], NOBODY).startswith(b"sent *** and ***\n")


def test_no_comment_search_or_message_holds_a_secret(tmp_path):
    planted = plant_all(random.Random(5))[::6]
    secrets = [secret for one in planted for secret in one.secrets]
    with watching(tmp_path, Gitea, "comment = true\n") as (ci, service):
        ci.open_pull(7)
        for number, one in enumerate(planted):
            service.upload(f"{one.text}\nrefused\n{FAILED}", pull=7, job=f"job{number}")
        service.wait_idle()

        assert "***" in ci.comments[0]["body"]
        assert not leaked(secrets, ci.comments, service.get("/api/v1/failures"), service.errors())
        assert not service.get("/api/v1/failures", q=secrets[0])["failures"]


def test_a_password_in_the_repositorys_address_is_in_no_message(tmp_path):
    secret = password(random.Random(6))
    with Service(tmp_path / "other") as other:
        address = other.url.replace("://", f"://ci:{secret}@") + "/none.git"
        with Service(tmp_path, f"[project widget]\nrepository = {address}\n") as service:
            build = service.upload(f"said {secret}\n".encode() + link_log())["id"]
            service.wait_idle()

            assert "none.git" in service.errors()
            assert not leaked([secret], service.errors(), service.get(f"/api/v1/builds/{build}"),
                              service.get("/api/v1/set-aside"), viewed(service, build))


def test_a_new_pattern_masks_what_is_stored_and_keeps_the_causes_history(tmp_path):
    chance = random.Random(7)
    tickets = [draw(chance, 12, "ghjkmnpqrstuvwxyz") for _ in range(3)]
    logs = [failed_clone(f"https://example.com/acme-{ticket}/dep.git") for ticket in tickets]
    causes = "/api/v1/projects/widget/causes/"

    with Service(tmp_path) as service:
        old = [service.upload(log)["report"]["causes"][0]["fingerprint"] for log in logs[:2]]
        untouched = service.upload(link_log())
        service.request("POST", f"{causes}{old[0]}/notes", {"text": "Ask the vendor."})
        service.request("PUT", f"{causes}{old[1]}/muted", {"muted": True})
        assert old[0] != old[1] and service.get("/api/v1/failures", q=tickets[0])["failures"]

    write_files(tmp_path, {"team.rules": "[ticket]\nsecret = acme-[a-z]{12}\n"})
    with Service(tmp_path, WITH_RULES) as service:
        new = service.upload(logs[2])["report"]["causes"][0]["fingerprint"]
        page = service.get(causes + new)
        assert page["count"] == 3 and page["history"]["muted"]
        assert [note["text"] for note in page["notes"]] == ["Ask the vendor."]

        assert not leaked(tickets + old, page, service.get("/api/v1/failures"), viewed(service, 1))
        assert not service.get("/api/v1/failures", q=tickets[0])["failures"]
        assert service.get(f"/api/v1/builds/{untouched['id']}")["report"] == untouched["report"]
        assert log_of(service, 1) == logs[0].encode()


def test_what_the_first_release_stored_is_masked_by_the_migration(tmp_path):
    secret = password(random.Random(8))
    title = f"cannot download https://ci:{secret}@example.com/dep.git"
    cut = f"fatal: unable to access 'https://ci:{secret * 20}..."
    key = private_key(random.Random(8))
    data = shutil.copytree(RELEASES / "0.1.0" / "data", tmp_path / "data")

    database = sqlite3.connect(data / "buildlens.db")
    with database:
        [[count]] = database.execute("SELECT count(*) FROM failures")
        database.execute("UPDATE builds SET defines = ?", [json.dumps([f"API_TOKEN={secret}"])])
        database.execute(
            "UPDATE failure_details SET title = ?1,"
            " json = json_set(json, '$.title', ?1, '$.excerpt', ?2)",
            [title, f"{cut}\n{key.text[-300:]}"])
    database.close()

    overview = "/api/v1/projects/widget/overview"
    found = buildlens("query", "--data", data, "--format", "json").stdout
    assert len(json.loads(found)["failures"]) == count
    with Service(tmp_path) as service:
        pages = [service.get(path) for path in ("/api/v1/builds/2", overview)]
    assert not leaked([secret, *key.secrets], found, pages)


def run_job(service, tmp_path, script, *options, **variables):
    """What the job printed, its report, and the log that the service was sent."""
    report = tmp_path / "report.json"
    done = run(PROGRAM, "run", "--server", service.url, "--project", "widget", "--commit", COMMIT,
               "--report", report, "--format", "json", *options, "--", "sh", "-c", script,
               check=False, cwd=tmp_path,
               env=environment(BUILDLENS_TOKEN=service.token, XDG_CACHE_HOME=str(tmp_path),
                               **variables))
    build = done.stderr.split("/builds/")[-1].split()[0]
    return done.stdout, report.read_text(), log_of(service, build), build


def test_run_masks_its_own_variables_in_all_but_the_output(service, tmp_path):
    chance = random.Random(9)
    values = [password(chance) for _ in range(5)]
    variables = {
        "DEPLOY_TOKEN": values[0],
        "DATABASE_URL": f"postgres://app:{values[1]}@db/app",
        "SIGNING_KEY": f"{values[2]}\n{values[3]} and more",
        "VENDOR_CODE": values[4],
        "BUILDLENS_MASK": "OTHER, VENDOR_CODE",
        "BUILD_FOLDER": "/build/release",
    }
    script = f"""echo got {' '.join(values[:3])} {values[3]} and more $VENDOR_CODE in $BUILD_FOLDER
        printf 'user:%s' "$DEPLOY_TOKEN" | base64 -w0; echo; exit 1"""
    output, report, log, build = run_job(service, tmp_path, script, "-D", f"X={values[0]}",
                                         **variables)

    assert leaked(values, output) == values
    assert not leaked(values, report, log, service.wait_for_build(build))
    first, encoded = log.decode().splitlines()
    assert first == "got *** *** *** *** *** in /build/release" and "***" in encoded


@pytest.mark.parametrize(
    "script",
    [r"""printf '\033]8;;https://example.com/%s\033\\link\n' "$DEPLOY_TOKEN" """,
     r"""echo "got $DEPLOY_TOKEN" | iconv -t UTF-16""",
     r"""echo "got $DEPLOY_TOKEN" | sed 's/7q/\x1b[31m&/'"""],
    ids=["in a link", "UTF-16", "coloured"],
)
def test_run_finds_a_value_however_it_is_printed(service, tmp_path, script):
    secret = password(random.Random(10))
    _, _, log, _ = run_job(service, tmp_path, script, DEPLOY_TOKEN=secret)
    assert log and not leaked([secret], log.replace(b"\0", b""))


def test_run_takes_a_secret_variable_literally(service, tmp_path):
    values = ["Hunter(two)", "$UPERSECRET", "/abcde/Xy7+q", " blank7first", "'two words'too"]
    variables = {f"DB{i}_PASSWORD": value for i, value in enumerate(values)}
    readable = {"CLOUD_CREDENTIALS": "/etc/not-written-yet.json", "REQUIRE_TOKEN": "enabled"}
    script = "".join(f'echo "got" "${name}";' for name in {**variables, **readable})
    _, _, log, _ = run_job(service, tmp_path, script, **variables, **readable)
    assert log.decode().replace("got", "").split() == ["***"] * 5 + list(readable.values())


def test_run_masks_the_teams_patterns_before_it_uploads(service, tmp_path):
    write_files(tmp_path, {"team.rules": "[ticket]\nsecret = acme-[0-9]+\n"})
    _, _, log, _ = run_job(service, tmp_path, "echo got acme-123", "--rules", "team.rules")
    assert log == b"got ***\n"


def test_run_sends_a_log_without_secrets_byte_for_byte(service, tmp_path):
    _, _, log, _ = run_job(service, tmp_path, r"printf '\033[1mok\r\n\377'", A_TOKEN="unprinted")
    assert log == b"\033[1mok\r\n\377"
