"""Ways to carry data between the stores of two machines."""

import json

from jamwai import Jamwai


def import_from(machine, path):
    """Import a file into the store of a `Days`, through the Python API."""
    return Jamwai(machine.store.settings.home, machine.world.shop, service=False).import_from(path)


def exported(api, path):
    """Export everything to `path`, and return the parts that do not vary between exports."""
    api.export(path, interactions=True)
    return {
        name: rows
        for name, rows in json.loads(path.read_bytes()).items()
        if name not in ("time", "written_by")
    }
