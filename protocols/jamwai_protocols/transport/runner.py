"""How a front end runs an operation: by the service if it answers, and otherwise in process."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from jamwai_operations.catalogue import Arguments, Operation, Result

from . import client, routing

if TYPE_CHECKING:
    from jamwai_operations.wire import Caller


@dataclass(frozen=True)
class Runner:
    """Runs operations for one caller on one data folder."""

    home: str
    caller: Caller
    timeout: float = 120
    starts_service: bool = True  # for the next time, if an operation would have liked the model

    def run(
        self,
        operation: Operation[Arguments, Result],
        /,
        *_: Arguments.args,
        **arguments: Arguments.kwargs,
    ) -> Result:
        """Run an operation and return its result. Its arguments must be given by name."""
        message = client.request(operation.name, arguments, self.caller)
        start = self.starts_service and operation.needs_model
        wait = 0 if operation.outside else self.timeout
        result: Result = routing.run(self.home, message, wait=wait, start=start)
        return result
