"""Draw the pages of a scanner's PDF, each at the resolution of its scan and with no margin."""

import io
import math
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np
import pypdfium2
from pypdfium2 import PdfDocument, PdfImage, PdfPage

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import Image
from puzzle_nodes.vision.io.limits import MOST_PIXELS, check_pages, too_many_pixels

_DRAWN_DPI, _POINTS_AN_INCH = 150, 72
"""For a page that holds no scan."""

_SLACK_PX = 0.02
"""PDFium rounds outwards, so a scan must fall just inside its pixels, or it is resampled."""

_PDFIUM = threading.Lock()
"""It allows one thread at a time, even on different documents."""

_Size = tuple[int, int]


def pdf_pages(data: bytes, path: Path | str) -> Iterator[Image]:
    """All sizes are checked before any page is drawn."""
    with _opened(data, path) as document:
        check_pages(count := len(document), path)
        masks = _mask_sizes(document) if b"Mask" in data else {}
        for number in range(count):
            with closing(document[number]) as page:
                _crop_to_scan(page, masks, path)
    for number in range(count):
        with _opened(data, path) as document, closing(document[number]) as page:
            scale = _crop_to_scan(page, masks, path)
            if not all(map(_is_sound, _images(page))):
                raise BadInput(f"{path}: the PDF is damaged on page {number + 1}")
            with closing(page.render(scale, draw_annots=False)) as bitmap:
                pixels = np.array(bitmap.to_numpy())
        grey = (pixels[..., 1:] == pixels[..., :1]).all()
        yield pixels[..., 0].copy() if grey else pixels


@contextmanager
def _opened(data: bytes, path: Path | str) -> Iterator[PdfDocument]:
    try:
        with _PDFIUM, closing(PdfDocument(data)) as document:
            yield document
    except pypdfium2.PdfiumError as error:
        if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
            raise BadInput(f"{path}: the PDF is encrypted; save it without a password") from error
        raise BadInput(f"{path}: the PDF is damaged, cut short or empty") from error


def _images(page: PdfPage) -> list[PdfImage]:
    return [each for each in page.get_objects() if isinstance(each, PdfImage)]


def _is_sound(image: PdfImage) -> bool:
    """Drawing leaves a damaged one out in silence."""
    bitmap = pypdfium2.raw.FPDFImageObj_GetBitmap(image)
    pypdfium2.raw.FPDFBitmap_Destroy(bitmap)
    return bool(bitmap)


def _mask_sizes(document: PdfDocument) -> dict[_Size, _Size]:
    """Return the pixels of each mask that is finer than its image, by the pixels of that image.

    A scanner that compresses in layers (MRC) keeps the edges in such a mask. PDFium draws it, but
    does not tell its size. The copy that PDFium writes is repaired and decrypted.
    """
    import pypdf  # it takes a while to load, and few files need it

    document.save(copy := io.BytesIO(), flags=pypdfium2.raw.FPDF_REMOVE_SECURITY)
    reader, sizes = pypdf.PdfReader(copy), dict[_Size, _Size]()
    for image in map(reader.get_object, list(reader.xref[0])):
        for key in ("/Mask", "/SMask") if isinstance(image, dict) else ():
            # Neither a list of transparent colours nor the mask of a drawing has a size.
            with suppress(LookupError, TypeError, ValueError):
                own, mask = ((int(s["/Width"]), int(s["/Height"])) for s in (image, image[key]))
                sizes[own] = max(sizes.get(own, own), mask, key=math.prod)
    return sizes


def _crop_to_scan(page: PdfPage, masks: dict[_Size, _Size], path: Path | str) -> float:
    """Return the pixels a point at which to draw the page."""
    scale = _DRAWN_DPI / _POINTS_AN_INCH
    if images := [_placed(image, masks, path) for image in _images(page)]:
        boxes, scales = map(np.array, zip(*images, strict=True))
        # A scan may be stored in strips or layers. A logo or a stamp is far smaller than those.
        lengths = (boxes[:, 2:] - boxes[:, :2]).max(axis=1)
        scan, shown = lengths >= lengths.max() / 2, np.array(page.get_bbox())
        low = np.maximum(boxes[scan, :2].min(axis=0), shown[:2])
        high = np.minimum(boxes[scan, 2:].max(axis=0), shown[2:])
        if (low < high).all() and scales[scan].max():
            scale = float(scales[scan].max())
            box = *(low - _SLACK_PX / scale), *(high + _SLACK_PX / scale)
            page.set_mediabox(*box)
            page.set_cropbox(*box)
            scale *= 1 - 4 * _SLACK_PX / max(1, scale * min(high - low))
    if math.prod(math.ceil(side * scale) for side in page.get_size()) > MOST_PIXELS:
        raise too_many_pixels(path)
    return scale


def _placed(
    image: PdfImage, masks: dict[_Size, _Size], path: Path | str
) -> tuple[tuple[float, ...], float]:
    """Return an image's left, bottom, right and top on the page, and its pixels a point."""
    width, height = masks.get(own := image.get_px_size(), own)
    if width * height > MOST_PIXELS:
        raise too_many_pixels(path)
    matrix, form = image.get_matrix(), image.container
    while form:
        matrix, form = matrix.multiply(form.get_matrix()), form.container
    across, down = math.hypot(matrix.a, matrix.b), math.hypot(matrix.c, matrix.d)
    return matrix.on_rect(0, 0, 1, 1), min(width / across, height / down) if across * down else 0
