"""Tokens, the sign-in cookie, and the guards against other sites' pages."""
import concurrent.futures
import os
import re
import threading
import time

import pytest

from support import buildlens_json, need, refusal, run, write_files
from support.service import COMMIT, Service, link_log, schemas, wait_for

TOKEN = "s3cret-token"
NOBODY = {"Authorization": None}
UPLOADER = {"Authorization": "Bearer for-widget"}
READER = {"Authorization": "Bearer for-reading"}
PAGE = {**NOBODY, "X-Requested-With": "buildlens"}
WITH_READER = "[service]\nread-token-file = read.token\n"


def sign_in(service, token, **headers):
    """The headers that the dashboard sends from then on."""
    reply = service.request("POST", "/session", {"token": token}, {**PAGE, **headers}, 200)
    return {**PAGE, **headers, "Cookie": reply.headers["Set-Cookie"].split(";")[0]}


def may_read(service, headers):
    return service.request("GET", "/api/v1/failures", headers=headers).status == 200


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    folder = write_files(tmp_path_factory.mktemp("guarded"), {"widget.token": "for-widget\r\n"})
    write_files(folder, {"read.token": "for-reading\n"})
    config = WITH_READER + "[project widget]\nupload-token-file = widget.token\n"
    with Service(folder, config, TOKEN) as service:
        service.upload(link_log())
        yield service


@pytest.mark.parametrize(
    "method, path",
    [
        ("GET", "/metrics"),
        ("GET", "/api/v1/builds/1"),
        ("GET", "/api/v1/builds/1/log"),
        ("GET", "/api/v1/failures"),
        ("GET", "/api/v1/set-aside"),
        ("POST", "/api/v1/set-aside/retry"),
        ("PUT", "/api/v1/builds/1/report"),
        ("POST", "/api/v1/projects/widget/builds?commit=abc"),
    ],
)
def test_a_route_needs_the_very_token(guarded, method, path):
    wrong = TOKEN[:-1] if method == "GET" else TOKEN + "x"
    for header in (None, "Bearer", f"Bearer {wrong}", f"Basic {TOKEN}"):
        guarded.request(method, path, headers={"Authorization": header}, status=401)


def test_health_needs_no_token_and_every_reply_is_guarded(guarded):
    for path, status in (("/healthz", 200), ("/metrics", 401), ("/api/v1/nothing", 404)):
        headers = guarded.request("GET", path, headers=NOBODY, status=status).headers
        assert "default-src 'none'" in headers["Content-Security-Policy"]
        assert headers["X-Content-Type-Options"] == "nosniff"


def test_an_upload_token_serves_only_uploads_to_its_project(guarded):
    own, foreign = guarded.upload(link_log()), guarded.upload(link_log(), project="other")
    assert guarded.post_log(link_log(), headers=UPLOADER).status == 202
    assert guarded.post_log(link_log(), project="other", headers=UPLOADER).status == 403
    for build, status in ((own, 200), (foreign, 403)):
        guarded.request(
            "PUT", f"/api/v1/builds/{build['id']}/report", build["report"], UPLOADER, status
        )
    guarded.request("GET", "/api/v1/failures", headers=UPLOADER, status=403)
    env = {**os.environ, "BUILDLENS_SERVER": guarded.url, "BUILDLENS_TOKEN": "for-widget\n"}
    stored = buildlens_json(
        "ingest", "-", "--project", "widget", "--commit", COMMIT, input=link_log(), env=env
    )
    assert guarded.wait_for_build(stored["id"])["status"] == "failed"
    assert "BUILDLENS_TOKEN" in refusal("query", "--server", guarded.url)


def test_the_cookie_reads_and_changes_only_from_our_own_page(guarded):
    page = {**NOBODY, "X-Requested-With": "buildlens"}
    guarded.request("POST", "/session", {"token": "wrong"}, page, 401)
    guarded.request("POST", "/session", {"token": "for-widget"}, page, 401)
    header = guarded.request("POST", "/session", {"token": TOKEN}, page, 200).headers["Set-Cookie"]
    assert "HttpOnly" in header and "SameSite" in header and TOKEN not in header
    cookie = {**NOBODY, "Cookie": header.split(";")[0]}
    assert guarded.request("GET", "/session", headers=cookie).json["signed_in"]
    guarded.request("GET", "/api/v1/failures", headers=cookie, status=200)
    guarded.request("POST", "/api/v1/set-aside/retry", headers=cookie, status=403)
    guarded.request("POST", "/api/v1/set-aside/retry", headers={**page, **cookie}, status=200)
    prolonged = {**NOBODY, "Cookie": cookie["Cookie"].replace("=", "=9")}
    guarded.request("GET", "/api/v1/failures", headers=prolonged, status=401)
    assert "Max-Age=0" in guarded.request("DELETE", "/session", headers=page).headers["Set-Cookie"]


@pytest.mark.parametrize("signed_in", (False, True))
def test_a_reader_reads_and_does_nothing_else(guarded, signed_in):
    headers = sign_in(guarded, "for-reading") if signed_in else READER
    session = guarded.request("GET", "/session", headers=headers).json
    assert session == dict(signed_in=signed_in, may_read=True, may_write=False, needs_token=True)
    for path in ("/api/v1/builds/1", "/api/v1/builds/1/log", "/api/v1/projects", "/metrics"):
        guarded.request("GET", path, headers=headers, status=200)

    changes = [("GET", "/api/v1/set-aside")] + [
        (method.upper(), re.sub(r"{\w+}", "1", path))
        for document in schemas().values()
        for path, operations in document.get("paths", {}).items()
        for method in operations
        if method not in ("get", "parameters") and path.startswith("/api/")
    ]
    changes.remove(("POST", "/api/v1/failures"))  # a search that is too long for an address
    assert len(changes) >= 7
    for method, path in changes:
        assert "only read" in guarded.request(method, path, "{}", headers, 403).json["error"]


def test_a_session_lasts_until_signing_out_or_a_new_token(tmp_path):
    write_files(tmp_path, {"read.token": "for-reading"})
    with Service(tmp_path, WITH_READER + "public-url = http://ci.example.com\n", TOKEN) as service:
        leaving, staying = sign_in(service, TOKEN), sign_in(service, TOKEN)
        reader = sign_in(service, "for-reading")
        assert not service.request("DELETE", "/session", headers=leaving).json["may_read"]
        assert not may_read(service, leaving) and may_read(service, reader)

        service.stop()
        write_files(tmp_path, {"read.token": "another"})
        service.start()
        assert may_read(service, staying)
        assert not may_read(service, leaving) and not may_read(service, reader)


def test_two_services_on_one_host_share_no_cookie(guarded, tmp_path):
    with Service(tmp_path, token=TOKEN) as other:
        name, value = sign_in(guarded, TOKEN)["Cookie"].split("=")
        other_name = sign_in(other, TOKEN)["Cookie"].split("=")[0]
        assert name != other_name
        assert not may_read(other, {**PAGE, "Cookie": f"{name}={value}; {other_name}={value}"})
        # As for two containers that listen on one address, and are published on two ports.
        assert sign_in(other, TOKEN, Host="localhost:1")["Cookie"].split("=")[0] != other_name


@pytest.mark.parametrize(
    "setting, token, words",
    [
        ("public-url = https://ci.example.com", "", "set token-file or BUILDLENS_TOKEN"),
        ("public-url = http://localhost.example.com:8642/lens", "", "public-read = true"),
        ("read-token-file = read.token", "", "a token of its own"),
        ("read-token-file = read.token", "for-reading", "give readers another"),
    ],
)
def test_settings_that_would_let_anyone_in_are_refused(tmp_path, setting, token, words):
    write_files(tmp_path, {"read.token": "for-reading"})
    service = Service(tmp_path, f"[service]\n{setting}\n", token)
    assert words in refusal(*service.command[1:], "--listen", "127.0.0.1:0", env=service.env)
    assert not service.data.exists()


def test_a_local_proxy_needs_no_token(tmp_path):
    with Service(tmp_path, "[service]\npublic-url = http://localhost:8080/lens\n") as service:
        assert may_read(service, {"Host": "localhost:8080", "X-Forwarded-For": "127.0.0.1"})


def test_wrong_tokens_are_logged_and_slowed_wherever_they_are_tried(tmp_path):
    write_files(tmp_path, {"secret": "hook-secret"})
    wrong = {"Authorization": "Bearer mistyped", "X-Forwarded-For": "made up, 203.0.113.9"}
    with Service(tmp_path, "[project widget]\nwebhook-secret-file = secret\n", TOKEN) as service:
        for _ in range(5):
            service.request("GET", "/api/v1/failures", headers=wrong, status=401)
            service.request("GET", "/session", headers=wrong, status=200)
            service.request("POST", "/session", {"token": "mistyped"}, PAGE, 401)
            started = time.monotonic()
            service.request("POST", "/hooks/gitlab/widget", {}, {"X-Gitlab-Token": "mistyped"}, 401)
        assert time.monotonic() - started > 0.1
        assert service.metrics()["wrong_tokens_total"] == 20

    lines = service.errors().splitlines()
    assert "from 127.0.0.1 for GET /api/v1/failures, forwarded for 203.0.113.9" in lines[0]
    assert 10 <= len(lines) < 20 and "mistyped" not in service.errors()


def test_wrong_tokens_keep_no_right_one_out(tmp_path):
    statuses, enough = set(), threading.Event()

    def mistype():
        while not enough.wait(0.02):
            reply = service.request("GET", "/metrics", headers={"Authorization": "Bearer no"})
            statuses.add(reply.status)

    with Service(tmp_path, "[service]\nmax-connections = 16\n", TOKEN) as service:
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            clients = [pool.submit(mistype) for _ in range(4)]
            try:
                # Only two of the four may be kept waiting.
                wait_for(lambda: 429 in statuses)
                assert service.upload(link_log())["state"] == "done"
                assert may_read(service, sign_in(service, TOKEN))
            finally:
                enough.set()
        for client in clients:
            client.result()
    assert statuses == {401, 429}


def test_public_reading_under_a_prefix_allows_no_writing(tmp_path):
    config = "[service]\npublic-read = true\npublic-url = https://ci.example.com/lens/\n"
    with Service(tmp_path, config, TOKEN) as service:
        receipt = service.upload(link_log(), wait=False)
        assert receipt["url"] == f"https://ci.example.com/lens/builds/{receipt['id']}"
        for prefix in ("", "/lens"):
            service.request("GET", f"{prefix}/api/v1/builds/1/log", headers=NOBODY, status=200)
        assert service.post_log(link_log(), headers=NOBODY).status == 401
        assert (
            "Secure" in service.request("POST", "/session", {"token": TOKEN}).headers["Set-Cookie"]
        )


def test_without_a_token_only_this_machine_and_its_own_pages_are_served(tmp_path):
    assert "BUILDLENS_TOKEN" in refusal("serve", "--listen", "0.0.0.0:0", "--data", tmp_path / "no")
    with Service(tmp_path) as service:
        for headers in ({"Host": "localhost:1"}, {"Host": "[::1]"}, {"Origin": service.url}):
            assert service.post_log(b"", headers=headers).status == 202
        for headers in (
            {"Host": "example.com"},
            {"Host": "127.0.0.1.example.com"},
            {"X-Forwarded-For": "203.0.113.9"},
            {"Forwarded": "for=203.0.113.9"},
            {"Origin": "null"},
            {"Origin": "http://example.com"},
            {"Origin": "http://127.0.0.1:1"},
            {"Origin": service.url[:-1]},
        ):
            assert service.post_log(b"", headers=headers).status == 403
            service.request("GET", "/api/v1/failures", headers=headers, status=403)


def test_tls(tmp_path):
    need("openssl")
    run(
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "ec",
        "-pkeyopt",
        "ec_paramgen_curve:P-256",
        "-nodes",
        "-subj",
        "/CN=test",
        "-addext",
        "subjectAltName=IP:127.0.0.1",
        "-keyout",
        "key.pem",
        "-out",
        "cert.pem",
        cwd=tmp_path,
    )
    with Service(
        tmp_path, "[service]\ntls-cert-file = cert.pem\ntls-key-file = key.pem\n"
    ) as service:
        assert service.url.startswith("https://")
        service.upload(link_log())
        trusting = {**os.environ, "CURL_CA_BUNDLE": str(tmp_path / "cert.pem")}
        assert len(buildlens_json("query", "--server", service.url, env=trusting)["failures"]) == 1
        assert "certificate" in refusal("query", "--server", service.url)
    (tmp_path / "key.pem").write_text("not a key")
    assert "key.pem" in refusal(*service.command[1:], "--listen", "127.0.0.1:0")
