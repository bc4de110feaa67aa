"""Declarations of columns and layers.

A declaration is all that a new column or layer needs. Checking, saving, the network, carrying
between levels, the editor and the reference read it, and list no names of their own.
"""

import math
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from isolume.core import checks
from isolume.core.arrays import Array
from isolume.core.bounds import Bounds
from isolume.core.errors import Error

View = TypeVar("View")
AnySpec = TypeVar("AnySpec", bound="Spec[Any]")

NONE = -1
"""In a column that refers to something: there is nothing."""
HUGE = 1e15
"""Unless its range says otherwise, a float is no larger than this."""
ANY = -math.inf, math.inf
ROUNDING = 0.01
"""Tiles by which a place that was stored or sent may be off the map."""
OWN = "game."
"""What the names of a game's own columns and layers start with."""
WIDEST_COLUMN = 4096
OPTIONS = "range", "saved", "replicated"
"""What a game chooses for a column or layer of its own, besides its type and default."""


@dataclass(eq=False)
class Spec(Generic[View]):
    """The declaration of a column or a layer, as an attribute of the class that offers it.

    It is public unless the attribute's name starts with an underscore.
    """

    type: Any
    """A numpy type. With a count before it, as in "2f8", each value is that many numbers."""
    default: Any
    doc: str
    _: KW_ONLY
    range: tuple[float, float] | None = None
    """The least and the greatest value. By default, any finite one that the type holds."""
    unit: str = ""
    nan: bool = False
    """Whether NaN is allowed too."""
    refers_to: str = ""
    """The name of the list in `Bounds.lists` that it indexes. `range` may allow `NONE` too."""
    place: bool = False
    """Whether its values are (x, y) on the map, which move when the map is resized."""
    saved: bool = True
    """Whether files hold its values. If not, it has its default after loading."""
    replicated: bool = False
    """Whether a server sends it to clients."""
    name: str = ""
    public: bool = field(default=True, init=False)

    def __post_init__(self) -> None:
        self.dtype, self.shape = np.dtype(self.type).base, np.dtype(self.type).shape

    def __set_name__(self, owner: object, name: str) -> None:
        self.name, self.public = name.lstrip("_"), not name.startswith("_")

    if TYPE_CHECKING:  # each instance of the class keeps the real view in its own dict

        def __get__(self, instance: object, owner: object) -> View: ...

        def __set__(self, instance: object, value: ArrayLike) -> None: ...

    @property
    def is_own(self) -> bool:
        """Whether a game declared it, and not the engine."""
        return self.name.startswith(OWN)

    @property
    def title(self) -> str:
        """Its name as a game writes it, without the `OWN` prefix."""
        return self.name.removeprefix(OWN)

    def limits(self, bounds: Bounds) -> tuple[float, float]:
        """Return the least and the greatest value that it may hold now."""
        if self.refers_to:
            return self.range[0] if self.range else 0, len(bounds.lists[self.refers_to]()) - 1
        if self.range:
            return self.range
        if self.dtype.kind in "iu":
            return np.iinfo(self.dtype).min, np.iinfo(self.dtype).max
        return (0, 1) if self.dtype.kind == "b" else (-HUGE, HUGE)

    def check(self, values: Array, bounds: Bounds, *, stored: bool = False) -> None:
        """Raise unless it can hold all the values. `stored` ones may have been rounded."""
        is_float = self.dtype.kind == "f"
        if self.range == ANY and self.nan:
            return
        if values.dtype == self.dtype and not (is_float or self.range or self.refers_to):
            return
        if self.nan:
            values = values[~np.isnan(values[..., 0] if self.place else values)]
        if self.place:
            check_places(self.title, values, bounds, ROUNDING * stored)
            return
        if self.refers_to == "floors":
            bounds.floors(self.title, values)
            return
        low, high = self.limits(bounds)
        rule = f"{self.title} runs from {low:g} to {high:g}"
        if self.refers_to in ("textures", "fluids", "tiles"):
            rule = f"{self.title} holds numbers from art.{self.refers_to[:-1]}()"
        checks.within(rule, values, low, high, whole=not is_float)

    def options(self) -> dict[str, Any]:
        """Return what `declare_own` needs, with the default, to declare it again."""
        return {name: getattr(self, name) for name in OPTIONS}


def check_places(name: str, points: Array, bounds: Bounds, slack: float = ROUNDING) -> None:
    """Raise unless all of (n, 2) points are on the map, or within `slack` tiles of it."""
    if points.size and not (points.min() >= -slack and points.max() <= min(bounds.size) + slack):
        inside = np.clip(points, 0, bounds.size)
        bounds.places(name, np.where(abs(points - inside) <= slack, inside, points))


def specs_of(schema: type, kind: type[AnySpec]) -> list[AnySpec]:
    """Return the declarations of a kind that a class and its bases hold, in their order."""
    found = {k: v for base in reversed(schema.__mro__) for k, v in vars(base).items()}
    return [each for each in found.values() if isinstance(each, kind)]


def typed_default(name: str, dtype: DTypeLike, default: Any, shape: tuple[int, ...] = ()) -> Array:
    """Return a game's default as an array of its type and shape, or say why it cannot be one."""
    sides, values = checks.numbers("shape", shape), checks.numbers("default", default)
    count = math.prod(sides.ravel().tolist())
    checks.number("a column's numbers for each unit", count, 1, WIDEST_COLUMN)
    try:
        with np.errstate(all="raise"):
            sample = checks.numbers(name, np.full(shape, values, dtype))
        if sample.dtype.kind in "iu" and (sample != values).any():
            raise ValueError(f"{sample.dtype} does not hold its default")
    except (TypeError, ValueError, ArithmeticError) as error:
        raise Error(f"cannot make {name!r}: {error}") from None
    return sample


def declare_own(
    kind: type[AnySpec],
    name: str,
    default: Array,
    range: Any = None,
    saved: bool = True,
    replicated: bool = False,
    **more: Any,
) -> AnySpec:
    """Return the declaration of a game's own column or layer, whose type is that of `default`."""
    default = checks.numbers("default", default)
    spec = kind(
        (default.dtype, default.shape),
        default,
        "",
        name=OWN + checks.instance("name", name, str),
        saved=checks.boolean("saved", saved),
        replicated=checks.boolean("replicated", replicated),
        **more,
    )
    if range is not None and tuple(checks.numbers("range", range).ravel().tolist()) != ANY:
        spec.range = checks.pair(f"the range of {name}", range, *spec.limits(Bounds((1, 1))))
        checks.within(f"the default of {name} must be in its range", default, *spec.range)
    elif spec.dtype.kind not in "iu":
        spec.range, spec.nan = ANY, True
    return spec
