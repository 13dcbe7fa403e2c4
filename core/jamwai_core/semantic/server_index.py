"""The index on a Chroma server. Chroma's own client has no time-outs, which a prompt needs."""

from typing import Any

import httpx

from ..errors import Unavailable
from ..indexes import Indexed
from ..messages import Message, message
from ..privacy.redact import redact
from .embedder import Vectors
from .index import PAGE, SPACE

_COLLECTIONS = "/api/v2/tenants/default_tenant/databases/default_database/collections"
_QUERY_SECONDS, _CONNECT_SECONDS, _BULK_SECONDS = 0.6, 2, 10


class ServerIndex:
    """An index on a Chroma server, reached over HTTP with time-outs."""

    def __init__(self, url: str, token: str | None, store: str, edition: str) -> None:
        """Open this store's collections, and delete those of its earlier editions."""
        self._url = redact(url)
        self._base = url.rstrip("/") + _COLLECTIONS
        local = httpx.URL(url).host in ("localhost", "127.0.0.1", "::1")  # no proxy can reach these
        headers = {"Authorization": f"Bearer {token}", "X-Chroma-Token": token} if token else {}
        self._http = httpx.Client(headers=headers, trust_env=not local)
        prefix = f"jamwai-{store}-"
        names = {str(kind): f"{prefix}{edition}-{kind}" for kind in Indexed}
        try:
            for collection in self._call("GET", ""):
                if (
                    collection["name"].startswith(prefix)
                    and collection["name"] not in names.values()
                ):
                    self._call("DELETE", f"/{collection['name']}")
            self._ids = {
                kind: self._call(
                    "POST", "", {"name": name, "get_or_create": True, "configuration": SPACE}
                )["id"]
                for kind, name in names.items()
            }
        except (Unavailable, LookupError, TypeError) as error:
            self._http.close()
            raise (
                error
                if isinstance(error, Unavailable)
                else self._failure(message("semantic.server_not_chroma"))
            ) from None

    def _failure(self, cause: Message) -> Unavailable:
        return Unavailable("semantic.server_failed", url=self._url, cause=cause)

    def _call(
        self, method: str, path: str, body: object = None, seconds: float = _BULK_SECONDS
    ) -> Any:
        try:
            timeout = httpx.Timeout(seconds, connect=min(seconds, _CONNECT_SECONDS))
            reply = self._http.request(method, self._base + path, json=body, timeout=timeout)
            return reply.raise_for_status().json()
        except httpx.HTTPStatusError as error:
            raise self._failure(
                message("semantic.server_status", status=error.response.status_code)
            ) from error
        except (
            httpx.HTTPError,
            RuntimeError,
        ) as error:  # RuntimeError: another thread has closed the client
            raise self._failure(
                message("semantic.server_silent", cause=type(error).__name__)
            ) from error
        except ValueError as error:
            raise self._failure(message("semantic.server_not_json")) from error

    def _found(
        self, kind: str, action: str, body: dict[str, Any], seconds: float = _BULK_SECONDS
    ) -> list[int]:
        reply = self._call("POST", f"/{self._ids[kind]}/{action}", {**body, "include": []}, seconds)
        try:
            return list(map(int, reply["ids"][0] if action == "query" else reply["ids"]))
        except (LookupError, TypeError, ValueError) as error:
            raise self._failure(message("semantic.server_no_ids")) from error

    def ids(self, kind: str) -> set[int]:
        """Return the ids of all the vectors of a kind."""
        found: set[int] = set()
        while page := set(self._found(kind, "get", {"limit": PAGE, "offset": len(found)})) - found:
            found |= page
        return found

    def add(self, kind: str, ids: list[int], vectors: Vectors) -> None:
        """Store vectors under their ids, replacing any that have the same ids."""
        self._call(
            "POST",
            f"/{self._ids[kind]}/upsert",
            {"ids": list(map(str, ids)), "embeddings": vectors.tolist()},
        )

    def delete(self, kind: str, ids: list[int]) -> None:
        """Delete the vectors with these ids."""
        self._call("POST", f"/{self._ids[kind]}/delete", {"ids": list(map(str, ids))})

    def nearest(self, kind: str, vector: Vectors, count: int) -> list[int]:
        """Return the ids of the `count` nearest vectors, nearest first."""
        body = {"query_embeddings": [vector.tolist()], "n_results": count}
        return self._found(kind, "query", body, _QUERY_SECONDS)

    def close(self, *, broken: bool = False) -> None:
        """Close the connection. The server's collections stay, even if they are broken."""
        self._http.close()
