"""What a CI job that calls `buildlens run` has around it."""
import os
import shlex

from support.service import link_log

FAILING = f"printf %s {shlex.quote(link_log().decode())}; exit 1"


def environment(**variables):
    """Without what the CI that runs these very tests has set."""
    kept = ("PATH", "HOME", "XDG_", "ASAN_", "UBSAN_", "G_")
    return {name: value for name, value in os.environ.items() if name.startswith(kept)} | variables
