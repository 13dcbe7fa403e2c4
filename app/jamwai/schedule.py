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
            "setup.scheduler_failed", program=command[0], cause=done.stderr.strip()[:200]
        )
    return done


class Schedule(TypedDict):
    """Says whether the daily job is scheduled, and by which scheduler."""

    enabled: bool
    scheduler: str | None


class Scheduler(Protocol):
    """Describes a system's scheduler, as far as the daily job needs it."""

    name: str

    def is_usable(self) -> bool:
        """Return whether this user can schedule a job with it."""

    def is_on(self) -> bool:
        """Return whether it has the daily job."""

    def add(self, command: list[str]) -> None:
        """Schedule a command to run every day."""

    def remove(self) -> None:
        """Remove the daily job, and nothing else."""


class Systemd:
    """Schedules the job by a timer of the user's systemd session."""

    name = "systemd"

    def _unit(self, kind: str) -> Path:
        return (
            Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config").expanduser()
            / "systemd/user"
            / f"{_NAME}.{kind}"
        )

    def is_usable(self) -> bool:
        """Return whether the user has a systemd session."""
        return not _run("systemctl", "--user", "show-environment", check=False).returncode

    def is_on(self) -> bool:
        """Return whether the timer's file exists."""
        return self._unit("timer").exists()

    def add(self, command: list[str]) -> None:
        """Write and enable a service and its timer. A missed run is made up for."""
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
        """Disable the timer and delete both files, even if systemd does not answer."""
        _run("systemctl", "--user", "disable", "--now", f"{_NAME}.timer", check=False)
        for kind in ("timer", "service"):
            self._unit(kind).unlink(missing_ok=True)
        _run("systemctl", "--user", "daemon-reload", check=False)


class Cron:
    """Schedules the job by one marked line in the user's crontab."""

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
            raise Unavailable("setup.unreadable_crontab", cause=listed.stderr.strip()[:200])
        return listed.stdout.splitlines()

    def _write(self, own: list[str]) -> None:
        others = [line for line in self._lines() if not line.endswith(self._MARK)]
        _run("crontab", "-", text="".join(f"{line}\n" for line in (*others, *own)))

    def is_usable(self) -> bool:
        """Return whether `crontab` is on the PATH."""
        return bool(shutil.which("crontab"))

    def is_on(self) -> bool:
        """Return whether the crontab has our line."""
        return self.is_usable() and self._MARK in _run("crontab", "-l", check=False).stdout

    def add(self, command: list[str]) -> None:
        """Put our line last, and keep all others. A crontab that cannot be read is left alone."""
        line = shlex.join(command).replace("%", "'\\%'")  # cron reads a bare % as a new line
        self._write([f"{_MINUTE} {_HOUR} * * * {line} >/dev/null 2>&1 {self._MARK}"])

    def remove(self) -> None:
        """Take our line out, and keep all others."""
        self._write([])


class Launchd:
    """Schedules the job by a launch agent, on macOS."""

    name = "launchd"

    def _agent(self) -> Path:
        return Path("~/Library/LaunchAgents").expanduser() / f"{_NAME}.plist"

    def is_usable(self) -> bool:
        """Return true, as every macOS has launchd."""
        return True

    def is_on(self) -> bool:
        """Return whether the agent's file exists."""
        return self._agent().exists()

    def add(self, command: list[str]) -> None:
        """Write and load the agent, in place of any earlier one."""
        agent = {
            "Label": _NAME,
            "ProgramArguments": command,
            "StartCalendarInterval": {"Hour": _HOUR, "Minute": _MINUTE},
        }
        self.remove()
        write_private(self._agent(), plistlib.dumps(agent).decode())
        _run("launchctl", "load", str(self._agent()))

    def remove(self) -> None:
        """Unload the agent and delete its file."""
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
    """Schedules the job with Windows' Task Scheduler."""

    name = "Task Scheduler"

    def is_usable(self) -> bool:
        """Return true, as every Windows has the Task Scheduler."""
        return True

    def is_on(self) -> bool:
        """Return whether the task exists."""
        return not _run("schtasks", "/Query", "/TN", _NAME, check=False).returncode

    def add(self, command: list[str]) -> None:
        """Create the task. It runs the job by `pythonw`, not `command`, so that no window opens."""
        windowless = str(Path(sys.executable).with_name("pythonw.exe"))
        arguments = subprocess.list2cmdline(
            ["-P", "-m", "jamwai_protocols.service.daily", data_folder()]
        )
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "task.xml")
            path.write_text(_TASK.format(escape(windowless), escape(arguments)), encoding="utf-16")
            _run("schtasks", "/Create", "/F", "/TN", _NAME, "/XML", str(path))

    def remove(self) -> None:
        """Delete the task."""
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
    """Return whether any of the platform's schedulers has the daily job."""
    name = next((scheduler.name for scheduler in _schedulers(platform) if scheduler.is_on()), None)
    return {"enabled": name is not None, "scheduler": name}


def on(platform: str = sys.platform) -> Schedule:
    """Schedule the daily job with the first usable scheduler, in place of any earlier schedule."""
    chosen = next((scheduler for scheduler in _schedulers(platform) if scheduler.is_usable()), None)
    if chosen is None:
        raise Unavailable("setup.no_scheduler")
    off(platform)
    chosen.add(Launcher(Path(data_folder())).cli("distill", "--scheduled"))
    return status(platform)


def off(platform: str = sys.platform) -> Schedule:
    """Remove the daily job from every scheduler that has it."""
    for scheduler in _schedulers(platform):
        if scheduler.is_on():
            scheduler.remove()
    return status(platform)
