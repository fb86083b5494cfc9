"""Pictures that come in a PDF, in a ZIP or in a folder within a folder."""

import io
import json
import sys
import zipfile
import zlib
from contextlib import closing

import numpy as np
import PIL.Image
import pytest

from puzzle_nodes.api import BadInput, Project, list_images
from puzzle_nodes.machine.capture import CameraSettings, FolderSource
from puzzle_nodes.model.progress import no_progress
from puzzle_nodes.project.folder_store import FolderStore
from puzzle_nodes.project.lookup import look_up
from puzzle_nodes.project.project_file import PICTURE, PIECES, ProjectFile
from puzzle_nodes.sim.puzzles.scans import deal_puzzle, scan_sheets
from puzzle_nodes.sim.puzzles.stock import load_stock
from puzzle_nodes.vision.io import archives, limits
from puzzle_nodes.vision.io.batch import read_observations
from puzzle_nodes.vision.io.files import decode_image, decode_pages, read_file

from support import puzzle

pdfium = pytest.importorskip("pypdfium2")


@pytest.fixture(scope="module")
def jpegs():
    """Two scans of four pieces each."""
    scans = (next(scan_sheets(deal_puzzle(4, seed), 0))[1][:401] for seed in (0, 1))
    return [saved(PIL.Image.fromarray(scan), "JPEG") for scan in scans]


def saved(picture, kind):
    picture.save(stream := io.BytesIO(), kind)
    return stream.getvalue()


def pdf_of(jpegs, dpi=200, margin=0, rotation=0):
    document = pdfium.PdfDocument.new()
    for jpeg in jpegs:
        width, height = (side * 72 / dpi for side in PIL.Image.open(io.BytesIO(jpeg)).size)
        page = document.new_page(width + 2 * margin, height + 2 * margin)
        image = pdfium.PdfImage.new(document)
        image.load_jpeg(io.BytesIO(jpeg), inline=True)
        image.set_matrix(pdfium.PdfMatrix().scale(width, height).translate(margin, margin))
        page.insert_obj(image)
        page.set_rotation(rotation)
        page.gen_content()
    document.save(stream := io.BytesIO())
    return stream.getvalue()


def zip_of(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return stream.getvalue()


def written(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    return folder


def seen_in(*sources):
    reading = read_observations(list_images(sources))
    return [(piece.image, piece.centre_px) for piece in reading.pieces], reading.problems


@pytest.mark.parametrize(
    ("dpi", "margin", "rotation"), [(72, 0, 0), (150, 0, 0), (200, 31.7, 0), (600, 9, 90)]
)
def test_a_pdf_s_pages_are_its_scans_pixel_for_pixel(jpegs, dpi, margin, rotation):
    pages = decode_pages(pdf_of(jpegs, dpi, margin, rotation), "a.pdf")
    for page, jpeg in zip(pages, jpegs, strict=True):
        scan = np.rot90(decode_image(jpeg, "a.jpg"), -rotation // 90)
        assert np.array_equal(page, scan)


def layered_pdf(mask, key):
    """Return a page of light ink through a mask, on a dark ground. Both have a third its pixels."""
    height, width = mask.shape

    def stream(entries, data):
        data = zlib.compress(data)
        return b"<<%s/Filter/FlateDecode/Length %d>>stream\n%s\nendstream" % (
            entries,
            len(data),
            data,
        )

    def image(shape, entries, data):
        return stream(b"/Subtype/Image/Height %d/Width %d" % shape + entries, data)

    coarse, grey = (height // 3, width // 3), b"/ColorSpace/DeviceGray/BitsPerComponent "
    stencil = b"/ImageMask true" if key == b"Mask" else grey + b"1"
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Count 1/Kids[3 0 R]>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 %d %d]/Contents 4 0 R" % coarse[::-1]
        + b"/Resources<</XObject<</Ground 5 0 R/Ink 6 0 R>>>>>>",
        stream(b"", b"%d 0 0 %d 0 0 cm /Ground Do /Ink Do" % coarse[::-1]),
        image(coarse, grey + b"8", np.full(coarse, 30, np.uint8)),
        image(coarse, grey + b"8/%s 7 0 R" % key, np.full(coarse, 220, np.uint8)),
        image(mask.shape, stencil, np.packbits(mask ^ (key == b"Mask"), axis=1)),
    ]
    body = b"".join(b"%d 0 obj\n%s\nendobj\n" % each for each in enumerate(objects, 1))
    return b"%PDF-1.4\n" + body + b"trailer<</Root 1 0 R>>\n%%EOF"


@pytest.mark.parametrize("key", [b"Mask", b"SMask"])
def test_a_pdf_in_layers_is_read_at_the_resolution_of_its_mask(jpegs, key):
    pytest.importorskip("pypdf")
    mask = decode_image(jpegs[0], "a.jpg")[:399, :1653] > 128
    page = decode_image(layered_pdf(mask, key), "a.pdf")
    assert np.array_equal(page, np.where(mask, 220, 30))


def test_a_zip_gives_what_its_files_give_whatever_else_it_holds(jpegs, tmp_path):
    plain = written(tmp_path / "plain", {"2.jpg": jpegs[0], "10.jpg": jpegs[1]})
    litter = dict.fromkeys(["__MACOSX/a/2.jpg", "a/._2.jpg", "a/Thumbs.db", "a/b/"], b"")
    data = zip_of({"a\\10.jpg": jpegs[1], "../a/2.jpg": jpegs[0], **litter})
    folder = written(tmp_path / "packed", {"a.ZIP": data})
    for source in (folder, folder / "a.ZIP", folder / "a.ZIP/a"):
        assert seen_in(source) == seen_in(plain)
    assert seen_in(written(plain, {"a.zip": data})) == seen_in(folder)
    (project := Project()).add(folder)
    project.remove(folder / "a.ZIP")
    assert not project.pieces
    with pytest.raises(BadInput, match=r"several images; name one, such as .*a/2\.jpg"):
        project.use_picture(folder / "a.ZIP")


def test_the_commands_read_and_reopen_a_pdf_in_a_zip(jpegs, tmp_path, capsys):
    written(tmp_path, {"a.zip": zip_of({"a.pdf": pdf_of(jpegs)})})
    assert puzzle("solve", tmp_path / "a.zip", "--out", tmp_path) in (0, 3)
    pieces = json.loads((tmp_path / "solution.json").read_text())["pieces"]
    assert [piece["image"] for piece in pieces] == ["a.pdf"] * 4 + ["a.pdf#2"] * 4
    assert puzzle("identify", tmp_path, tmp_path / "a.zip") == 0
    assert "stranger" not in capsys.readouterr().out
    assert len(list((tmp_path / "identified").iterdir())) == 2


def test_a_folder_s_camera_gives_each_page_and_member(jpegs, tmp_path):
    written(tmp_path, {"1.pdf": pdf_of(jpegs), "2.zip": zip_of({"a.jpg": jpegs[0]})})
    source = FolderSource(CameraSettings(source=f"folder:{tmp_path}", width=1654, height=401))
    for jpeg in (*jpegs, jpegs[0]):
        source.advance()
        assert source.retrieve().mean() == pytest.approx(decode_image(jpeg, "").mean())


def test_an_upload_is_kept_whole_or_not_at_all(jpegs, tmp_path):
    written(tmp_path, {"own.zip": zip_of({"photos/a.jpg": jpegs[0]}), "more/a.jpg": jpegs[0]})
    data = zip_of({"a.jpg": jpegs[0], "b.pdf": pdf_of(jpegs)})
    with closing(ProjectFile(tmp_path)) as file:
        store = FolderStore(tmp_path, file)
        with pytest.raises(BadInput, match=r"bad\.zip/b\.jpg: the file is empty"):
            store.add(zip_of({"a.jpg": jpegs[0], "b.jpg": b""}), "bad.zip", PIECES)
        with pytest.raises(BadInput, match="several images"):
            store.add(data, "a.zip", PICTURE)
        store.add(data, "a.zip", PIECES)
        store = FolderStore(tmp_path, file)
        store.trace_rest([], no_progress)
        assert [
            sum(len(page.found.seen) for page in each.pages) for each in store.in_use().pieces
        ] == [4, 4, 8]
        assert [note.partition(": ")[0] for note in store.notes] == [str(tmp_path / "more")]
        store.remove(1)
    assert sorted(p.name for p in (tmp_path / "photos").iterdir()) == ["photo-2.jpg", "photo-3.pdf"]
    no_box = type("Live", (), {"picture": lambda _: None})()
    assert len(look_up(no_box, None, data, "a.zip")) == 12


def encrypted_zip(jpegs):
    data = bytearray(zip_of({"a.jpg": jpegs[0]}))
    data[data.rindex(b"PK\x01\x02") + 8] |= 1
    return data


def encrypted_pdf(jpegs):
    keys = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O(%s)/U(%s)>>/Root" % (b"o" * 32, b"u" * 32)
    return pdf_of(jpegs).replace(b"/Root", keys)


REFUSED = {
    "cut.zip: the ZIP is damaged": lambda jpegs: zip_of({"a.jpg": jpegs[0]})[:-40],
    "locked.zip: the ZIP is encrypted": encrypted_zip,
    "text.zip: no images": lambda _: zip_of({"a.txt": b"", "__MACOSX/a.jpg": b""}),
    "many.zip: more than the limit of 3 entries": lambda _: zip_of(dict.fromkeys("abcd", b"")),
    "vast.zip: unpacks to more than": lambda _: zip_of({"a.jpg": bytes(200_000)}),
    "nest.zip/a.zip: a ZIP within another": lambda _: zip_of({"a.zip": zip_of({})}),
    "cut.pdf: the PDF is damaged": lambda jpegs: pdf_of(jpegs)[:3000],
    "torn.pdf: the PDF is damaged": lambda jpegs: pdf_of([jpegs[0]]).replace(
        jpegs[0], jpegs[0][:2] + bytes(len(jpegs[0]) - 2)
    ),
    "locked.pdf: the PDF is encrypted": encrypted_pdf,
    "long.pdf: more than the limit of 3 pages": lambda jpegs: pdf_of(jpegs * 2),
    "vast.pdf: more than the limit of 210,000,000 pixels": lambda jpegs: pdf_of(jpegs).replace(
        b"/Height 401", b"/Height 999999"
    ),
}


@pytest.mark.parametrize("line", REFUSED)
def test_a_file_that_is_no_use_gets_one_line(jpegs, tmp_path, capsys, monkeypatch, line):
    monkeypatch.setattr(archives, "MOST_ENTRIES", 3)
    monkeypatch.setattr(archives, "MOST_UNPACKED_BYTES", 199_999)
    monkeypatch.setattr(limits, "MOST_PAGES", 3)
    name = line.partition(":")[0].partition("/")[0]
    written(tmp_path, {name: REFUSED[line](jpegs)})
    assert puzzle("solve", tmp_path / name, "--out", tmp_path / "out") == 2
    (told,) = capsys.readouterr().err.splitlines()
    assert line in told
    assert len(seen_in(written(tmp_path, {"good.jpg": jpegs[0]}))[1]) == 1


def test_a_pdf_without_its_library_says_what_to_install(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "puzzle_nodes.vision.io.pdf", None)
    path = written(tmp_path, {"a.pdf": b"%PDF-1.4"}) / "a.pdf"
    with pytest.raises(BadInput, match="pip install pypdfium2"):
        decode_image(read_file(path), path)


def test_a_folder_of_photos_that_is_not_read_is_named(jpegs, tmp_path, capsys):
    files = {"a.jpg": jpegs[0], "more/deep/b.jpg": jpegs[1], "out/a.jpg.checked.png": b""}
    folder = written(tmp_path, files | {"notes/a.txt": b"", ".cache/a.jpg": b""})
    (project := Project()).add(folder)
    (line,) = project.problems
    assert line.startswith(f"{folder / 'more'}: skipped")
    assert line in load_stock(str(folder), 0, no_progress).problems
    for words in (["solve"], ["check"], ["identify", folder / "out"], ["locate", folder / "x.jpg"]):
        written(folder, {"x.jpg": jpegs[1]} if "locate" in words else {})
        puzzle(*words, folder, "--out", folder / "out")
        assert [x for x in capsys.readouterr().err.splitlines() if "skipped" in x] == [
            f"puzzle: {line}"
        ]
    project.add(folder / "more/deep")
    assert project.problems == []
