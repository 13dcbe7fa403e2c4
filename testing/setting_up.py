"""Set-up, uninstall and doctor in this process, in the `world` fixture's scratch home."""

from jamwai import doctor, hosts, installer

APPROVAL = '\n[mcp_servers.jamwai.tools.forget]\napproval_mode = "approve"\n'


def set_up(*names, language=None):
    plan = installer.plan_setup(list(names or hosts.PACKAGES), language)[0]
    plan.apply()
    return plan


def uninstall():
    return installer.uninstall(erase=False)


def put(world, name, content):
    (path := world.home / name).parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def append(path, text):
    path.write_bytes(path.read_bytes() + text.encode())


def files(world):
    paths = (path for path in world.home.glob(".*/**/*") if path.is_file())
    return {path.relative_to(world.home).as_posix(): path.read_bytes() for path in paths}


def checked(name):
    return next(check for check in doctor.examine()["checks"] if check["name"] == name)
