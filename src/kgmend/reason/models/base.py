"""What a model supplies to the executor, and what embedding models supply to training."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from kgmend.errors import KgmendError
from kgmend.reason.models.context import Context
from kgmend.reason.models.layers import Table
from kgmend.reason.query.order import Test
from kgmend.reason.query.tree import Not, Tree, contains


@dataclass(frozen=True)
class Architecture:
    """Everything but the weights that is needed to rebuild a model. A model reads the fields that concern it."""

    entities: int
    relations: int
    dimension: int
    hidden: int = 0
    bases: int = 0
    margin: float = 0.0
    bounds: bool = False
    logic: str | None = None


class QueryModel(nn.Module, ABC):
    """Set operations on states of shape (queries, width). Branches come stacked, as (branches, queries, width)."""

    name: ClassVar[str]
    negates: ClassVar[bool] = True
    unites: ClassVar[bool] = False

    def __init__(self, architecture: Architecture) -> None:
        super().__init__()
        self.architecture = architecture

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def can_answer(self, shape: Tree) -> bool:
        return self.negates or not contains(shape, Not)

    @abstractmethod
    def anchor(self, entities: Tensor, at: Context) -> Tensor: ...

    @abstractmethod
    def project(self, states: Tensor, relations: Tensor, at: Context) -> Tensor: ...

    @abstractmethod
    def intersect(self, branches: Tensor, at: Context) -> Tensor: ...

    @abstractmethod
    def rank(self, states: Tensor, at: Context) -> Tensor:
        """A score for every entity: (queries, entities)."""

    def unite(self, branches: Tensor, at: Context) -> Tensor:
        """Called only where `unites` is set."""
        raise NotImplementedError

    def negate(self, states: Tensor, at: Context) -> Tensor:
        raise KgmendError(
            f"A {self.name} model cannot negate (FILTER NOT EXISTS, MINUS). "
            "Train search, logice, fuzzqe, cone or betae for such queries."
        )

    def among(self, members: tuple[int, ...], count: int) -> Tensor:
        raise KgmendError(
            f"A {self.name} model needs every variable tied to a named entity, and cannot compare values. "
            "The search model can answer this query."
        )

    def compare(self, states: Tensor, test: Test) -> Tensor:
        raise KgmendError(
            f"A {self.name} model cannot compare variables, or take patterns that no variable joins. "
            "The search model can answer this query."
        )


@dataclass(frozen=True)
class Recipe:
    """A backbone's published settings on FB15k-237. `rounds` counts rounds of the streams' rota."""

    dimension: int
    rate: float
    rounds: int
    margin: float = 0.0
    small_margin: float = 0.0
    """The margin that suits dimension 32."""
    inner_rate: float = 0.016
    weight_decay: float = 0.0
    cosine_decay: bool = False


class EmbeddingModel(QueryModel):
    """A model whose states are vectors, trained on queries.

    Weights under the attributes `projection` and `intersection` are those that MAMO can adapt.
    """

    recipe: ClassVar[Recipe]
    logics: ClassVar[tuple[str, ...]] = ()
    """The fuzzy logics on offer; the first is the default."""

    @property
    def spread(self) -> float:
        return (self.architecture.margin + 2) / self.architecture.dimension

    def table(self, rows: int, width: int) -> Table:
        return Table(torch.empty(rows, width).uniform_(-self.spread, self.spread))

    def candidates(self, entities: Tensor, at: Context) -> Tensor:
        """Entities in the form that `score` takes."""
        return self.anchor(entities, at)

    @abstractmethod
    def score(self, states: Tensor, candidates: Tensor, at: Context) -> Tensor:
        """(groups, queries, width) against (groups, candidates, width) gives (groups, queries, candidates)."""

    def rank(self, states: Tensor, at: Context) -> Tensor:
        everyone = torch.arange(self.architecture.entities, device=states.device)
        blocks = [self.score(states[None], self.candidates(ids[None], at), at)[0] for ids in everyone.split(2048)]
        return torch.cat(blocks, dim=1)

    def loss(self, positive: Tensor, negatives: Tensor) -> Tensor:
        """Each query's loss, from the scores of its answer (queries,) and its negatives (queries, k)."""
        return -(logsigmoid(positive) + logsigmoid(-negatives).mean(-1)) / 2

    def constrain(self) -> None:
        """Bring the weights back into their domain after an update."""
