"""`make dev`: the whole stack on this machine, behind a psql prompt."""

import argparse
import contextlib
import signal
import subprocess
import sys
from collections.abc import Iterator

from stack import Stack, build, cli
from stack.process import run_main

GREETING = """
Pushes are printed here as they reach the emulator. Try:

  SELECT notify_define_category('orders', daily_cap => NULL);
  SELECT notify_register_device(1, 'my-phone', 'android');
  SELECT notify_record(1, 'orders', 'shipped:1001', 'Your order has shipped');
  SELECT * FROM notify_status;

Connect your app with: {conninfo}
Logs: {logs}
\\q stops the stack and deletes its data.
"""


@contextlib.contextmanager
def psql_prompt(stack: Stack) -> Iterator[subprocess.Popen[bytes]]:
    # Ctrl-C at the prompt cancels a query, and must not end the stack.
    if sys.stdin.isatty():
        signal.signal(signal.SIGINT, lambda *_: None)
    command = ["setpriv", "--pdeathsig=TERM", build.pg_program("psql")]
    with subprocess.Popen(command, env=stack.postgres.client_environment()) as psql:
        try:
            yield psql
        finally:
            psql.terminate()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    cli.add_broker_argument(parser)
    broker = parser.parse_args().broker
    print(f"Starting {cli.describe_parts(broker)}.")
    with cli.make_stack(broker, "dev") as stack:
        logs = f"{stack.postgres.log_path} {stack.sender.log_path}"
        print(GREETING.format(conninfo=stack.postgres.conninfo(), logs=logs))
        shown = 0

        def show_new_pushes() -> None:
            nonlocal shown
            for request in stack.emulator.requests()[shown:]:
                print(f"\n[push] {cli.describe_push(request)}")
                shown += 1

        with psql_prompt(stack) as psql:
            while psql.returncode is None:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    psql.wait(0.05)
                show_new_pushes()
                cli.require_sender(stack)
        # A script piped in ends before its last pushes have gone out.
        if not sys.stdin.isatty():
            with contextlib.suppress(TimeoutError):
                stack.wait_until_drained(timeout=10)
            show_new_pushes()
        return psql.returncode


if __name__ == "__main__":
    run_main(main)
