"""Which stickers share a corner, and which colours a corner can have."""

from puzzle_nodes.cube import COLOURS, FACES
from puzzle_nodes.model.errors import BadInput

CORNERS = (
    (0, 4, 17), (22, 19, 6), (2, 8, 5), (20, 7, 10),
    (3, 12, 9), (21, 11, 14), (1, 16, 13), (23, 15, 18),
)  # fmt: skip
"""Each goes clockwise from its sticker on U or D. They come as the ring shows them."""

_PLACES = ("top left", "top right", "bottom left", "bottom right")


def sticker_name(sticker: int) -> str:
    return f"{FACES[sticker // 4]} {_PLACES[sticker % 4]}"


def checked_scheme(scheme: str) -> str:
    if sorted(scheme.upper()) != sorted(COLOURS):
        raise BadInput(
            f"the scheme must be the letters {COLOURS} in the order of the faces "
            f"{' '.join(FACES)}, not {scheme!r}"
        )
    return scheme.upper()


def ways_to_lie(scheme: str) -> list[str]:
    """Return the colours that a corner's place can show. Way 3p + t is piece p with t twists."""
    pieces = ("".join(scheme[sticker // 4] for sticker in corner) for corner in CORNERS)
    return [piece[-twist:] + piece[:-twist] for piece in pieces for twist in range(3)]


def is_legal(stickers: str, scheme: str) -> bool:
    """Return whether turns can make this of a solved cube."""
    ways = {colours: way for way, colours in enumerate(ways_to_lie(scheme))}
    seen = [ways.get("".join(stickers[s : s + 1] for s in corner), -1) for corner in CORNERS]
    whole = len(stickers) == 24 and sorted(way // 3 for way in seen) == list(range(8))
    return whole and sum(seen) % 3 == 0
