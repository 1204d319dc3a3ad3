"""Functions that act on consecutive blocks of one vector."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Array
from ..errors import InputError
from .formula import grouped
from .function import Function, as_function
from .piecewise import Piecewise
from .traits import Traits

if TYPE_CHECKING:
    from .set import Set


class SeparableSum(Function):
    """``f_1(x[:n_1]) + f_2(x[n_1:n_1 + n_2]) + ...``.

    Parameters
    ----------
    parts : sequence of Function or Set
    sizes : sequence of int, optional
        The length of each block; needed unless every part knows its own.

    Examples
    --------
    >>> import convexsdf as cs
    >>> f = SeparableSum([cs.penalties.Lasso(), cs.sets.NonNegative()], sizes=[2, 1])
    >>> f.prox([3, -0.5, -1])
    array([2., 0., 0.])
    """

    def __init__(
        self, parts: Sequence[Function | Set], *, sizes: Sequence[int] | None = None
    ) -> None:
        self.parts = [as_function(part) for part in parts]
        self.sizes = [part.size or 0 for part in self.parts] if sizes is None else list(sizes)
        if len(self.sizes) != len(self.parts) or min(self.sizes, default=0) < 1:
            raise InputError("Give the length of every block: sizes=[...], one for each part.")
        for part, size in zip(self.parts, self.sizes, strict=True):
            part.check_size(size)
        ends = np.cumsum(self.sizes).tolist()
        self.blocks = [slice(end - size, end) for size, end in zip(self.sizes, ends, strict=True)]
        self.size = ends[-1]

    def build(self, x: Any) -> Any:
        models = [part.model(x[block]) for part, block in zip(self.parts, self.blocks, strict=True)]
        constraints = [constraint for model in models for constraint in model.constraints]
        return sum(model.expression for model in models), constraints

    def arguments(self, x: str) -> list[str]:
        """Each part's argument, as text."""
        return [f"{grouped(x)}[{block.start}:{block.stop}]" for block in self.blocks]

    def formula(self, x: str = "x") -> str:
        pairs = zip(self.parts, self.arguments(x), strict=True)
        return " + ".join(part.formula(argument) for part, argument in pairs)

    def conjugate(self) -> Function:
        return SeparableSum([part.conjugate() for part in self.parts], sizes=self.sizes)

    def traits(self) -> Traits:
        every = [part.traits() for part in self.parts]
        if all(traits.piecewise is not None for traits in every):
            return self._joined([traits.piecewise for traits in every]).traits()

        def blockwise(forms: list[Any], apply: Callable[..., Any], join: Any) -> Any:
            """The closed form of the whole, if every part has one."""
            if any(form is None for form in forms):
                return None
            pairs = list(zip(forms, self.blocks, strict=True))
            return lambda *args: join([apply(form, block, *args) for form, block in pairs])

        def on_block(form: Any, block: slice, x: Array, *rest: Any) -> Any:
            return form(x[..., block], *rest)

        nearest = [(lambda x: x) if traits.finite else traits.nearest for traits in every]
        return Traits(
            value=blockwise([traits.value for traits in every], on_block, sum),
            prox=blockwise([traits.prox for traits in every], on_block, np.hstack),
            nearest=blockwise(nearest, on_block, np.hstack),
            jacobian=blockwise(
                [traits.jacobian for traits in every],
                lambda form, block, z, step, directions: form(z[block], step, directions[block]),
                np.vstack,
            ),
            finite=all(traits.finite for traits in every),
            indicator=all(traits.indicator for traits in every),
        )

    def _joined(self, pieces: list[Any]) -> Piecewise:
        def column(field: str) -> Array:
            pairs = zip(pieces, self.sizes, strict=True)
            return np.concatenate([getattr(piece, field) * np.ones(size) for piece, size in pairs])

        return Piecewise(*map(column, Piecewise.__dataclass_fields__))
