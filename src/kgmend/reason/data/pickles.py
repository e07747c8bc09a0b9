"""Reading a benchmark's pickles without running anything in them."""

import pickle
from collections import defaultdict
from pathlib import Path
from typing import Any

from kgmend.errors import KgmendError

_ALLOWED = {("collections", "defaultdict"): defaultdict, ("builtins", "set"): set, ("__builtin__", "set"): set}


class _ContainersOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) not in _ALLOWED:
            raise pickle.UnpicklingError(f"it refers to {module}.{name}, and only plain containers are allowed")
        return _ALLOWED[module, name]


def read_mapping(path: Path) -> dict[Any, Any]:
    try:
        with path.open("rb") as file:
            content = _ContainersOnly(file).load()
    except OSError as error:
        raise KgmendError(f"{path}: {error.strerror}.") from error
    # A damaged pickle can raise nearly anything.
    except Exception as error:
        raise KgmendError(f"{path}: cannot be read: {error or type(error).__name__}.") from error
    if not isinstance(content, dict):
        raise KgmendError(f"{path}: expected a dictionary, but it holds a {type(content).__name__}.")
    return content


def write_mapping(path: Path, content: dict[Any, Any]) -> None:
    with path.open("wb") as file:
        pickle.dump(content, file, protocol=4)
