"""What a result was solved with, besides its pieces. It is kept in `pieces.npz`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from puzzle_nodes.model.puzzle.hints import Hint


@dataclass(frozen=True)
class Inputs:
    numbering: str = ""
    """Stands for this numbering of the pieces, under which a browser keeps the guide's marks."""
    hints: Sequence[Hint] | None = None
    """None if they are not known."""
    picture_name: str = ""
    picture: bytes = b""
    """The box's picture, as a JPEG."""

    def arrays(self) -> dict[str, Any]:
        hints = self.hints or ()
        return {
            "numbering": self.numbering,
            "hint_kinds": np.array([hint.kind for hint in hints], str),
            "hint_numbers": np.array([(hint.first, hint.second) for hint in hints], np.int64),
            "picture_name": self.picture_name,
            "picture": np.frombuffer(self.picture, np.uint8),
        }

    @staticmethod
    def of_arrays(arrays: Any) -> "Inputs":
        if "numbering" not in arrays:
            return Inputs()
        rows = zip(arrays["hint_kinds"].tolist(), arrays["hint_numbers"].tolist(), strict=True)
        hints = [Hint(kind, first, second) for kind, (first, second) in rows]
        picture = str(arrays["picture_name"]), arrays["picture"].tobytes()
        return Inputs(str(arrays["numbering"]), hints, *picture)
