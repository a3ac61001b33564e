import re
import signal
import subprocess
import sys
import tempfile

import pytest

pytest.importorskip("shiny")


@pytest.fixture(scope="module")
def address(request, tmp_path_factory):
    """Runs minrisk explore, on the module's FILE if it has one. It must stop cleanly, with nothing logged."""
    command = [sys.executable, "-m", "minrisk", "explore", "--no-browser"]
    if content := getattr(request.module, "FILE", None):
        (path := tmp_path_factory.mktemp("explore") / "data.csv").write_text(content)
        command.append(path)
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True) as server,
    ):
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.send_signal(signal.SIGINT)
        assert server.wait(30) == 0
        log.seek(0)
        assert not log.read()
