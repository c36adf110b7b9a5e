"""Running Ray where it can reach nothing: in a network namespace with only loopback in it.

Its processes have a namespace too, so all of them end with the function that started them.
"""

import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

HEAD, SECOND = "127.0.0.2", "127.0.0.3"  # Ray would replace 127.0.0.1 by an address that it finds.
ADDRESS = f"{HEAD}:6379"

# Unless this is 0, Ray's processes look for their address by routing toward a public one, even if
# they were given one. The command that joins a cluster needs it on, so that one is told the answer.
_MAY_LOOK = "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"
_JOIN = f"""
import os
os.environ["{_MAY_LOOK}"] = "1"
from ray.scripts.scripts import main, services
os.environ["{_MAY_LOOK}"] = "0"
services.node_ip_address_from_perspective = lambda address=None: "{SECOND}"
main()
"""
_LOOKED = b"via external connectivity"  # Ray says so when it has looked in vain.
_UNSHARE = shlex.split("unshare --map-root-user --net --pid --fork --kill-child --mount-proc")


def isolated(*command):
    return [*_UNSHARE, "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *map(str, command)]


def run_isolated(function, folder):
    """Call a test module's function in a new namespace, in this folder. Skip if there is none."""
    try:
        subprocess.run(isolated("true"), check=True, capture_output=True, text=True)
    except (OSError, subprocess.CalledProcessError) as error:
        cause = getattr(error, "stderr", None) or error
        pytest.skip(f"cannot make a network namespace with unshare and ip: {cause}")
    here = Path(__file__).parent
    with tempfile.TemporaryDirectory() as home:  # A socket's path must be short.
        # With a cluster file in its home folder, Ray does not ask which cloud it is in.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        settings = {"HOME": home, "RAY_TMPDIR": home, "PYTHONPATH": f"{here}:{here.parent}"}
        settings |= {"RAY_USAGE_STATS_ENABLED": "0", _MAY_LOOK: "0"}
        settings["RAY_worker_niceness"] = "0"  # On a busy machine its workers would starve.
        call = f"import {function.__module__} as it; it.{function.__name__}()"
        command = isolated(sys.executable, "-c", call)
        subprocess.run(command, cwd=folder, env=os.environ | settings, check=True, timeout=1500)
        logs = [path for path in Path(home).glob("ray/session_2*/logs/*") if path.is_file()]
        assert logs
        assert not [log for log in logs if _LOOKED in log.read_bytes()]


def start_two_nodes():
    """Each has one core, and an empty folder in place of the current one."""
    assert os.getpid() == 1, "only inside run_isolated"
    assert not subprocess.check_output(["ip", "route"])
    ray = Path(sys.executable).with_name("ray")
    subprocess.run([ray, "get-auth-token", "--generate"], check=True, capture_output=True)
    hide = f'mount -t tmpfs none {shlex.quote(str(Path.cwd()))} && exec "$@"'
    sizes = ["--num-cpus=1", "--num-gpus=0", "--object-store-memory=200000000"]
    for start in (
        [ray, "start", "--head", "--include-dashboard=false", f"--node-ip-address={HEAD}"],
        [
            sys.executable,
            "-c",
            _JOIN,
            "start",
            f"--address={ADDRESS}",
            f"--node-ip-address={SECOND}",
        ],
    ):
        command = ["unshare", "--mount", "sh", "-c", hide, "sh", *start, *sizes]
        command.append("--disable-usage-stats")
        with tempfile.TemporaryFile() as file:  # The node would keep a pipe open.
            status = subprocess.call(command, cwd="/", stdout=file, stderr=file)
            file.seek(0)
            printed = file.read()
        assert (status, _LOOKED in printed) == (0, False), printed
