"""Threads, forks, caches and terminals, each in a process of its own where that matters."""

import os
import shutil
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import minrisk as mr

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses fork, /dev/full and a POSIX shell")

MEDIAN = "import numpy, minrisk; print(minrisk.fit_constant(numpy.arange(40_001), 'absolute').value)"
MINRISK = f"{sys.executable} -m minrisk"


def start(command, **settings):
    command = command if isinstance(command, str) else [sys.executable, "-c", *command]
    options = {
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "text": True,
        "env": os.environ | settings,
    }
    return subprocess.Popen(command, shell=isinstance(command, str), **options)


def finish(process):
    output, errors = process.communicate(timeout=300)
    return process.returncode, output, errors


def test_eight_threads_fit_at_once(random):
    y, by = random.normal(size=400_000), random.integers(0, 50, 400_000)

    def work(level):
        loss = f"pinball:{level}/9"
        line = mr.fit_linear(by[:5000], y[:5000], loss)
        return mr.fit_constant(y, loss), mr.fit_groups(y, by, loss).risk, line.risk

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(1, 9))) == list(map(work, range(1, 9)))


def test_the_thread_limit_changes_only_the_last_digits(random):
    y, fits = random.normal(size=500_000), []
    for count in (1, 5, None):
        mr.set_threads(count)
        fits.append(mr.fit_constant(y, "huber:1"))
    assert [fit.value for fit in fits] == pytest.approx([fits[0].value] * 3, abs=1e-15)
    with pytest.raises(mr.InputError, match="from 1 up"):
        mr.set_threads(0)


def test_a_fork_after_a_fit():
    script = """
        import os, numpy, minrisk
        y = numpy.arange(1_000_001.0)
        minrisk.fit_constant(y, "absolute")
        if os.fork() == 0:
            print(minrisk.fit_constant(y + 1, "absolute").value, flush=True)
            os._exit(0)
        os.wait()
    """
    assert finish(start([textwrap.dedent(script)]))[:2] == (0, "500001.0\n")


def test_four_processes_share_an_empty_cache(tmp_path):
    processes = [start([MEDIAN], NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(4)]
    assert list(map(finish, processes)) == [(0, "20000.0\n", "")] * 4
    assert list(tmp_path.rglob("*.nbc"))


def test_no_cache_folder_is_writable(tmp_path):
    package = shutil.copytree(
        Path(mr.__file__).parent, tmp_path / "minrisk", ignore=lambda *_: ["__pycache__"]
    )
    for marker in package.rglob("__init__.py"):
        (marker.parent / "__pycache__").touch()  # A file in the folder's place stops even the superuser.
    nowhere = {"HOME": "/dev/null", "XDG_CACHE_HOME": "/dev/null", "NUMBA_CACHE_DIR": ""}
    assert finish(start([MEDIAN], PYTHONPATH=str(tmp_path), **nowhere)) == (0, "20000.0\n", "")


def test_no_room_for_the_cache(tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)); "
    settings = {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONDONTWRITEBYTECODE": "1"}
    assert finish(start([limit + MEDIAN], **settings)) == (0, "20000.0\n", "")


def test_a_closed_pipe(tmp_path):
    (tmp_path / "many.csv").write_text("key,y\n" + "".join(f"k{row},{row}\n" for row in range(2000)))
    assert finish(start(f"{MINRISK} fit {tmp_path}/many.csv --by key --json | head -c 1")) == (0, "{", "")


def test_a_full_disk():
    status, _, errors = finish(start(f"{MINRISK} fit 1 2 > /dev/full"))
    assert (status, errors.count("\n")) == (1, 1)
    assert "No space left" in errors


@pytest.mark.parametrize("command", ["fit", "explain"])
def test_an_ascii_terminal(command):
    status, output, errors = finish(
        start(f"printf 'größe\\n1\\n4\\n' | {MINRISK} {command}", PYTHONIOENCODING="ascii")
    )
    assert (status, errors) == (0, "")
    assert "2.5" in output
