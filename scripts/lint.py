"""Runs the linters for `make lint`, which has already compiled with warnings as errors."""

import argparse
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from stack import Stack, build, installation
from stack.process import run_main

RUFF_VERSION = "0.17.8"

# A trigger function is checked once for each table that it serves.
PLPGSQL_CHECK = """
SELECT p.oid::regprocedure::text, r.lineno, r.level, r.message
FROM pg_proc p
JOIN pg_language l ON l.oid = p.prolang AND l.lanname = 'plpgsql'
LEFT JOIN pg_depend d ON (d.classid, d.objid, d.deptype) = ('pg_proc'::regclass, p.oid, 'e')
LEFT JOIN pg_extension e ON e.oid = d.refobjid
LEFT JOIN pg_trigger t ON t.tgfoid = p.oid
LEFT JOIN LATERAL plpgsql_check_function_tb(
    p.oid, coalesce(t.tgrelid, 0), oldtable => t.tgoldtable, newtable => t.tgnewtable,
    fatal_errors => false) r ON true
WHERE e.extname = 'notify_ext' OR p.pronamespace = to_regnamespace('fillmap')
"""


def succeeds(*command: str | Path) -> bool:
    return subprocess.run(command, cwd=build.ROOT).returncode == 0


def files(*patterns: str) -> list[str]:
    command = ["git", "ls-files", "--cached", "--others", "--exclude-standard", *patterns]
    names = subprocess.check_output(command, cwd=build.ROOT, text=True).splitlines()
    return [name for name in names if (build.ROOT / name).exists()]


def clang_format() -> bool:
    return succeeds("clang-format-19", "--dry-run", "--Werror", *files("*.cpp", "*.h"))


def ruff() -> bool:
    venv = build.ROOT / "build" / f"ruff-{RUFF_VERSION}"
    program = venv / "bin/ruff"
    if not program.exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", venv], check=True)
        subprocess.run([venv / "bin/pip", "install", "-q", f"ruff=={RUFF_VERSION}"], check=True)
    return succeeds(program, "check", "-q") & succeeds(program, "format", "-q", "--diff")


def shellcheck() -> bool:
    return succeeds("shellcheck", *files("*.sh", "*.postinst", "*.postrm", ".ci/run"))


def gofmt() -> bool:
    if not shutil.which("gofmt"):
        print("NOT RUN: gofmt is not installed; only the benchmark's River peer needs Go")
        return True
    done = subprocess.run(["gofmt", "-d", *files("*.go")], cwd=build.ROOT, stdout=subprocess.PIPE)
    print(done.stdout.decode(), end="")
    return done.returncode == 0 and not done.stdout


def plpgsql_check() -> bool:
    if not installation.has_extension("plpgsql_check"):
        print("NOT RUN: plpgsql_check is not installed for this PostgreSQL")
        return True
    with Stack(senders=0) as stack:
        stack.sql("CREATE EXTENSION plpgsql_check")
        if installation.has_extension("pg_cron"):
            example = build.ROOT / "examples/fillmap"
            scripts = ["-f", example / "setup.sql", "-f", example / "load.sql"]
            psql = [build.pg_program("psql"), "-Xq", "-o", os.devnull, *scripts]
            subprocess.run(psql, env=stack.postgres.client_environment(), check=True)
        else:
            print("NOT RUN: the FillMap example is not checked, as it needs pg_cron")
        rows = stack.sql(PLPGSQL_CHECK)
    findings = [row for row in rows if row[2] is not None]
    for function, line, level, message in findings:
        print(f"{function}, line {line}: {level}: {message}")
    print(f"checked {len({row[0] for row in rows})} PL/pgSQL functions")
    return bool(rows) and not findings


def clang_tidy() -> bool:
    command = ["run-clang-tidy-19", "-quiet", "-p", build.folder(), f"-j{os.cpu_count()}"]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if done.returncode != 0:
        for line in done.stdout.splitlines():
            if line and "clang-tidy-19 " not in line and not line.endswith(" generated."):
                print(line)
    return done.returncode == 0


LINTERS: dict[str, Callable[[], bool]] = {
    "clang-format": clang_format,
    "ruff": ruff,
    "shellcheck": shellcheck,
    "gofmt": gofmt,
    "plpgsql_check": plpgsql_check,
    "clang-tidy": clang_tidy,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("linters", nargs="*", help=f"any of {', '.join(LINTERS)}; all by default")
    chosen = parser.parse_args().linters or list(LINTERS)
    if unknown := set(chosen) - LINTERS.keys():
        parser.error(f"no linter named {', '.join(unknown)}; there are {', '.join(LINTERS)}")
    clean = True
    for name in chosen:
        passed = LINTERS[name]()
        print(f"{name}: {'ok' if passed else 'FAILED'}")
        clean &= passed
    return 0 if clean else 1


if __name__ == "__main__":
    run_main(main)
