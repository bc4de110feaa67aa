"""What the kernels of an attack read and write."""

from typing import NamedTuple

from isolume.core.arrays import Array, Positions
from isolume.sim.navigation.grid import Stack
from isolume.sim.visibility.solids import Solids


class AttackColumns(NamedTuple):
    """The columns that attacks read and write. `stun` and `animation_clock` may be empty."""

    id: Array
    position: Array
    motion: Array
    floor: Array
    node_floor: Array
    heading: Array
    facing: Array
    speed: Array
    in_pixels: Array
    acceleration: Array
    turn_rate: Array
    radius: Array
    footprint: Array
    movement_class: Array
    directions: Array
    simple: Array
    kind: Array
    team: Array
    health: Array
    sight: Array
    eye_height: Array
    seen_by: Array
    stun: Array
    order: Array
    coast: Array
    aim: Array
    pace: Array
    anchored: Array
    waypoint: Array
    route_end: Array
    target: Array
    stuck: Array
    stalled: Array
    plan: Array
    goal: Array
    goal_floor: Array
    short: Array
    replans: Array
    detour: Array
    group: Array
    climbing: Array
    task: Array
    wake: Array
    tries: Array
    fights: Array
    foe: Array
    foe_is_ordered: Array
    force_fire: Array
    has_lost_foe: Array
    direct_until: Array
    think_at: Array
    scan_turn: Array
    ready_at: Array
    blow_at: Array
    swing_end: Array
    incoming: Array
    has_cover: Array
    clip: Array
    clip_start: Array
    idle_clip: Array
    animation_clock: Array


class Moment(NamedTuple):
    """What is the same for all attacks in a tick."""

    ticks: int
    rate: float
    pixels: float
    """The fewest that a move of one tile covers."""
    turn: int
    """Units whose `scan_turn` is this look for a target now."""
    stack: Stack
    waypoints: Positions
    shots: Solids
    enemies: Array
    blind_to: Array
