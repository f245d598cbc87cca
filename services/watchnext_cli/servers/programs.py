"""Programs that are already on PATH."""

import re
import shutil
import subprocess
from pathlib import Path


def on_path(name: str, at_least: int) -> Path | None:
    """The program, if its `--version` shows that major version or a later one."""
    if not (path := shutil.which(name)):
        return None
    said = subprocess.run([path, "--version"], capture_output=True, text=True).stdout
    major = re.search(r"[ =](\d+)", said)
    return Path(path).absolute() if major and int(major[1]) >= at_least else None
