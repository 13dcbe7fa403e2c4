"""The keyword index: FTS5 over the analyser's terms, each row led by a token for its project.

FTS5 only finds rows. Its own ranking reads every row that holds a word, which grows with the store.
Here a common word brings just its newest rows, and scores are worked out from the stored terms.
"""

import math
from dataclasses import dataclass
from itertools import pairwise

from ..storage.store import Store, each
from ..storage.table_rules import CASCADES, TableRules, sql
from . import Indexed

MAX_TERMS = 32  # of a query
_SATURATION, _LENGTH_EFFECT = 1.2, 0.75  # BM25's k1 and b
_PAIR = 0.5  # two terms that stand side by side in both texts count this much more


def _token(project: int) -> str:
    return f"§{project}".replace("-", "n")  # no term can hold §


def put(store: Store, kind: Indexed, item: int, project: int, terms: list[str]) -> None:
    """Index an item under its project, replacing any terms that it had."""
    text = " ".join([_token(project), *terms])
    store.run(f"REPLACE INTO {kind}_terms(rowid, terms) VALUES (?, ?)", item, text)


def drop(store: Store, kind: Indexed, items: list[int]) -> None:
    """Remove items from the keyword index."""
    store.db.executemany(f"DELETE FROM {kind}_terms WHERE rowid = ?", ((item,) for item in items))


def count(store: Store, kind: Indexed) -> int:
    """Return how many items of a kind the keyword index holds."""
    return store.number(f"SELECT count(*) FROM {kind}_terms")


def optimise(store: Store) -> None:
    """Compact the keyword index. A deleted word stays in the file until this is done."""
    for kind in Indexed:
        store.run(f"INSERT INTO {kind}_terms({kind}_terms) VALUES ('optimize')")
        store.give_way()


def _move_interactions(store: Store, old: int, kept: int) -> None:
    store.run(
        "UPDATE interaction_terms SET terms = ? || substr(terms, ?)"
        " WHERE rowid IN (SELECT id FROM interactions WHERE project = ?)",
        _token(kept),
        len(_token(old)) + 1,
        old,
    )


_DROP_MEMORY = sql("DELETE FROM memory_terms WHERE rowid = :old")
RULES = TableRules(
    tables=("memory_terms", "interaction_terms"),
    erase_memory=_DROP_MEMORY,
    merge_memories=_DROP_MEMORY,
    erase_project=CASCADES,
    merge_projects=_move_interactions,
)


def query_terms(store: Store, text: str) -> list[str]:
    """Return the first `MAX_TERMS` distinct search terms of a text."""
    return list(dict.fromkeys(store.analyser.terms(text)))[:MAX_TERMS]


def _match(term: str, projects: list[int] | None) -> str:
    """A term is letters and digits only, so in quotes it cannot be FTS syntax."""
    scope = " OR ".join(f'"{_token(project)}"' for project in projects or ())
    return f'"{term}" AND ({scope})' if scope else f'"{term}"'


def holders(
    store: Store, kind: Indexed, terms: list[str], projects: list[int] | None, limit: int
) -> list[int]:
    """Return the newest rows that hold all of these terms."""
    newest = (
        f"SELECT rowid FROM {kind}_terms WHERE {kind}_terms MATCH ? ORDER BY rowid DESC LIMIT ?"
    )
    return store.numbers(newest, " AND ".join(_match(term, projects) for term in terms), limit)


def frequency(rows: list[int], limit: int, total: int) -> float:
    """Return how many rows hold a term.

    Past the limit, it is judged by how closely the newest ones follow each other.
    """
    if len(rows) < limit:
        return len(rows)
    return max(limit, min(total, limit * rows[0] / (rows[0] - rows[-1] + 1)))


def rarity(holding: float, total: float) -> float:
    """Return a term's inverse document frequency.

    It is scaled so that a term in one row is worth 1 in a store of any size.
    """
    return max(0.0, math.log((total + 30) / (max(holding, 1) + 0.5)) / math.log((total + 30) / 1.5))


def presence(count: float, relative_length: float) -> float:
    """Return BM25's term frequency factor for a term that a text holds `count` times."""
    return (
        count
        * (_SATURATION + 1)
        / (count + _SATURATION * (1 - _LENGTH_EFFECT + _LENGTH_EFFECT * relative_length))
    )


@dataclass
class Query:
    """A query's terms, each with its weight and the newest rows that hold it."""

    weights: dict[str, float]  # each term's rarity
    rows: dict[str, list[int]]

    def likeliest(self, count: int | None) -> list[int]:
        """Return the rows whose matching terms weigh the most, best first."""
        totals: dict[int, float] = {}
        for term, rows in self.rows.items():
            weight = self.weights[term]
            for row in rows:
                totals[row] = totals.get(row, 0) + weight
        return sorted(totals, key=totals.__getitem__, reverse=True)[:count]

    def scores(self, texts: dict[int, list[str]]) -> dict[int, float]:
        """Return the share of the query that each text answers, from 0 to about 1.

        A short query must match more fully.
        """
        whole = sum(self.weights.values()) + 2
        usual_length = max(8.0, sum(map(len, texts.values())) / max(1, len(texts)))
        scores, pairs = dict.fromkeys(texts, 0.0), set(pairwise(self.weights))
        for row, terms in texts.items():
            if not (shared := dict.fromkeys(filter(self.weights.__contains__, terms))):
                continue
            length = len(terms) / usual_length
            score = sum(self.weights[term] * presence(terms.count(term), length) for term in shared)
            together = pairs.intersection(pairwise(terms)) if len(shared) > 1 else ()
            scores[row] = (
                score + _PAIR * sum(min(map(self.weights.__getitem__, pair)) for pair in together)
            ) / whole
        return scores


def look_up(
    store: Store,
    kind: Indexed,
    terms: list[str],
    projects: list[int] | None,
    total: int,
    limit: int,
) -> Query:
    """Find up to `limit` of the newest rows for each term, and weigh it by its rarity."""
    rows = {term: holders(store, kind, [term], projects, limit) for term in terms}
    weights = {term: rarity(frequency(found, limit, total), total) for term, found in rows.items()}
    return Query(weights, rows)


def terms_of(store: Store, kind: Indexed, items: list[int]) -> dict[int, list[str]]:
    """Return the indexed terms of each item. One that is not indexed is left out."""
    rows = store.rows(
        f"SELECT t.rowid, t.terms FROM json_each(?) j CROSS JOIN {kind}_terms t"
        " ON t.rowid = j.value",
        each(items),
    )
    return {item: terms.split(" ")[1:] for item, terms in rows}
