"""Exports, their model cards, and loading them from a hub, played by a server on loopback."""

import hashlib
import http.server
import json
import os
import shutil
import threading
from unittest import mock
from urllib.parse import unquote, urlsplit

import numpy as np
import pytest
from safetensors.numpy import load_file

from dmn_jax import InputError, Reader, export
from dmn_jax.runs.saved_model import SavedModel
from dmn_prep.text import pretrained

COMMIT, STORY = "a" * 40, "The fox went to the barn. Where is the fox?"


@pytest.fixture(scope="module")
def exported(quickstart, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports") / "foxes"
    export.main([f"--checkpoint={quickstart}", f"--output={folder}"])
    return folder


def test_an_export_is_safetensors_with_a_card(exported, quickstart):
    params, result = (
        SavedModel.load(quickstart).params,
        json.loads((quickstart / "result.json").read_text()),
    )
    stored = load_file(exported / "model.safetensors")["embed/table"]
    np.testing.assert_array_equal(stored, params["embed"]["table"].astype(np.float16))
    card = (exported / "README.md").read_text()
    assert (
        f"| Test | `exact_match` | {result['exact_match']:.1f} | {result['examples']:,} |" in card
    )
    assert "dataset = 'stories'" in card and "hidden = 48" in card
    assert "adapter_rank" not in card and str(quickstart.parent) not in card


def test_a_changed_weight_is_noticed(exported, tmp_path):
    path = shutil.copytree(exported, tmp_path / "copy") / "model.safetensors"
    path.write_bytes(path.read_bytes()[:-2] + b"\1\2")
    with pytest.raises(InputError, match=r"model\.safetensors: damaged"):
        Reader.load(path.parent)


class Hub(http.server.BaseHTTPRequestHandler):
    def do_HEAD(self):
        path, files = unquote(urlsplit(self.path).path), self.server.files
        self.server.paths.append(path)
        ids = {name: hashlib.sha1(body).hexdigest() for name, body in files.items()}
        if "/ada/foxes" not in path:
            return self.send_error(404)
        if "/resolve/" in path:
            body = files[path.rpartition("/")[2]]
        elif "/tree/" in path:
            listed = [
                {"type": "file", "path": n, "size": len(files[n]), "oid": ids[n]} for n in ids
            ]
            body = json.dumps(listed).encode()
        else:
            siblings = [{"rfilename": name} for name in files]
            body = json.dumps({"id": "ada/foxes", "sha": COMMIT, "siblings": siblings}).encode()
        self.send_response(200)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD() or b"")

    def log_message(self, *args):
        pass


def test_an_export_loads_from_a_hub_without_its_code_and_then_offline(exported, command, tmp_path):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        hub.files = {path.name: path.read_bytes() for path in exported.iterdir()}
        hub.files |= {"plugin.py": b"raise SystemExit(9)", "weights.pkl": b""}
        hub.paths = []
        threading.Thread(target=hub.serve_forever, args=[0.01], daemon=True).start()
        env = {k: v for k, v in os.environ.items() if not k.startswith("HF_")}
        env |= {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}", "HF_HOME": str(tmp_path)}
        env |= {"no_proxy": "127.0.0.1", "HF_HUB_DISABLE_TELEMETRY": "1"}

        def ask(address, status=0):
            return command("dmn_jax.ask", f"--checkpoint={address}", STORY, env=env, status=status)

        assert ask("hf://ada/foxes").stdout.startswith("barn")
        assert ask("hf://ada/wolves", status=2).stderr.count("\n") == 1
        hub.shutdown()
    assert not [path for path in hub.paths if path.endswith((".py", ".pkl"))]
    assert ask("hf://ada/foxes").stdout.startswith("barn")


def test_a_manifest_cannot_name_code_to_run(exported, tmp_path):
    copy = shutil.copytree(exported, tmp_path / "copy")
    (copy / "plugin.py").write_text("raise SystemExit(9)")
    manifest = json.loads((copy / "run.json").read_text())
    manifest["model"]["plugins"] = [str(copy / "plugin.py")]
    (copy / "run.json").write_text(json.dumps(manifest))
    with pytest.raises(InputError, match="plugins"):
        Reader.load(copy)


def test_a_pretrained_models_download_is_announced_once(tmp_path, monkeypatch, capsys):
    snapshot = tmp_path / "models--some--encoder" / "snapshots" / "abc"

    def download(name, file, revision):
        snapshot.mkdir(parents=True, exist_ok=True)
        (snapshot / file).touch()
        return snapshot / file

    hub = mock.Mock(hf_hub_download=download)
    hub.get_hf_file_metadata().size = 5e6
    monkeypatch.setattr(pretrained, "hub_client", lambda: hub)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    for files in (pretrained.FILES, pretrained.ENCODER_FILES):
        assert pretrained._locate("some/encoder", "abc", "", files) == snapshot
    assert (snapshot / "config.json").exists()
    assert capsys.readouterr().err == "Downloading some/encoder (5 MB); this happens once.\n"
