"""Steps that bring what an older format holds up to the present one.

A new column or layer needs no step, since a file that lacks one gives it its default.
"""

from typing import Any

import numpy as np

from isolume.core import checks
from isolume.core.table import Table
from isolume.maps.feature import Feature
from isolume.sim.combat.projectiles import SLOWEST, flight_ticks
from isolume.sim.entities.columns import NO_TASK, PATROL, WAITING, WANDER
from isolume.sim.entities.kind import FASTEST
from isolume.sim.rules.spawners import Npc

FORMAT = 2
State = dict[str, Any]
"""Decoded from a file, and not yet validated."""


def upgrade_level(level: State, features: dict[int, Feature], format: int) -> None:
    """Change a level's row in place, from the format that it was written in."""
    if checks.integer("its format", format, 1, FORMAT) == 1:
        state = level["state"]
        state["units"]["table"] = level["tables"]["units"]
        _widen_health(state)
        _widen_heading_and_pace(state)
        _give_projectiles_a_stride(state, level["options"]["tick_rate"])
        _mark_npc_routines(state, features)
        state["triggers"]["spent"] = dict.fromkeys(state["triggers"]["spent"])
        _rename_parts(state)
        _split_groups_from_planner(state, level["options"]["tick_rate"])
        _add_floors(state)
        state["memory"] = {"memories": {}}
        state["unit_store"]["slots"] = []
        state["remains"]["beams"] = Table("beam", object).dump()


def _widen_health(state: State) -> None:
    """Format 1 kept health as float32. A value that was its kind's, rounded, is exact again."""
    columns = state["units"]["table"]["columns"]
    for name in "health", "max_health":
        usual = np.array([kind.health for kind in state["units"]["kinds"]])[columns["kind"]]
        columns[name] = np.where(columns[name] == np.float32(usual), usual, columns[name])


def _widen_heading_and_pace(state: State) -> None:
    """Format 1 kept every heading, and the pace of units, as float32."""
    units, shots = state["units"]["table"], state["projectiles"]["table"]
    bodies = state["remains"]["bodies"]
    for table, name in (units, "pace"), (units, "heading"), (shots, "heading"), (bodies, "heading"):
        table["columns"][name] = table["columns"][name].astype(np.float64)


def _give_projectiles_a_stride(state: State, tick_rate: float) -> None:
    """In format 1, a projectile flew a share, `pace`, of the line from its `start` in each tick.

    Now it flies `stride` tiles from where it is, and its first height is the present one. One that
    follows a unit keeps the speed that it had when it was saved.
    """
    columns = state["projectiles"]["table"]["columns"]
    length = np.maximum(np.hypot(*(columns["end"] - columns.pop("start")).T), 1e-6)
    progress, (first, last) = columns["progress"], columns["heights"].astype(np.float64).T
    with np.errstate(all="ignore"):  # validation refuses the numbers of a damaged file
        columns["stride"] = np.clip(columns.pop("pace") * length, SLOWEST / tick_rate, FASTEST)
        columns["heights"] = np.stack([first + (last - first) * progress, last], axis=1)
        columns["ticks_left"] = flight_ticks(length * (1 - progress), columns["stride"], tick_rate)


def _mark_npc_routines(state: State, features: dict[int, Feature]) -> None:
    """Format 1 had no `routine` column. It is set for NPCs that wander, patrol or talk."""
    columns = state["units"]["table"]["columns"]
    source, task = columns["source"], columns["task"]
    routine = np.isin(source, list(state["spawners"]["listening"]))
    routine &= (columns["order"] < WAITING) & (task == NO_TASK)
    npcs = {id: each for id, each in features.items() if isinstance(each, Npc)}
    for behaviour, own_task in ("wander", WANDER), ("patrol", PATROL):
        ids = [id for id, npc in npcs.items() if npc.behaviour == behaviour]
        routine |= np.isin(source, ids) & (task == own_task)
    columns["routine"] = routine


def _rename_parts(state: State) -> None:
    """Format 1 had other names for some systems and columns."""

    def rename(parts: State, **new_names: str) -> None:
        parts.update({new: parts.pop(old) for old, new in new_names.items()})

    state["movement"] = movement = state["units"].pop("driver")
    state["deaths"] = {"dead": state["remains"].pop("dead")}
    rename(state, units="unit_store", sight="visibility")
    rename(state["unit_store"]["table"]["columns"], gait="movement_class")
    rename(movement, pilot="planner")
    for table in state["unit_store"]["table"], state["projectiles"]["table"]:
        rename(table["columns"], lift="altitude")
    rename(state["remains"]["bodies"]["columns"], lift="altitude")
    for group in movement["planner"]["groups"].values():
        rename(group, appetite="node_budget", hungry="needs_field")


def _split_groups_from_planner(state: State, tick_rate: float) -> None:
    """In format 1 the planner kept groups, which named their grid, and `stuck` counted ticks."""
    planner, store = state["movement"]["planner"], state["unit_store"]
    columns, classes = store["table"]["columns"], [kind._movement_class for kind in store["kinds"]]
    groups, next_number = planner.pop("groups"), planner.pop("next_group")
    for number, group in groups.items():
        teams, height, width = columns["team"][columns["group"] == number], 0, 0
        if group["flow"] is not None:
            height, width = group["flow"]["jams"].shape
        group["kind"], group["team"] = classes.index(group.pop("gait")), int(teams[:1].sum())
        group["unplaced"] = group["delay"] = 0
        group["old_flow"], group["jammed"] = None, (0, 0, width, height) if width else None
    columns["stuck"] = (columns["stuck"] / tick_rate).astype(np.float32)
    state["movement"]["groups"] = {
        "group_states": groups,
        "march_states": {},
        "next_number": next_number,
    }


def _add_floors(state: State) -> None:
    """Format 1 had no floors, so all that it holds is on floor 0."""
    explored = state["visibility"]["explored"]
    explored |= {team: mask[None] for team, mask in explored.items()}
    for group in state["movement"]["groups"]["group_states"].values():
        group["slots"] = np.pad(group["slots"], ((0, 0), (0, 1)))
        if flow := group["flow"]:
            flow["times"], flow["jams"] = flow["times"][None], flow["jams"][None]
