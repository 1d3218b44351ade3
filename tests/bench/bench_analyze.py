"""`analyze` against ripgrep on a large healthy log that fails at its end, and on hostile input."""
import pathlib
import random
import resource
import subprocess
import sys
import tempfile
import zlib

sys.path.insert(0, str(pathlib.Path(__file__).resolve().parents[1]))
from support import PROGRAM  # noqa: E402

MEGABYTES = 300
MOST_RATIO, MOST_MIB = 1.5, 64
HOSTILE_SECONDS, HOSTILE_MIB = 10, 512
RIPGREP = ("rg", "-j1", "--no-mmap", "-c",
           "undefined reference|error( C[0-9]+| LNK[0-9]+)?:|FAILED:")
NAMES = "error memory device runtime buffer codec socket parser shape queue log io".split()
FAILURE = (b"FAILED: app\n: && c++ CMakeFiles/app.dir/m.cc.o -o app && :\n"
           b"m.cc:(.text+0x5): undefined reference to `start()'\n"
           b"ninja: build stopped: subcommand failed.\n")


def healthy_lines(chance):
    """Ninja's progress, with a command line or a warning now and then."""
    flags = " ".join(f"-I/work/{name}/include -DHAVE_{name.upper()}" for name in NAMES)
    for step in range(1, 10**9):
        a, b, c, target, d, e = chance.choices(NAMES, k=6)
        output = f"{a}/{b}/{c}/CMakeFiles/{target}.dir/{d}_{e}.cc.o"
        yield f"[{step}/9999999] Building CXX object {output}"
        source = f"/work/{a}/{b}/{c}/{d}_{e}.cc"
        if step % 10 == 3:
            yield f"/usr/bin/g++ {flags} -Wall -Wno-error=shadow -O2 -c {source}"
        if step % 10 == 7:
            line = chance.randrange(1, 999)
            yield f"{source}:{line}:9: warning: unused variable 'n' [-Wunused-variable]"
            yield from (f"{line:5} |     int n = 1;", "      |         ^")


def healthy_log():
    chance, size = random.Random(1), 0
    for number, line in enumerate(healthy_lines(chance)):
        clock = f"{number // 6000 % 60:02}:{number // 100 % 60:02}.{chance.randrange(10**7):07}"
        data = f"2026-01-02T03:{clock}Z {line}\n".encode()
        yield data
        size += len(data)
        if size >= MEGABYTES * 10**6:
            break
    yield FAILURE


def repeated(piece, megabytes):
    return (piece * (10**6 // len(piece)) for _ in range(megabytes))


def errors(count):
    return (f"src/f{n}.cc:{n % 900 + 1}:3: error: 'name{n}' was not declared\n".encode()
            for n in range(count))


def bomb(piece, megabytes):
    """Members of a gzip file follow each other, so one is made and repeated."""
    packer = zlib.compressobj(9, wbits=31)
    member = packer.compress(b"".join(repeated(piece, 10))) + packer.flush()
    return [member] * (megabytes // 10)


HOSTILE = {
    "an empty file": lambda: [],
    "50 MB of random bytes": lambda: (random.Random(n).randbytes(10**6) for n in range(50)),
    "50 MB of NULs": lambda: repeated(b"\0", 50),
    "one 50 MB line": lambda: repeated(b"x", 50),
    "one 50 MB line of errors": lambda: repeated(b"a.c:1:2: error: no ", 50),
    "50 MB of near misses": lambda: repeated(
        b"ld: error undefined reference: 'a: (" * 800 + b"\n", 50),
    "50 MB of errors full of secrets": lambda: repeated(
        b"a.c:1:2: error: " + b"--token x1 a_key_file=b https://c:d " * 200 + b"\n", 50),
    "10,000 distinct errors": lambda: errors(10**4),
    "100,000 distinct errors": lambda: errors(10**5),
    "1,000,000 distinct errors": lambda: errors(10**6),
    "1,000,000 undefined symbols": lambda: (
        f"a.o:a.c:(.text+0x5): undefined reference to `f{n}'\n".encode() for n in range(10**6)),
    "1,000,000 failed commands": lambda: (
        f"f{n}.c:1:1: error: no\nmake: *** [g{n}.o] Error 1\n".encode() for n in range(10**6)),
    "a gzip bomb of 20 GB of NULs": lambda: bomb(b"\0", 20000),
    "a gzip bomb of 20 GB of errors": lambda: bomb(b"error: x\n", 20000),
}


def timed(*command):
    """CPU seconds, peak MiB and exit status. A child of Python would start at Python's size."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(["/usr/bin/time", "-f", "%M", *command], text=True,
                          stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return seconds, int(done.stderr.split()[-1]) / 1024, done.returncode


def write(path, pieces):
    with path.open("wb") as file:
        file.writelines(pieces)


def speed(log):
    write(log, healthy_log())
    report = subprocess.run([PROGRAM, "analyze", log], capture_output=True, check=True).stdout
    rounds = [(timed(PROGRAM, "analyze", log), timed(*RIPGREP, log)) for _ in range(9)]
    (ours, mib, _), (theirs, _, _) = (min(runs) for runs in zip(*rounds))
    print(f"{MEGABYTES} MB: analyze {ours:.3f} s and {mib:.0f} MiB, ripgrep {theirs:.3f} s: "
          f"{ours / theirs:.2f}x (at most {MOST_RATIO}x and {MOST_MIB} MiB)")
    return b"start()" in report and ours <= MOST_RATIO * theirs and mib <= MOST_MIB


def hostile(log):
    seconds, good = {}, True
    for name, make in HOSTILE.items():
        write(log, make())
        seconds[name], mib, status = timed(PROGRAM, "analyze", "--format", "json", log)
        outcome = {0: "a report", 2: "refused"}.get(status, f"exit {status}")
        print(f"{name}: {seconds[name]:.2f} s, {mib:.0f} MiB, {outcome}", flush=True)
        good &= status in (0, 2) and seconds[name] <= HOSTILE_SECONDS and mib <= HOSTILE_MIB
    growth = seconds["100,000 distinct errors"] / seconds["10,000 distinct errors"]
    print(f"ten times the errors: {growth:.1f} times the time (at most 15)")
    return good and growth <= 15


def main():
    with tempfile.TemporaryDirectory() as folder:
        log = pathlib.Path(folder) / "build.log"
        return 0 if all([speed(log), hostile(log)]) else 1


if __name__ == "__main__":
    sys.exit(main())
