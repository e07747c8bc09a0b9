"""What an operator is told besides its inputs."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

import torch
from torch import Tensor

from kgmend.reason.models.tape import Tape
from kgmend.reason.query.sites import Site

if TYPE_CHECKING:
    from kgmend.reason.models.layers import Layer


class Adapter(Protocol):
    def adapt(self, layer: "Layer", inputs: Tensor, outputs: Tensor, at: "Context") -> Tensor:
        """The layer's outputs under the weights that belong to the sites of `at`."""


@dataclass(frozen=True)
class Context:
    """One call of an operator. The first counts[0] of its rows stand at sites[0], and so on."""

    tape: Tape = field(default_factory=Tape)
    adapter: Adapter | None = None
    compiled: bool = False
    """Whether distances may use torch.compile, which cannot differentiate twice."""
    dropout: torch.Generator | None = None
    """None switches dropout off."""
    validating: bool = False
    """Whether search gives the chance of being a validation answer, and not that of being another missing one."""
    sites: tuple[Site, ...] = ()
    counts: tuple[int, ...] = ()
