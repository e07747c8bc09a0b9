"""Work on every part of some tables, in stages. Between two stages, rows may change parts.

Tasks wait until `Stages.run`, which does them all in one visit to each part. An engine stores and moves the results.
"""

import pickle
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, count
from typing import Any, Literal, NamedTuple, Protocol
from weakref import WeakValueDictionary

import polars as pl

from kgmend.graph.parts.overlap import ahead

Route = Literal["scratch", "stay", "send", "tell"]
TOLD = -1
"""The table that holds the small results for the caller."""


class Packet(NamedTuple):
    table: int
    part: int
    data: bytes


Job = Callable[[], Iterable[Packet]]
Work = Callable[[int, Iterable[Packet]], Iterable[Packet]]


class Engine(Protocol):
    """Makes heaps of packets, and keeps one for as long as anything refers to it. Packets keep their order."""

    def start(self, jobs: Sequence[Job]) -> Any:
        """A heap of what the jobs yield."""

    def visit(self, tables: dict[int, Any], work: Work) -> Any:
        """A heap of what `work` yields for each part of these tables, each of which is given with its heap."""

    def fetch(self, table: int, heap: Any) -> Iterator[list[Packet]]:
        """The packets of each part in turn."""


@dataclass(eq=False)
class Table:
    """A task's result for each part. It is only stored while something refers to it."""

    number: int
    route: Route
    heap: Any = None
    told: Sequence[Any] = ()


class _Task(NamedTuple):
    number: int
    route: Route
    function: Callable[..., Any]
    inputs: list[int]


class Stages:
    def __init__(self, engine: Engine, parts: int, report: Callable[[int], None]) -> None:
        self.engine, self.parts, self.report = engine, parts, report
        self._numbers, self._stages = count(), count(1)
        self._tasks: list[_Task] = []
        self._waiting: WeakValueDictionary[int, Table] = WeakValueDictionary()
        self._stored: dict[int, Any] = {}

    def add(self, route: Route, function: Callable[..., Any], *inputs: Table) -> Table:
        """Have `function` called on each part of the inputs. By `route`, its result is

        - `scratch`: anything, for the tasks of this stage;
        - `stay`: a frame that stays in its part;
        - `send`: a frame whose column `part` says where each row goes, for the tasks of a later stage;
        - `tell`: a small value, which is in the table's `told` after the stage.
        """
        assert all(table.heap is not None or table.route in ("scratch", "stay") for table in inputs)
        table = Table(next(self._numbers), route)
        self._stored |= {given.number: given.heap for given in inputs if given.heap is not None}
        self._tasks.append(_Task(table.number, route, function, [given.number for given in inputs]))
        self._waiting[table.number] = table
        return table

    def run(self) -> None:
        if not self._tasks:
            return
        wanted = {number: table for number, table in self._waiting.items() if table.route != "scratch"}
        tasks, stored = self._tasks, self._stored
        self._tasks, self._stored, self._waiting = [], {}, WeakValueDictionary()
        self.report(next(self._stages))
        self._keep(self.engine.visit(stored, partial(_work, tasks, set(wanted), self.parts)), wanted.values())

    def load(self, groups: Sequence[Sequence[Callable[[], Iterable[Any]]]]) -> list[Table]:
        """A table for each group of functions. They yield frames to send, and then other values to tell."""
        tables = [Table(next(self._numbers), "send") for _ in groups]
        jobs: list[Job] = [
            partial(_load, function, table.number, 0 if position else self.parts)
            for table, group in zip(tables, groups, strict=True)
            for position, function in enumerate(group)
        ]
        self._keep(self.engine.start(jobs), tables)
        return tables

    def frames(self, table: Table) -> Iterator[pl.DataFrame]:
        """Each part of a table, in turn."""
        if table.heap is None:
            self.run()
        return map(_unpacked, self.engine.fetch(table.number, table.heap))

    def _keep(self, heap: Any, tables: Iterable[Table]) -> None:
        told = defaultdict(list)
        for packets in self.engine.fetch(TOLD, heap):
            for number, value in (pickle.loads(packet.data) for packet in packets):
                told[number].append(value)
        for table in tables:
            table.told, table.heap = told[table.number], None if table.route == "tell" else heap


def _work(tasks: list[_Task], wanted: set[int], parts: int, part: int, packets: Iterable[Packet]) -> Iterator[Packet]:
    arrived = defaultdict(list)
    for packet in packets:
        arrived[packet.table].append(packet)
    last_reader = {number: task.number for task in tasks for number in task.inputs}
    values: dict[int, Any] = {}
    for number, route, function, inputs in tasks:
        values |= {given: _unpacked(arrived.pop(given)) for given in inputs if given in arrived}
        if not all(given in values for given in inputs):  # A table that was sent on to more parts than there are.
            continue
        values[number] = function(*(values[given] for given in inputs))
        if number in wanted and route == "tell":
            yield _told(number, values[number])
        elif number in wanted and route == "stay":
            yield _packed(number, part, values[number])
        elif number in wanted:
            yield from _sent(number, values[number], 0 if part else parts)
        values = {known: value for known, value in values.items() if last_reader.get(known, number) > number}


def _load(function: Callable[[], Iterable[Any]], number: int, parts: int) -> Iterator[Packet]:
    def packets(counted: tuple[int, Any]) -> Iterable[Packet]:
        earlier, value = counted
        is_rows = isinstance(value, pl.DataFrame)
        return _sent(number, value, 0 if earlier else parts) if is_rows else [_told(number, value)]

    return chain.from_iterable(ahead(packets, enumerate(function())))


def _sent(number: int, frame: pl.DataFrame, parts: int) -> list[Packet]:
    """The first sender is given the number of `parts` and writes to all, so that each part of the table exists."""
    groups = frame.rechunk().partition_by("part", as_dict=True, include_key=False)
    everywhere = dict.fromkeys(range(parts), frame.clear().drop("part")) | {
        key[0]: rows for key, rows in groups.items()
    }
    return [_packed(number, part, rows) for part, rows in everywhere.items()]


def _told(number: int, value: Any) -> Packet:
    return Packet(TOLD, 0, pickle.dumps((number, value)))


def _packed(number: int, part: int, frame: pl.DataFrame) -> Packet:
    # The oldest layout has an offset for each string, and the newest a view of twice that size.
    buffer = frame.rechunk().write_ipc_stream(None, compression="lz4", compat_level=pl.CompatLevel.oldest())
    return Packet(number, part, buffer.getvalue())


def _unpacked(packets: Iterable[Packet]) -> pl.DataFrame:
    return pl.concat([pl.read_ipc_stream(packet.data) for packet in packets], rechunk=True)
