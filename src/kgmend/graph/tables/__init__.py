"""Edge lists and record tables: text, workbooks and data frames."""

from kgmend.graph.tables.headings import edge_columns
from kgmend.graph.tables.rows import read_rows
from kgmend.graph.tables.triples import from_data_frame, read_table, to_term, write_table

__all__ = ["edge_columns", "from_data_frame", "read_rows", "read_table", "to_term", "write_table"]
