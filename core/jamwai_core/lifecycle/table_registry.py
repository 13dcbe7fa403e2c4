"""The rules of every table, in the order in which erasing and merging walk them."""

from ..distilling import runs, unread
from ..enforcement import ledger, stops, tracking
from ..history import (
    given,
    held_prompts,
    injections,
    interactions,
    notices,
    received_handoffs,
    rule_evidence,
    sent_texts,
    sessions,
    sources,
    visits,
)
from ..indexes import habits, keywords, triggers, vectors, worth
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
from ..projects import projects, workspaces
from ..sharing import loading
from ..storage import meta, requests, sync_machines

# A table comes before those that its rows point to.
TABLE_RULES = (
    meta.RULES,
    requests.RULES,
    keywords.RULES,
    vectors.RULES,
    triggers.RULES,
    worth.RULES,
    habits.RULES,
    ledger.RULES,
    stops.RULES,
    tracking.RULES,
    staleness.RULES,
    loading.RULES,
    sync_machines.RULES,
    runs.RULES,
    unread.RULES,
    batches.RULES,
    notices.RULES,
    profile.RULES,
    given.RULES,
    visits.RULES,
    received_handoffs.RULES,
    held_prompts.RULES,
    sent_texts.RULES,
    injections.RULES,
    rule_evidence.RULES,
    sources.RULES,
    uses.RULES,
    links.RULES,
    versions.RULES,
    former_uuids.RULES,
    tombstones.RULES,
    interactions.RULES,
    record.RULES,
    sessions.RULES,
    workspaces.RULES,
    projects.RULES,
)
