"""Long-term memory for coding agents. Only the names in `__all__` are public.

They load on first use, because every hook imports this package.
"""

from jamwai_core import __version__
from jamwai_core.errors import InvalidInput, JamwaiError, NotFound, StoreError, Unavailable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .api import Jamwai

__all__ = [
    "InvalidInput",
    "Jamwai",
    "JamwaiError",
    "NotFound",
    "StoreError",
    "Unavailable",
    "__version__",
]


def __getattr__(name: str) -> object:
    if name == "Jamwai":
        from .api import Jamwai

        return Jamwai
    raise AttributeError(f"module 'jamwai' has no attribute {name!r}")
