"""Every download here is from a server of the test's own, on the loopback interface."""

import io
import threading
import zipfile
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
import requests
from return_files import french_text, simulate

import convexsdf as cs

FACTORS = simulate()[1]


def archive(factors):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as file:
        file.writestr("Factors.csv", french_text({"": factors}))
    return content.getvalue()


class Library(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        if self.path != "/ftp/Factors_CSV.zip":
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(self.server.content) + self.server.withheld))
        self.end_headers()
        self.wfile.write(self.server.content)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def library(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Library) as server:
        server.content, server.withheld, server.asked = archive(FACTORS), 0, []
        url = f"http://127.0.0.1:{server.server_port}/ftp"
        server.fetch = partial(cs.fetch_french, cache=tmp_path, base_url=url)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_a_file_is_downloaded_once_unless_refreshed(library):
    path = library.fetch("Factors")
    np.testing.assert_allclose(cs.read_returns(path), FACTORS / 100)
    assert library.fetch("Factors_CSV.zip") == path
    assert len(library.asked) == 1
    library.content = archive(FACTORS[:20])
    assert len(cs.read_returns(library.fetch("Factors", refresh=True))) == 20


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"withheld": 1000}, "Could not download"),
        ({"content": b"<html>Down for maintenance</html>"}, "Cannot unpack"),
        ({"content": archive(FACTORS).replace(b"199001", b"199002")}, "checksum"),
    ],
    ids=["cut short", "not an archive", "corrupt"],
)
def test_a_failed_download_leaves_nothing_and_spoils_nothing(library, tmp_path, fault, message):
    kept = library.fetch("Factors")
    before = kept.read_bytes()
    vars(library).update(fault)
    with pytest.raises(cs.InputError, match=message):
        library.fetch("Factors", refresh=True)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_ctrl_c_leaves_nothing(library, tmp_path, monkeypatch):
    def interrupted(*arguments, **options):
        yield b"PK"
        raise KeyboardInterrupt

    monkeypatch.setattr(requests.Response, "iter_content", interrupted)
    with pytest.raises(KeyboardInterrupt):
        library.fetch("Factors")
    assert list(tmp_path.iterdir()) == []


def test_bad_names(library, tmp_path):
    with pytest.raises(cs.InputError, match=r"no file Factor_CSV\.zip"):
        library.fetch("Factor")
    with pytest.raises(cs.InputError, match="not the name"):
        library.fetch("../Factors")
    assert (library.asked, list(tmp_path.iterdir())) == (["/ftp/Factor_CSV.zip"], [])
