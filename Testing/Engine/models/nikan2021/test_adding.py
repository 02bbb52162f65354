import hashlib
import sys
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from support.command import assert_refused, temporalbone
from temporalbone.errors import UserError
from temporalbone.models.loading import load_model
from temporalbone.models.nikan2021.adding import add_released_model
from temporalbone.models.nikan2021.files import FILES, added_folder, is_added


@pytest.fixture
def server(release, tmp_path, monkeypatch):
    """Serves stand-ins for the four files. `faults` spoils some."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    contents = {file.name: file.name.encode() * 1000 for file in FILES}
    contents |= {path.name: path.read_bytes() for path in (release / "standin").iterdir()}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            data, fault = contents[self.path[1:]], http.faults.get(self.path[1:])
            http.asked.append(self.path[1:])
            self.send_response(404 if fault == "gone" else 200)
            self.send_header("Content-Length", len(data))
            self.end_headers()
            self.wfile.write({"cut": data[:100], "damaged": b"x" + data[1:]}.get(fault, data))

    def digest(file):
        data = contents[file.name]
        return (
            hashlib.sha256(data) if len(file.digest) == 64 else hashlib.sha1(b"blob %d\0" % len(data) + data)
        ).hexdigest()

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        http.faults, http.asked, http.contents = {}, [], contents
        http.files = [replace(f, folder_url=f"http://127.0.0.1:{http.server_port}", digest=digest(f)) for f in FILES]
        threading.Thread(target=http.serve_forever, args=(0.01,)).start()
        yield http
        http.shutdown()


@pytest.mark.parametrize(
    ("fault", "cause"), [("cut", "could not be downloaded"), ("gone", "--from"), ("damaged", "checksum")]
)
def test_a_bad_download_adds_nothing_and_the_next_try_resumes(server, fault, cause):
    server.faults[FILES[1].name], shares = fault, []
    with pytest.raises(UserError, match=cause):
        add_released_model(files=server.files)
    assert [path.name for path in added_folder().iterdir()] == [FILES[0].name]
    assert not is_added()
    server.faults.clear()
    add_released_model(None, lambda stage, share: shares.append(share), server.files)
    assert server.asked.count(FILES[0].name) == 1
    assert shares == sorted(shares)
    assert shares[-1] == 1
    assert len(load_model("nikan2021").spec.structures) == 9


@pytest.mark.slow
def test_from_a_folder_nothing_is_asked_of_the_network(server, tmp_path):
    (folder := tmp_path / "stick" / "files").mkdir(parents=True)
    for name, data in server.contents.items():
        (folder / name).write_bytes(data)
    assert "not added" in temporalbone("models", "list", environment={"XDG_DATA_HOME": str(tmp_path / "data")}).stdout
    add_released_model(folder.parent, files=server.files)
    assert (is_added(), server.asked) == (True, [])
    # The command checks against the real files' checksums, which stand-ins cannot meet.
    done = temporalbone(
        "models", "add", "nikan2021", "--from", folder, environment={"XDG_DATA_HOME": str(tmp_path / "other")}
    )
    assert "no licence" in done.stdout
    assert_refused(done, "checksum")


def test_without_the_extra_the_refusal_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "pooch", None)
    with pytest.raises(UserError, match=r"'pooch'.*'release' or 'all' extra"):
        add_released_model()
