"""Optional closed forms of a function. Routes and certificates look for these, never for types."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Array
from ..solvers.newton import Link

if TYPE_CHECKING:
    from .maps import LinearMap
    from .piecewise import Piecewise

#: A relative change this small is rounding, not infeasibility.
ROUNDING = 1e-13

Prox = Callable[[Array, Any], Array]
Jacobian = Callable[[Array, float, Array], Array]


@dataclass(frozen=True)
class Groups:
    """The function ``sum over k of weights[k] * |x[labels == k]|_2``, with labels from zero."""

    labels: Array
    weights: Array


@dataclass(frozen=True)
class Traits:
    """What is known about a function f without solving anything.

    Callables that take ``points`` act on the last axis, so they serve one vector or a stack of
    them; that is what lets a whole path be certified at once.

    Attributes
    ----------
    value : ``points -> f``, infinite outside the domain.
    prox : ``(point, step) -> argmin of step * f(x) + |x - point|^2 / 2``.
    jacobian : ``(point, step, directions) -> J @ directions``, J a derivative of the prox.
        A prox that has one must also take a stack of points, with a column of steps.
    nearest : ``points ->`` nearby points in the closure of the domain; those inside stay put.
    gauge : ``points ->`` the least ``t >= 0`` with ``points / t`` in the domain.
    room : ``points ->`` how freely each entry can move inside the domain; zero at a bound.
    gradient : ``points ->`` the gradient. With it, certificates never evaluate the conjugate.
    link : ``points -> (f, gradient, diagonal Hessian)``, if f is separable and smooth.
    finite : whether the domain is the whole space.
    indicator : whether f is zero on its domain.
    point : the only point of the domain (a number stands for every entry).
    piecewise : f itself, if it is separable and quadratic on each side of zero.
    quadratic : the matrix G, if f is ``x'Gx / 2``. Scaling forgets it.
    groups : f itself, if it is a sum of norms of disjoint groups.
    """

    value: Callable[[Array], Any] | None = None
    prox: Prox | None = None
    jacobian: Jacobian | None = None
    nearest: Callable[[Array], Array] | None = None
    gauge: Callable[[Array], Any] | None = None
    room: Callable[[Array], Array] | None = None
    gradient: Callable[[Array], Array] | None = None
    link: Link | None = None
    finite: bool = False
    indicator: bool = False
    point: Array | None = None
    piecewise: Piecewise | None = None
    quadratic: LinearMap | None = None
    groups: Groups | None = None

    def scaled(self, weight: float, radius: float) -> Traits:
        """The traits of ``x -> weight * f(x / radius)``, for positive numbers."""
        if weight == radius == 1:
            return self
        value, prox, jacobian, nearest = self.value, self.prox, self.jacobian, self.nearest
        gauge, room, gradient, link = self.gauge, self.room, self.gradient, self.link
        pace = weight / radius**2

        def scaled_link(x: Array) -> tuple[Any, Array, Array]:
            assert link is not None
            level, slope, curvature = link(x / radius)
            return weight * level, slope * (weight / radius), curvature * pace

        return Traits(
            value=value and (lambda x: weight * value(x / radius)),
            prox=prox and (lambda z, step: radius * prox(z / radius, step * pace)),
            jacobian=jacobian and (lambda z, step, d: jacobian(z / radius, step * pace, d)),
            nearest=nearest and (lambda x: radius * nearest(x / radius)),
            gauge=gauge and (lambda x: gauge(x / radius)),
            room=room and (lambda x: room(x / radius)),
            gradient=gradient and (lambda x: gradient(x / radius) * (weight / radius)),
            link=link and scaled_link,
            finite=self.finite,
            indicator=self.indicator,
            point=None if self.point is None else radius * self.point,
            piecewise=self.piecewise and self.piecewise.scaled(weight, radius),
            groups=self.groups
            and Groups(self.groups.labels, self.groups.weights * weight / radius),
        )

    def with_prox_from(self, conjugate: Traits) -> Traits:
        """Fill in a missing prox from the conjugate's, by Moreau's identity."""
        prox, jacobian = conjugate.prox, conjugate.jacobian
        if self.prox is not None or prox is None:
            return self
        return replace(
            self,
            prox=lambda z, step: step * (z / step - prox(z / step, 1 / step)),
            jacobian=jacobian and (lambda z, step, d: d - jacobian(z / step, 1 / step, d)),
        )


def set_traits(
    project: Callable[[Array], Array],
    *,
    jacobian: Callable[[Array, Array], Array] | None = None,
    gauge: Callable[[Array], Any] | None = None,
) -> Traits:
    """The traits of a set's indicator, from its projection and, if known, that map's derivative."""
    return replace(
        retraction_traits(project, gauge=gauge),
        prox=lambda z, step: project(z),
        jacobian=jacobian and (lambda z, step, directions: jacobian(z, directions)),
    )


def retraction_traits(
    nearest: Callable[[Array], Array], *, gauge: Callable[[Array], Any] | None = None
) -> Traits:
    """The traits of a set's indicator, from any map onto the set that fixes its members."""

    def value(points: Array) -> Any:
        return np.where(unmoved(points, nearest(points)), 0.0, np.inf)

    return Traits(value=value, nearest=nearest, gauge=gauge, indicator=True)


def unmoved(points: Array, images: Array) -> Any:
    """Whether each image equals its point, up to rounding."""
    return np.abs(images - points).max(axis=-1) <= ROUNDING * np.abs(points).max(axis=-1)


def rowwise(function: Callable[[Array], Any]) -> Callable[[Array], Any]:
    """Extend a function of one vector to stacks of vectors."""
    return lambda points: np.apply_along_axis(
        lambda point: np.asarray(function(point.copy()), dtype=float), -1, points
    )
