"""Files in, data frames out.

`tables.read_table` knows how people save tables, and nothing about what is in them. The readers of
returns, quotes and dated series all start from it.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, ["economies"])
