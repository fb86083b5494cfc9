"""The sources of evidence from beyond the two edges of a seam. A new one is listed here."""

from collections.abc import Mapping, Sequence

from puzzle_nodes.matching.evidence.picture import PictureEvidence
from puzzle_nodes.matching.evidence.source import EvidenceSource
from puzzle_nodes.model.puzzle.location import Location
from puzzle_nodes.model.puzzle.piece import Piece


def sources_for(pieces: Sequence[Piece], located: Mapping[int, Location]) -> list[EvidenceSource]:
    """Return those that know anything of these pieces. Every proposer adds their LLRs."""
    sources: list[EvidenceSource] = []
    if located:
        sources.append(PictureEvidence(pieces, located))
    return sources
