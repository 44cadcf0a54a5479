"""Runs each fuzz target for a while. What it learns and what it finds stay in the build folder."""

import argparse
import re
import subprocess
from pathlib import Path

from stack import build
from stack.process import run_main

from .seeds import SEEDS

HERE = Path(__file__).parent


def fuzz(target: str, seconds: int) -> bool:
    corpus = build.folder() / "corpus" / target
    corpus.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(SEEDS[target]):
        (corpus / f"seed-{number}").write_bytes(seed if isinstance(seed, bytes) else seed.encode())
    flags = [f"-max_total_time={seconds}", "-timeout=20", f"-artifact_prefix={corpus}-"]
    command = [build.program(f"fuzz_{target}"), *flags, corpus]
    done = subprocess.run(command, stderr=subprocess.PIPE, errors="replace")
    if done.returncode != 0:
        print(re.sub(r"(?m)^(#\d+\t|\tNEW_FUNC|INFO: ).*\n", "", done.stderr)[-6000:])
        print(f"{target}: FAILED. To see it again, pass the file named above to {command[0]}")
        return False
    runs = int(re.findall(r"^Done (\d+) runs", done.stderr, re.MULTILINE)[-1])
    print(f"{target}: ok, {runs:,} inputs")
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=30, help="for each target")
    parser.add_argument("-k", default="", help="only the targets with this in their name")
    arguments = parser.parse_args()
    targets = [path.stem for path in sorted(HERE.glob("*.cpp"))]
    chosen = [target for target in targets if arguments.k in target]
    if not chosen or arguments.seconds < 1:
        parser.error(f"give at least one second, and one of {', '.join(targets)}")
    return 0 if all([fuzz(target, arguments.seconds) for target in chosen]) else 1


if __name__ == "__main__":
    run_main(main)
