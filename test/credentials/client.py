"""Run the openstack client on each case of standard input, and print where it arrives, one JSON line each."""

import contextlib
import importlib
import io
import json
import os
import pathlib
import sys
import tempfile
from typing import Any

from keystoneauth1 import session
from openstack.config import loader
from openstackclient import shell

SERVICES = ("network", "compute", "image", "block-storage", "load-balancer")


def arrive(case: dict[str, Any], root: str) -> dict[str, Any]:
    work = pathlib.Path(root, "work")
    work.mkdir()
    for name, text in case["files"].items():
        (work / name).parent.mkdir(parents=True, exist_ok=True)
        (work / name).write_text(text)
    os.chdir(work)
    os.environ.update({name: text.replace("$ROOT", root) for name, text in case["variables"].items()})
    # The loader fixes its search path when it is imported.
    importlib.reload(loader)

    output = io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        client = shell.OpenStackShell()
        if client.run([*case["arguments"], "token", "issue"]) != 0:
            return {"error": output.getvalue()}
    manager = client.client_manager
    connection = manager.sdk_connection
    # The session fills in an override's placeholders only when it sends a request.
    placeholders = session._StringFormatter(manager.session, None)
    endpoints = {
        service: getattr(connection, service.replace("-", "_")).get_endpoint() % placeholders
        for service in SERVICES
        if connection.config.has_service(service)
    }
    return {"user": manager.auth_ref.user_id, "project": manager.auth_ref.project_id, "endpoints": endpoints}


def main() -> None:
    for name in [name for name in os.environ if name.startswith(("OS_", "XDG_"))]:
        del os.environ[name]
    cases = json.load(sys.stdin)
    # Loading the client takes seconds, so it is loaded once, and each case runs in a fork, which shares no state.
    with contextlib.redirect_stdout(io.StringIO()):
        shell.OpenStackShell().run(["help", "token", "issue"])
    for case in cases:
        with tempfile.TemporaryDirectory() as root:
            if child := os.fork():
                os.waitpid(child, 0)
                continue
            try:
                result = arrive(case, root)
            except (Exception, SystemExit) as error:
                result = {"error": repr(error)}
            print(json.dumps(result), flush=True)
            os._exit(0)


main()
