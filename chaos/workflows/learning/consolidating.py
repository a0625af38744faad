"""Tidying memory, one folder at a time. A model says how two entries relate, and the host decides what goes."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import BaseModel, TypeAdapter, ValidationError

from chaos.config.wording import Wording
from chaos.domain.errors import ChaosError
from chaos.knowledge.atomic import write_atomically
from chaos.knowledge.memory.library import Memory
from chaos.knowledge.memory.overlaps import Finding, Note, Pair, Relation, by_rule, finding, notes_of, pairs
from chaos.workflows.learning.proposing import OutageError, Proposer

PAIRS_A_CALL = 8

_RELATIONS = TypeAdapter(dict[str, Relation | None])


class Judgement(BaseModel):
    """How a model says that one pair of entries relates."""

    pair: int
    relation: Relation


class Judgements(BaseModel):
    """A model's answer for a batch of pairs."""

    pairs: list[Judgement]


@dataclass
class Plan:
    """What a consolidation would remove, and what it leaves to a person."""

    removals: list[Finding] = field(default_factory=list)
    contradictions: list[Finding] = field(default_factory=list)
    """Also the pairs that only look alike, where no model has said how they relate."""
    outage: str = ""
    """Why the rules had to stand in for a configured model."""


class Consolidating:
    """Finds repeated, outdated and contradictory entries."""

    def __init__(self, proposer: Proposer, memory: Memory, wording: Wording) -> None:
        self._proposer = proposer
        self._memory = memory
        self._wording = wording
        # A model is asked about a pair once. Asked again it might differ, and a second run would change things.
        self._record = self._memory.home.state / "memory.relations"
        self._judged: dict[str, Relation | None] = {}

    async def plan(self, outage: str = "") -> Plan:
        """Work out the changes. With an `outage` already known, no model is asked."""
        with suppress(FileNotFoundError, ValidationError):
            self._judged = _RELATIONS.validate_json(self._record.read_bytes())
        plan = Plan(outage=outage)
        for chat in self._memory.scopes():
            await self._tidy([note for path in self._memory.files(chat) for note in self._notes(path)], chat, plan)
        return plan

    def apply(self, plan: Plan) -> None:
        with self._memory.journal.locked():
            for note in {note for found in plan.removals for note in (found.note, found.other)}:
                if note not in self._notes(note.path):
                    raise ChaosError(f"{note.path} changed meanwhile, so nothing was tidied. Run it again.")
            self._memory.journal.apply({found.note.path: None for found in plan.removals}, undoable=True)

    def _notes(self, path: Path) -> list[Note]:
        entry = self._memory.read(path) if path.exists() else None
        return notes_of(path, entry, self._memory.questions.of(path)) if entry else []

    async def _tidy(self, notes: list[Note], chat: str | None, plan: Plan) -> None:
        """Go on until nothing changes, since a removal can make two others neighbours."""
        while True:
            related = pairs(notes)
            await self._ask([pair for pair in related if by_rule(pair) != "same"], chat, plan)
            findings = [found for pair in related if (found := finding(pair, self._relation(pair)))]
            gone: set[Note] = set()
            for found in findings:
                if found.kind in ("merged", "retired") and not gone & {found.note, found.other}:
                    gone.add(found.note)
                    plan.removals.append(found)
            if not gone:
                plan.contradictions += findings
                return
            notes = [note for note in notes if note not in gone]

    def _relation(self, pair: Pair) -> Relation | None:
        return self._judged.get(pair.key) or by_rule(pair)

    async def _ask(self, related: list[Pair], chat: str | None, plan: Plan) -> None:
        unjudged = [pair for pair in related if pair.key not in self._judged]
        while unjudged and self._proposer.has_model and not plan.outage:
            batch, unjudged = unjudged[:PAIRS_A_CALL], unjudged[PAIRS_A_CALL:]
            material = self._wording.render("prompts/consolidate_pairs.md", pairs=batch)
            try:
                answer = await self._proposer.propose(chat or "shared", "consolidate", material, Judgements, keep=False)
            except OutageError as error:
                plan.outage = str(error)
                return
            said = {judgement.pair: judgement.relation for judgement in (answer.pairs if answer else ())}
            self._judged |= {pair.key: said.get(number) or by_rule(pair) for number, pair in enumerate(batch, 1)}
            write_atomically(self._record, _RELATIONS.dump_json(self._judged))
