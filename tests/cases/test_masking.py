"""No secret of a log is in what the commands say of it, and all else stays readable."""
import json
import os
import random

import pytest

from support import buildlens, logs
from support.secrets import draw, leaked, password, plant_all, private_key

FORMATS = ["text", "json", "markdown", "github", "sarif"]
FAILED = "##[error]Process completed with exit code 1.\n"


def quoted(line, *options):
    """The report of a job that fails just after `line`."""
    return logs.analyze(f"{line}\nrefused\n{FAILED}", *options)


def test_every_shape_is_masked_and_gives_the_same_report_for_any_value():
    for one, other in zip(plant_all(random.Random(1)), plant_all(random.Random(2))):
        report = quoted(one.text)
        assert "***" in report["causes"][0]["excerpt"], one.text
        assert not leaked(one.secrets, report), report
        assert report == quoted(other.text)


def test_a_source_line_without_a_number_is_known_by_its_caret():
    report = logs.analyze("a.c:3:7: error: 'last' undeclared\n  token=last;\n        ^~~~\n")
    assert "token=last;" in report["causes"][0]["excerpt"]


@pytest.mark.parametrize("part", range(4))
def test_secrets_in_the_sample_logs_change_no_cause_and_reach_no_output(part):
    def plant(sample, seed):
        places, values = random.Random(sample.name), random.Random(f"{seed} {sample.name}")
        chosen = places.sample(plant_all(values), 3)
        lines = sample.text.split("\n")
        for planted in chosen:
            lines.insert(places.randrange(len(lines)), planted.text)
        return "\n".join(lines), [secret for planted in chosen for secret in planted.secrets]

    def causes(report):
        return [(cause["kind"], cause["title"], cause["fingerprint"]) for cause in report["causes"]]

    masked = 0
    for number, sample in enumerate(logs.samples()[part::8]):
        (log, secrets), (other, _) = plant(sample, 1), plant(sample, 2)
        report = logs.analyze(log)
        output = buildlens("analyze", "--format", FORMATS[number % 5], input=log.encode()).stdout
        assert not leaked(secrets, report, output), log
        assert causes(report) == causes(logs.analyze(other)), log
        masked += json.dumps(report).count("***") > json.dumps(sample.text).count("***")
    assert masked


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("TOKEN", "\x1b[1;31mTOKEN\x1b[0m").encode(),
        lambda text: text.replace("7q", "\x1b[K7q").replace("=", "=\x1b[1m").encode(),
        lambda text: ("2026-01-05T10:00:00.0000000Z #7 1.25 " + text).encode(),
    ],
    ids=["UTF-16", "CRLF", "coloured name", "coloured value", "stamps"],
)
def test_the_form_of_the_log_hides_no_secret(save):
    log = f"+ export TOKEN={password(random.Random(3))}\nrefused\n{FAILED}"
    assert "+ export TOKEN=***\n" in logs.analyze(save(log))["causes"][0]["excerpt"]


@pytest.mark.parametrize("indent", ["", "    "], ids=["console", "MSBuild"])
def test_a_secret_is_masked_wherever_the_console_wraps_it(indent):
    secret = draw(random.Random(4), 40)
    for shift in range(0, 80, 5):
        line = f"{'x' * shift} EXEC : error : cannot fetch https://ci:{secret}@example.com/a.git"
        line += f" with --token={secret} from there [C:\\b\\dep.vcxproj]"
        width = 80 - len(indent)
        pieces = [indent + line[at:][:width] for at in range(0, len(line), width)]
        assert not leaked([secret], quoted("\n".join(pieces))), pieces


def test_a_line_that_is_as_wide_as_a_console_by_chance_takes_nothing_from_the_next():
    first = "export TOKEN=".ljust(80, "7")
    report = logs.analyze(f"{first}\nsrc/a1.c:3:7: error: 'last' undeclared\n")
    logs.check_causes(report, {"kind": "compile-error", "file": "src/a1.c"})


def test_cmake_may_wrap_between_a_flag_and_its_value():
    words = "Command failed: /opt/vendor/signing/bin/sign --verbose --user ci --password"
    report = logs.analyze(f"CMake Error at a.cmake:1 (message):\n  {words}\n  hunter app.bin\n")
    assert "hunter" not in json.dumps(report)
    assert "app.bin" in report["causes"][0]["excerpt"]


def test_a_key_is_masked_though_its_first_line_is_far_above_the_error():
    key = private_key(random.Random(5), 4700)
    report = logs.analyze(f"{key.text}\n{FAILED}")
    assert "***\n***" in report["causes"][0]["excerpt"]
    assert not leaked(key.secrets, report)


def test_a_key_that_breaks_off_does_not_hide_the_error_below():
    key = private_key(random.Random(6)).text.split("\n")[:3]
    report = logs.analyze("\n".join(key) + "\na.c:3:7: error: 'last' undeclared\n")
    logs.check_causes(report, {"kind": "compile-error", "file": "a.c"})


def test_a_title_is_cut_only_after_the_secret_is_masked():
    secret = draw(random.Random(7), 900)
    report = quoted(f"fatal: unable to access 'https://ci:{secret}@example.com/a.git/': refused")
    assert not leaked([secret], report)
    assert "example.com/a.git" in report["causes"][0]["title"]


def test_a_team_adds_patterns_to_its_rules_file(tmp_path):
    rules = tmp_path / "team.rules"
    rules.write_text(
        "[ticket]\nsecret = acme-[0-9a-f]{12}\n\n[pin]\nsecret = unlock with (?<secret>\\S+)\n"
    )
    report = quoted("acme-0123456789ab: unlock with sésame", "--rules", rules)
    assert "***: unlock with ***\n" in report["causes"][0]["excerpt"]


@pytest.mark.parametrize(
    "section, complaint",
    [("secret = (", "[ours]"), ("secret = a*", "empty"), ("secret = a\ntitle = b", "no other key")],
)
def test_a_bad_pattern_is_refused(tmp_path, section, complaint):
    (tmp_path / "team.rules").write_text(f"[ours]\n{section}\n")
    result = buildlens("analyze", "--rules", tmp_path / "team.rules", input=b"", status=2)
    assert complaint in result.stderr


def test_a_password_that_is_a_plain_word_leaves_paths_and_symbols_alone():
    log = b"/src/postgres/db.c:3:7: error: 'postgres_open' undeclared, said postgres\n"
    environment = {**os.environ, "DB_PASSWORD": "postgres"}
    report = buildlens("analyze", "--format", "json", input=log, env=environment).stdout
    assert "/src/postgres/db.c:3:7: error: 'postgres_open' undeclared, said ***" in report
