"""What a step may use besides its inputs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from kgmend.enrich.references import References


class Tally(str):
    """A remark that counts something, so that those from the parts of a graph can be added up."""

    number: int
    what: str
    example: str

    def __new__(cls, number: int, what: str, example: str) -> Self:
        tally = super().__new__(cls, f"{number:,} {what}, such as {example}")
        tally.number, tally.what, tally.example = number, what, example
        return tally

    def __reduce__(self) -> tuple[Any, ...]:
        return Tally, (self.number, self.what, self.example)


def combined(remarks: Sequence[Sequence[str]]) -> list[str]:
    """The remarks that hold for a whole graph, from those on each part."""
    tallies: dict[str, list[Tally]] = {}
    for tally in [remark for own in remarks for remark in own if isinstance(remark, Tally)]:
        tallies.setdefault(tally.what, []).append(tally)
    plain = [remark for remark in remarks[0] if not isinstance(remark, Tally)] if remarks else []
    sums = [Tally(sum(tally.number for tally in same), what, same[0].example) for what, same in tallies.items()]
    return [*(remark for remark in plain if all(remark in own for own in remarks)), *sums]


@dataclass
class Context:
    references: References = field(default_factory=References)
    state: Any = None
    """What the operator's `prepare` returned."""
    remarks: list[str] = field(default_factory=list)
    """Sentences for the user about this step's run."""
