from .errors import ArbitrageError as ArbitrageError
from .errors import InputError as InputError
from .errors import SolverError as SolverError
from .summary import Summary as Summary
