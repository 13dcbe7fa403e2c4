"""How a front end runs an operation: by the service if it answers, and otherwise in process."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from jamwai_operations.catalogue import Arguments, Operation, Result

from . import client

if TYPE_CHECKING:
    from jamwai_operations.wire import Caller


@dataclass(frozen=True)
class Runner:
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
        message = client.request(operation.name, arguments, self.caller)
        start = self.starts_service and operation.needs_model
        result: Result
        if not operation.outside:
            try:
                result = client.send(self.home, message, self.timeout)
            except client.NoAnswer as silence:
                start = start and not silence.running
            else:
                return result
        from .. import in_process

        result = in_process.run(self.home, message, start=start and not operation.outside)
        if operation.outside:
            in_process.hand_over(self.home, start=start)
        return result
