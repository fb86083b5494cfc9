import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from puzzle_nodes.model.files.text_file import read_text

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=60)
# A leading U+FEFF is a byte order mark, and a leading NUL makes UTF-16's mark that of UTF-32.
UNICODE = st.text().filter(lambda text: not text.startswith(("\ufeff", "\0")))
WINDOWS = st.text(bytes(range(256)).decode("cp1252", "ignore"))


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("text") / "typed.txt"

    def read(data):
        path.write_bytes(data)
        return read_text(path, len(data))

    return read


def plain(text):
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")


@pytest.mark.parametrize(
    ("mark", "encoding"),
    [("", "utf-8"), ("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")],
)
@SEEDED
@given(text=UNICODE)
@example(text="")
@example(text="é")
@example(text="# coding: cp1252\ncafé")
def test_unicode_is_read_as_it_was_typed(read, mark, encoding, text):
    assert read((mark + text).encode(encoding)) == plain(text)


@SEEDED
@given(text=WINDOWS)
@example(text="€")
def test_windows_1252_is_read_as_it_was_typed(read, text):
    # A lone accented letter is never UTF-8, and no byte order mark.
    assert read(f"é {text}".encode("cp1252")) == plain(f"é {text}")


def test_a_comment_in_another_encoding_spoils_only_itself(read):
    assert read("# 空、海\njoin 1 2".encode("shift_jis")).endswith("\njoin 1 2")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_one_accent_at_the_end_of_a_large_file_is_read(read, encoding):
    text = '{"id": 17},\n' * 900_000 + "é€"
    same = read(text.encode(encoding)) == text  # pytest would take minutes over the difference
    assert same
