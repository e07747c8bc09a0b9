"""Clean up knowledge graphs from one example, and query them although facts are missing."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from kgmend.errors import KgmendError as KgmendError

if TYPE_CHECKING:
    from kgmend.enrich.learn.api import learn as learn
    from kgmend.enrich.pipeline import Pipeline as Pipeline
    from kgmend.enrich.pipeline_file import load_pipeline as load_pipeline
    from kgmend.graph import Graph as Graph
    from kgmend.graph import read as read
    from kgmend.reason.benchmark import sample as sample
    from kgmend.reason.model import Model as Model
    from kgmend.reason.model import load_model as load_model
    from kgmend.reason.model import train as train

# Imported on first use, so that the command starts quickly and only models load torch.
_HOMES = {
    "Graph": "kgmend.graph",
    "read": "kgmend.graph",
    "Pipeline": "kgmend.enrich.pipeline",
    "learn": "kgmend.enrich.learn.api",
    "load_pipeline": "kgmend.enrich.pipeline_file",
    "Model": "kgmend.reason.model",
    "load_model": "kgmend.reason.model",
    "sample": "kgmend.reason.benchmark",
    "train": "kgmend.reason.model",
}
__all__ = ["KgmendError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kgmend' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
