"""Read a text file that a person typed, whichever editor saved it."""

from pathlib import Path

from charset_normalizer import from_bytes

from puzzle_nodes.model.errors import BadInput

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
"""Any bytes are Latin-1, so there is always a match."""


def read_text(path: Path, most_bytes: int = 1_000_000) -> str:
    """Return the text, with plain line ends and spaces."""
    try:
        with path.open("rb") as file:
            data = file.read(most_bytes + 1)
    except OSError as error:
        raise BadInput(f"{path}: {error.strerror}") from error
    if len(data) > most_bytes:
        raise BadInput(f"{path}: larger than the limit of {most_bytes:,} bytes")
    # With no chunk to sample, the first encoding that fits wins. Judged by its letters, a short
    # file is often misread.
    text = str(
        from_bytes(
            data, steps=1, chunk_size=0, cp_isolation=_ENCODINGS, preemptive_behaviour=False
        ).best()
    )
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")
