"""How large a file of pictures may be."""

from pathlib import Path

from puzzle_nodes.model.errors import BadInput

MOST_PIXELS = 210_000_000
"""An A4 sheet at 1,200 dpi has 139 million, and a phone's largest photo 201 million."""

MOST_PAGES = 2_000

MOST_MINUTES, _MOST_FRAME_PIXELS = 10, 7680 * 4320


def too_many_pixels(path: Path | str) -> BadInput:
    return BadInput(f"{path}: more than the limit of {MOST_PIXELS:,} pixels")


def check_pages(count: int, path: Path | str) -> None:
    if count > MOST_PAGES:
        raise BadInput(f"{path}: more than the limit of {MOST_PAGES:,} pages")


def check_video(seconds: float, pixels: float, path: Path | str) -> None:
    if seconds > 60 * MOST_MINUTES:
        raise BadInput(f"{path}: longer than the limit of {MOST_MINUTES} minutes")
    if pixels > _MOST_FRAME_PIXELS:
        raise BadInput(f"{path}: its frames are larger than the limit of 8K")
