"""The owner of every table, in the order in which erasing and merging walk them."""

from . import batches, meta, notices, peers, profile, projects, requests
from .guarding import ledger
from .history import (
    given,
    held_prompts,
    injections,
    interactions,
    sent_texts,
    sessions,
    sources,
    witnesses,
)
from .indexes import keywords, triggers, vectors, worth
from .memories import former_uuids, links, record, staleness, tombstones, uses, versions
from .sharing import loading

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
