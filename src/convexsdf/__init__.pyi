from .errors import ArbitrageError as ArbitrageError
from .errors import InputError as InputError
from .errors import SolverError as SolverError
from .summary import Summary as Summary
from .data.align import load_returns as load_returns
from .data.returns import read_returns as read_returns
from .reporting.page import report as report
from .reporting.plots import plot as plot
