"""Keep a server up until each page that followed a job has shown how it ended."""

import time

_POLL_S, _PICTURES_S = 0.2, 2.0


class Audience:
    """A phone that is locked asks nothing, perhaps for hours."""

    def __init__(self) -> None:
        self.ending = False
        """Set it once the state will not change any more."""
        self._has_seen_end: dict[str, bool] = {}

    def shown(self, page: str, ending: bool) -> None:
        self._has_seen_end[page] = ending

    def wait(self, seconds: float) -> bool:
        """Return whether all have seen the end within this time."""
        deadline = time.monotonic() + seconds
        while not all(list(self._has_seen_end.values())):
            if time.monotonic() > deadline:
                return False
            time.sleep(_POLL_S)
        time.sleep(_PICTURES_S)
        return True
