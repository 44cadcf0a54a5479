"""notify-sender, pointed at the emulator."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from . import build
from .emulator import Emulator
from .process import Process


class Sender(Process):
    """`flags` are added to the command line; the rate is unlimited unless `max_rate` says so.

    `max_rate=None` leaves the sender's own default.
    """

    def __init__(
        self,
        conninfo: str,
        emulator: Emulator,
        log_path: Path,
        flags: Sequence[str] = (),
        *,
        max_rate: int | None = 0,
        credentials: Sequence[Path] | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(log_path.stem, log_path)
        keys = [emulator.credentials] if credentials is None else credentials
        self.command = [
            str(build.program("notify-sender")),
            f"--database={conninfo}",
            f"--fcm-url={emulator.url}",
            f"--ca-file={emulator.ca_file}",
            *(f"--credentials={key}" for key in keys),
            *([] if max_rate is None else [f"--max-rate={max_rate}"]),
            *flags,
        ]
        self.env = {"GCE_METADATA_HOST": emulator.metadata_host, **(env or {})}

    def start(self) -> "Sender":
        self.spawn(self.command, self.env)
        return self
