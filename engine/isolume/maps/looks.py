"""The columns that say how one unit, piece of scenery, body or projectile looks."""

from collections.abc import Callable

from isolume.core.arrays import Array, Rows
from isolume.core.column import Column
from isolume.core.table import ColumnSpec, Table

BRIGHTEST_TINT = LARGEST_SCALE = 15
HIGHEST_LIFT = 30
FASTEST_ANIMATION = 8


def _look(type: str, default: float, doc: str, **options: object) -> ColumnSpec[Column]:
    shared = dict.fromkeys(("lazy", "writable", "carried", "replicated"), True)
    return ColumnSpec(type, default, doc, **shared, **options)  # type: ignore[arg-type]


# fmt: off
class LookColumns:
    """How each row is drawn. None of these changes the rules, or costs anything until it is set."""

    tint = _look(
        "3f4", 1, "(red, green, blue) by which its colours are multiplied. Over 1 brightens.",
        range=(0, BRIGHTEST_TINT),
    )
    opacity = _look("f4", 1, "At 0 it is neither seen nor picked.", range=(0, 1))
    scale = _look(
        "f4", 1, "How much larger it is drawn. Its body and footprint stay as they are.",
        range=(0, LARGEST_SCALE), uploaded=True,
    )
    lift = _look(
        "f4", 0, "How far above its place it is drawn.",
        range=(-HIGHEST_LIFT, HIGHEST_LIFT), unit="tiles", uploaded=True,
    )
    outline = _look(
        "4f4", 0, "(red, green, blue, alpha) of a line around it.", range=(0, 1), uploaded=True,
    )
    animation_speed = _look(
        "f4", 1, "How fast its animations play. At 0 they stand still.",
        range=(0, FASTEST_ANIMATION),
    )
    _animation_clock = ColumnSpec[Column](
        "2f8", (0, 1), "Its animations' time is the first, plus the second times the world's.",
        lazy=True, replicated=True, uploaded=True,
    )
# fmt: on


def animation_time(table: Table, rows: Rows | slice, now: float) -> Array:
    """Return the time on the rows' animation clocks. It is `now` unless their speed has changed."""
    clock = table["animation_clock"][rows]
    return clock[..., 0] + clock[..., 1] * now


def keep_animation_clocks(table: Table, now: Callable[[], float]) -> None:
    """Make each change of `animation_speed` go on from the frame that is shown."""

    def set_clocks(rows: Rows) -> None:
        clock, speed = table["animation_clock"][rows], table["animation_speed"][rows]
        clock[:, 0] += (clock[:, 1] - speed) * now()
        clock[:, 1] = speed
        table.write("animation_clock", rows, clock)

    table.on_write("animation_speed", set_clocks)
