"""The engine for a cluster: packets are the rows of a Ray dataset. Ray schedules, shuffles and retries."""

import pickle
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

import pyarrow as pa
import ray
from ray.data.context import ShuffleStrategy
from ray.data.expressions import col

from kgmend.errors import KgmendError
from kgmend.graph.parts.stages import TOLD, Job, Packet, Work

_SCHEMA = pa.schema({"table": pa.int64(), "part": pa.int64(), "data": pa.large_binary(), "order": pa.int64()})
_FAULT = TOLD - 1
_BLOCK = 32_000_000


class RayData:
    """For use within `kgmend.cluster.connected`."""

    def __init__(self) -> None:
        ray.data.DataContext.get_current().shuffle_strategy = ShuffleStrategy.SORT_SHUFFLE_PULL_BASED
        self.cores = int(ray.cluster_resources().get("CPU", 1))

    def start(self, jobs: Sequence[Job]) -> ray.data.Dataset:
        def run(batch: pa.Table) -> Iterator[pa.Table]:
            for number in batch["id"].to_pylist():
                yield from _blocks(number, jobs[number]())

        numbers = ray.data.range(len(jobs), override_num_blocks=min(len(jobs), 8 * self.cores))
        return numbers.map_batches(run, batch_size=None, batch_format="pyarrow").materialize()

    def visit(self, tables: dict[int, ray.data.Dataset], work: Work) -> ray.data.Dataset:
        def run(group: pa.Table) -> Iterator[pa.Table]:
            part = group["part"][0].as_py()
            yield from _blocks(part, work(part, _packets(group)))

        first, *others = (heap.filter(expr=col("table").is_in(list(tables))) for heap in dict.fromkeys(tables.values()))
        inputs = first.union(*others) if others else first
        return inputs.groupby("part").map_groups(run, batch_format="pyarrow").materialize()

    def fetch(self, table: int, heap: ray.data.Dataset) -> Iterator[list[Packet]]:
        if table == TOLD:
            blocks = heap.filter(expr=col("table") < 0).iter_batches(batch_size=None, batch_format="pyarrow")
            told = list(_packets(pa.concat_tables([_SCHEMA.empty_table(), *blocks])))
            for fault in [packet for packet in told if packet.table == _FAULT]:
                raise pickle.loads(fault.data)
            return iter([told])
        ordered = heap.filter(expr=col("table") == table).sort(["part", "order"])
        packets = (Packet(table, row["part"], row["data"]) for row in ordered.iter_rows())
        return (list(group) for _, group in groupby(packets, lambda packet: packet.part))


def _packets(rows: pa.Table) -> Iterator[Packet]:
    return (Packet(**row) for row in rows.sort_by("order").select(Packet._fields).to_pylist())


def _blocks(sender: int, packets: Iterable[Packet]) -> Iterator[pa.Table]:
    """Each packet says where it stood, so that the result does not depend on which worker was first."""
    rows: list[dict[str, Any]] = []
    size = 0
    try:
        for number, packet in enumerate(packets):
            rows.append(packet._asdict() | {"order": sender << 32 | number})
            if (size := size + len(packet.data)) > _BLOCK:
                yield pa.Table.from_pylist(rows, _SCHEMA)
                rows, size = [], 0
    except KgmendError as error:  # Ray would bury the message in its tracebacks.
        rows = [Packet(_FAULT, 0, pickle.dumps(error))._asdict() | {"order": sender << 32}]
    yield pa.Table.from_pylist(rows, _SCHEMA)
