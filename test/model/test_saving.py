"""Files that another program holds for a while, as a virus scanner does on Windows."""

import errno
from pathlib import Path

import pytest

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.files.saving import remove, save

from support import puzzle


@pytest.fixture
def hold(monkeypatch):
    """Return a function that keeps every file from being renamed or removed for some seconds."""
    left_s = [0.0]

    def guarded(change):
        def changed(path, *others, **options):
            if left_s[0] > 0 and path.exists():
                raise PermissionError(errno.EACCES, "used by another process")
            return change(path, *others, **options)

        return changed

    def sleep(seconds):
        left_s[0] -= seconds

    for name in ("replace", "unlink"):
        monkeypatch.setattr(Path, name, guarded(getattr(Path, name)))
    monkeypatch.setattr("time.sleep", sleep)
    return lambda seconds: left_s.insert(0, seconds)


def test_a_held_file_is_replaced_and_removed_once_it_is_free(tmp_path, hold):
    save(path := tmp_path / "a", b"old")
    hold(3)
    save(path, b"new")
    assert path.read_bytes() == b"new"
    hold(3)
    remove(path)
    assert not any(tmp_path.iterdir())


def test_a_file_that_stays_held_is_named_and_kept(tmp_path, hold):
    save(path := tmp_path / "a", b"old")
    hold(3600)
    with pytest.raises(BadInput, match="a: cannot write this file: used by another process"):
        save(path, b"new")
    assert path.read_bytes() == b"old"


def test_a_held_answer_does_not_stop_a_puzzle_from_being_generated_again(tmp_path, hold):
    for seconds in (0, 1):
        hold(seconds)
        assert puzzle("generate", "--pieces", 4, "--out", tmp_path) == 0
