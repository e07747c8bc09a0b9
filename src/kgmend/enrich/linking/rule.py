"""What makes two records a match."""

from typing import Literal, Self

from pydantic import Field, model_validator

from kgmend.enrich.notation import Iri, Path, Setting, Several, Words, listing

MeasureName = Literal[
    "exact", "normalised", "tokens", "trigrams", "codes", "jaccard", "dice", "edit", "number", "date", "geo"
]
Matches = Literal["one-to-one", "one-to-many", "many-to-one", "many-to-many"]


class Comparison(Setting):
    left: Several[Path] = Field(min_length=1)
    """The paths to the values. For `geo`: latitude and longitude, or one path to a WKT point."""
    right: Several[Path] = Field(min_length=1)
    measure: MeasureName
    weight: float = Field(default=1.0, gt=0)
    within: float | None = Field(default=None, gt=0)
    """For `number`, `date` and `geo`: the difference, in units, days or km, at which similarity reaches 0."""
    at_least: float = Field(default=0.0, ge=0, le=1)
    """A lower similarity counts as 0."""

    @model_validator(mode="after")
    def _distances_need_a_scale(self) -> Self:
        if (self.within is None) == (self.measure in ("number", "date", "geo")):
            raise ValueError("`within` goes with the measures number, date and geo, and only with them")
        return self

    def subjects(self, say: Words) -> str:
        return " against ".join(" + ".join(map(say.path, paths)) for paths in (self.left, self.right))


class Rule(Setting):
    compare: tuple[Comparison, ...] = Field(min_length=1)
    combine: Literal["mean", "all", "any"] = "mean"
    """The weighted mean of the comparisons that both records have values for, the lowest, or the highest."""
    threshold: float = Field(default=1.0, gt=0, le=1)
    matches: Matches = "many-to-many"
    """`one-to-many` lets a left record have several matches, but gives each right record only its best."""
    further: float | None = Field(default=None, gt=0, le=1)
    """With `one-to-one`: a record that is left over still joins its best match from this score on."""
    left_class: Several[Iri] = ()
    right_class: Several[Iri] = ()
    candidates: int = Field(default=10, ge=1, le=1000)
    """How many of the likeliest partners of each record are compared in full."""

    def describe(self, say: Words) -> str:
        measures: dict[str, list[str]] = {}
        for c in self.compare:
            measures.setdefault(c.subjects(say), []).append(c.measure + (f" within {c.within:g}" if c.within else ""))
        phrases = (f"{subjects} ({', '.join(names)})" for subjects, names in measures.items())
        compared = listing(phrases, "or" if self.combine == "any" else "and")
        is_plain = self.threshold == 1 and self.matches == "many-to-many"
        return compared if is_plain else f"{compared}, scoring {self.threshold:g} or more, {self.matches}"
