import pytest

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.files.positions import read_positions


@pytest.mark.parametrize(
    ("text", "x"),
    [
        ('a.jpg,"157,294","1,350,082"', 157294),
        ('a.jpg,"157,294",0\nb.jpg,"1,200.5",0', 157294),
        ("a.jpg;157.294;1.350,5", 157294),
        ("a.jpg;157\u202f294;0", 157294),
        ("a.jpg;157'294.5;0", 157294.5),
        ("a.jpg;157,294;0,000", 157.294),
        ("a.jpg;1157,294;0", 1157.294),
        ("a.jpg;157.294;2.5", 157.294),
        ("a.jpg,157.294,0", 157.294),
        ("a.jpg,157,294,3\nb.jpg,1,2,3", 157),
    ],
)
def test_a_mark_means_what_the_file_s_other_numbers_show(tmp_path, text, x):
    (tmp_path / "at.csv").write_text(text, "utf-8")
    assert read_positions(tmp_path / "at.csv")["a.jpg"].real == x


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('b.jpg,0,0\na.jpg,"157,294",980', '"157,294" may be 157294 or 157.294'),
        ("b.jpg\t0\t0\na.jpg\t0\t-1,200", '"-1,200" may be -1200 or -1.200'),
        ("b.jpg;0;0\na.jpg;157.294;980", '"157.294" may be 157294 or 157.294'),
        ("image,x,y\na.jpg,157,294,980", "has more than the file's 3 columns"),
        ("b.jpg,0,0\na.jpg,1,5,2", "has more than the file's 3 columns"),
        ("photos\na.jpg,1,200,3,400\nb.jpg,2,000.5,3,400", "has more than the file's 3 columns"),
        ("b.jpg,0,0\na.jpg,12 mm,2", 'expected .* not "a.jpg", "12 mm" and "2"'),
    ],
)
def test_a_number_that_could_be_another_is_refused(tmp_path, text, cause):
    (tmp_path / "at.csv").write_text(text)
    with pytest.raises(BadInput, match=f"at.csv, line 2: {cause}"):
        read_positions(tmp_path / "at.csv")
