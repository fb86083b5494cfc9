"""The requests of the operator's page."""

import math
import time
from typing import Any

from flask import Flask, Response

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.files.saving import jpeg_of
from puzzle_nodes.model.plane.canvas import Canvas
from puzzle_nodes.model.robot.prompt import Task
from puzzle_nodes.report.guide.loose_ends import data_uri
from puzzle_nodes.vision.tracking.focus import edge_width_px
from puzzle_nodes.web.jogging import Jogger
from puzzle_nodes.web.robot import Robot
from puzzle_nodes.web.server import as_jpeg, field, new_app

_Json = dict[str, Any]
_MAY_RUN_OUT = (Task.LAY_BATCH, Task.LAY_PIECE, Task.REFILL)
_SHOWN_PX = 960


def operator_app(robot: Robot) -> Flask:
    app, jogger = new_app("operator.html"), Jogger(robot)

    @app.get("/state")
    def state() -> _Json:
        status = robot.status()
        if status.busy:
            jogger.forget()
        prompt, pose = status.prompt, jogger.pose
        return vars(status) | {
            # An id has more digits than a browser's numbers do.
            "prompt": prompt
            and {
                "id": str(prompt.id),
                "text": prompt.text,
                "mayRunOut": prompt.task in _MAY_RUN_OUT,
            },
            "pose": pose
            and [pose.position_mm.real, pose.position_mm.imag, pose.z_mm, math.degrees(pose.angle)],
            "nozzles": jogger.nozzles,
            "now": repr(time.monotonic()),
        }

    @app.post("/job/<any(start, pause, resume, skip, stop):verb>")
    def command(verb: str) -> _Json:
        if verb == "stop":
            jogger.stop()
        elif verb in ("pause", "skip"):
            getattr(robot, verb)()
        elif verb == "resume" and robot.status().busy:
            jogger.check_fresh(_seen_s())
            robot.resume()
        else:
            with jogger.alone(_seen_s()):
                if verb == "start" and robot.status().unfinished and not field("setAside", bool):
                    raise BadInput("the last job is unfinished; resume it, or press Start again")
                jogger.forget()
                getattr(robot, verb)()
        return state()

    @app.post("/answer")
    def answer() -> _Json:
        number, prompt = field("id", str), robot.status().prompt
        if not prompt or number != str(prompt.id):
            raise BadInput("the job is not waiting for that")
        robot.answer(prompt.id, field("noneLeft", bool))
        return state()

    @app.get("/<any(head, up, table):name>.jpg")
    def picture(name: str) -> Response:
        image = robot.table() if name == "table" else robot.seen(name == "up")
        return Response(status=204) if image is None else as_jpeg(jpeg_of(image))

    @app.post("/home")
    def home() -> _Json:
        jogger.home(_seen_s())
        return state()

    @app.post("/jog")
    def jog() -> _Json:
        jogger.jog(field("axis", str), max(-1e6, min(field("tenths", int), 1e6)) / 10, _seen_s())
        return state()

    @app.post("/valve")
    def valve() -> _Json:
        jogger.switch(field("nozzle", int), field("on", bool), _seen_s())
        return state()

    @app.post("/sensor")
    def sensor() -> _Json:
        return {"sealed": jogger.sealed(field("nozzle", int))}

    @app.post("/focus")
    def focus() -> _Json:
        image = jogger.look(field("upward", bool))
        small = Canvas.showing(image, min(1.0, _SHOWN_PX / max(image.shape))).image
        return {"width": edge_width_px(image), "picture": data_uri(jpeg_of(small))}

    return app


def _seen_s() -> float:
    try:
        return float(field("now", str))
    except ValueError as error:
        raise BadInput('"now" must be that of the last state') from error
