"""Queries on the answers that workers gave before the work, on each reply and at the end."""

import json
from collections.abc import Iterator, Mapping

from analysis.log.database import Log, timestamp
from analysis.log.visits import Visit

Answers = dict[str, str]  # by the question's name


def add_answers(log: Log, visit: int, moment: str, answers: Mapping[str, str]) -> None:
    """Record a visit's answers to the questions of one moment: "before" or "end"."""
    log.insert("answers", {"visit": visit, "moment": moment, "answers": json.dumps(answers), "at": timestamp()})


def answers_of(log: Log, worker: str, batch: str) -> dict[str, Answers]:
    """Give what a worker answered before the work and at the end, by moment."""
    sql = "select moment, answers from visits join answers on visit = id where worker = ? and batch = ? order by moment"
    return {moment: json.loads(answers) for moment, answers in log.execute(sql, [worker, batch])}


def every_answer(log: Log, visit: Visit) -> Iterator[tuple[str, str]]:
    """Give each question's name with its answer, from all of a visit's surveys."""
    sql = "select survey from dialogues where worker = ? and batch = ? and survey not null order by id"
    after_tasks = [json.loads(survey) for (survey,) in log.execute(sql, [visit["worker"], visit["batch"]])]
    for answers in (*answers_of(log, visit["worker"], visit["batch"]).values(), *after_tasks):
        yield from answers.items()


def has_survey(log: Log, dialogue: int) -> bool:
    """Say whether the survey after a dialogue has been answered."""
    return bool(log.value("select survey not null from dialogues where id = ?", dialogue))


def dialogues_by_position(log: Log, visit: int) -> dict[int, int]:
    """Give the ID of the dialogue of each of a visit's tasks so far. A released visit's dialogue is not among them."""
    sql = """
        select position, max(dialogues.id) from visits join dialogues using (worker, batch)
        where visits.id = ? group by position order by position"""
    return dict(log.execute(sql, [visit]))


def rate_reply(log: Log, dialogue: int, turn: int, choice: str | None) -> bool:
    """Record or clear the worker's rating of a reply, and say whether there is such a reply."""
    rating = log.execute("update turns set rating = ? where dialogue = ? and number = ?", [choice, dialogue, turn])
    return bool(rating.rowcount)


def ratings_of(log: Log, dialogue: int) -> list[str | None]:
    """Give the rating of each of a dialogue's replies, in order."""
    sql = "select rating from turns where dialogue = ? order by number"
    return [rating for (rating,) in log.execute(sql, [dialogue])]


def offered_choices(log: Log) -> set[str]:
    """Give every choice that any batch's questions offer, with those of a preference."""
    sql = """
        select choice.value from batches, json_each(settings, '$.questions') as question,
            json_each(question.value, '$.choices') as choice
        union select 'Chat ' || position from main.dialogues"""
    return {choice for (choice,) in log.execute(sql)}
