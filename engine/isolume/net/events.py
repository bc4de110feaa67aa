"""Which events a player may know of, and their form on the wire."""

from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from isolume.core import checks
from isolume.core.arrays import Array, Mask, Positions
from isolume.core.errors import Error
from isolume.maps.feature import TEAMS, Features
from isolume.net.faults import log_skipped
from isolume.net.protocol import Snapshot, decode, encode, pack, unpack
from isolume.sim.events import Event

FROM_PLAYER = "player."
"""What the names of the events that a client may emit start with."""
TEAM_ONLY_EVENTS = {"arrived", "blocked", "spawned", "trigger"}
"""Events that reveal orders and rules. Only teams that share the unit's sight receive them."""
PUBLIC_DATA_KEYS = "feature", "name", "says", "to_player"
"""The only keys that clients get from the data of a feature's event."""
INVOLVED = np.dtype(
    [
        ("event", "<u4"),
        ("unit", "<i8"),
        ("other", "<i8"),
        ("position", "<f4", 2),
        ("team", "u1"),
        ("floor", "u1"),
        ("projectile", "<i8"),
        ("amount", "<f4"),
    ]
)
"""The wire format of one unit's part in one event."""


class Interest(Protocol):
    """What one player can know of. `ClientInterest` implements it."""

    def is_told_of(self, x: int, y: int, flag: int) -> bool:
        """Return whether the player learns of one of a region's flags."""

    def at(
        self, name: str, points: Positions, floors: Array, teams: Array | None
    ) -> tuple[Mask, Mask, Mask]:
        """Return whether each thing is near, on the player's side, and in sight."""

    def knows(self, ids: Any) -> Mask:
        """Return whether each is a unit that the player has been shown."""


def _addressee(event: Event) -> object:
    return event.data.get("player" if event.name.startswith(FROM_PLAYER) else "to_player")


def public_events(events: list[Event], features: Features) -> list[Event]:
    """Return the events that clients may get, with the features' private data removed.

    It leaves out internal events, those that clients work out themselves, and "stay" triggers,
    which fire in every tick.
    """
    told = []
    for event in events:
        if event.name in ("trigger", "spoke"):
            id = event.data.get("feature")
            if isinstance(id, int) and getattr(features.get(id), "on", "") == "stay":
                continue
            said = {key: event.data[key] for key in PUBLIC_DATA_KEYS if key in event.data}
            event = replace(event, data=said)
        if event.name[:1] != "_" and event.name != "sighted":
            told.append(event)
    return told


def _plain_data(event: Event) -> Any:
    try:
        return checks.plain("an event's data", event.data)
    except Error as error:  # a script has changed it since it was emitted
        log_skipped(error)
        return {}


class EventBatch:
    """A level's events since the last update, packed once for all players."""

    def __init__(self, events: list[Event]) -> None:
        self._events = events
        self._heads = [encode((e.name, _plain_data(e))) for e in events]
        counts = [len(event.units) for event in events]
        self._involved = involved = np.zeros(sum(counts), INVOLVED)
        involved["event"] = np.repeat(np.arange(len(events)), counts)
        if events:
            for name in "unit", "other", "position", "team", "floor", "projectile", "amount":
                involved[name] = np.concatenate([getattr(event, f"{name}s") for event in events])
        self._open = np.repeat([e.name not in TEAM_ONLY_EVENTS for e in events], counts).astype(
            bool
        )
        self._general = [number for number, count in enumerate(counts) if not count]
        self._addressees = [_addressee(event) for event in events]

    def pack_for(self, player: int, interest: Interest) -> tuple[dict[int, bytes], bytes]:
        """Return what one player may know: each event's (name, data), and the packed units."""
        if not self._events:
            return {}, b""
        numbers = [n for n in self._general if self._is_near(self._events[n], interest)]
        involved = self._involved
        if len(involved):
            near, own, seen = interest.at(
                "events", involved["position"], involved["floor"], involved["team"]
            )
            is_unit = involved["unit"] >= 0  # a shot that lands in the dark tells nothing
            involved = involved.compress(near & (own & is_unit | seen & self._open))
            numbers += set(involved["event"].tolist())
        heads = {n: self._heads[n] for n in numbers if self._addressees[n] in (None, player)}
        if len(heads) < len(numbers):
            involved = involved.compress(np.isin(involved["event"], list(heads)))
        if len(involved):
            involved["other"][~interest.knows(involved["other"])] = -1
            involved["event"] = np.searchsorted(sorted(heads), involved["event"])
        # Numbered afresh, or the gaps would count the events that are not told.
        return {index: heads[n] for index, n in enumerate(sorted(heads))}, pack(involved)

    @staticmethod
    def _is_near(event: Event, interest: Interest) -> bool:
        match event.name, event.data:
            case "flag", {"region": [int(x), int(y)], "flag": int(flag)} if flag >= 0:
                return interest.is_told_of(x, y, flag)
        return True


def read_events(snapshot: Snapshot) -> list[Event]:
    """Decode and validate the events in a snapshot from the server."""
    involved, events = unpack(snapshot.involved, INVOLVED), []
    checks.within("an event's team is out of range", involved["team"], 0, TEAMS - 1)
    checks.within("an event's position is out of range", involved["position"], -1, 4097)
    checks.within("an event's amount is out of range", involved["amount"], 0, np.inf)
    for number, head in sorted(snapshot.events.items()):
        name, data = decode(head, tuple[str, dict[str | int, object]])
        part: Array = involved[involved["event"] == number]
        columns: dict[str, Any] = {
            f"{key}s": part[key].astype(np.float64 if part[key].dtype.kind == "f" else np.int64)
            for key in (INVOLVED.names or ())[1:]
        }
        events.append(Event(name, data=checks.plain("its data", data), **columns))
    return events
