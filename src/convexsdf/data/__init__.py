"""Files in, data frames out.

`text`, `tables`, `numbers` and `dates` know how people save tables and nothing about finance; a
reader for a new kind of file starts from `tables.read_table`. The other modules read returns.
"""
