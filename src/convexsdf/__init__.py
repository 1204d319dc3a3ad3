"""Convex modelling for asset pricing and statistics, with a certificate on every answer.

The public names are listed in ``__init__.pyi`` and imported on first use, so that importing the
package, or asking the command line for help, does not wait for CVXPY.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
