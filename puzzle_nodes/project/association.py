"""Turn what was traced in a project's photos into one track for each piece."""

from collections.abc import Mapping, Sequence
from os.path import abspath, commonpath
from pathlib import Path

from puzzle_nodes.matching.association.by_appearance import by_appearance
from puzzle_nodes.matching.association.by_position import by_camera_position
from puzzle_nodes.matching.sides.scales import to_one_scale
from puzzle_nodes.model.errors import BadInput, naming
from puzzle_nodes.model.files.positions import position_of
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.puzzle.piece import Track
from puzzle_nodes.project.fusion import fused
from puzzle_nodes.solving.scales import with_outlines_to_scale
from puzzle_nodes.vision.advice import CUT_BY_FRAME
from puzzle_nodes.vision.io.files import natural_key
from puzzle_nodes.vision.reading import Traced, gather


def associate(
    photos: Sequence[Traced],
    fronts: Sequence[Traced],
    positions: tuple[Path, Mapping[str, complex]] | None,
    progress: Progress,
) -> tuple[list[Track], list[str]]:
    """Return the tracks, and a line for each problem. The order of the photos does not matter."""
    reading = gather(_by_name(photos), register=not positions)
    if not reading.tracks:
        return [], reading.problems
    if positions:
        table, places = positions
        images = dict.fromkeys(seen.image for seen in reading.pieces)
        cameras = {image: position_of(image, places, table) for image in images}
        with naming(table):
            tracks = by_camera_position(reading.pieces, cameras)
        # What one frame cuts is whole in the next.
        problems = [line for line in reading.problems if CUT_BY_FRAME not in line]
    else:
        tracks, problems = by_appearance(reading.tracks, reading.moved), reading.problems
    tracks = with_outlines_to_scale(list(map(fused, tracks)))
    if not fronts:
        return tracks, problems

    from puzzle_nodes.matching.association.fronts import with_fronts  # it takes a while to load

    faces, folder = (
        gather(_by_name(fronts)).checked(),
        commonpath([abspath(f.path) for f in fronts]),
    )
    best, unpaired = with_fronts([t[0] for t in tracks], to_one_scale(faces.pieces), progress)
    if 2 * unpaired > len(best):
        raise BadInput(f"{folder}: these are not the fronts of {unpaired:,} of {len(best):,} backs")
    lacking = f"{folder}: {unpaired:,} of the backs have no front, and go by shape alone"
    spare = sum(not s.is_group for s in faces.pieces) - sum(not s.is_group for s in best) + unpaired
    unused = f"{folder}: {spare:,} of the fronts have no sure back, and are left out"
    tracks = [(seen, *track[1:]) for seen, track in zip(best, tracks, strict=True)]
    return tracks, problems + faces.problems + [lacking] * bool(unpaired) + [unused] * bool(spare)


def _by_name(files: Sequence[Traced]) -> list[Traced]:
    return sorted(files, key=lambda file: natural_key(str(file.path)))
