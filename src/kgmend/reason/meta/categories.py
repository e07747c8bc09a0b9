"""MAMO's six ways of sorting an operator's sites into categories, and MAML's sorting by query type."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from kgmend.reason.query.sites import Site

SCHEMES: dict[str, Callable[[Site], object]] = {
    "root": lambda site: site.root_distance,
    "leaf": lambda site: site.leaf_distance,
    "input": lambda site: site.input,
    "output": lambda site: site.output,
    "binary-input": lambda site: "entity" if site.input == "entity" else "non-entity",
    "binary-output": lambda site: "answer" if site.output == "answer" else "non-answer",
}


@dataclass(frozen=True)
class Categorisation:
    """Which weights are adapted, and which sites share a copy. `scheme` is one of SCHEMES, or "maml"."""

    scheme: str
    operators: tuple[str, ...] = ("projection",)
    union_as_answer: bool = False
    """No training type has a union, so its branches otherwise run on the unadapted weights."""

    @property
    def by_query_type(self) -> bool:
        return self.scheme == "maml"

    def adapts(self, layer_name: str) -> bool:
        return self.by_query_type or layer_name.partition(".")[0] in self.operators

    def category(self, site: Site) -> str:
        if self.by_query_type:
            return site.query_type
        if self.union_as_answer and site.output == "union":
            site = replace(site, output="answer")
        return f"{site.operator}:{SCHEMES[self.scheme](site)}"
