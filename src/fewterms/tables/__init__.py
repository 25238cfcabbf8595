"""Tables as people save them: cells, then a header and a body, then numbers and categories, then the rows to fit."""

from fewterms.tables.read import open_table, read_table
from fewterms.tables.select import Selection, select
from fewterms.tables.table import Table
from fewterms.tables.write import write_table

__all__ = ["Selection", "Table", "open_table", "read_table", "select", "write_table"]
