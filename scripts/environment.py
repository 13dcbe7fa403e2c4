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
    """Return the path of a program in a virtual environment."""
    return folder / "Scripts" / f"{name}.exe" if os.name == "nt" else folder / "bin" / name


def run(*command: object, **options: object) -> None:
    """Run a command, and exit with a message if it fails."""
    if subprocess.run([str(word) for word in command], **options).returncode:
        sys.exit(f"This step failed: {' '.join(map(str, command))}")


def succeeds(*command: object) -> bool:
    """Run a command quietly, and return whether it succeeded."""
    try:
        return not subprocess.run([str(word) for word in command], capture_output=True).returncode
    except OSError:
        return False


def create(folder: Path) -> Path:
    """Make a virtual environment unless a working one is there, and return its Python."""
    python = program(folder, "python")
    if not succeeds(python, "-m", "pip", "--version") and not succeeds(
        sys.executable, "-m", "venv", "--clear", folder
    ):
        sys.exit(
            f"Cannot make an environment in {folder}."
            f" On Debian and Ubuntu, install python3-venv first."
        )
    # From this version its launchers do not import `re`, which would slow every hook by a quarter.
    succeeds(python, "-m", "pip", "install", "--retries", "1", "pip>=25.2")
    return python


def _pip(python: Path, *requirements: object) -> list[str]:
    # By a relative name, because pip splits this option's value at spaces when it builds.
    options = ("--quiet", "--no-warn-conflicts", "--prefer-binary", "-c", "constraints.txt")
    return [str(word) for word in (python, "-m", "pip", "install", *options, *requirements)]


def install(python: Path, *requirements: object) -> None:
    """Install requirements with pip, and exit if that fails."""
    run(*_pip(python, *requirements), cwd=ROOT)


def installs(python: Path, *requirements: object) -> bool:
    """Install requirements with pip, and return whether that succeeded."""
    return not subprocess.run(_pip(python, *requirements), cwd=ROOT).returncode


def requirements() -> tuple[list[str], list[str], list[str]]:
    """Return what keywords need, what running a model needs, and what converting one needs."""
    import tomllib

    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    marked = [
        requirement for requirement in project["dependencies"] if "sys_platform" in requirement
    ]
    plain = [requirement for requirement in project["dependencies"] if requirement not in marked]
    if any(Path("/lib").glob("ld-musl-*")):  # as in hatch_build.py: these have no wheel for musl
        plain = [requirement for requirement in plain if ";" not in requirement]
    converter = [
        requirement
        for requirement in marked
        if requirement.startswith(("onnx>", "sentence-transformers"))
    ]
    return plain, [requirement for requirement in marked if requirement not in converter], converter


def output(python: Path, code: str) -> str:
    """Run Python code, and return what it printed."""
    done = subprocess.run([str(python), "-P", "-c", code], capture_output=True, encoding="utf-8")
    return done.stdout.strip()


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
