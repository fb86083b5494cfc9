"""Carry out one trip, and say how each of its pieces came to lie."""

from collections.abc import Container, Mapping, Sequence

from puzzle_nodes.job.assembly.checking import Lie, check
from puzzle_nodes.job.handling.hand import Hand
from puzzle_nodes.job.handling.table_map import TableMap
from puzzle_nodes.job.rig.rig import Rig
from puzzle_nodes.job.state.trips import Act, Trip
from puzzle_nodes.model.plane.pose import Pose


def carry(
    rig: Rig,
    hand: Hand,
    trip: Trip,
    targets: Mapping[int, Pose],
    wiggle: bool = False,
    skips: Container[int] = (),
) -> list[int]:
    """Return the pieces that seem to have arrived. A piece that fails a step skips the rest.

    One that the operator skips on the way goes back to where it lay.
    """
    held: dict[int, Pose | None] = {}
    arrived = []
    for act, (number, nozzle) in trip.steps(rig.settings.use_up_camera and rig.settings.feedback):
        target, hold = targets[number], held.get(number)
        if number in skips:
            if hold and act == Act.PUT:
                hand.put_back(number, hold)
        elif act == Act.PICK:
            # A second try costs far less now than a trip of its own would.
            again = len(trip.picks) > 1
            held[number] = hand.pick(number, target.angle, nozzle) or (
                hand.pick(number, target.angle, nozzle) if again else None
            )
        elif hold and act == Act.MEASURE:
            held[number] = hand.measure(number, hold, target.angle)
        elif hold and hand.put(number, hold, target, wiggle):
            arrived.append(number)
    return arrived


def execute(
    rig: Rig,
    table: TableMap,
    hand: Hand,
    trip: Trip,
    targets: Mapping[int, Pose],
    neighbours: Mapping[int, Sequence[int]],
    wiggle: bool,
    skips: Container[int],
) -> dict[int, Lie]:
    """Carry the pieces, look at them and the `neighbours` that are down, and press any on top."""
    arrived = {n: neighbours[n] for n in carry(rig, hand, trip, targets, wiggle, skips)}
    lies = check(rig, table, arrived, exact=rig.settings.use_up_camera)
    for number in arrived:
        if lies[number] == Lie.RAISED and not wiggle:
            hand.press(number)
            lies |= check(rig, table, {number: arrived[number]}, exact=False)
        if lies[number] != Lie.MISSING:
            hand.seen(number)
    return dict.fromkeys(trip.pieces, Lie.MISSING) | lies
