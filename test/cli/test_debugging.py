"""`puzzle solve --debug`."""

import csv

import cv2

from support import puzzle


def test_each_stage_leaves_its_picture_counts_and_time_and_the_result_is_the_same(tmp_path):
    puzzle("generate", "--pieces", 15, "--cut", "round", "--out", tmp_path)
    solve = "solve", tmp_path / "pieces", "--out", tmp_path
    assert puzzle(*solve) == 0
    plain = (tmp_path / "solution.json").read_text()
    for _ in range(2):  # its own pictures are not taken for photos
        assert puzzle(*solve, "--debug", tmp_path / "pieces") == 0
    assert (tmp_path / "solution.json").read_text() == plain
    with (tmp_path / "pieces/stages.csv").open() as file:
        rows = {row["stage"]: row for row in csv.DictReader(file)}
    assert rows["Threshold of 01.jpg"]["counts"].startswith("15 outlines")
    assert rows["Verification"]["counts"].startswith("1 clusters, 15 joined, 0 loose")
    assert all(float(row["seconds"]) >= 0 for row in rows.values())
    for stage in ("Foreground of 01.jpg", "Training and loops", "Verification"):
        assert cv2.imread(str(tmp_path / "pieces" / rows[stage]["picture"])).std() > 10
