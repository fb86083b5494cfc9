import numpy as np
import pytest

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.puzzle.hints import Hint, read_hints

TEXT = "version 1\n# caf\u00e9\nJoin 3 and 14  # sure\n\napart\t5, 6\ngrid 20x30"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_any_editor_s_file_gives_the_same_hints(tmp_path, encoding, line_end):
    path = tmp_path / "hints.txt"
    path.write_bytes(TEXT.replace("\n", line_end).encode(encoding))
    hints = read_hints(path)
    assert [(h.kind, h.first, h.second) for h in hints] == [
        ("join", 3, 14),
        ("apart", 5, 6),
        ("grid", 20, 30),
    ]
    assert hints[1].source == f"{path}:5"


@pytest.mark.parametrize("line", ["join 3", "join 3 4 5", "join -3 4", "glue 3 4", "version 2"])
def test_a_bad_line_is_named(tmp_path, line):
    (tmp_path / "hints.txt").write_text(f"join 1 2\n{line}\n")
    with pytest.raises(BadInput, match=r"hints\.txt:2: "):
        read_hints(tmp_path / "hints.txt")


@pytest.mark.parametrize(
    "words",
    [("joins", 1, 2), (None, 1, 2), ("join", "1", 2), ("apart", 1, 2.5), ("grid", -3, 4),
     ("join", True, 2), ("join", 1, None)],
    ids=str,
)  # fmt: skip
def test_a_malformed_hint_is_refused_where_it_is_made(words):
    with pytest.raises(BadInput, match=r'hint: ".*": (the kind must|expected a whole number)'):
        Hint(*words)


def test_an_id_may_come_from_an_array():
    assert Hint("join", *np.arange(2)) == Hint("join", 0, 1)
