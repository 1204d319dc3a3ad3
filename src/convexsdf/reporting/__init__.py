"""Plots, HTML pages and CSV tables: the only part of the package that knows matplotlib.

A result says once what there is to show, as a `content.Content`. `plots.plot`, `page.report` and
`page.save` present any content, so a new kind of result needs one module in `families`.
"""
