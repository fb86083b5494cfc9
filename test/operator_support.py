"""The bring-up steps of the operator's page, which are the same with ROS and without."""

import pytest

from browser_support import ask


def order(address, path, **fields):
    return ask(address, path, {"now": ask(address, "state")[1]["now"], **fields})


def bring_up(user, address):
    def jog(*keys):
        for key in keys:
            user.press(key.replace("-", "\u2212"))
            user.page.wait_for_function("() => !local.moving")
        return ask(address, "state")[1]["pose"]

    user.wait("#status", r"^No job is running. ?$")
    user.press("Bring-up")
    assert order(address, "jog", axis="x", tenths=-10)[1] == {"error": "home the machine first"}
    user.press("Home")
    user.wait("#pose", "X ")
    user.press("10 mm")
    x, y, z, _ = jog("X-", "Y-")
    assert jog("X-", "Z-", "A+") == pytest.approx([x - 10, y, z - 1, 10])
    for axis, tenths in (("x", -501), ("z", -11), ("q", 1), ("y", 500)):
        assert order(address, "jog", axis=axis, tenths=tenths)[0] == 400
    pad = user.page.locator("#pad").bounding_box()
    user.press("50 mm")
    jog("Y+")
    user.wait("#trouble", "travel")
    assert user.page.locator("#pad").bounding_box() == pad
    user.press("10 mm")
    user.press("On")
    user.page.wait_for_function("() => !local.moving")
    user.press("Read the sensor")
    user.wait("#sealed", "Open")
    user.press("Off")
    user.wait("#valve", "The valve is off")
    assert not user.text("#sealed")
    jog(*["Z-"] * 5)
    user.press("It rests on a piece")
    jog(*["Z+"] * 6)
    user.press("It is at the height")
    user.wait("#heights", rf"pick_z_mm: {z - 6:.2f}\s+lift_mm: 6.00")
    user.shot("jog")
    for camera in ("Upward camera", "Head camera"):
        user.press(camera)
        user.wait("#sharpness", r"Edges are \d")
    picture = user.page.locator("#live").bounding_box()
    assert 0 < picture["y"] < picture["y"] + picture["height"] < pad["y"]
    user.shot("focus")
    assert user.text("#trouble") == ""
    now = ask(address, "state")[1]["now"]
    for late in (float(now) - 3, "nan"):
        assert "late" in ask(address, "home", {"now": str(late)})[1]["error"]
    ask(address, "job/stop", {})
    assert "before a stop" in ask(address, "home", {"now": now})[1]["error"]
