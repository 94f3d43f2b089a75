"""The server behind `tabside serve`, asked for paths exactly as they are written."""

import json
from contextlib import closing
from http.client import HTTPConnection

import pytest

from tabside._errors import TabsideError
from tabside.cli.models import find_model
from tabside.cli.pack import pack
from tabside.cli.serve import add_playground
from tabside.cli.server import Server


@pytest.fixture(scope="module")
def server(tmp_path_factory, tiny_checkpoint):
    root = tmp_path_factory.mktemp("served")
    (root / "private.txt").write_text("private")
    pack(str(tiny_checkpoint), root / "models")
    (root / "models/link.txt").symlink_to(root / "private.txt")
    with Server() as server:
        add_playground(server, root / "models")
        yield server


def get(server, path, **headers):
    with closing(HTTPConnection(server.url.removeprefix("http://"))) as connection:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response, response.read()


def test_lists_packed_models_and_serves_ranges_of_them(server):
    [model] = json.loads(get(server, "/models/index.json")[1])["models"]
    response, body = get(server, f"/models/{model['url']}", Range="bytes=0-3")
    assert (response.status, body) == (206, b"GGUF")
    assert response.headers["Content-Range"] == f"bytes 0-3/{model['size']}"


def test_is_isolated_and_on_loopback(server):
    response, _ = get(server, "/")
    assert response.status == 200
    assert response.headers["Cross-Origin-Opener-Policy"] == "same-origin"
    assert response.headers["Cross-Origin-Embedder-Policy"] == "require-corp"
    assert server._socket.getsockname()[0] == "127.0.0.1"


@pytest.mark.parametrize("path", ["../private.txt", "%2e%2e/private.txt", "..%2fprivate.txt", "link.txt", "a%00b"])
def test_serves_nothing_outside_its_folders(server, path):
    assert get(server, f"/models/{path}")[0].status == 404


def test_answers_only_to_its_own_name(server):
    assert get(server, "/models/index.json", Host="localhost:8000")[0].status == 200
    assert get(server, "/models/index.json", Host="other.invalid")[0].status == 400


def test_names_a_port_that_is_taken(server):
    port = int(server.url.rpartition(":")[2])
    with pytest.raises(TabsideError, match=f"port {port}"):
        Server(port)


def test_another_local_model_gets_another_url(server, tmp_path):
    path = tmp_path / "My model.GGUF"
    urls = []
    for data in (b"GGUF one", b"GGUF another"):
        path.write_bytes(data)
        urls.append(find_model(str(path), tmp_path).serve(server)["url"])
        assert get(server, urls[-1])[1] == data
    assert urls[0] != urls[1]


def test_a_split_model_is_served_whole_from_any_part_or_its_folder(server, tmp_path):
    parts = [tmp_path / f"a model-0000{number}-of-00002.gguf" for number in (1, 2)]
    parts[1].write_bytes(b"GGUF 2")
    with pytest.raises(TabsideError, match="00001-of-00002.gguf is missing"):
        find_model(str(parts[1]), tmp_path)
    parts[0].write_bytes(b"GGUF 1")
    [url] = {find_model(str(path), tmp_path).serve(server)["url"] for path in (*parts, tmp_path)}
    assert [get(server, it)[1] for it in (url, url.replace("00001-of", "00002-of"))] == [b"GGUF 1", b"GGUF 2"]
    (tmp_path / "other.gguf").write_bytes(b"GGUF")
    with pytest.raises(TabsideError, match="several GGUF files"):
        find_model(str(tmp_path), tmp_path)


def test_a_model_folder_is_served_without_hidden_files_or_links_out(server, tmp_path):
    folder = tmp_path / "model"
    (folder / "onnx").mkdir(parents=True)
    (folder / "onnx/model.onnx").write_bytes(b"graph")
    (folder / ".token").write_text("private")
    url = find_model(str(folder), tmp_path).serve(server)["url"]
    assert get(server, f"{url}onnx/model.onnx")[1] == b"graph"
    assert get(server, f"{url}.token")[0].status == 404
    (tmp_path / "outside").write_text("private")
    (folder / "config.json").symlink_to(tmp_path / "outside")
    with pytest.raises(TabsideError, match="config.json links out"):
        find_model(str(folder), tmp_path).serve(server)
