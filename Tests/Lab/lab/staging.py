"""Copies files to where the hosts' unprivileged user can read them, which a checkout may not be."""

import atexit
import shutil
import tempfile
from pathlib import Path


def stage(*files: Path) -> Path:
    """A new folder that holds copies of `files` until this process ends. Stage first, then boot: laptops cache."""
    folder = Path(tempfile.mkdtemp(prefix="lab-staged-", dir="/var/tmp"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    folder.chmod(0o755)
    for file in files:
        Path(shutil.copy(file, folder)).chmod(0o755)
    return folder
