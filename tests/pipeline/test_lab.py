"""JupyterLab, started as `make lab` starts it, and driven through its server on loopback."""

import json
import os
import shlex
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest
import requests
import websocket
from study_folder import ROOT, run, stages_run

TOKEN = uuid.uuid4().hex


@pytest.fixture
def lab(study, tmp_path):
    """The server's address."""
    (study.root / ".venv").symlink_to(Path(sys.prefix))
    make = ["make", "--no-print-directory", "-f", ROOT / "Makefile", "-o", ".venv/.lab"]
    recipe = run(*make, "-n", "lab", cwd=study.root).strip()
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        f"--IdentityProvider.token={TOKEN}",
    ]
    private = {
        f"JUPYTER_{kind}_DIR": str(tmp_path / kind) for kind in ("CONFIG", "DATA", "RUNTIME")
    }
    # No environment is activated, so the recipe alone must find the right kernel.
    server = subprocess.Popen(
        f"exec env {recipe} {shlex.join(options)}",
        shell=True,
        cwd=study.root,
        env=os.environ | {"PATH": os.defpath, "HOME": str(tmp_path), **private},
    )
    try:
        while not (found := list(tmp_path.glob("RUNTIME/jpserver-*-open.html"))):
            assert server.poll() is None
            time.sleep(0.2)
        about = found[0].with_name(found[0].name.replace("-open.html", ".json"))
        yield f"127.0.0.1:{json.loads(about.read_text())['port']}"
    finally:
        server.terminate()
        server.wait(30)


def ask(lab, method, path, body=None):
    with requests.Session() as session:
        session.trust_env = False  # No proxy.
        url, token = f"http://{lab}/{path}", {"Authorization": f"token {TOKEN}"}
        answer = session.request(method, url, json=body, headers=token, timeout=60)
    answer.raise_for_status()
    return answer


def run_all_and_save(lab, name):
    """What Run All and Save do. Returns all that the cells showed."""
    path = f"{name}.ipynb"
    notebook = ask(lab, "GET", f"api/contents/{path}").json()["content"]
    session = {"path": path, "type": "notebook", "kernel": {"name": "python3"}}
    kernel = ask(lab, "POST", "api/sessions", session).json()["kernel"]["id"]
    url = f"ws://{lab}/api/kernels/{kernel}/channels?token={TOKEN}"
    socket = websocket.create_connection(url, timeout=300, http_no_proxy=["127.0.0.1"])
    cells = [cell for cell in notebook["cells"] if cell["cell_type"] == "code"]
    for number, cell in enumerate(cells, 1):
        cell.update(execution_count=number, outputs=list(execute(socket, cell["source"])))
    socket.close()
    ask(lab, "PUT", f"api/contents/{path}", {"type": "notebook", "content": notebook})
    return json.dumps([cell["outputs"] for cell in cells])


def execute(socket, code):
    header = {"msg_id": uuid.uuid4().hex, "msg_type": "execute_request", "version": "5.3"}
    request = {"header": header, "parent_header": {}, "metadata": {}, "channel": "shell"}
    socket.send(json.dumps(request | {"content": {"code": code, "silent": False}}))
    while True:
        message = json.loads(socket.recv())
        kind, content = message["msg_type"], message["content"]
        if message["parent_header"].get("msg_id") != header["msg_id"]:
            continue
        assert kind != "error", content
        if kind == "display_data":
            yield {"output_type": kind, "data": content["data"], "metadata": {}}
        if content.get("execution_state") == "idle":
            return


def test_a_student_runs_a_notebook_tries_a_model_and_leaves_the_reports_alone(study, lab):
    before = study.report_bytes()
    assert "jupyter-config-data" in ask(lab, "GET", "lab").text
    assert "Not tried yet" in run_all_and_save(lab, "01_eda")
    assert "as a trial" in run_all_and_save(lab, "03_knn")
    study.set("surprise.folds", 4)
    shown = run_all_and_save(lab, "11_comparison")
    assert "Biases (trial)" in shown and "06_surprise_svd: its settings have changed" in shown
    assert study.report_bytes() == before
    assert stages_run(study.flixlab("run", "--only", "03")) == []
