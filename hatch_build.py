"""What pyproject.toml cannot say: where the hosts' packages are, and what musl goes without."""

import tempfile
from pathlib import Path
from typing import TypedDict

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from packaging import tags


class BuildData(TypedDict):
    """The part of Hatch's build data that the hook changes."""

    force_include: dict[str, str]
    force_include_editable: dict[str, str]
    tag: str


class Wheel(BuildHookInterface):
    """The build hook that completes the wheel."""

    def initialize(self, version: str, build_data: BuildData) -> None:
        """Add the hosts' packages, and leave out the dependencies that musl lacks."""
        self._add_hosts(version, build_data)
        self._fit_musl(build_data)

    def _add_hosts(self, version: str, build_data: BuildData) -> None:
        """Find them by their folders, so that a new one is named nowhere here."""
        packages = sorted(Path(self.root).glob("hosts/*/jamwai_*"))
        if version == "editable":
            self._folder = tempfile.TemporaryDirectory()
            paths = Path(self._folder.name, "jamwai_hosts.pth")
            paths.write_text("".join(f"{package.parent}\n" for package in packages), "utf-8")
            build_data["force_include_editable"][str(paths)] = paths.name
        else:
            build_data["force_include"].update({str(package): package.name for package in packages})

    def _fit_musl(self, build_data: BuildData) -> None:
        """Search by meaning has no wheels there, and no marker can tell musl from glibc."""
        musl = [name for name in tags.platform_tags() if name.startswith("musllinux")]
        if musl:
            needed = self.metadata.core.dependencies
            needed[:] = [requirement for requirement in needed if ";" not in requirement]
            build_data["tag"] = f"py3-none-{musl[0]}"
