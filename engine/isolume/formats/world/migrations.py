"""Steps that bring the decoded state of a level from an older format up to the present one.

Each step knows the old shape by looking at it, and leaves the new shape alone. The number in a
file's header is not enough: a replay that is loaded and saved again keeps its old start.
"""

from typing import Any

import numpy as np

from isolume.maps.feature import Feature
from isolume.sim.projectiles import SLOWEST, flight_ticks
from isolume.sim.rules.spawners import Npc
from isolume.sim.units.columns import NO_TASK, PATROL, WAITING, WANDER
from isolume.sim.units.kind import FASTEST

State = dict[str, Any]


def upgrade(state: State, features: dict[int, Feature], tick_rate: float) -> None:
    """Change a level's state in place. It is as `state_of` gave it, and is not yet validated."""
    _widen_health(state)
    _widen_heading_and_pace(state)
    _give_projectiles_a_stride(state, tick_rate)
    _mark_npc_routines(state, features)
    _key_spent_triggers(state)


def _widen_health(state: State) -> None:
    """Format 1 kept health as float32. A value that was its kind's, rounded, is exact again."""
    columns = state["units"]["table"]["columns"]
    for name in "health", "max_health":
        if columns[name].dtype == np.float32:
            usual = np.array([kind.health for kind in state["units"]["kinds"]])[columns["kind"]]
            columns[name] = np.where(columns[name] == np.float32(usual), usual, columns[name])


def _widen_heading_and_pace(state: State) -> None:
    """Format 1 kept every heading, and the pace of units, as float32."""
    units, shots = state["units"]["table"], state["projectiles"]["table"]
    bodies = state["remains"]["bodies"]
    for table, name in (units, "pace"), (units, "heading"), (shots, "heading"), (bodies, "heading"):
        if table["columns"][name].dtype == np.float32:
            table["columns"][name] = table["columns"][name].astype(np.float64)


def _give_projectiles_a_stride(state: State, tick_rate: float) -> None:
    """In format 1, a projectile flew a share, `pace`, of the line from its `start` in each tick.

    Now it flies `stride` tiles from where it is, and its first height is the present one. One that
    follows a unit keeps the speed that it had when it was saved.
    """
    columns = state["projectiles"]["table"]["columns"]
    if "stride" in columns:
        return
    length = np.maximum(np.hypot(*(columns["end"] - columns.pop("start")).T), 1e-6)
    progress, (first, last) = columns["progress"], columns["heights"].astype(np.float64).T
    with np.errstate(all="ignore"):  # validation refuses the numbers of a damaged file
        columns["stride"] = np.clip(columns.pop("pace") * length, SLOWEST / tick_rate, FASTEST)
        columns["heights"] = np.stack([first + (last - first) * progress, last], axis=1)
        columns["ticks_left"] = flight_ticks(length * (1 - progress), columns["stride"], tick_rate)


def _mark_npc_routines(state: State, features: dict[int, Feature]) -> None:
    """Format 1 had no `routine` column. It is set for NPCs that wander, patrol or talk."""
    columns = state["units"]["table"]["columns"]
    if "routine" in columns:
        return
    source, task = columns["source"], columns["task"]
    routine = np.isin(source, list(state["spawners"]["listening"]))
    routine &= (columns["order"] < WAITING) & (task == NO_TASK)
    npcs = {id: each for id, each in features.items() if isinstance(each, Npc)}
    for behaviour, own_task in ("wander", WANDER), ("patrol", PATROL):
        ids = [id for id, npc in npcs.items() if npc.behaviour == behaviour]
        routine |= np.isin(source, ids) & (task == own_task)
    columns["routine"] = routine


def _key_spent_triggers(state: State) -> None:
    """Format 1 kept the ids of the spent triggers in a list. Now they are the keys of a dict."""
    if isinstance(spent := state["triggers"]["spent"], list):
        state["triggers"]["spent"] = dict.fromkeys(spent)
