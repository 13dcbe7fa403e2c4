"""The operations. The CLI, the MCP tools, the hooks, the dashboard and the Python API all run these."""

from collections.abc import Callable
from importlib import import_module

from jamwai_core.errors import InvalidInput
from jamwai_core.storage.database import explained
from jamwai_core.store import Store

from .call import Call, Json

# Imported when first needed: a hook without the service has little time.
_MODULES = {
    ".writing": "remember edit forget restore promote demote pin unpin link unlink judge_candidates",
    ".reading": "recall listing show profile hot_cache stats history",
    ".upkeep": "distill review export bootstrap project_list project_switch project_merge project_erase",
    ".activity": "daily injections sessions timeline graph",
    "..events.prompt": "explain",
    "..events.handler": "event",
    "..mcp.tools": "tool",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}


def run(store: Store, message: Json) -> Json:
    name = message["operation"]
    if name not in _HOMES:
        raise InvalidInput(
            f"This service does not know the operation {name}. Run `jamwai service stop`."
        )
    operation: Callable[..., Json] = getattr(import_module(_HOMES[name], __name__), name)
    with explained(store.settings.database):
        return operation(Call(store, message), **message["arguments"])
