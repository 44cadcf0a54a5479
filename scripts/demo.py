"""`make demo`: a short tour on a private stack, which checks everything that it shows."""

import argparse
import subprocess
import sys
import textwrap

from stack import Stack, StackError, build, cli, wait_until
from stack.local import UNFINISHED
from stack.process import run_main


def styled(code: int, text: str) -> str:
    return f"\033[{code}m{text}\033[0m" if sys.stdout.isatty() else text


class Tour:
    def __init__(self, stack: Stack) -> None:
        self.stack = stack
        self._steps = 0
        self._requests_shown = 0

    def step(self, title: str) -> None:
        self._steps += 1
        print(styled(1, f"\n{self._steps}. {title}"))

    def run(self, *statements: str) -> object:
        """Shows and runs the statements, and returns the value of the last."""
        for statement in statements:
            print(styled(2, f"   {statement};"))
            result = self.stack.one(statement)
        return result

    def expect(self, actual: object, expected: object, say: str = "") -> None:
        if actual != expected:
            raise StackError(f"expected {expected!r}, but got {actual!r}")
        if say:
            print(styled(32, f"   -> {say}"))

    def expect_pushes(self, *expected: tuple[str, str]) -> None:
        """Shows what FCM was sent since the last call, once nothing is left under way."""

        def drained() -> bool:
            cli.require_sender(self.stack)
            return self.stack.counts().keys().isdisjoint(UNFINISHED)

        wait_until(drained, "delivery")
        requests = self.stack.emulator.requests()[self._requests_shown :]
        self._requests_shown += len(requests)
        for request in requests:
            print(styled(32, f"   -> {cli.describe_push(request)}"))
        self.expect([(r.token, r.title) for r in requests if r.delivered], list(expected))

    def expect_skipped(self, notification: object, reason: str) -> None:
        query = "SELECT status::text, reason::text FROM notify_outbox WHERE id = %s"
        outcome = self.stack.one(query, notification)
        self.expect(outcome, ("SKIPPED", reason), f"no push: SKIPPED, {reason}")

    def show_table(self, query: str) -> None:
        print(styled(2, f"   {query};"))
        command = [build.pg_program("psql"), "-X", "--pset=footer=off", "-c", query]
        table = subprocess.check_output(
            command, env=self.stack.postgres.client_environment(), text=True
        )
        print(textwrap.indent(table.rstrip(), "   "))


def tell(tour: Tour) -> None:
    shipped = "SELECT notify_record('ana', 'orders', 'shipped:1001', 'Order 1001 has shipped')"
    tour.step("A shop has two kinds of notification. Ana signs in on her phone.")
    tour.run(
        "SELECT notify_define_category('orders', daily_cap => NULL)",
        "SELECT notify_define_category('offers', daily_cap => 1)",
        "SELECT notify_register_device('ana', 'ana-phone', 'ios')",
    )

    tour.step("A transaction commits, so its push goes out.")
    tour.run("BEGIN", shipped, "COMMIT")
    tour.expect_pushes(("ana-phone", "Order 1001 has shipped"))

    tour.step("A transaction rolls back, so its push does not.")
    tour.run("BEGIN", shipped.replace("1001", "1002"), "ROLLBACK")
    tour.expect_pushes()
    rows = tour.stack.one("SELECT count(*) FROM notify_outbox WHERE event_key = 'shipped:1002'")
    tour.expect(rows, 0, "no push, and no row")

    tour.step("A job runs twice. The event key makes the repeat harmless.")
    duplicate = tour.run(shipped)
    tour.expect_pushes()
    tour.expect(duplicate, None, "no push: the call returned NULL")

    tour.step("Offers are capped at one a day.")
    tour.run("SELECT notify_record('ana', 'offers', 'offer:tea', 'Tea is half price')")
    tour.expect_pushes(("ana-phone", "Tea is half price"))
    capped = tour.run("SELECT notify_record('ana', 'offers', 'offer:cake', 'So is cake')")
    tour.expect_pushes()
    tour.expect_skipped(capped, "RATE_LIMITED")

    tour.step("Ben has switched offers off.")
    unwanted = tour.run(
        "SELECT notify_register_device('ben', 'ben-phone', 'android')",
        "SELECT notify_set_preference('ben', 'offers', false)",
        "SELECT notify_record('ben', 'offers', 'offer:tea', 'Tea is half price')",
    )
    tour.expect_pushes()
    tour.expect_skipped(unwanted, "OPTED_OUT")

    tour.step("Ben uninstalls the app. FCM reports his token dead, and it is removed.")
    tour.stack.emulator.fail("ben-phone", "unregistered")
    tour.run("SELECT notify_record('ben', 'orders', 'shipped:1003', 'Order 1003 has shipped')")
    tour.expect_pushes()
    tokens = tour.stack.sql("SELECT token FROM notify_devices")
    tour.expect(tokens, [("ana-phone",)], "notify_devices now holds only ana-phone")

    tour.step("Every outcome is a row that you can query.")
    tour.show_table("SELECT user_id, event_key, status, reason FROM notify_outbox ORDER BY id")
    print()
    tour.show_table("SELECT * FROM notify_status")
    tour.expect(tour.stack.counts(), {"SENT": 2, "SKIPPED": 3})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    cli.add_broker_argument(parser)
    broker = parser.parse_args().broker
    print(f"Starting {cli.describe_parts(broker)}.")
    with cli.make_stack(broker, "demo") as stack:
        try:
            tell(Tour(stack))
        except (StackError, TimeoutError):
            for name, log in stack.logs().items():
                print(f"\n--- {name} ---\n{log[-3000:]}", file=sys.stderr)
            raise
    print("\nEverything is stopped and removed. `make dev` gives you this stack with a prompt.")
    return 0


if __name__ == "__main__":
    run_main(main)
