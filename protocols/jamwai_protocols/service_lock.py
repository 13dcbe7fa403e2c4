"""The lock that a running service holds, and that the kernel releases when it dies."""

import os

from filelock import FileLock, Timeout

LOCK = "service.lock"


def is_locked(home: str, patience: float = 0) -> bool:
    if not os.path.exists(path := os.path.join(home, LOCK)):
        return False
    try:
        with FileLock(path, timeout=patience, mode=0o600):
            return False
    except Timeout:
        return True
