"""Copies files to where the hosts' unprivileged user can read them, which a checkout may not be."""

import atexit
import shutil
import tempfile
from pathlib import Path

# Every host sees this folder at this path, whichever system it runs.
STAGING = Path("/var/tmp/lab-staged")


def stage(*files: Path) -> Path:
    """A new folder that holds copies of `files` until this process ends. Laptops cache it: do not change it later."""
    STAGING.mkdir(exist_ok=True)
    if STAGING.lstat().st_uid != 0:
        raise PermissionError(f"{STAGING} is not root's: remove it, and run the lab as root")
    STAGING.chmod(0o755)
    folder = Path(tempfile.mkdtemp(dir=STAGING))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    folder.chmod(0o755)
    for file in files:
        Path(shutil.copy(file, folder)).chmod(0o755)
    return folder
