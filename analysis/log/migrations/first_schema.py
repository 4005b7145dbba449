"""The schema of the first release. It is never edited."""

import json
import secrets
from sqlite3 import Connection

# docs/log.md says what each column holds.
_FIRST_SCHEMA = """
create table study (key text primary key, value text not null);
create table conditions (
    name text primary key, position integer not null, policy text not null, settings text not null,
    error_rate real not null, confusions text not null, learn text not null, reward text not null,
    url text not null default '', model text not null default '', prompt text not null default '',
    function text not null default ''
);
create table batches (
    name text primary key, number integer not null unique, places integer not null, tasks integer not null,
    status text not null, settings text not null, created_at text not null,
    files text not null default '{}', primary_outcome text not null default 'whole_task',
    pilot integer not null default 0, at_once integer, minutes integer not null default 0,
    reward integer not null default 0, currency text not null default 'USD', fee_rate real not null default 0,
    id_parameter text, return_url text
);
create table prolific_studies (
    batch text primary key references batches, id text, internal_name text not null,
    finished_code text not null, stopped_code text not null, no_place_code text not null
);
create table tasks (
    id integer primary key, batch text not null references batches, block integer not null,
    position integer not null, spec text not null, unique (batch, block, position)
);
create table visits (
    id integer primary key, worker text not null, batch text not null references batches, seat integer not null,
    status text not null, dialogue integer references dialogues, code text not null unique,
    joined_at text not null, seen_at text not null, finished_at text, forgotten_at text,
    earned integer not null default 0, away_seconds real not null default 0, parameters text not null default '{}',
    unique (worker, batch)
);
create index visits_by_status on visits (batch, status);
create index visits_by_seat on visits (batch, seat);
create table vacancies (batch text not null references batches, seat integer not null, primary key (batch, seat));
create table credentials (
    visit integer not null references visits, kind text not null, hash text not null, primary key (hash, kind, visit)
);
create index credentials_by_visit on credentials (visit);
create table dialogues (
    id integer primary key, worker text not null, batch text not null references batches,
    position integer not null, task integer not null references tasks,
    condition text not null references conditions, status text not null, seed integer not null,
    policy_version integer not null, explores integer not null,
    product_version text not null, judge_version integer not null,
    greeting text not null, survey text, started_at text not null, closed_at text, state text not null
);
create index dialogues_by_worker on dialogues (worker, batch);
create table turns (
    dialogue integer not null references dialogues, number integer not null, stage integer not null,
    text text not null, parse text not null, nbest text not null, concepts integer not null, misheard integer not null,
    belief text not null, q_values text, act text not null,
    reply text not null, offer text, policy_version integer not null, fault text,
    understand_ms real not null, respond_ms real not null, at text not null, pasted text,
    heard text, look_ups text, flags text, prompt_tokens integer, completion_tokens integer,
    primary key (dialogue, number)
);
create table stages (
    dialogue integer not null references dialogues, stage integer not null, name text not null,
    ending text not null, turns integer not null, success integer,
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
    visit integer not null references visits, id text not null, event text not null, answer text not null,
    primary key (visit, id)
);
create table problems (
    id integer primary key, worker text not null, batch text not null references batches,
    dialogue integer references dialogues, text text not null, at text not null
);
create index problems_by_worker on problems (worker, batch);
create table exclusions (
    id integer primary key, worker text not null, batch text not null references batches,
    reason text not null, excluded_at text not null, lifted_at text
);
create unique index standing_exclusions on exclusions (worker, batch) where lifted_at is null;
create table submissions (
    worker text not null, batch text not null references batches, status text not null, code text,
    seconds real, return_requested integer not null default 0, seen_at text not null, primary key (worker, batch)
);
create table payments (
    id integer primary key, worker text not null, batch text not null references batches,
    kind text not null, reason text not null, amount integer not null, state text not null,
    reference text, bonuses_before integer, created_at text not null, settled_at text,
    unique (worker, batch, kind, reason)
);
create view accounts as
    select visits.worker, visits.batch,
        max(earned, coalesce(sum(amount) filter (where kind in ('reward', 'partial')), 0))
            + coalesce(sum(amount) filter (where kind in ('top_up', 'bonus')), 0) as due,
        coalesce(sum(amount) filter (where state = 'paid'), 0) as paid
    from visits left join payments using (worker, batch) group by visits.id;
create table rehearsal (log blob not null)
"""


def apply(db: Connection) -> None:
    """Make the tables of an empty log."""
    for statement in _FIRST_SCHEMA.split(";"):
        db.execute(statement)
    db.execute("insert into study values ('salt', ?)", [json.dumps(secrets.token_hex(32))])
