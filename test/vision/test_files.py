import io
import struct
import sys
import zlib

import cv2
import numpy as np
import PIL.Image
import PIL.ImageOps
import PIL.TiffImagePlugin
import pytest

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.plane.geometry import to_xy
from puzzle_nodes.sim.puzzles.die import cut_puzzle
from puzzle_nodes.sim.puzzles.scans import deal_puzzle, scan_sheets
from puzzle_nodes.vision.io import files
from puzzle_nodes.vision.io.batch import read_observations
from puzzle_nodes.vision.io.files import decode_image, read_file
from puzzle_nodes.vision.io.listing import list_images, short_names

from support import DATA, laid_out, needs_data, puzzle


def read_image(path):
    return decode_image(read_file(path), path)


@pytest.fixture(scope="module")
def scan():
    return PIL.Image.fromarray(next(scan_sheets(deal_puzzle(4, 0), 0))[1][:400])


def turned(picture, path):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    picture.rotate(90, expand=True).save(path, exif=exif)


def mistyped(picture, path):
    """Its GPS version is marked as text, and holds bytes."""
    orientation = struct.pack(">HHIHH", 0x0112, 3, 1, 6, 0)
    first = struct.pack(">H", 2) + orientation + struct.pack(">HHII", 0x8825, 4, 1, 38) + bytes(4)
    gps = struct.pack(">HHHI", 1, 0, 2, 4) + b"2200" + bytes(4)
    exif = b"Exif\0\0MM\0*\0\0\0\x08" + first + gps
    picture.rotate(90, expand=True).save(path, exif=exif)


def jpeg_of(picture, **options):
    picture.save(stream := io.BytesIO(), "JPEG", **options)
    return stream.getvalue()


def cut_from_background(picture, path):
    opacity = picture.point(lambda grey: min(255, max(0, (grey - 60) * 255 // 150)))
    PIL.Image.merge("LA", [PIL.Image.new("L", picture.size), opacity]).save(path)


def heic(picture, path, orientation=1):
    pytest.importorskip("pillow_heif").register_heif_opener()
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    picture.convert("RGB").save(path, "HEIF", quality=90, exif=exif.tobytes())


def avif(picture, path, orientation=1):
    pytest.importorskip("PIL._avif")
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    picture.convert("RGB").save(path, quality=90, speed=10, exif=exif.tobytes())


def pdf(picture, path):
    pytest.importorskip("pypdfium2")
    picture.save(path, resolution=150)


SAVED_AS = {
    "a.JPG": lambda picture, path: picture.convert("RGB").save(path, progressive=True),
    "cmyk.jpg": lambda picture, path: picture.convert("CMYK").save(path),
    "é 1.bmp": lambda picture, path: picture.save(path),
    "a.webp": lambda picture, path: picture.save(path),
    "a.tiff": lambda picture, path: picture.save(path, compression="tiff_lzw"),
    "palette.png": lambda picture, path: picture.convert("P").save(path),
    "opaque.png": lambda picture, path: picture.convert("RGBA").save(path),
    "deep.png": lambda picture, path: PIL.Image.fromarray(
        np.asarray(picture) * np.uint16(257)
    ).save(path),
    "misnamed.jpg": lambda picture, path: picture.save(path, "PNG"),
    "turned.jpg": turned,
    "turned.tif": turned,
    "mistyped.jpg": mistyped,
    "unreadable-exif.png": lambda picture, path: picture.save(path, exif=b"Exif\0\0no TIFF header"),
    "transparent.png": cut_from_background,
    "deep.tif": lambda picture, path: PIL.Image.fromarray(np.asarray(picture, np.uint16) * 16).save(
        path
    ),
    "a.pdf": pdf,
    "turned.avif": lambda picture, path: avif(picture.rotate(90, expand=True), path, orientation=6),
    "phone.HEIC": heic,
    "turned.heic": lambda picture, path: heic(picture.rotate(90, expand=True), path, orientation=6),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_a_scan_gives_the_same_pieces_however_it_was_saved(scan, tmp_path, name):
    scan.save(tmp_path / "clean.png")
    SAVED_AS[name](scan, tmp_path / name)
    clean, other = (read_observations([tmp_path / n]).pieces for n in ("clean.png", name))
    assert len(clean) == 4
    assert np.allclose(
        sorted(p.centre_px for p in other), sorted(p.centre_px for p in clean), atol=0.3
    )


@pytest.mark.parametrize("mode", ["L", "RGB"])
@pytest.mark.parametrize("orientation", range(10))
def test_each_orientation_is_shown_as_a_viewer_shows_it(orientation, mode, monkeypatch):
    monkeypatch.setattr(files, "_STRIP_PIXELS", 100)
    exif = PIL.Image.Exif()
    exif[0x0112] = orientation
    noise = np.random.default_rng(0).integers(0, 256, (23, 31, 3), np.uint8)
    data = jpeg_of(PIL.Image.fromarray(noise).convert(mode), exif=exif)
    shown = np.atleast_3d(PIL.ImageOps.exif_transpose(PIL.Image.open(io.BytesIO(data))))
    assert np.array_equal(np.atleast_3d(decode_image(data, "a")), shown[..., ::-1])


@needs_data
def test_a_photo_with_a_mistyped_tag_is_solved(tmp_path):
    assert puzzle("solve", DATA / "faults/mistyped-exif.jpg", "--out", tmp_path) == 0


JPEGS = {
    "baseline": [],
    "optimised": [cv2.IMWRITE_JPEG_OPTIMIZE, 1],
    "progressive": [cv2.IMWRITE_JPEG_PROGRESSIVE, 1],
    "restarts": [cv2.IMWRITE_JPEG_RST_INTERVAL, 4],
}


def encoded(scan, kind):
    return cv2.imencode(".jpg", np.asarray(scan.reduce(4).convert("RGB")), JPEGS[kind])[1].tobytes()


@pytest.mark.parametrize("ending", [b"", b"\xff", bytes(500)], ids=["none", "half", "zeros"])
@pytest.mark.parametrize("kind", JPEGS)
def test_a_jpeg_with_no_end_marker_is_read(scan, kind, ending):
    whole = encoded(scan, kind)
    assert np.array_equal(decode_image(whole[:-2] + ending, "a"), decode_image(whole, "a"))


@pytest.mark.parametrize("kind", JPEGS)
def test_a_jpeg_that_lacks_part_of_its_picture_is_refused_however_it_ends(scan, kind):
    whole = encoded(scan, kind)
    # A progressive JPEG that was cut and then closed is a coarser picture, with no grey in it.
    endings = [b"", bytes(len(whole))] + [b"\xff\xd9"] * (kind != "progressive")
    restart = [whole.rindex(b"\xff\xd3")] if kind == "restarts" else []
    for kept in [len(whole) // 2, len(whole) - 60, *restart]:
        for ending in endings:
            with pytest.raises(BadInput, match=r"a\.jpg: the image is damaged or cut short"):
                decode_image(whole[:kept] + ending, "a.jpg")


def test_a_jpeg_that_is_truly_grey_is_read():
    assert (decode_image(jpeg_of(PIL.Image.new("RGB", (64, 48), (128,) * 3)), "a") == 128).all()


def test_each_page_of_a_tiff_is_read_but_no_preview(scan, tmp_path):
    with PIL.TiffImagePlugin.AppendingTiffWriter(tmp_path / "a.tif", True) as file:
        for page, kind in ((scan, 2), (scan.reduce(2), 1), (scan.rotate(180), 2)):
            page.save(file, "TIFF", tiffinfo={254: kind})
            file.newFrame()
    reading = read_observations([tmp_path / "a.tif"])
    assert [piece.image for piece in reading.pieces] == ["a.tif"] * 4 + ["a.tif#2"] * 4
    assert reading.problems == []


def test_pieces_on_a_transparent_ground_keep_their_print(tmp_path):
    image, outlines = laid_out(cut_puzzle(2, 2, np.random.default_rng(0)))
    opacity = np.zeros(image.shape[:2], np.uint8)
    cv2.fillPoly(opacity, [to_xy(o.conj()).round().astype(np.int32) for o in outlines], 255)
    cv2.imwrite(str(tmp_path / "clear.png"), np.dstack([image, opacity]))
    cv2.imwrite(str(tmp_path / "clean.png"), image)
    clean, clear = (
        sorted(read_observations([tmp_path / name]).pieces, key=lambda piece: piece.centre_px)
        for name in ("clean.png", "clear.png")
    )
    means = [[p.colours[:, :, -1].mean(axis=(0, 1)) for p in each] for each in (clean, clear)]
    assert len(clean) == 4
    assert np.allclose(*means, atol=4)


def test_heic_without_its_library_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(BadInput, match=r"a\.heic: HEIC needs `pip install pillow-heif`"):
        decode_image(b"\0\0\0\x18ftypheic" + bytes(40), "a.heic")


def test_a_truncated_heic_is_named(scan, tmp_path):
    heic(scan, tmp_path / "a.heic")
    whole = (tmp_path / "a.heic").read_bytes()
    for kept in (20, 200, len(whole) // 2):
        with pytest.raises(BadInput, match=r"a\.heic: "):
            decode_image(whole[:kept], "a.heic")


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".bmp", ".tif", ".webp"])
def test_a_truncated_file_is_named(scan, tmp_path, suffix):
    path = tmp_path / f"half{suffix}"
    scan.save(path)
    whole = path.read_bytes()
    for kept in (0, 3, 40, len(whole) // 2):
        path.write_bytes(whole[:kept])
        with pytest.raises(BadInput, match=f"half{suffix}: "):
            read_image(path)


@pytest.mark.parametrize("suffix", [".jpg", ".png", ".bmp", ".tif", ".webp"])
def test_a_corrupt_header_never_crashes(scan, tmp_path, suffix):
    path, rng = tmp_path / f"a{suffix}", np.random.default_rng(0)
    scan.resize((60, 40)).save(path)
    whole = path.read_bytes()
    for _ in range(60):
        data = bytearray(whole)
        data[rng.integers(min(len(data), 200))] = rng.integers(256)
        path.write_bytes(data)
        try:
            assert read_image(path).dtype == np.uint8
        except BadInput as error:
            assert str(path) in str(error)


@pytest.mark.parametrize("side", [15_000, 60_000])
def test_too_many_pixels_are_refused_from_the_header(scan, tmp_path, side):
    path = tmp_path / "huge.png"
    scan.save(path)
    data = path.read_bytes()
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    path.write_bytes(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])
    with pytest.raises(BadInput, match="limit of 210,000,000 pixels"):
        read_image(path)


def test_folders_and_wildcards_give_each_image_once_in_natural_order(tmp_path):
    for name in ("10.png", "2.PNG", "._2.png", "notes.txt", "[1].jpg"):
        (tmp_path / name).touch()
    found = list_images([tmp_path, tmp_path / "1*.png", tmp_path / "[1].jpg"])
    assert sorted(path.name for path in found) == ["10.png", "2.PNG", "[1].jpg"]
    assert found.index(tmp_path / "2.PNG") < found.index(tmp_path / "10.png")


def test_files_of_one_name_keep_their_folders(tmp_path):
    assert short_names([tmp_path / "a/1.png", tmp_path / "b/1.png"]) == ["a/1.png", "b/1.png"]
    assert short_names([tmp_path / "a/1.png", tmp_path / "b/2.png"]) == ["1.png", "2.png"]


def test_workers_give_the_same_pieces_as_one_process(scan, tmp_path):
    for number in range(16):
        scan.save(tmp_path / f"{number}.png", compress_level=1)
    (tmp_path / "5.png").write_text("not a picture")
    one, two = (read_observations(list_images([tmp_path]), workers=n) for n in (1, 2))
    assert len(one.pieces) == 60
    assert [(p.image, p.centre_px) for p in one.pieces] == [
        (p.image, p.centre_px) for p in two.pieces
    ]
    assert one.problems == two.problems
    assert "5.png: not an image" in one.problems[0]
