"""Say why a device file cannot be opened, and what cures it."""

import errno
import glob
import os

from puzzle_nodes.model.errors import MachineFault

_STABLE_PATHS = {"port": "/dev/serial/by-id/*", "camera": "/dev/v4l/by-id/*index0"}
_GROUPS = {"port": "dialout", "camera": "video"}


def cannot_open(path: str, kind: str, number: int | None, words: str = "") -> MachineFault:
    """`kind` is "port" or "camera", and `number` the system's error number if it gave one."""
    if number == errno.ENOENT:
        found = ", ".join(sorted(glob.glob(_STABLE_PATHS[kind])))
        cause = "there is no such device; " + (
            f"these are plugged in: {found}" if found else "plug it in"
        )
    elif number in (errno.EACCES, errno.EPERM):
        cause = f"no permission; run 'sudo usermod -aG {_GROUPS[kind]} $USER' and log in again"
    elif number in (errno.EBUSY, errno.EAGAIN):
        cause = f"another program has it; 'fuser -v {path}' names the one to close"
    else:
        cause = words or os.strerror(number or 0)
    return MachineFault(f"{path}: cannot open the {kind}: {cause}")
