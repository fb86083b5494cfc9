"""The requests of the operator's page."""

import math
import time
from typing import Any

from flask import Flask, Response, request

from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.files.saving import jpeg_of
from puzzle_nodes.model.plane.canvas import Canvas
from puzzle_nodes.report.guide.loose_ends import data_uri
from puzzle_nodes.vision.tracking.focus import edge_width_px
from puzzle_nodes.web.audience import Audience
from puzzle_nodes.web.jogging import Jogger
from puzzle_nodes.web.robot import Robot
from puzzle_nodes.web.server import as_jpeg, field, new_app
from puzzle_nodes.web.table_picture import draw_table

_Json = dict[str, Any]
_AS_THEY_ARE = ("state", "stage", "done", "total", "left_s", "message", "unfinished", "next_piece")
_SHOWN_PX = 960


def operator_app(robot: Robot, audience: Audience | None = None) -> Flask:
    """An `audience` is told which pages have seen the end."""
    app, jogger, audience = new_app("operator.html"), Jogger(robot), audience or Audience()

    @app.get("/state")
    def state() -> _Json:
        ending, status = audience.ending, robot.status()
        if page := request.args.get("page"):
            audience.shown(page, ending)
        if status.busy:
            jogger.forget()
        prompt, pose = status.prompt, jogger.pose
        return {name: getattr(status, name) for name in _AS_THEY_ARE} | {
            # An id has more digits than a browser's numbers do.
            "prompt": prompt
            and {
                "id": str(prompt.id),
                "text": prompt.asked.text,
                "mayRunOut": prompt.asked.task.may_run_out,
            },
            "left": [
                {"id": number, "why": why.value, "undo": status.busy and number in status.skipped}
                for number, why in sorted(status.left.items())
            ],
            "ending": ending,
            "valves": jogger.valves,
            "pose": pose
            and [pose.position_mm.real, pose.position_mm.imag, pose.z_mm, math.degrees(pose.angle)],
            "nozzles": jogger.nozzles,
            "now": repr(time.monotonic()),
        }

    @app.post("/job/<any(start, pause, resume, skip, unskip, stop):verb>")
    def command(verb: str) -> _Json:
        if verb == "stop":
            jogger.stop()
        elif verb == "pause":
            robot.pause()
        elif verb in ("skip", "unskip"):
            getattr(robot, verb)(field("piece", int))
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
        if name != "table":
            image = robot.seen(name == "up")
        else:
            reach = robot.reach()
            image = draw_table(reach, robot.pieces(), robot.status()) if reach else None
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
