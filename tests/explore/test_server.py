from contextlib import closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from minrisk._cli import main

FILE = "<img src=x onerror=alert(1)></textarea>\n1.5\nNA\n-2\n"
SOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}


def get(address, path="/", **headers):
    url = urlsplit(address)
    with closing(HTTPConnection(url.hostname, url.port, timeout=60)) as connection:
        connection.request("GET", path, headers={k: v.format(port=url.port) for k, v in headers.items()})
        response = connection.getresponse()
        return response.status, response.read().decode(), response.headers


def test_the_page_holds_the_file_as_text(address):
    status, page, headers = get(address)
    assert (status, urlsplit(address).hostname) == (200, "127.0.0.1")
    assert ">1.5 -2</textarea>" in page
    assert "&lt;img src=x onerror=alert(1)&gt;&lt;/textarea&gt; (1 row left out)" in page
    assert "<img" not in page
    assert "default-src 'self'" in headers["content-security-policy"]


@pytest.mark.parametrize(
    ("headers", "allowed"),
    [
        ({"Origin": "http://127.0.0.1:{port}"}, True),
        ({"Host": "localhost:{port}", "Origin": "http://localhost:{port}"}, True),
        ({"Host": "other.example:{port}"}, False),
        ({"Host": "localhost.example:{port}", "Origin": "http://localhost.example:{port}"}, False),
        ({"Origin": "http://other.example"}, False),
        ({"Origin": "http://127.0.0.1:1"}, False),
        ({"Origin": "null"}, False),
    ],
)
def test_only_its_own_host_and_origin(address, headers, allowed):
    assert get(address, **headers)[0] == (200 if allowed else 403)
    assert get(address, "/websocket/", **SOCKET, **headers)[0] == (101 if allowed else 403)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--port {port}", "cannot listen on port"),
        ("--port 70000", "0 to 65535"),
        ("2025-01-01 2025-01-02", "must be numbers"),
        ("-l absolut", "Did you mean"),
        ("1 0 -l percentage", "value 2 of the list"),
        ("-l l1 -l l2", "one loss at a time"),
    ],
)
def test_refusals(address, capsys, words, message):
    assert main(["explore", "--no-browser", *words.format(port=urlsplit(address).port).split()]) == 2
    assert message in capsys.readouterr().err
