"""A daily `jamwai distill` by systemd, cron, launchd or Windows' Task Scheduler."""

import os
import plistlib
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Protocol, TypedDict
from xml.sax.saxutils import escape

from jamwai_core.errors import Unavailable
from jamwai_core.files import NO_WINDOW, data_folder, write_private
from jamwai_protocols.host_kit.launcher import Launcher

_NAME = "jamwai-distill"
_HOUR, _MINUTE = 12, 30  # when a laptop is likely to be awake, and its owner at lunch


def _run(*command: str, text: str = "", check: bool = True) -> subprocess.CompletedProcess[str]:
    try:
        done = subprocess.run(
            command,
            input=text,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            timeout=30,
            creationflags=NO_WINDOW,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        done = subprocess.CompletedProcess(command, 127, "", str(error))
    if check and done.returncode:
        raise Unavailable(
            f"`{command[0]}` failed: {done.stderr.strip()[:200]}."
            " The service distils daily without it."
        )
    return done


class Schedule(TypedDict):
    enabled: bool
    scheduler: str | None


class Scheduler(Protocol):
    name: str

    def is_usable(self) -> bool: ...
    def is_on(self) -> bool: ...
    def add(self, command: list[str]) -> None: ...
    def remove(self) -> None: ...


class Systemd:
    name = "systemd"

    def _unit(self, kind: str) -> Path:
        return (
            Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config").expanduser()
            / "systemd/user"
            / f"{_NAME}.{kind}"
        )

    def is_usable(self) -> bool:
        return not _run("systemctl", "--user", "show-environment", check=False).returncode

    def is_on(self) -> bool:
        return self._unit("timer").exists()

    def add(self, command: list[str]) -> None:
        escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "%": "%%", "$": "$$"})
        line = " ".join(f'"{word.translate(escapes)}"' for word in command)
        head = "[Unit]\nDescription=Jamwai's daily distill\n\n"
        write_private(
            self._unit("service"), f"{head}[Service]\nType=oneshot\nNice=10\nExecStart={line}\n"
        )
        timer = f"[Timer]\nOnCalendar={_HOUR}:{_MINUTE}\nPersistent=true\n\n"
        timer += "[Install]\nWantedBy=timers.target\n"
        write_private(self._unit("timer"), head + timer)
        _run("systemctl", "--user", "daemon-reload")
        _run("systemctl", "--user", "enable", "--now", f"{_NAME}.timer")

    def remove(self) -> None:
        _run("systemctl", "--user", "disable", "--now", f"{_NAME}.timer", check=False)
        for kind in ("timer", "service"):
            self._unit(kind).unlink(missing_ok=True)
        _run("systemctl", "--user", "daemon-reload", check=False)


class Cron:
    name = "cron"
    _MARK = f"# {_NAME}"

    def _lines(self) -> list[str]:
        listed = _run("crontab", "-l", check=False)
        if (
            listed.returncode
            and listed.stderr.strip()
            and "no crontab" not in listed.stderr.lower()
            and "no such file" not in listed.stderr.lower()
        ):
            raise Unavailable(
                f"Cannot read your crontab ({listed.stderr.strip()[:200]}), so it was left alone."
            )
        return listed.stdout.splitlines()

    def _write(self, own: list[str]) -> None:
        others = [line for line in self._lines() if not line.endswith(self._MARK)]
        _run("crontab", "-", text="".join(f"{line}\n" for line in (*others, *own)))

    def is_usable(self) -> bool:
        return bool(shutil.which("crontab"))

    def is_on(self) -> bool:
        return self.is_usable() and self._MARK in _run("crontab", "-l", check=False).stdout

    def add(self, command: list[str]) -> None:
        line = shlex.join(command).replace("%", "'\\%'")  # cron reads a bare % as a new line
        self._write([f"{_MINUTE} {_HOUR} * * * {line} >/dev/null 2>&1 {self._MARK}"])

    def remove(self) -> None:
        self._write([])


class Launchd:
    name = "launchd"

    def _agent(self) -> Path:
        return Path("~/Library/LaunchAgents").expanduser() / f"{_NAME}.plist"

    def is_usable(self) -> bool:
        return True

    def is_on(self) -> bool:
        return self._agent().exists()

    def add(self, command: list[str]) -> None:
        agent = {
            "Label": _NAME,
            "ProgramArguments": command,
            "StartCalendarInterval": {"Hour": _HOUR, "Minute": _MINUTE},
        }
        self.remove()
        write_private(self._agent(), plistlib.dumps(agent).decode())
        _run("launchctl", "load", str(self._agent()))

    def remove(self) -> None:
        _run("launchctl", "unload", str(self._agent()), check=False)
        self._agent().unlink(missing_ok=True)


# Only this form can say that a task also starts on battery, and makes up for a missed run.
_TASK = f"""<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
<Triggers><CalendarTrigger><StartBoundary>2025-01-01T{_HOUR}:{_MINUTE}:00</StartBoundary>
<ScheduleByDay><DaysInterval>1</DaysInterval></ScheduleByDay></CalendarTrigger></Triggers>
<Settings><DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
<StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
<StartWhenAvailable>true</StartWhenAvailable></Settings>
<Actions><Exec><Command>{{}}</Command><Arguments>{{}}</Arguments></Exec></Actions>
</Task>"""


class Tasks:
    name = "Task Scheduler"

    def is_usable(self) -> bool:
        return True

    def is_on(self) -> bool:
        return not _run("schtasks", "/Query", "/TN", _NAME, check=False).returncode

    def add(self, command: list[str]) -> None:
        windowless = str(Path(sys.executable).with_name("pythonw.exe"))
        arguments = subprocess.list2cmdline(
            ["-P", "-m", "jamwai_protocols.service.daily", data_folder()]
        )
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "task.xml")
            path.write_text(_TASK.format(escape(windowless), escape(arguments)), encoding="utf-16")
            _run("schtasks", "/Create", "/F", "/TN", _NAME, "/XML", str(path))

    def remove(self) -> None:
        _run("schtasks", "/Delete", "/F", "/TN", _NAME)


def _schedulers(platform: str) -> list[Scheduler]:
    return (
        [Tasks()]
        if platform == "win32"
        else [Launchd()]
        if platform == "darwin"
        else [Systemd(), Cron()]
    )


def status(platform: str = sys.platform) -> Schedule:
    name = next((scheduler.name for scheduler in _schedulers(platform) if scheduler.is_on()), None)
    return {"enabled": name is not None, "scheduler": name}


def on(platform: str = sys.platform) -> Schedule:
    chosen = next((scheduler for scheduler in _schedulers(platform) if scheduler.is_usable()), None)
    if chosen is None:
        raise Unavailable(
            "Found neither a systemd user session nor crontab."
            " The service distils daily without them."
        )
    off(platform)
    chosen.add(Launcher(Path(data_folder())).cli("distill", "--scheduled"))
    return status(platform)


def off(platform: str = sys.platform) -> Schedule:
    for scheduler in _schedulers(platform):
        if scheduler.is_on():
            scheduler.remove()
    return status(platform)
