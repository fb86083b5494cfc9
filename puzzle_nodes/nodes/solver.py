"""Solves the catalogue on request or when a scan ends, and publishes the layout. Packs frames."""

from dataclasses import dataclass
from pathlib import Path

from puzzle_robot import msg
from puzzle_robot.action import PackFrame, Solve
from puzzle_robot.srv import GetCandidates, GetPieces

from puzzle_nodes.frame.measured import frame_layout
from puzzle_nodes.frame.puzzle_file import read_frame
from puzzle_nodes.model.exit_status import PARTIAL, SOLVED
from puzzle_nodes.model.files.saving import make_folder
from puzzle_nodes.model.progress import Progress
from puzzle_nodes.model.puzzle.layout import Layout
from puzzle_nodes.model.puzzle.methods import METHODS
from puzzle_nodes.model.puzzle.piece import as_pieces
from puzzle_nodes.model.robot.settings import Settings, setting
from puzzle_nodes.nodes.clients.remote import RemoteIndex
from puzzle_nodes.nodes.conversions.frame_packing import pack_frame
from puzzle_nodes.nodes.conversions.messages import layout_message
from puzzle_nodes.nodes.conversions.outcomes import outcome_of, raise_for
from puzzle_nodes.nodes.conversions.prints import printed_pieces
from puzzle_nodes.nodes.runtime.actions import offer_action, progress_of
from puzzle_nodes.nodes.runtime.qos import LAST_WORD, LATCHED
from puzzle_nodes.nodes.runtime.shell import Shell
from puzzle_nodes.nodes.runtime.stop_flag import StopFlag
from puzzle_nodes.project.project import Project
from puzzle_nodes.report.solution import PICTURE


@dataclass(frozen=True)
class Parameters(Settings):
    autostart: bool = setting(False, "Solve when a scan ends, write the result, and exit")
    out: str = setting("out", "Folder for that result")
    stay: bool = setting(False, "Do not exit after it, so that a viewer can stay open")
    method: str = setting(METHODS[0], "How to solve", choices=METHODS)
    frame: str = setting("", "Pack the catalogue into this frame: a size in mm, or a JSON file")


class Solver(Shell):
    SETTINGS = (Parameters,)
    COUNTS = ("solves",)

    def __init__(self, name: str, stopping: StopFlag) -> None:
        super().__init__(name, stopping)
        self._settings, self._solved_scan = self.settings(Parameters), -1
        self._layouts = self.create_publisher(msg.Layout, "layout", LATCHED)
        self._pieces = self.create_client(GetPieces, "edge_index/pieces")
        self._candidates = self.create_client(GetCandidates, "edge_index/candidates")
        self._server = offer_action(
            self,
            Solve,
            "~/solve",
            lambda goal: Solve.Result(
                layout=self._solve(progress_of(self, goal, Solve, "solve"))[2]
            ),
            lambda error: Solve.Result(outcome=outcome_of(error)),
        )
        self._packer = offer_action(
            self,
            PackFrame,
            "~/pack_frame",
            lambda goal: pack_frame(goal.request, progress_of(self, goal, PackFrame, "packing")),
            lambda error: PackFrame.Result(outcome=outcome_of(error)),
        )
        self._frame_mm = read_frame(self._settings.frame) if self._settings.frame else None
        if self._settings.autostart:
            make_folder(Path(self._settings.out))
            self.subscribe(msg.CatalogueStatus, "catalogue", self._solve_if_complete, LATCHED)

    def _solve_if_complete(self, catalogue: msg.CatalogueStatus) -> None:
        raise_for(catalogue.outcome)
        if not catalogue.complete or catalogue.scan == self._solved_scan:
            return
        self._solved_scan, out = catalogue.scan, Path(self._settings.out)
        project, layout, _ = self._solve(self.logged_progress())
        project.save(out)
        self.get_logger().info(f"{layout.summary()} Picture of the solution: {out / PICTURE}")
        self.exit_status = PARTIAL if layout.shortfall else SOLVED
        if not self._settings.stay:
            self._layouts.wait_for_all_acked(LAST_WORD)
            self.stopping.set()

    def _solve(self, progress: Progress) -> tuple[Project, Layout, msg.Layout]:
        catalogue = self.call(self._pieces, GetPieces.Request(prints=True))
        version = catalogue.scan, catalogue.revision
        pieces = as_pieces(printed_pieces(catalogue.pieces, catalogue.prints))
        project = Project.of_scan(pieces, index=RemoteIndex(self, self._candidates, *version))
        if self._frame_mm is None:
            layout = project.solve(progress, self._settings.method)
        else:
            layout = project.layout = frame_layout(self._frame_mm, pieces, progress)
        message = layout_message(layout, *version)
        self._layouts.publish(message)
        self.health.count("solves")
        self.health.values |= {"placed": len(layout.poses), "left out": len(layout.left_out)}
        return project, layout, message


NODE = Solver
