"""The owner of every table, in the order in which erasing and merging walk them."""

from ..guarding import ledger
from ..history import (
    given,
    held_prompts,
    injections,
    interactions,
    notices,
    sent_texts,
    sessions,
    sources,
    witnesses,
)
from ..indexes import keywords, triggers, vectors, worth
from ..memories import (
    batches,
    former_uuids,
    links,
    profile,
    record,
    staleness,
    tombstones,
    uses,
    versions,
)
from ..projects import projects
from ..sharing import loading
from ..storage import meta, peers, requests

# A table comes before those that its rows point to.
OWNERS = (
    meta.OWNER,
    requests.OWNER,
    keywords.OWNER,
    vectors.OWNER,
    triggers.OWNER,
    worth.OWNER,
    ledger.OWNER,
    staleness.OWNER,
    loading.OWNER,
    peers.OWNER,
    batches.OWNER,
    notices.OWNER,
    profile.OWNER,
    given.OWNER,
    held_prompts.OWNER,
    sent_texts.OWNER,
    injections.OWNER,
    witnesses.OWNER,
    sources.OWNER,
    uses.OWNER,
    links.OWNER,
    versions.OWNER,
    former_uuids.OWNER,
    tombstones.OWNER,
    interactions.OWNER,
    record.OWNER,
    sessions.OWNER,
    projects.OWNER,
)
