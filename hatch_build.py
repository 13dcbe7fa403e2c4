"""Finds the hosts' packages for the build, so that a new host's folder is named nowhere here."""

import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class HostPackages(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, dict[str, str]]) -> None:
        packages = sorted(Path(self.root).glob("hosts/*/jamwai_*"))
        if version == "editable":
            self._folder = tempfile.TemporaryDirectory()
            paths = Path(self._folder.name, "jamwai_hosts.pth")
            paths.write_text("".join(f"{package.parent}\n" for package in packages), "utf-8")
            build_data["force_include_editable"][str(paths)] = paths.name
        else:
            build_data["force_include"].update({str(package): package.name for package in packages})
