"""Terms, the table of quads, reading, writing and comparing."""

from kgmend.graph.model import Graph
from kgmend.graph.reading import Source, read

__all__ = ["Graph", "Source", "read"]
