"""Java and Maven: this machine's, else conda-forge's."""

import os
import ssl
import subprocess
from collections.abc import Sequence
from pathlib import Path

from watchnext.errors import WatchnextError
from watchnext_cli.servers.conda import conda_prefix
from watchnext_cli.servers.programs import on_path

OLDEST_JAVA = 17


def java_program() -> Path:
    return on_path("java", OLDEST_JAVA) or _conda_tools() / "bin/java"


def run_java(*arguments: str | Path) -> None:
    _run([java_program(), *arguments], {})


def run_maven(*arguments: str) -> None:
    if on_path("java", OLDEST_JAVA) and (maven := on_path("mvn", 3)):
        _run([maven, *arguments], {})
        return
    prefix = _conda_tools()
    home = prefix / "lib/jvm"
    # conda-forge's Java has its own list of authorities, without those of a company's proxy or mirror.
    if bundle := ssl.get_default_verify_paths().cafile:
        store = prefix / "authorities.jks"
        _run([home / "bin/java", Path(__file__).with_name("TrustStore.java"), bundle, store], {})
        arguments = (f"-Djavax.net.ssl.trustStore={store}", *arguments)
    _run([prefix / "bin/mvn", *arguments], {"JAVA_HOME": str(home)})


def _conda_tools() -> Path:
    return conda_prefix("maven", "openjdk=21")


def _run(command: Sequence[str | Path], variables: dict[str, str]) -> None:
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    if done.returncode:
        raise WatchnextError(f"{command[0]} failed:\n{(done.stdout + done.stderr)[-2000:]}")
