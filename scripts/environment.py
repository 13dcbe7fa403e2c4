"""Making a virtual environment that holds Jamwai, with only the standard library."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CPU_TORCH = "https://download.pytorch.org/whl/cpu"

if sys.version_info < (3, 11):  # noqa: UP036
    sys.exit(
        f"Jamwai needs Python 3.11 or later, and this is {sys.version.split()[0]}."
        f" Run this with a newer one."
    )


def program(folder: Path, name: str) -> Path:
    return folder / "Scripts" / f"{name}.exe" if os.name == "nt" else folder / "bin" / name


def run(*command: object, **options: object) -> None:
    if subprocess.run([str(word) for word in command], **options).returncode:
        sys.exit(f"This step failed: {' '.join(map(str, command))}")


def succeeds(*command: object) -> bool:
    try:
        return not subprocess.run([str(word) for word in command], capture_output=True).returncode
    except OSError:
        return False


def create(folder: Path) -> Path:
    python = program(folder, "python")
    if not succeeds(python, "-m", "pip", "--version") and not succeeds(
        sys.executable, "-m", "venv", "--clear", folder
    ):
        sys.exit(
            f"Cannot make an environment in {folder}."
            f" On Debian and Ubuntu, install python3-venv first."
        )
    return python


def install(python: Path, *requirements: object) -> None:
    # By a relative name, because pip splits this option's value at spaces when it builds.
    run(python, "-m", "pip", "install", "--quiet", "-c", "constraints.txt", *requirements, cwd=ROOT)


def install_torch(python: Path) -> None:
    """On Linux, PyPI's build brings gigabytes of CUDA libraries that Jamwai never uses."""
    pinned = next(
        line
        for line in (ROOT / "constraints.txt").read_text("utf-8").split()
        if line.startswith("torch==")
    )
    pip = (python, "-m", "pip", "install", "--quiet", "--no-deps")
    if sys.platform != "linux" or succeeds(
        *pip, "--no-index", pinned
    ):  # there already, or in a local wheel folder
        return
    if not succeeds(*pip, "--retries", "1", "--timeout", "20", "--index-url", CPU_TORCH, pinned):
        print(
            "PyTorch's CPU index cannot be reached, so pip's own index decides,"
            " which may mean the large build."
        )
