"""`analyze` on written logs: their causes, the forms that logs come in, and bad input."""
import gzip
import io
import lzma
import random
import re
import subprocess
import textwrap
import zipfile
import zlib

import pytest

from support import buildlens, need, refusal
from support.logs import analyze, check_causes, samples

SAMPLES = samples()
BY_NAME = {sample.name: sample.text for sample in SAMPLES}
LINK = BY_NAME["two links under make -j with other symbols"]
# No tool indents what CTest or a CI has already put its prefix on.
WRAPPED = re.compile(r"^(\d+: |> |##\[)", re.MULTILINE)
HEALTHY = "".join(f"[{n}/99999] Building C object CMakeFiles/x.dir/{n}.c.o\n" for n in range(9000))


def prefixed(prefix):
    return lambda text: "".join(prefix + line for line in text.splitlines(keepends=True))


def coloured(text):
    return re.sub(r"(error: |FAILED: |CMake Error)", "\033[01;31m\033[K\\1\033[m\033[K", text)


def zipped(*texts):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for number, text in enumerate(texts):
            archive.writestr(f"{number}_job.txt", text)
    return data.getvalue()


FORMS = {
    "GitHub": prefixed("2026-01-02T03:04:05.0000006Z "),
    "gh run view": prefixed("linux\tBuild\t2026-01-02T03:04:05.0000006Z "),
    "GitLab": prefixed("2026-01-02T03:04:05.000006Z 01E "),
    "Jenkins": prefixed("[2026-01-02T03:04:05.006Z] "),
    "Buildkite": prefixed("\033_bk;t=1767323045006\a"),
    "BuildKit in Jenkins": prefixed("03:04:05 #9 12.34 "),
    "a branch of Jenkins": prefixed("[linux-x64] "),
    "Compose": prefixed("builder-1  | "),
    "Nix": prefixed("tern-1.0> "),
    "quoted": prefixed("> "),
    "pip": prefixed("      "),
    "colours": coloured,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "BOM": lambda text: "\ufeff" + text,
    "UTF-16": lambda text: text.encode("utf-16"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "zip": zipped,
    "far down": lambda text: HEALTHY + text,
}


def essentials(report):
    fields = ("kind", "fingerprint", "file", "line", "subject", "symbols", "target")
    return report["status"], [[cause.get(field) for field in fields] for cause in report["causes"]]


def fingerprints(log):
    return sorted(cause["fingerprint"] for cause in analyze(log)["causes"])


@pytest.mark.quick
@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample.name)
def test_sample(sample):
    report = analyze(sample.text)
    assert report["status"] == sample.status
    check_causes(report, *sample.causes)
    for cause in report["causes"]:
        assert cause["title"] and cause["advice"] and cause["excerpt"]


@pytest.mark.parametrize("form", FORMS)
def test_form_changes_nothing(form):
    known = [sample for sample in SAMPLES
             if sample.causes[:1] != [{"kind": "unknown"}] and not WRAPPED.search(sample.text)]
    for sample in random.Random(form).sample(known, 20):
        plain, changed = analyze(sample.text), analyze(FORMS[form](sample.text))
        assert essentials(changed) == essentials(plain), sample.name


@pytest.mark.parametrize("name, encoding", [
    ("Japanese link.exe", "cp932"), ("Russian link.exe", "cp866"), ("French link.exe", "cp850"),
    ("Spanish link.exe", "cp850"), ("Chinese LNK1104", "gbk"), ("German C1083", "cp850")])
def test_code_page(name, encoding):
    plain, data = analyze(BY_NAME[name]), BY_NAME[name].encode(encoding)
    assert essentials(analyze(data)) == essentials(plain)
    assert analyze(data, "--encoding", encoding) == plain


@pytest.mark.parametrize("width", [79, 119])
@pytest.mark.parametrize("name", [
    "options that exclude each other", "a template cascade in the STL", "German C2220"])
def test_msbuild_wraps_at_the_console(name, width):
    wrapped = re.sub(f"(.{{{width}}})(?=.)", "\\1\n", BY_NAME[name])
    assert essentials(analyze(wrapped)) == essentials(analyze(BY_NAME[name]))


@pytest.mark.parametrize("packer", ["zstd", "bzip2"])
def test_packed_logs(packer):
    need(packer)
    packed = subprocess.run([packer], input=LINK.encode(), capture_output=True, check=True).stdout
    assert analyze(packed) == analyze(LINK)


def test_xz():
    assert analyze(lzma.compress(LINK.encode())) == analyze(LINK)
    assert analyze(lzma.compress(HEALTHY.encode()) + lzma.compress(LINK.encode())) == analyze(
        HEALTHY + LINK)

    report = analyze(lzma.compress((LINK + HEALTHY).encode(), preset=0)[:-200])
    assert report["truncated"] and len(report["causes"]) == 2


def test_xz_may_not_ask_for_much_memory():
    packed = bytearray(lzma.compress(LINK.encode()))
    packed[16] = 38  # the first block's dictionary: 2 GiB
    packed[20:24] = zlib.crc32(packed[12:20]).to_bytes(4, "little")
    assert "128 MiB of memory" in refusal("analyze", input=bytes(packed))


@pytest.mark.parametrize("options", [(), ("--encoding", "shift_jis")])
def test_a_backslash_stays_one_in_japanese(options):
    log = "C:\\w\\表\\a.cc(1): error C2065: 定義されていない識別子です [C:\\b\\tern.vcxproj]\n"
    cause, = analyze(log.encode("cp932"), *options)["causes"]
    assert (cause["file"], cause["target"]) == ("C:/w/表/a.cc", "tern")


def powershell_wrap(line):
    pieces = textwrap.wrap(line, 79, drop_whitespace=False, break_on_hyphens=False)
    return "\n".join(pieces)


def gitlab_cut(line):
    stamp = "2026-01-02T03:04:05.000006Z 01E"
    return f"{stamp} {line[:25]}\n{stamp}+{line[25:]}"


WRAPS = {
    "terminal of 80": lambda line: re.sub("(.{80})(?=.)", "\\1\n", line),
    "terminal of 67": lambda line: re.sub("(.{67})(?=.)", "\\1\n", line),
    "mail": lambda line: textwrap.fill(line, 72, break_long_words=False, break_on_hyphens=False),
    "PowerShell": powershell_wrap,
    "GitLab": gitlab_cut,
}
FOLDER = "/home/builder/projects/harbour/components/navigation"
LONG_LINES = [
    "/usr/bin/ld: CMakeFiles/harbour.dir/components/navigation/route.cc.o: in function `plan()':\n"
    "route.cc:(.text.startup+0x1c): undefined reference to `harbour::chart::open(char const*)'\n"
    "route.cc:(.text.startup+0x5e): undefined reference to `harbour::chart::depth_at(int, int)'\n"
    "collect2: error: ld returned 1 exit status\n",
    f"In file included from {FOLDER}/route.cc:3:\n"
    f"{FOLDER}/route.h:12:10: fatal error: charts/tide_table.h: No such file or directory\n"
    "compilation terminated.\n"
    "make[2]: *** [CMakeFiles/harbour.dir/build.make:76: CMakeFiles/harbour.dir/route.cc.o] "
    "Error 1\n",
]


@pytest.mark.parametrize("wrap", WRAPS)
@pytest.mark.parametrize("log", LONG_LINES, ids=["link", "compile"])
def test_wrapped_lines_are_joined(wrap, log):
    wrapped = "".join(WRAPS[wrap](line) + "\n" for line in log.splitlines())
    assert essentials(analyze(wrapped)) == essentials(analyze(log))


def test_a_job_that_passed_does_not_excuse_another_in_the_zip():
    passed = "a.c:1:1: error: expected\nJob succeeded\n"
    for jobs in ((LINK, passed), (passed, LINK)):
        assert essentials(analyze(zipped(*jobs))) == essentials(analyze(LINK))


def test_a_success_far_above_the_end_proves_nothing():
    log = "BUILD SUCCESSFUL in 4s\n"
    assert analyze(log)["status"] == "passed"
    assert analyze(log + "step\n" * 500)["status"] == "unknown"


@pytest.mark.parametrize("ascii_lines", [0, 9000])
@pytest.mark.parametrize("words, encoding", [
    ("é", "utf-8"), ("未声明的标识符，是否忘记了包含文件", "gbk"), ("定義されていない識別子です", "cp932"),
    ("необъявленный идентификатор", "cp1251")])
@pytest.mark.parametrize("colour", ["", "\033[m\033[K"])
def test_few_foreign_words_stay_legible(words, encoding, ascii_lines, colour):
    log = "copied a file to its folder\n" * ascii_lines + f"a.cc(1): error C2065: {words}{colour}\n"
    assert analyze(log.encode(encoding))["causes"][0]["message"] == words.replace("，", ", ")


@pytest.mark.parametrize("spoil", [
    lambda log: b"-- Ren\xe9\n" + log,
    lambda log: log.decode("cp1252").encode(),
    lambda log: log.decode("latin-1").encode()], ids=["stray byte", "Windows-1252", "Latin-1"])
def test_misread_quotes_keep_the_diagnosis(spoil):
    log = "g++: error: unrecognized command-line option ‘-std=c++99’\n".encode()
    (clean,), (spoilt,) = (analyze(each)["causes"] for each in (log, spoil(log)))
    assert spoilt["kind"] == "unsupported-toolchain"
    assert spoilt["fingerprint"] == clean["fingerprint"]


@pytest.mark.parametrize("rest", [b"", b"b.c:1:1: note: \xe2\x80\n"], ids=["whole", "damaged"])
def test_colours_inside_quotes_do_not_hide_utf_8(rest):
    line = "a.c:1:1: error: ‘\033[01mx\033[m’ undeclared\n".encode()
    assert analyze(line * 9 + rest)["causes"][0]["message"] == "'x' undeclared"


@pytest.mark.parametrize("gap", [0, 9000])
def test_an_emoji_does_not_hide_utf_8(gap):
    log = "🚀 start\n" + "copied a file\n" * gap + "a.c:1:1: error: año 🚀\n"
    assert analyze(log)["causes"][0]["message"] == "año 🚀"


def test_the_lines_below_a_long_one_are_read():
    heading = f"CMake Error at {'deep/' * 20}CMakeLists.txt:3 (message):\n"
    cause, = analyze(heading + "  Could NOT find Wren\n" + HEALTHY)["causes"]
    assert cause["subject"] == "Wren"


def test_line_numbers_are_those_of_the_file():
    for lines in (0, 39, 40, 41, 2500, 9000):
        head = "".join(HEALTHY.splitlines(keepends=True)[:lines])
        assert analyze(head + LINK + HEALTHY)["causes"][0]["log_line"] == lines + 4


def test_fingerprint_survives_path_line_and_language():
    assert (fingerprints("/a/src/x.cc:7:3: error: ‘sum’ was not declared in this scope\n")
            == fingerprints("/b/x.cc:90:3: Fehler: »sum« wurde hier nicht definiert\n")
            == fingerprints("x.cc:8:3: erreur: « sum » n'a pas été déclaré dans cette portée\n")
            != fingerprints("/a/src/x.cc:7:3: error: ‘mean’ was not declared in this scope\n"))


@pytest.mark.parametrize("gnu, microsoft", [
    ("n::Dial::turn()", "public: void __cdecl n::Dial::turn(void)"),
    ("n::put(std::pair<int, int> const&, long)",
     "int __cdecl n::put(struct std::pair<int,int> const &,__int64)"),
    ("n::rate", "__declspec(dllimport) int n::rate")])
def test_fingerprint_survives_the_linker(gnu, microsoft):
    unresolved = "a.obj : error LNK2001: unresolved external symbol"
    assert (fingerprints(f"a.c:(.text+0x1): undefined reference to `{gnu}'\n")
            == fingerprints(f'{unresolved} "{microsoft}" (?a)\n')
            == fingerprints(f"lld-link: error: undefined symbol: {microsoft}\n")
            != fingerprints("a.c:(.text+0x1): undefined reference to `n::put(int)'\n"))


def test_overloads_that_share_a_fingerprint_are_both_listed():
    cause, = analyze("".join(f"FAILED: {kind}\nld.lld: error: undefined symbol: put({kind})\n"
                             for kind in ("int", "long")))["causes"]
    assert cause["symbols"] == ["put(int)", "put(long)"]


def test_fingerprint_survives_the_order_of_jobs():
    steps = [f"FAILED: {name}.o\ncc -o {name}.o -c {name}.c\n{name}.c:1:2: error: 'uint' unknown\n"
             for name in "abc"]
    assert len(fingerprints("".join(steps))) == 1
    assert fingerprints("".join(steps)) == fingerprints("".join(reversed(steps)))


def test_an_exit_status_does_not_group_builds():
    end = "##[error]Process completed with exit code 1.\n"
    assert fingerprints("the token has expired\n" + end) != fingerprints("no licence\n" + end)


def test_facts():
    facts = analyze("+ cmake -S . -DCMAKE_BUILD_TYPE=Debug -D WITH_GPU:BOOL=ON\n"
                    "-- The CXX compiler identification is MSVC 19.40\nFAILED: a.obj\n"
                    "C:\\vc\\cl.exe /DWIN32 -DLEVEL=2 /Foa.obj -c a.cc\n"
                    "a.cc(1): error C2065: 'x': undeclared identifier\n")["facts"]
    assert facts == {"system": "Windows", "compiler": "MSVC", "build_type": "Debug",
                     "defines": ["CMAKE_BUILD_TYPE=Debug", "WITH_GPU=ON"],
                     "macros": ["WIN32", "LEVEL=2"]}


@pytest.mark.parametrize("line, advice", [
    ("a.cc:(.text._ZN2nsL4onceEv+0x9): undefined reference to `ns::f()'", "unoptimised"),
    ("a.obj : error LNK2001: unresolved external symbol __imp_send", "import library"),
    ("a.cc:(.text+0x9): undefined reference to `vtable for Pane'", "first virtual function")])
def test_advice_fits_the_log(line, advice):
    assert advice in analyze(line)["causes"][0]["advice"]
    plain = analyze("a.cc:(.text+0x9): undefined reference to `f'")
    assert advice not in plain["causes"][0]["advice"]


def test_team_rules(tmp_path):
    rules = tmp_path / "team.rules"
    rules.write_bytes(("\ufeff[licence]\r\npattern = ^FLEX: no seat for (?<subject>\\w+)$\r\n"
                       "title = no licence for {subject}\r\nadvice = Ask for a seat.\r\n"
                       "[feed]\r\npattern = reference to .open_feed\r\ntitle = feeds moved\r\n"
                       ).encode())
    log = HEALTHY + "FLEX: no seat for synth\n" + HEALTHY + "make: *** [x] Error 1\n"
    cause, = analyze(FORMS["GitHub"](log), "--rules", rules)["causes"]
    assert (cause["title"], cause["advice"]) == ("no licence for synth", "Ask for a seat.")
    assert cause["log_line"] == 9001
    cause = analyze(LINK, "--rules", rules)["causes"][0]
    assert (cause["title"], cause["symbols"]) == ("feeds moved", ["open_feed"])


@pytest.mark.parametrize("pattern", [
    '"^FLEX: no seat"', "'^FLEX: no seat' # why", "^FLEX: no seat  # the licence server",
    '"no seat # \\d"', '"icc" or "icx"'])
def test_team_rule_with_quotes_or_a_comment(tmp_path, pattern):
    (tmp_path / "r").write_text(f'[a]\npattern = {pattern}\ntitle = "no licence"  # short\n')
    cause, = analyze('FLEX: no seat # 4 for "icc" or "icx"\n', "--rules", tmp_path / "r")["causes"]
    assert cause["title"] == "no licence"


def test_team_rule_that_looks_like_a_prefix(tmp_path):
    (tmp_path / "r").write_text("[build]\npattern = ^\\[lint\\] tabs$\ntitle = tabs\n")
    cause, = analyze(FORMS["GitHub"]("[lint] tabs\n"), "--rules", tmp_path / "r")["causes"]
    assert cause["title"] == "tabs"


@pytest.mark.parametrize("text, complaint", [
    ("[a]\npattern = (\ntitle = t\n", "[a]"), ("[a]\ntitle = t\n", "no pattern"),
    ("[a]\npattern = x\n", "no title"), ("[a]\npattern = x\ntitel = t\n", "titel"),
    ("[a]\npattern = x\ntitle = t\nkind = odd\n", "odd"), ("pattern = x\n", "group"),
    ("[a]\npattern = x # why\ntitle = t\n", "comment"),
    ("[a]\npattern = x*\ntitle = t\n", "[a]")])
def test_bad_team_rules(tmp_path, text, complaint):
    (tmp_path / "r").write_text(text)
    assert complaint in refusal("analyze", "--rules", tmp_path / "r", input=b"")


def test_bad_usage(tmp_path):
    assert "No such file" in refusal("analyze", tmp_path / "absent")
    assert "directory" in refusal("analyze", tmp_path)
    assert "klingon" in refusal("analyze", "--encoding", "klingon", input=b"")
    assert "--source" in refusal("analyze", "--commit", "HEAD", input=b"")
    assert "cannot read" in refusal("analyze", input=gzip.compress(b"x" * 99)[:12] + b"\xff" * 40)


@pytest.mark.parametrize("data", [b"", bytes(100000), random.Random(1).randbytes(100000)],
                         ids=["empty", "NULs", "random"])
def test_no_log_at_all(data):
    assert essentials(analyze(data)) == ("unknown", [])
    buildlens("analyze", input=data)


def test_a_report_that_is_cut_short_says_so():
    report = analyze("".join(f"f{n}.c:1:1: error: 'name{n}' undeclared\n" for n in range(150)))
    assert report["truncated"] and len(report["causes"]) == 100
    report = analyze(gzip.compress((LINK + HEALTHY * 4).encode())[:-2000])
    assert report["truncated"] and len(report["causes"]) == 2


def test_a_steps_own_words_are_the_title_and_tell_two_faults_apart():
    log = BY_NAME["a generator's own words under Ninja"]
    cause, = analyze(log)["causes"]
    other, = analyze(log.replace("has 255 rows, but must have 256", "is not UTF-8"))["causes"]
    assert cause["title"].endswith("failed: gamma.txt has 255 rows, but must have 256")
    assert cause["fingerprint"] != other["fingerprint"]


EIGEN = "/usr/include/eigen3/Eigen/Core"
OUTSIDE = {
    "GCC": (f"In file included from {EIGEN}:9,\n                 from src/pose.h:3,\n"
            f"                 from src/main.cc:1:\n{EIGEN}.h:70:5: error: expected identifier\n",
            ("src/pose.h", 3)),
    "Clang": ("In file included from src/main.cc:1:\nIn file included from src/pose.h:3:\n"
              f"In file included from {EIGEN}:9:\n{EIGEN}.h:70:5: error: expected identifier\n",
              ("src/pose.h", 3)),
    "a fetched header's warning": (
        "In file included from src/log.cc:2:\n"
        "_deps/fmt-src/fmt.h:8:1: error: unused variable 'n' [-Werror=unused-variable]\n",
        ("src/log.cc", 2)),
    "CMake": ("CMake Error at /usr/lib/cmake/Kit/KitMacros.cmake:40 (message):\n  bad mode\n"
              "Call Stack (most recent call first):\n  /usr/lib/cmake/Kit/Kit.cmake:2 (kit_check)\n"
              "  ui/CMakeLists.txt:12 (kit_add)\n  CMakeLists.txt:3 (include)\n",
              ("ui/CMakeLists.txt", 12)),
}


@pytest.mark.parametrize("name", OUTSIDE)
def test_nobody_is_told_to_edit_a_file_that_is_not_the_projects(name):
    log, own_place = OUTSIDE[name]
    cause, = analyze(log)["causes"]
    assert cause["outside"] and cause["advice"].startswith("Do not edit")
    assert (cause["own_site"]["file"], cause["own_site"]["line"]) == own_place
    text = buildlens("analyze", input=log.encode()).stdout
    assert "next: look at {}:{}".format(*own_place) in text


NINJA_LINK = "FAILED: bin/app.exe\ncmd.exe /C link.exe /out:bin/app.exe\n"
ADVICE = {
    "developer prompt": "a.cc(1): fatal error C1083: Cannot open include file: 'Windows.h': No such"
                        " file or directory",
    "export macro": 'a.obj : error LNK2019: unresolved external symbol "int __cdecl f(void)"'
                    " (?f@@YAHXZ) referenced in function main",
    "CUDA_RESOLVE_DEVICE_SYMBOLS": "/usr/bin/ld: libk.a(k.cu.o): in function `init':\ntmp.cpp:"
                                   "(.text+0x1): undefined reference to"
                                   " `__cudaRegisterLinkedBinary_2e_k_cu'",
    "unity build": "app.rsp : fatal error LNK1170: line in command file contains 131071 or more"
                   " characters",
    "--exclude-all-symbols": "ld.exe: error: export ordinal too large: 70112",
    "out of the version script": "ld.lld: error: version script assignment of 'V1' to symbol 'old'"
                                 " failed: symbol not defined",
    "short folder": "error : The specified path, file name, or both are too long.",
    "CUDA_SEPARABLE_COMPILATION on app": "ptxas fatal   : Unresolved extern function '_Z4stepf'",
}


@pytest.mark.parametrize("words", ADVICE)
def test_the_advice_is_the_known_remedy(words):
    cause, = analyze(NINJA_LINK + ADVICE[words] + "\n")["causes"]
    assert words in cause["advice"] and cause["target"] == "app"


def test_error_far_below_ninjas_failed_belongs_to_it():
    # Lines of one width are held back, as they may be the pieces of a wrapped message.
    remarks = "".join(f"remark {number:03} {'x' * 140}\n" for number in range(200))
    log = ("FAILED: CMakeFiles/boat.dir/oar.c.o\ncc -o oar.c.o -c oar.c\n" + remarks
           + "oar.c:4:1: error: unknown type name 'blade'\n")
    check_causes(analyze(log), {"kind": "compile-error", "target": "boat"})


@pytest.mark.parametrize("log, advice", [
    ("nvcc fatal   : Unknown option '-fopenmp'\n", "-Xcompiler"),
    ("nvcc fatal   : A single input file is required for a non-link phase\n", "second source"),
    ("a.c:3:9: error: no declaration of 'row' [-Werror=implicit-function-declaration]\n", "crash"),
])
def test_advice_fits_the_option(log, advice):
    assert advice in analyze(log)["causes"][0]["advice"]
