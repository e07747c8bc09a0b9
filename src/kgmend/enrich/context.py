"""What a step may use besides its inputs."""

from dataclasses import dataclass, field
from typing import Any

from kgmend.enrich.references import References


@dataclass
class Context:
    references: References = field(default_factory=References)
    state: Any = None
    """What the operator's `prepare` returned."""
    remarks: list[str] = field(default_factory=list)
    """Sentences for the user about this step's run."""
