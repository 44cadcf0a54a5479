"""Writers, as pgbench clients."""

import re
import subprocess
from dataclasses import dataclass

from stack import Postgres, StackError, build

USER = ":user::bigint"
KEY = "'order:' || :event::bigint"


@dataclass(frozen=True)
class Load:
    transactions: int
    per_second: float


def pgbench(
    postgres: Postgres, statement: str, *, users: int, clients: int, seconds: int, rate: int = 0
) -> Load:
    """Runs `statement`, which may use USER and KEY, one a transaction; flat out with no `rate`."""
    script = f"\\set user random(1, {users})\n\\set event random(1, {10**17})\n{statement};\n"
    command = [build.pg_program("pgbench"), "--no-vacuum", "--protocol=prepared", "--file=-"]
    command += [f"--client={clients}", f"--time={seconds}", *([f"--rate={rate}"] if rate else [])]
    done = subprocess.run(
        command, input=script, env=postgres.client_environment(), capture_output=True, text=True
    )
    if done.returncode != 0:
        raise StackError(f"pgbench failed:\n{done.stderr}")
    transactions = re.findall(r"actually processed: (\d+)", done.stdout)[0]
    return Load(int(transactions), float(re.findall(r"tps = ([\d.]+)", done.stdout)[0]))
