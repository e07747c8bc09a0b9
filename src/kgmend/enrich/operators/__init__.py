"""The operators, by name: the built-in ones, and those that installed packages add."""

from functools import cache
from importlib.metadata import entry_points

from kgmend.enrich.operators.add import Add
from kgmend.enrich.operators.base import Limitable, Operator, Proposal, Stage
from kgmend.enrich.operators.dereference import Dereference
from kgmend.enrich.operators.entities import Entities
from kgmend.enrich.operators.filter import Drop, Keep
from kgmend.enrich.operators.flatten import Flatten
from kgmend.enrich.operators.fuse import Fuse
from kgmend.enrich.operators.geo_distance import GeoDistance
from kgmend.enrich.operators.invert import Invert
from kgmend.enrich.operators.link import Link
from kgmend.enrich.operators.look_up import LookUp
from kgmend.enrich.operators.map_values import MapValues
from kgmend.enrich.operators.merge import Merge
from kgmend.enrich.operators.mint import Mint
from kgmend.enrich.operators.move import Move
from kgmend.enrich.operators.nest import Nest
from kgmend.enrich.operators.rename import Copy, Rename
from kgmend.enrich.operators.sparql import Construct, Update
from kgmend.enrich.operators.template import Template
from kgmend.enrich.operators.values import Values
from kgmend.errors import KgmendError

__all__ = ["Limitable", "Operator", "Proposal", "Stage", "registry"]

ENTRY_POINT = "kgmend.operators"
BUILT_IN: tuple[type[Operator], ...] = (
    *(Merge, Link, Fuse, Dereference, Entities, GeoDistance),
    *(Flatten, Template, Add, Mint, Nest, LookUp, Invert, Values, MapValues, Copy, Rename),
    *(Drop, Keep, Move, Construct, Update),
)


@cache
def registry() -> dict[str, type[Operator]]:
    found = {operator.op: operator for operator in BUILT_IN}
    for entry in sorted(entry_points(group=ENTRY_POINT), key=lambda entry: entry.name):
        try:
            operator = entry.load()
        except (ImportError, AttributeError) as error:
            raise KgmendError(f"the installed operator {entry.value} cannot be loaded: {error}") from error
        if not (isinstance(operator, type) and issubclass(operator, Operator)) or operator.op in found:
            raise KgmendError(f"the installed operator {entry.value} must be an Operator with an `op` of its own.")
        found[operator.op] = operator
    return found
