"""Numbered migrations. A released one is never edited: a change is a new entry at the end.

Project 0 is the global scope, and the project of a session in the home folder.
"""

APPLICATION_ID = 0x4A4D5741

_FIRST = """
CREATE TABLE meta(key TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;
INSERT INTO meta VALUES ('store', lower(hex(randomblob(16)))), ('salt', lower(hex(randomblob(16))));

CREATE TABLE projects(
    id INTEGER PRIMARY KEY AUTOINCREMENT, uuid TEXT NOT NULL UNIQUE, name TEXT NOT NULL,
    path TEXT, root_commit TEXT, enabled INTEGER NOT NULL DEFAULT 1);
INSERT INTO projects(id, uuid, name) VALUES (0, 'global', 'global');
CREATE TABLE project_aliases(alias TEXT PRIMARY KEY, project INTEGER NOT NULL REFERENCES projects) WITHOUT ROWID;
CREATE TABLE sessions(
    id INTEGER PRIMARY KEY AUTOINCREMENT, host TEXT NOT NULL, name TEXT NOT NULL,
    project INTEGER NOT NULL REFERENCES projects, attended INTEGER NOT NULL, last_at TEXT NOT NULL,
    language TEXT NOT NULL DEFAULT '', muted INTEGER NOT NULL DEFAULT 0, UNIQUE(host, name, project));
CREATE INDEX sessions_by_project ON sessions(project, last_at);

CREATE TABLE memories(
    id INTEGER PRIMARY KEY AUTOINCREMENT, uuid TEXT NOT NULL UNIQUE, version TEXT NOT NULL,
    project INTEGER NOT NULL REFERENCES projects, saved_from INTEGER NOT NULL DEFAULT 0,
    kind TEXT NOT NULL, content TEXT NOT NULL, digest TEXT NOT NULL, category TEXT, key TEXT,
    cues TEXT NOT NULL, tags TEXT NOT NULL, lesson TEXT,
    state TEXT NOT NULL, superseded_by INTEGER REFERENCES memories ON DELETE SET NULL,
    origin TEXT NOT NULL, source TEXT, source_key TEXT, confidence REAL NOT NULL,
    pinned INTEGER NOT NULL, promoted_at TEXT,
    uses INTEGER NOT NULL DEFAULT 0, streak INTEGER NOT NULL DEFAULT 0, last_used_at TEXT,
    created_at TEXT NOT NULL, updated_at TEXT NOT NULL, state_at TEXT NOT NULL);
CREATE INDEX memories_by_state ON memories(state, project, kind, updated_at);
CREATE INDEX memories_by_digest ON memories(digest);
CREATE INDEX memories_by_successor ON memories(superseded_by) WHERE superseded_by IS NOT NULL;
CREATE INDEX memories_by_source ON memories(source_key) WHERE source_key IS NOT NULL;
CREATE INDEX memories_trusted ON memories(kind, state, project, confidence) WHERE confidence > 0.5;
CREATE INDEX memories_pinned ON memories(project) WHERE pinned;
CREATE INDEX memories_promoted ON memories(project) WHERE promoted_at IS NOT NULL;
CREATE UNIQUE INDEX one_value_per_key ON memories(project, key, ifnull(category, ''))
    WHERE state = 'active' AND key IS NOT NULL;
CREATE TABLE former_uuids(
    uuid TEXT PRIMARY KEY, memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE) WITHOUT ROWID;
CREATE INDEX former_uuids_by_memory ON former_uuids(memory);
CREATE TABLE versions(
    uuid TEXT PRIMARY KEY, memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    time TEXT NOT NULL, content TEXT NOT NULL, digest TEXT NOT NULL);
CREATE INDEX versions_by_memory ON versions(memory);
CREATE INDEX versions_by_digest ON versions(digest);
CREATE TABLE links(
    source INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    target INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    relation TEXT NOT NULL, time TEXT NOT NULL, removed INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY(source, target, relation)) WITHOUT ROWID;
CREATE INDEX links_by_target ON links(target);
CREATE TABLE tombstones(
    uuid TEXT NOT NULL, hash TEXT NOT NULL, salt TEXT NOT NULL, time TEXT NOT NULL,
    project INTEGER NOT NULL, PRIMARY KEY(uuid, hash)) WITHOUT ROWID;
CREATE INDEX tombstones_by_hash ON tombstones(salt, hash);

CREATE TABLE uses(
    id INTEGER PRIMARY KEY, memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    session INTEGER, project INTEGER NOT NULL, time TEXT NOT NULL, reason TEXT NOT NULL, UNIQUE(memory, session));
CREATE INDEX uses_by_project ON uses(project);
CREATE TABLE transitions(
    project INTEGER NOT NULL, earlier INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    later INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE, count INTEGER NOT NULL,
    PRIMARY KEY(earlier, project, later)) WITHOUT ROWID;
CREATE INDEX transitions_by_later ON transitions(later);

CREATE TABLE interactions(
    id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE, session INTEGER NOT NULL REFERENCES sessions,
    project INTEGER NOT NULL, kind TEXT NOT NULL, length INTEGER NOT NULL, time TEXT NOT NULL,
    stored_at TEXT NOT NULL, binned_at TEXT, tool TEXT, target TEXT, outcome TEXT, content TEXT NOT NULL);
CREATE INDEX interactions_by_session ON interactions(session, kind);
CREATE INDEX interactions_by_time ON interactions(project, time, kind);
CREATE INDEX interactions_binned ON interactions(binned_at) WHERE binned_at IS NOT NULL;
CREATE TABLE seen(key TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE sources(
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    interaction INTEGER NOT NULL REFERENCES interactions ON DELETE CASCADE,
    PRIMARY KEY(memory, interaction)) WITHOUT ROWID;
CREATE INDEX sources_by_interaction ON sources(interaction);
CREATE TABLE witnesses(
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE, session INTEGER NOT NULL,
    PRIMARY KEY(memory, session)) WITHOUT ROWID;
CREATE TABLE profile(
    project INTEGER NOT NULL, section TEXT NOT NULL, item TEXT NOT NULL, count INTEGER NOT NULL,
    PRIMARY KEY(project, section, item)) WITHOUT ROWID;
CREATE INDEX profile_by_count ON profile(project, section, count);

CREATE TABLE injections(
    id INTEGER PRIMARY KEY AUTOINCREMENT, session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    moment TEXT NOT NULL, interaction INTEGER, time TEXT NOT NULL, characters INTEGER NOT NULL, items TEXT NOT NULL);
CREATE INDEX injections_by_session ON injections(session);
CREATE TABLE given(
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE, agent TEXT NOT NULL,
    memory INTEGER NOT NULL, digest TEXT NOT NULL, at_start INTEGER NOT NULL,
    PRIMARY KEY(session, agent, memory)) WITHOUT ROWID;
CREATE TABLE notices(
    id INTEGER PRIMARY KEY, project INTEGER NOT NULL, session INTEGER, event TEXT NOT NULL,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE, other INTEGER);
CREATE TABLE requests(id TEXT PRIMARY KEY, time TEXT NOT NULL, reply TEXT NOT NULL) WITHOUT ROWID;

CREATE VIRTUAL TABLE memory_terms USING fts5(terms, tokenize = 'ascii', detail = 'none', columnsize = 0);
CREATE VIRTUAL TABLE interaction_terms USING fts5(terms, tokenize = 'ascii', detail = 'none', columnsize = 0);
CREATE TABLE vectors(
    id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, item INTEGER NOT NULL, model TEXT NOT NULL,
    data BLOB NOT NULL, UNIQUE(kind, item));
CREATE INDEX vectors_by_model ON vectors(model, kind);
CREATE TABLE pending(kind TEXT NOT NULL, item INTEGER NOT NULL, PRIMARY KEY(kind, item)) WITHOUT ROWID;
"""  # noqa: E501  (released, so never edited)

# The mark `underived` has `search.upkeep` work out the triggers and weights of what is stored.
_SECOND = """
ALTER TABLE interactions ADD COLUMN tool_kind TEXT;
UPDATE interactions SET tool_kind = CASE
    WHEN substr(tool, 1, 5) = 'mcp__' THEN 'mcp'
    WHEN lower(tool) IN ('bash', 'powershell', 'shell') THEN 'shell'
    WHEN lower(tool) = 'read' THEN 'read'
    WHEN lower(tool) IN ('edit', 'write', 'multiedit', 'notebookedit', 'apply_patch', 'patch')
        THEN 'edit'
    WHEN lower(tool) IN ('grep', 'glob', 'list') THEN 'search'
    WHEN lower(tool) IN ('webfetch', 'websearch') THEN 'web'
    ELSE 'other' END
WHERE tool IS NOT NULL;

ALTER TABLE notices RENAME TO former_notices;
CREATE TABLE notices(
    id INTEGER PRIMARY KEY, project INTEGER NOT NULL, session INTEGER, event TEXT NOT NULL,
    memory INTEGER REFERENCES memories ON DELETE CASCADE, other INTEGER);
INSERT INTO notices SELECT * FROM former_notices;
DROP TABLE former_notices;

ALTER TABLE memories ADD COLUMN commands TEXT NOT NULL DEFAULT '[]';
ALTER TABLE memories ADD COLUMN files TEXT NOT NULL DEFAULT '[]';
ALTER TABLE memories ADD COLUMN forbids TEXT NOT NULL DEFAULT '[]';
ALTER TABLE memories ADD COLUMN protects TEXT NOT NULL DEFAULT '[]';
ALTER TABLE memories ADD COLUMN requires TEXT NOT NULL DEFAULT '[]';
ALTER TABLE memories ADD COLUMN source_files TEXT NOT NULL DEFAULT '[]';
ALTER TABLE memories ADD COLUMN stamps TEXT NOT NULL DEFAULT '{}';
ALTER TABLE projects ADD COLUMN last_commit TEXT;
CREATE TABLE checkouts(
    id INTEGER PRIMARY KEY, tree TEXT NOT NULL UNIQUE, project INTEGER NOT NULL REFERENCES projects,
    birth TEXT NOT NULL);
ALTER TABLE checkouts ADD COLUMN checked_at_commit TEXT;
ALTER TABLE sessions ADD COLUMN folder TEXT;
ALTER TABLE sessions ADD COLUMN branch TEXT;
ALTER TABLE sessions ADD COLUMN owes_opening INTEGER NOT NULL DEFAULT 0;
ALTER TABLE memories ADD COLUMN outdated INTEGER NOT NULL DEFAULT 0;
CREATE INDEX memories_outdated ON memories(outdated) WHERE outdated;
CREATE TABLE stale(
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE, tree TEXT NOT NULL,
    reason TEXT NOT NULL, mended TEXT, PRIMARY KEY(memory, tree)) WITHOUT ROWID;
CREATE TABLE shared_files(
    tree TEXT NOT NULL, name TEXT NOT NULL, signature TEXT NOT NULL, project INTEGER NOT NULL,
    memory INTEGER REFERENCES memories ON DELETE CASCADE,
    shadows INTEGER REFERENCES memories ON DELETE SET NULL,
    notice TEXT, PRIMARY KEY(tree, name)) WITHOUT ROWID;
CREATE INDEX shared_files_by_memory ON shared_files(memory);
CREATE INDEX shared_files_by_shadow ON shared_files(shadows);
CREATE TABLE batches(
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, time TEXT NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0);
CREATE TABLE batch_changes(
    batch INTEGER NOT NULL REFERENCES batches,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE, version TEXT NOT NULL,
    before TEXT, is_copy INTEGER NOT NULL, PRIMARY KEY(batch, memory)) WITHOUT ROWID;
CREATE INDEX batch_changes_by_memory ON batch_changes(memory);
CREATE TABLE peers(
    name TEXT PRIMARY KEY, signature TEXT NOT NULL, machine TEXT, heard_at TEXT, problem TEXT);
CREATE INDEX memories_guarding ON memories(state)
    WHERE forbids != '[]' OR protects != '[]' OR requires != '[]';
CREATE TABLE triggers(
    anchor TEXT NOT NULL, project INTEGER NOT NULL, role TEXT NOT NULL, pattern TEXT NOT NULL,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE, derived INTEGER NOT NULL,
    PRIMARY KEY(anchor, project, role, pattern, memory)) WITHOUT ROWID;
CREATE INDEX triggers_by_memory ON triggers(memory);
CREATE TABLE weights(
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    memory INTEGER NOT NULL UNIQUE REFERENCES memories ON DELETE CASCADE,
    project INTEGER NOT NULL, weight REAL NOT NULL);
CREATE INDEX weights_by_project ON weights(project, weight DESC, memory);
INSERT INTO weights(memory, project, weight)
    SELECT id, project, iif(kind = 'preference', 1, 0.1) FROM memories
    WHERE state = 'active' AND origin != 'file';
CREATE TABLE likelihoods(
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE, project INTEGER NOT NULL,
    likelihood REAL NOT NULL, PRIMARY KEY(memory, project)) WITHOUT ROWID;
CREATE TABLE learned(
    project INTEGER PRIMARY KEY, interaction INTEGER NOT NULL, weighing INTEGER NOT NULL);
INSERT INTO meta SELECT 'underived', 1 WHERE EXISTS (SELECT 1 FROM memories);

CREATE TABLE guard_marks(
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE, mark TEXT NOT NULL,
    about TEXT NOT NULL, PRIMARY KEY(session, memory, mark, about)) WITHOUT ROWID;
CREATE TABLE denials(
    id INTEGER PRIMARY KEY, memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    session INTEGER REFERENCES sessions ON DELETE SET NULL, time TEXT NOT NULL);
CREATE INDEX denials_by_memory ON denials(memory);
ALTER TABLE sessions ADD COLUMN turns INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN reminded_turn INTEGER NOT NULL DEFAULT 0;

ALTER TABLE injections ADD COLUMN digest TEXT;
CREATE TABLE sent_texts(
    injection INTEGER PRIMARY KEY REFERENCES injections ON DELETE CASCADE, sessions TEXT,
    text TEXT NOT NULL);
CREATE INDEX sent_texts_quoting ON sent_texts(sessions) WHERE sessions IS NOT NULL;
UPDATE given SET digest = '' WHERE memory NOT IN (SELECT id FROM memories)
"""

_THIRD = """
CREATE TABLE memberships(
    project INTEGER PRIMARY KEY, workspace INTEGER NOT NULL, time TEXT NOT NULL);
CREATE TABLE visits(
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE, agent TEXT NOT NULL,
    project INTEGER NOT NULL, turn INTEGER NOT NULL, changed INTEGER NOT NULL, time TEXT NOT NULL,
    is_below INTEGER NOT NULL, introduced INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY(session, agent, project)) WITHOUT ROWID;
CREATE TABLE received_handoffs(
    project INTEGER NOT NULL, machine TEXT NOT NULL, handoff TEXT NOT NULL);

CREATE TABLE held_prompts(
    session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE, text TEXT NOT NULL,
    ref TEXT NOT NULL);
ALTER TABLE stale ADD COLUMN losses TEXT NOT NULL DEFAULT '[]';
UPDATE checkouts SET checked_at_commit = NULL;
CREATE TABLE confirmed_names(
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE, hash TEXT NOT NULL,
    PRIMARY KEY(memory, hash)) WITHOUT ROWID;
UPDATE shared_files SET signature = '';
ALTER TABLE guard_marks ADD COLUMN time TEXT NOT NULL DEFAULT '';
ALTER TABLE tombstones ADD COLUMN hint TEXT;
ALTER TABLE sessions ADD COLUMN ended_at TEXT;
ALTER TABLE sessions ADD COLUMN stopped_at TEXT;

ALTER TABLE memories ADD COLUMN guards TEXT NOT NULL DEFAULT '[]';
UPDATE memories SET guards = (
    SELECT json_group_array(json_object(
        'rule', rule, 'patterns', json(patterns), 'files', json('[]'), 'at', json(at),
        'branches', json('[]'), 'only', NULL, 'ask', json('false'), 'proposed', json('false')))
    FROM (
        SELECT 'forbid' AS rule, forbids AS patterns, '[]' AS at WHERE forbids != '[]'
        UNION ALL SELECT 'protect', protects, '[]' WHERE protects != '[]'
        UNION ALL SELECT 'require', json_array(value), commands FROM json_each(requires)))
WHERE forbids != '[]' OR protects != '[]' OR requires != '[]';
DROP INDEX memories_guarding;
ALTER TABLE memories DROP COLUMN forbids;
ALTER TABLE memories DROP COLUMN protects;
ALTER TABLE memories DROP COLUMN requires;
CREATE INDEX memories_guarding ON memories(state) WHERE guards != '[]';
INSERT OR IGNORE INTO meta SELECT 'underived', 1 WHERE EXISTS (SELECT 1 FROM memories);
DELETE FROM guard_marks WHERE mark != 'lifted';
ALTER TABLE guard_marks ADD COLUMN call TEXT NOT NULL DEFAULT '';
CREATE TABLE required_runs(
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE, about TEXT NOT NULL,
    outcome TEXT NOT NULL, time INTEGER NOT NULL, PRIMARY KEY(session, about)) WITHOUT ROWID;
ALTER TABLE denials ADD COLUMN kind TEXT NOT NULL DEFAULT 'denied';
ALTER TABLE denials ADD COLUMN rule TEXT;
ALTER TABLE denials ADD COLUMN guard TEXT;
ALTER TABLE denials ADD COLUMN subject TEXT;
ALTER TABLE denials ADD COLUMN injection INTEGER;
CREATE TABLE session_trees(
    id INTEGER PRIMARY KEY, session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    path TEXT NOT NULL, project INTEGER NOT NULL, turn INTEGER NOT NULL DEFAULT -1,
    turn_began INTEGER NOT NULL DEFAULT 0, baseline TEXT NOT NULL DEFAULT '', head TEXT,
    UNIQUE(session, path));
CREATE INDEX session_trees_by_path ON session_trees(path);
CREATE TABLE call_spans(
    tree INTEGER NOT NULL REFERENCES session_trees ON DELETE CASCADE, call TEXT NOT NULL,
    began INTEGER NOT NULL, ended INTEGER, source INTEGER NOT NULL);
CREATE INDEX call_spans_by_tree ON call_spans(tree);
CREATE TABLE session_files(
    tree INTEGER NOT NULL REFERENCES session_trees ON DELETE CASCADE, path TEXT NOT NULL,
    record TEXT NOT NULL, PRIMARY KEY(tree, path)) WITHOUT ROWID;
ALTER TABLE sessions ADD COLUMN owes_refusal INTEGER NOT NULL DEFAULT 0;
ALTER TABLE interactions ADD COLUMN branch TEXT;
ALTER TABLE interactions ADD COLUMN shows_failure INTEGER;

ALTER TABLE interactions ADD COLUMN read_in INTEGER;
CREATE INDEX interactions_unread ON interactions(project, time)
    WHERE kind = 'prompt' AND read_in IS NULL;
ALTER TABLE sessions ADD COLUMN kept_longer INTEGER NOT NULL DEFAULT 0;
CREATE TABLE read_memories(
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE, topic TEXT NOT NULL,
    digest TEXT NOT NULL, time TEXT NOT NULL, batch INTEGER NOT NULL,
    PRIMARY KEY(memory, topic)) WITHOUT ROWID;
CREATE TABLE distill_runs(project INTEGER PRIMARY KEY, state TEXT NOT NULL);
DELETE FROM meta WHERE key GLOB 'cued_to:*';
UPDATE memories SET promoted_at = NULL WHERE origin = 'file' AND uses AND source_key LIKE 'file:%'
    AND (source LIKE 'docs/%' OR source LIKE 'readme%' OR source LIKE 'architecture%'
        OR source LIKE '%contributing%');

CREATE TABLE habits(
    project INTEGER NOT NULL, command TEXT NOT NULL,
    memory INTEGER NOT NULL REFERENCES memories ON DELETE CASCADE,
    PRIMARY KEY(project, command, memory)) WITHOUT ROWID;
CREATE INDEX habits_by_memory ON habits(memory);
CREATE INDEX links_contradicting ON links(removed) WHERE relation = 'contradicts';
ALTER TABLE memories ADD COLUMN until TEXT;
CREATE INDEX memories_ending ON memories(until) WHERE until IS NOT NULL
"""

MIGRATIONS = [_FIRST, _SECOND, _THIRD]
