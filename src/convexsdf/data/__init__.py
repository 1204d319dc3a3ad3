"""Files in, data frames out.

`text`, `tables`, `numbers` and `dates` know how people save tables and nothing about finance; a
reader for a new kind of file starts from `tables.read_table`. The other modules read returns.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach(__name__, ["economies"])
