"""Read a frame puzzle from either kind of file."""

from pathlib import Path

from puzzle_nodes.frame.measured import measured_puzzle
from puzzle_nodes.frame.photo import Found, find_polygons
from puzzle_nodes.frame.puzzle import FramePuzzle
from puzzle_nodes.frame.puzzle_file import read_frame, read_json
from puzzle_nodes.model.errors import BadInput, naming
from puzzle_nodes.vision.io.files import decode_image, is_image, read_file


def read_frame_puzzle(
    path: str | Path, size: str = "", *, flip: bool | None = None, tolerance: float | None = None
) -> FramePuzzle:
    """Return the puzzle in a JSON file, or in a photo of its pieces.

    A photo needs the frame's `size`, such as "120x80", or a JSON file that has the frame.
    """
    return read_with_photo(Path(path), size, flip, tolerance)[0]


def read_with_photo(
    path: Path, size: str, flip: bool | None, tolerance: float | None
) -> tuple[FramePuzzle, Found | None]:
    if not is_image(path):
        if size:
            raise BadInput(f"{path}: the frame's size goes with a photo, and this is none")
        return read_json(path, flip, tolerance), None
    if not size:
        raise BadInput(f"{path}: a photo needs the frame's size, such as --size 100x100")
    frame, image = read_frame(size), decode_image(read_file(path), path)
    with naming(path):
        found = find_polygons(image)
        return measured_puzzle(frame, found.polygons, flip is not False, tolerance), found


def puzzle_to_simulate(pieces: str, frame: str) -> FramePuzzle:
    """The pieces are those in the file `pieces`, if it is one, and else those in the frame's."""
    path = Path(frame if pieces.isdecimal() else pieces).expanduser()
    if pieces.isdecimal() and not path.is_file():
        raise BadInput(f"{frame}: expected a JSON file with the pieces, or a photo of them besides")
    return read_frame_puzzle(path, frame if is_image(path) else "")
