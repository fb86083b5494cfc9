"""Where each piece belongs."""

from dataclasses import dataclass, field

from puzzle_nodes.model.plane.pose import Pose


@dataclass(frozen=True, order=True)
class Cell:
    """A place in an island's grid. Rows run down and columns right, both from zero."""

    island: int
    row: int
    col: int

    @staticmethod
    def of(island: int, point: complex) -> "Cell":
        """Return the cell at col - i * row, as an upright cluster has it."""
        return Cell(island, int(-point.imag), int(point.real))


@dataclass(frozen=True)
class Hole:
    """An empty cell within an island's rectangle, or a gap that an island with no grid encloses."""

    cell: Cell | None
    centre: complex
    outline: tuple[complex, ...] = ()
    """The shape of the missing piece, in the layout's frame. It is straight where unknown."""
    piece: int | None = None
    """The piece that belongs here, if it was found lying face down."""
    island: int = 0


@dataclass(frozen=True)
class Joint:
    """Two pieces side by side, and the chance from 0 to 1 that they belong so."""

    piece: int
    other: int
    confidence: float
    pose: Pose | None = field(default=None, compare=False)
    """Of a doubt, `other_from_piece` as they would join, in piece sizes."""


@dataclass(frozen=True)
class Layout:
    """Poses by piece id.

    An island is a group of joined pieces, numbered from the largest. Islands lie side by side
    in the layout's one frame, which has the pieces' unit.
    """

    poses: dict[int, Pose]
    """Each is `layout_from_piece`."""
    cells: dict[int, Cell] = field(default_factory=dict)
    """Only the pieces of an island that is a grid have one."""
    holes: list[Hole] = field(default_factory=list)
    left_out: dict[int, str] = field(default_factory=dict)
    """Why each piece without a pose has none."""
    shortfall: str = ""
    """Why this is not one whole puzzle, or empty if it is."""
    confidence: dict[int, float] = field(default_factory=dict)
    """The chance that each placed piece belongs where it is, within its island."""
    joints: list[Joint] = field(default_factory=list)
    doubts: list[Joint] = field(default_factory=list)
    """Likely joints that were not sure enough to make, best first."""
    twins: list[tuple[int, ...]] = field(default_factory=list)
    """Pieces that cannot be told apart. One alone fits two places, and its twin is not known."""
    refused: list[str] = field(default_factory=list)
    """A line for each hint that could not hold."""
    islands: dict[int, int] = field(default_factory=dict)
    """The island of each placed piece that has no cell. One that is not listed is in the first."""
    built: frozenset[int] = frozenset()
    """The pieces that are built parts. Each has a pose."""
    picture_px: dict[int, tuple[float, float]] = field(default_factory=dict)
    """Where pieces were found in the box's picture."""
    in_picture: frozenset[int] = frozenset()
    """The islands that lie where that picture has them. Such an island may be one piece."""
    spans: dict[int, list[Cell]] = field(default_factory=dict)
    """All the cells of each piece that is several, joined. `cells` has the first of them."""

    def island_of(self, piece: int) -> int:
        """Return the number of a placed piece's island."""
        return self.cells[piece].island if piece in self.cells else self.islands.get(piece, 0)

    def nearest_to(self, hole: Hole) -> int:
        """Return the piece of a hole's island whose centroid is nearest to it."""
        own = (piece for piece in self.poses if self.island_of(piece) == hole.island)
        return min(own, key=lambda piece: abs(self.poses[piece].position - hole.centre))

    def members(self) -> list[list[int]]:
        """Return the pieces of each island."""
        members: list[list[int]] = []
        for piece in self.poses:
            island = self.island_of(piece)
            members += [[] for _ in range(len(members), island + 1)]
            members[island].append(piece)
        return members

    def grids(self) -> list[tuple[int, int]]:
        """Return the (rows, columns) of each island that is a grid."""
        return [grid for grid in map(self.grid_of, self.members()) if grid]

    def grid_of(self, members: list[int]) -> tuple[int, int] | None:
        """Return the (rows, columns) of the island with these pieces, or None if it is no grid."""
        if not (cells := [self.cells[piece] for piece in members if piece in self.cells]):
            return None
        cells += [cell for piece in self.spans.keys() & members for cell in self.spans[piece]]
        return max(cell.row for cell in cells) + 1, max(cell.col for cell in cells) + 1

    def doubtful(self, sure: float) -> list[Joint]:
        """Return the doubts, and the joints with less than this confidence but for twins'."""
        twins = {number for group in self.twins for number in group}
        weak = (j for j in self.joints if j.confidence < sure and not {j.piece, j.other} & twins)
        return [*self.doubts, *weak]

    def summary(self) -> str:
        """Return the result in one line."""
        placed = len(self.poses) - len(self.built)
        total, pieces = placed + len(self.left_out), "loose pieces" if self.built else "pieces"
        alike = sum(piece in self.poses for group in self.twins for piece in group)
        notes = f" Shape cannot tell {alike:,} of them from a twin." if alike else ""
        if joined := sum(len(cells) > 1 for n, cells in self.spans.items() if n not in self.built):
            notes += f" {joined:,} of them {'are' if joined > 1 else 'is'} several, already joined."
        if self.shortfall:
            return f"Placed {placed:,} of {total:,} {pieces}: {self.shortfall}.{notes}"
        if not total:
            return "This is a finished puzzle: no piece is loose, and none is lacking."
        grid = "".join(f", in {rows} rows of {cols}" for rows, cols in self.grids())
        return f"Solved: all {total:,} {pieces}{grid}.{notes}"
