"""Which job a folder holds, and whether another may take its place."""

import itertools
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from puzzle_nodes.job.settings import Storage
from puzzle_nodes.job.state.job_file import JOB_FILE, InUse, JobFile
from puzzle_nodes.job.state.job_state import JobState
from puzzle_nodes.machine.calibration_file import CALIBRATION
from puzzle_nodes.model.errors import BadInput
from puzzle_nodes.model.files.saving import make_folder, save, when_free

_REHEARSALS = "rehearsal"
_SIMULATED_TABLE = "table.json"
_REAL = "real-machine.txt"
_REAL_WORDS = b"A real machine works in this folder, so no simulation will write here.\n"


def folder_for(given: Path | None, storage: Storage, rehearsal: bool) -> Path:
    """Return the folder that was given, or else the configured one, or a rehearsal's within it."""
    folder = given or Path(storage.out).expanduser() / (_REHEARSALS if rehearsal else "")
    claim(folder, rehearsal)
    return folder


def claim(folder: Path, rehearsal: bool) -> None:
    """Mark a folder as a real machine's, or for a rehearsal raise `BadInput` if it is one's."""
    if not rehearsal:
        make_folder(folder)
        save(folder / _REAL, _REAL_WORDS)
    elif (folder / _REAL).exists() or _seems_real(folder):
        raise BadInput(f"{folder}: holds the work of a real machine; simulate in another folder")


def _seems_real(folder: Path) -> bool:
    """Release 0.4 and earlier marked no folder. The simulator writes its table last."""
    job, calibration, table = (
        path.stat().st_mtime if (path := folder / name).is_file() else 0
        for name in (JOB_FILE, CALIBRATION, _SIMULATED_TABLE)
    )
    if max(job, calibration) <= table:
        return False
    if job < calibration:
        return True
    with closing(JobFile(folder / JOB_FILE)) as file:
        # The first releases' jobs do not say. One that lies alone harms no calibration.
        rehearsal = file.state.rehearsal
        return bool(calibration) if rehearsal is None else not rehearsal


def is_unfinished(folder: Path) -> bool:
    """Return whether the folder has a job that has begun, and can be resumed."""
    with suppress(BadInput):
        return _is_unfinished(folder / JOB_FILE)
    return False


def open_job(
    folder: Path, how: str, rehearsal: bool = False, told: Callable[[str], object] = print
) -> JobFile:
    """Return the job in a folder for `how` = "resume", and otherwise a new one.

    An old job is kept under another name. If it is unfinished, that takes `how` = "new".
    A rehearsal holds a simulated machine's calibration, so only a rehearsal resumes one.
    """
    path = folder / JOB_FILE
    if how == "resume":
        if not path.exists():
            raise BadInput(f"{path}: there is no job to resume")
        file = JobFile(path)
        if file.state.rehearsal not in (None, rehearsal):
            file.close()
            cause = "is no rehearsal, and this is" if rehearsal else "was only a rehearsal"
            raise BadInput(f"{path}: that job {cause}; ask for a new one")
        return file
    if path.exists():
        try:
            unfinished = _is_unfinished(path)
        except BadInput as error:
            if not how or isinstance(error, InUse):
                raise
            unfinished = True
        if unfinished and not how:
            raise BadInput(f"{path}: this job is unfinished; resume it, or ask for a new one")
        names = (folder / f"job-{number}.sqlite" for number in itertools.count(1))
        kept = next(name for name in names if not name.exists())
        try:
            when_free(lambda: path.rename(kept))
        except OSError as error:
            raise BadInput(f"{path}: {error.strerror}") from error
        if unfinished:
            told(f"The unfinished job is kept as {kept}. To resume it, name it {JOB_FILE} again.")
    file = JobFile(path)
    file.save(JobState(rehearsal))
    return file


def _is_unfinished(path: Path) -> bool:
    if not path.exists():
        return False
    with closing(JobFile(path)) as file:
        return file.state.unfinished
