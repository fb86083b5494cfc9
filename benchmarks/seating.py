"""The simulator's rule for seating, against MuJoCo's rigid bodies. It needs `pip install mujoco`.

A piece is let go above its place in the corner of a built part, pressed down by the nozzle's
spring, and then rubbed round in a circle. Its neighbours are free to slide on the table.
"""

import cmath
import math
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import shapely

from puzzle_nodes.model.plane.geometry import Points, edges_of, from_xy, to_xy, unit
from puzzle_nodes.model.plane.pose import Pose
from puzzle_nodes.model.plane.shapes import shape_of
from puzzle_nodes.sim.puzzles.die import cut_puzzle
from puzzle_nodes.sim.settings import SimSettings
from puzzle_nodes.sim.table.seating import Leeway, drop_in

_OFFSETS_MM = (0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0)
_TRIALS = 8
_MOST_TURN = math.radians(1)

_FRICTION, _TABLE_FRICTION = 0.35, 0.6
"""Of card on card, and on the table."""

_ON_TABLE = f'contype="2" conaffinity="2" friction="{_TABLE_FRICTION}"'

_PRESS_N, _CUP_N_MM, _PIECE_G = 1.5, 3.0, 0.5
"""The nozzle's spring, the cup's stiffness to the side, and a piece's mass."""

_PRESS_S, _WIGGLE_S, _WIGGLE_MM = 0.05, 0.15, 0.5
_FACET_MM, _NEAR_MM, _DEPTH_MM = 0.02, 1.6, 0.7

_MODEL = """
<mujoco>
  <option timestep="1e-4" gravity="0 0 -9810" integrator="implicitfast" cone="pyramidal"/>
  <size memory="64M"/>
  <default><geom friction="{friction}" solref="3e-4 1" solimp="0.99 0.999 0.005"/></default>
  <asset>{meshes}</asset>
  <worldbody><geom type="plane" size="0 0 1" {on_table}/>{bodies}</worldbody>
</mujoco>
"""
"""It is in millimetres, grams and seconds, so a newton is a million."""

_NEWTON = 1e6


def run() -> None:
    try:
        import mujoco
    except ImportError:
        print("Skipped, since MuJoCo is not installed.")
        return
    settings = SimSettings()
    print(f"Of {_TRIALS} that drop in, when pressed and then after a wiggle:")
    for offset_mm in _OFFSETS_MM:
        results = [_trial(mujoco, offset_mm, seed, settings) for seed in range(_TRIALS)]
        pressed, wiggled, rule, wiggle_rule = np.sum(results, axis=0)
        kinder = (np.array(results)[:, 2:] > np.array(results)[:, :2]).sum()
        print(
            f"{offset_mm} mm: MuJoCo {pressed} and {wiggled}, the rule {rule} and {wiggle_rule}"
            f"; the rule is the kinder {kinder} times",
            flush=True,
        )


def _trial(mujoco: Any, offset_mm: float, seed: int, settings: SimSettings) -> list[bool]:
    rng = np.random.default_rng(seed)
    cut = cut_puzzle(3, 3, rng)
    around = [cut[n].outline_mm + cut[n].centre_mm - cut[4].centre_mm for n in (1, 3, 0)]
    off = Pose(offset_mm * 1j ** rng.uniform(0, 4), rng.uniform(-1, 1) * _MOST_TURN)
    piece, leeways = off.apply(cut[4].outline_mm), (Leeway.of(settings, w) for w in (False, True))
    by_rule = [drop_in(piece, around, [], leeway) is not None for leeway in leeways]
    return [*_physics(mujoco, piece, around, settings), *by_rule]


def _physics(
    mujoco: Any, piece: Points, around: Sequence[Points], settings: SimSettings
) -> Iterator[bool]:
    """Yield whether it is in after the press, and after the wiggle. The cup keeps it level."""
    model = mujoco.MjModel.from_xml_string(_scene(piece, around, settings))
    state, step_s = mujoco.MjData(model), model.opt.timestep
    for seconds, radius_mm in ((_PRESS_S, 0.0), (_WIGGLE_S, _WIGGLE_MM)):
        for time_s in np.arange(0, seconds, step_s):
            if state.qpos[3] < -0.9 * settings.thickness_mm:
                break
            share = time_s / seconds
            cup = cmath.rect(radius_mm * min(1, 8 * share), 1.2 * math.tau * share)
            model.qpos_spring[:2] = cup.real, cup.imag
            state.qfrc_applied[3] = -_PRESS_N * _NEWTON
            mujoco.mj_step(model, state)
        yield bool(state.qpos[3] < -0.5 * settings.thickness_mm)


def _scene(piece: Points, around: Sequence[Points], settings: SimSettings) -> str:
    outlines, meshes, bodies = [piece, *around], list[str](), []
    for number, outline in enumerate(outlines):
        others = shapely.union_all([shape_of(each) for each in outlines if each is not outline])
        centre, geoms = complex(outline.mean()), []
        for vertices in _walls(outline - centre, others, centre, settings):
            text = " ".join(f"{value:.4f}" for value in vertices.ravel())
            geoms.append(f'<geom type="mesh" mesh="m{len(meshes)}"/>')
            meshes.append(f'<mesh name="m{len(meshes)}" vertex="{text}"/>')
        if number:
            sliding = turning = ""
            geoms.append(f'<geom type="box" size="7 7 0.1" pos="0 0 0.1" {_ON_TABLE}/>')
        else:
            sliding = f'stiffness="{_CUP_N_MM * _NEWTON}" damping="1500"'
            turning = f'stiffness="{4.5 * _CUP_N_MM * _NEWTON}" damping="30000"'
        bodies.append(
            f'<body pos="{centre.real} {centre.imag} {(not number) * settings.thickness_mm}">'
            f'<inertial pos="0 0 0" mass="{_PIECE_G}" diaginertia="20 20 40"/>'
            f'<joint type="slide" axis="1 0 0" {sliding}/>'
            f'<joint type="slide" axis="0 1 0" {sliding}/>'
            f'<joint type="hinge" axis="0 0 1" {turning}/>'
            '<joint type="slide" axis="0 0 1" damping="15000"/>' + "".join(geoms) + "</body>"
        )
    return _MODEL.format(
        friction=_FRICTION, on_table=_ON_TABLE, meshes="".join(meshes), bodies="".join(bodies)
    )


def _walls(own: Points, others: Any, centre: complex, settings: SimSettings) -> Iterator[Any]:
    """Yield a convex block for each stretch of a piece's edge that is near another piece."""
    ring = from_xy(shapely.get_coordinates(shape_of(own).simplify(_FACET_MM).exterior))[:-1]
    ahead, top, bevel = 1j * unit(edges_of(ring)), settings.thickness_mm, settings.bevel_mm
    mitres = unit(ahead + np.roll(ahead, 1))
    mitres /= (mitres * ahead.conj()).real
    section = (0, 0), (0, top - bevel), (bevel, top), (_DEPTH_MM, top), (_DEPTH_MM, 0)
    for ends in map(list, pairwise([*range(len(ring)), 0])):
        if shapely.linestrings(to_xy(ring[ends] + centre)).distance(others) < _NEAR_MM:
            yield np.vstack(
                [np.c_[to_xy(ring[ends] + deep * mitres[ends]), [z, z]] for deep, z in section]
            )
