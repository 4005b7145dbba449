"""What a data release holds of each of the log's tables, and what it withholds.

Whatever is not named here stays out of a release, and a test fails until it is named. A released column that can hold a
worker's words also needs a line in `masking.py`.
"""

from typing import Literal, NamedTuple

FORMAT, VERSION = "crowdstage release", 1
MANIFEST = "release.json"

# How a value is written: as it is; as JSON within the row; or as the name of a file, or of another release's folder.
ColumnForm = Literal["plain", "json", "file", "log"]


class ReleasedTable(NamedTuple):
    """What a table has a row for, and the names of its columns, by what a release does with them."""

    row: str
    plain: str = ""
    json: str = ""
    workers: str = ""  # IDs, which become pseudonyms
    settings: str = ""  # JSON, which loses its addresses, keys and accounts
    summaries: str = ""  # JSON, which loses its flags, since they can name other workers
    files: str = ""
    logs: str = ""
    withheld: str = ""

    def forms(self) -> dict[str, ColumnForm]:
        """Give the form of each column that is released."""
        groups: dict[ColumnForm, str] = {
            "plain": f"{self.plain} {self.workers}",
            "json": f"{self.json} {self.settings} {self.summaries}",
            "file": self.files,
            "log": self.logs,
        }
        return {column: form for form, columns in groups.items() for column in columns.split()}


RELEASED = {
    "study": ReleasedTable("setting, such as the domain's data or a prompt", plain="key", json="value"),
    "conditions": ReleasedTable(
        "condition",
        plain="name position policy error_rate confusions reward model prompt function",
        json="learn",
        settings="settings other_keys",
        withheld="url",
    ),
    "batches": ReleasedTable(
        "batch, with its questions, instructions and consent text",
        plain="name number task_seed places tasks status created_at primary_outcome pilot at_once minutes reward"
        " currency fee_rate budget earlier_drop_out_pay stop_early decided_at",
        json="files",
        settings="settings",
        withheld="id_parameter return_url",
    ),
    "prolific_studies": ReleasedTable(
        "batch that recruited on Prolific",
        plain="batch",
        withheld="id internal_name finished_code stopped_code no_place_code",
    ),
    "tasks": ReleasedTable("task, with each stage's goal", plain="id batch block position", json="spec"),
    "visits": ReleasedTable(
        "worker in a batch",
        plain="id batch seat status dialogue joined_at seen_at finished_at forgotten_at earned away_seconds",
        summaries="erased_summary",
        workers="worker",
        withheld="code parameters person",
    ),
    "outages": ReleasedTable("time that the server was down during a visit", plain="visit started_at ended_at"),
    "answers": ReleasedTable("survey before a visit's work or at its end", plain="visit moment at", json="answers"),
    "dialogues": ReleasedTable(
        "dialogue, with its survey answers",
        plain="id batch position task condition status seed policy_version explores product_version judge_version"
        " greeting started_at closed_at reports_offers",
        json="survey",
        workers="worker",
        withheld="key",
    ),
    "turns": ReleasedTable(
        "message, with its reply and its tool calls (`look_ups`)",
        plain="dialogue number stage text pasted parse concepts misheard heard act reply fault policy_version"
        " ends_episode model prompt_tokens completion_tokens understand_ms respond_ms rating at",
        json="nbest belief q_values steps offer other_offers options look_ups flags",
    ),
    "stages": ReleasedTable(
        "ended stage, with its verdicts",
        plain="dialogue stage name ending turns success answer_right opinion skip_reason judge_version",
        json="answer episode review taken",
    ),
    "scores": ReleasedTable(
        "score that a judge gave a stage, with its evidence", plain="dialogue stage name judge_version value evidence"
    ),
    "earlier_verdicts": ReleasedTable(
        "verdict that a later judge replaced", plain="dialogue stage judge_version success answer_right replaced_at"
    ),
    "rulings": ReleasedTable("stage that the researcher ruled on", plain="dialogue stage success is_sampled ruled_at"),
    "lessons": ReleasedTable("dialogue that a policy learnt from", plain="condition version dialogue episodes"),
    "policies": ReleasedTable("saved policy", plain="condition version", files="npz"),
    "unlearnings": ReleasedTable("time that a learner forgot a worker", plain="condition version at"),
    "exclusions": ReleasedTable(
        "exclusion of a visit", plain="id batch excluded_at lifted_at", workers="worker", withheld="reason"
    ),
    "payments": ReleasedTable(
        "payment",
        plain="id batch kind amount state created_at settled_at",
        workers="worker",
        withheld="reason reference bonuses_before",
    ),
    "runs": ReleasedTable(
        "run of a simulated user, with a release of its own",
        plain="name model function prompt is_finished prompt_tokens completion_tokens stored_at",
        settings="settings",
        logs="log",
    ),
    "simulated_dialogues": ReleasedTable(
        "dialogue that a model user played",
        plain="dialogue persona model prompt_tokens completion_tokens spoiled_by reason",
    ),
}

WITHHELD = {
    "credentials": "workers' secrets",
    "messages": "the server's answers to the page, which hold codes",
    "problems": "what workers wrote to the researcher",
    "submissions": "the platform's own records",
    "system_states": "the systems' private notes on dialogues under way",
    "vacancies": "the server's free seats",
}

# The keys of the table `study`, as patterns for `fnmatch`.
RELEASED_KEYS = (
    *("title", "seed", "simulated", "domain", "sketch", "metadata", "design", "domain_file", "imported"),
    *("table_files", "code of *", "prompt of *", "thresholds of *", "learners' revision", "slu_misses"),
)
WITHHELD_KEYS = (
    "salt",
    "address",
    "is_public",
    "unscrubbed",
    "rewritten after",
    "fingerprint",
    "has pseudonyms",
    "image *",
)
