"""The engine for one machine: packets lie in temporary files."""

import tempfile
import threading
import weakref
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from kgmend.errors import KgmendError
from kgmend.graph.parts.overlap import ahead
from kgmend.graph.parts.stages import Job, Packet, Work


class _Heap:
    """The file has no name, so the system frees it even if the process is killed."""

    def __init__(self, folder: Path, packets: Iterable[Packet]) -> None:
        self.folder, self.lock = folder, threading.Lock()
        self.spans: dict[int, dict[int, array[int]]] = defaultdict(lambda: defaultdict(lambda: array("q")))
        with self._reporting():
            self.file = tempfile.TemporaryFile(dir=folder, prefix=".kgmend-")  # noqa: SIM115
            weakref.finalize(self, self.file.raw.close)
            for table, part, data in packets:
                self.spans[table][part].extend((self.file.tell(), self.file.write(data)))
            self.file.flush()

    def packets(self, table: int, part: int) -> Iterator[Packet]:
        spans = self.spans[table].get(part, ())
        for start, size in zip(spans[::2], spans[1::2], strict=True):
            with self.lock, self._reporting():
                self.file.seek(start)
                data = self.file.read(size)
            yield Packet(table, part, data)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise KgmendError(f"{self.folder}: cannot hold the graph's parts: {error.strerror or error}.") from error


class Disk:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def start(self, jobs: Sequence[Job]) -> _Heap:
        return _Heap(self.folder, (packet for job in jobs for packet in job()))

    def visit(self, tables: dict[int, _Heap], work: Work) -> _Heap:
        def results(part: int) -> list[Packet]:
            return list(work(part, (packet for table, heap in tables.items() for packet in heap.packets(table, part))))

        parts = sorted({part for table, heap in tables.items() for part in heap.spans[table]})
        return _Heap(self.folder, (packet for packets in ahead(results, parts) for packet in packets))

    def fetch(self, table: int, heap: _Heap) -> Iterator[list[Packet]]:
        return (list(heap.packets(table, part)) for part in sorted(heap.spans[table]))
