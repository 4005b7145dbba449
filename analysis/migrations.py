"""The log's schema, as the steps that build it. A released step is never edited: add another."""

from sqlite_utils import Database, Migrations

migrations = Migrations("crowdstage")

# docs/log.md says what each column holds.
_FIRST_SCHEMA = """
create table study (key text primary key, value text not null);
create table conditions (
    name text primary key, position integer not null, policy text not null, settings text not null,
    error_rate real not null, confusions text not null, learn text not null, reward text not null
);
create table batches (
    name text primary key, number integer not null unique, places integer not null, tasks integer not null,
    status text not null, settings text not null, created_at text not null
);
create table tasks (
    id integer primary key, batch text not null references batches, block integer not null,
    position integer not null, spec text not null, unique (batch, block, position)
);
create table workers (
    id text primary key, batch text not null references batches, seat integer not null, status text not null,
    dialogue integer references dialogues, code text not null unique,
    joined_at text not null, seen_at text not null, finished_at text
);
create index workers_by_batch on workers (batch, status, seat);
create table credentials (
    worker text not null references workers, kind text not null, hash text not null,
    primary key (hash, kind, worker)
);
create table dialogues (
    id integer primary key, worker text not null references workers, batch text not null references batches,
    position integer not null, task integer not null references tasks,
    condition text not null references conditions, status text not null, seed integer not null,
    policy_version integer not null, explores integer not null,
    product_version text not null, judge_version integer not null,
    greeting text not null, survey text, started_at text not null, closed_at text, state text not null
);
create index dialogues_by_worker on dialogues (worker);
create table turns (
    dialogue integer not null references dialogues, number integer not null, stage integer not null,
    text text not null, parse text not null, nbest text not null, concepts integer not null, misheard integer not null,
    belief text not null, q_values text, act text not null,
    reply text not null, offer text, policy_version integer not null, fault text,
    understand_ms real not null, respond_ms real not null, at text not null,
    primary key (dialogue, number)
);
create table stages (
    dialogue integer not null references dialogues, stage integer not null, name text not null,
    ending text not null, turns integer not null, success integer not null,
    answer text, answer_right integer, opinion integer, episode text, skip_reason text,
    primary key (dialogue, stage)
);
create table lessons (
    condition text not null references conditions, version integer not null,
    dialogue integer not null unique references dialogues, episodes integer not null,
    primary key (condition, version)
);
create table policies (
    condition text not null references conditions, version integer not null, npz blob not null,
    primary key (condition, version)
);
create table messages (
    worker text not null references workers, id text not null, event text not null, answer text not null,
    primary key (worker, id)
);
create table rehearsal (log blob not null)
"""


@migrations(name="001_first_schema")
def first_schema(db: Database) -> None:
    for statement in _FIRST_SCHEMA.split(";"):
        db.execute(statement)
