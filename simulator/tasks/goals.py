"""Drawing goals and tasks, as the metadata describes them."""

from collections.abc import Callable, Sequence
from datetime import datetime

from numpy.random import Generator

from dm.chance import choose, pick, weighted
from dm.errors import InputError
from dm.provider import Row
from dm.slots import TASK, ActLevelDomain, Query
from simulator.metadata.schema import Case, Metadata
from simulator.tasks.task import Stage, Task

TRIES = 50_000
TRIES_FOR_A_STORY = 30  # after that many, the day or an earlier goal may be what cannot be built on


class Goals:
    """Draws a domain's goals and tasks."""

    def __init__(self, domain: ActLevelDomain, metadata: Metadata) -> None:
        self.domain = domain
        self.metadata = metadata
        self.data = metadata.tables or domain.data
        self._fields = {f"{table}.{field}" for table in self.data.table_names() for field in self.data.fields(table)}
        total = sum(goal.chance for goal in metadata.goals.values())
        self._chances = {name: goal.chance / total for name, goal in metadata.goals.items()}
        self._cases = {
            name: [[(case, case.chance) for case in cases] for cases in goal.one_of.values()]
            for name, goal in metadata.goals.items()
        }
        self._card_order = {slot: at for at, slot in enumerate([TASK, *domain.ontology.slots])}

    def single_task(self, rng: Generator) -> Task:
        """One goal, of any kind that has a chance."""
        return self._task([(kind := weighted(rng, self._chances), kind)], rng, TRIES)

    def staged_task(self, rng: Generator, tries: int = TRIES, pause: Callable[[], object] = lambda: None) -> Task:
        """Draw a task of stages. A server can `pause` after each goal that is tried, as that may be slow."""
        if not (names := self.metadata.task.stages):
            raise InputError("The metadata has no task.stages. List some, or use --task single.")
        return self._task([(name, self.metadata.stages[name].goal) for name in names], rng, tries, pause)

    def draw(self, kind: str, rng: Generator) -> Query | None:
        """Draw a goal of one kind; None if the rows that were drawn lack a value."""
        plan = self.metadata.goals[kind]
        cases: list[Case] = [plan, *(choose(options, rng.random()) for options in self._cases[kind])]
        goal: Query = {}
        sources, slots = dict(self.metadata.sources), []
        for case in cases:
            goal |= case.fixed
            sources |= case.sources
            slots += [*case.sampled, *(slot for slot, chance in case.optional.items() if rng.random() < chance)]
        goal |= {slot: value for slot in slots if slot not in goal and (value := self._favourite(slot, rng))}

        rows: dict[str, Row] = {}
        for slot in slots:
            for _ in range(TRIES_FOR_A_STORY if slot not in goal else 0):
                goal[slot] = self._sample(slot, sources, goal if plan.same_row else None, rows, rng)
                if plan.same_row or goal[slot] not in self.metadata.values.get(slot, ()):
                    break
        if not all(goal.values()):
            return None
        goal = {slot: goal[slot] for slot in sorted(goal, key=lambda slot: self._card_order.get(slot, 0))}
        return plan.load(plan.post_process)(goal, rng) if plan.post_process else goal

    def _favourite(self, slot: str, rng: Generator) -> str:
        """A value that the metadata gives a chance of its own; or nothing, and the others share what is left."""
        chances = self.metadata.values.get(slot)
        return weighted(rng, {**chances, "": 1 - sum(chances.values())}) if chances else ""

    def _sample(
        self, slot: str, sources: dict[str, str], sharing: Query | None, rows: dict[str, Row], rng: Generator
    ) -> str:
        """With `sharing`, the goal so far, all of a table's slots come from one row that agrees with it."""
        if sources.get(slot) not in self._fields:  # it has no source, or one that a log does not keep
            return pick(rng, self.domain.ontology.every_slot[slot].values)
        table, _, field = sources[slot].rpartition(".")
        if sharing is None:
            return self.data.value(table, field, pick(rng, range(self.data.row_count(table))))
        if table not in rows:
            fields = {other: sources.get(other, "").rpartition(".") for other in sharing}
            wishes = {other: (fields[other][2], value) for other, value in sharing.items() if fields[other][0] == table}
            rows[table] = self._row(table, wishes, rng)
        return rows[table].get(field, "")

    def _row(self, table: str, wishes: dict[str, tuple[str, str]], rng: Generator) -> Row:
        """A row that meets each slot's (field, value). For a bound, which no cell equals, the row may be a miss."""
        exact = {field: value for field, value in wishes.values() if self.data.hits(table, {field: value})}
        row = self.data.random_row(table, rng, exact) if self.data.hits(table, exact) else {}
        others = ((slot, value, row[field]) for slot, (field, value) in wishes.items() if field not in exact)
        return row if row and all(self.domain.agrees(*wish, datetime.min) for wish in others) else {}

    def _task(
        self, plan: Sequence[tuple[str, str]], rng: Generator, tries: int, pause: Callable[[], object] = lambda: None
    ) -> Task:
        """`plan` has each stage's name and kind of goal. Every goal is one that the domain can solve."""
        stages: list[Stage] = []
        for attempt in range(tries):
            if not stages or attempt % TRIES_FOR_A_STORY == 0:
                stages, now = [], self.domain.draw_clock(rng)
            while stage := self._stage(*plan[len(stages)], stages, now, rng):
                stages.append(stage)
                if len(stages) == len(plan):
                    return Task(now, tuple(stages), self.metadata.task.turn_limit)
                pause()
            pause()
        raise InputError(
            f"{self.domain.ontology.name} gives no task: its data has too few different goals that can be solved. "
            "Give it a larger table or timetable."
        )

    def _stage(self, name: str, kind: str, earlier: list[Stage], now: datetime, rng: Generator) -> Stage | None:
        if not kind:
            plan = self.metadata.stages[name]
            return Stage(name, ask=tuple(plan.among[at] for at in rng.permutation(len(plan.among))[: plan.ask]))
        goal = self.draw(kind, rng)
        goal = goal and self.domain.fit(goal, [stage.goal for stage in earlier if stage.goal], now, rng)
        return Stage(name, goal, kind=kind) if goal else None
