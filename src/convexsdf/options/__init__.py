"""The kernel SDF: from option quotes to a panel, and from the panel to the curve and the trade.

`cleaning`, `forwards` and `horizons` make an `OptionPanel`. `space` turns its dates into
`functionals` of the unknown claim h, `gram` takes their inner products, and `model` declares the
problem. Its solution is a `Claim`, which the estimator labels.

`arbitrage` finds each date's risk-neutral distribution. The `shape_` modules test shapes by drawing
from it, and `moments` reweights it, or the scenarios of `quadrature`, into physical probabilities.
"""
