"""A short film of the table, from its history."""

import io
import math

import numpy as np
import PIL.Image

from puzzle_nodes.model.plane.canvas import BACKGROUND, Canvas
from puzzle_nodes.sim.table.state import Table

SEATED, LOOSE, RAISED, CUT = (240, 240, 240), (165, 165, 165), (70, 70, 240), (24, 24, 24)

_FRAMES = 60
_FRAME_MS, _PAUSE_MS = 100, 1_500
_LEAST_PIXELS, _MOST_PIXELS = 300_000, 1_200_000
_PIXELS_A_PIECE = 1_500


def timelapse(table: Table) -> bytes:
    """Return a GIF in which the pieces move from where they were scattered."""
    size = table.extent.size
    pixels = min(max(_LEAST_PIXELS, _PIXELS_A_PIECE * len(table.pieces)), _MOST_PIXELS)
    canvas = Canvas(table.extent, math.sqrt(pixels / size.real / size.imag))
    outlines = [
        pose.apply(piece.outline_mm)
        for pose, piece in zip(table.first_poses, table.pieces, strict=True)
    ]
    for outline in outlines:
        canvas.fill(outline, LOOSE)
    frames = [_frame(canvas)]
    for moves in np.array_split(np.arange(len(table.history)), _FRAMES):
        for number, pose, laid, raised in (table.history[move] for move in moves):
            canvas.fill(outlines[number], BACKGROUND)
            outlines[number] = pose.apply(table.pieces[number].outline_mm)
            canvas.fill(outlines[number], RAISED if raised else SEATED if laid else LOOSE)
            canvas.stroke([outlines[number]], CUT, 0.15)
        frames += [_frame(canvas)] if len(moves) else []
    durations = [_FRAME_MS] * len(frames)
    durations[0] = durations[-1] = _PAUSE_MS
    film = io.BytesIO()
    frames[0].save(film, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
    return film.getvalue()


def _frame(canvas: Canvas) -> PIL.Image.Image:
    """One palette for all the frames lets each hold only what has changed."""
    colours = [BACKGROUND, SEATED, LOOSE, RAISED, CUT, (95, 95, 95), (205, 205, 205)]
    palette = PIL.Image.new("P", (1, 1))
    palette.putpalette([level for colour in colours for level in colour[::-1]])
    picture = PIL.Image.fromarray(np.ascontiguousarray(canvas.image[..., ::-1]))
    return picture.quantize(palette=palette, dither=PIL.Image.Dither.NONE)
