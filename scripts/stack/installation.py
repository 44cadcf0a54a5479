"""A private copy of PostgreSQL with the staged extension laid over it.

The server finds its files relative to its own program, so a copy of that program in a tree of
links loads our build without root, and without reading the checkout.
"""

import functools
import os
import pwd
import shutil
import subprocess
from pathlib import Path

from . import build
from .process import clean_environment, scratch_folder
from .waiting import StackError

SUPERUSER = "postgres"


def _server_account() -> pwd.struct_passwd | None:
    """PostgreSQL refuses to run as root."""
    return pwd.getpwnam("nobody") if os.geteuid() == 0 else None


def setpriv_flags() -> list[str]:
    account = _server_account()
    if account is None:
        return []
    return [f"--reuid={account.pw_uid}", f"--regid={account.pw_gid}", "--clear-groups"]


def give_to_server(path: Path) -> Path:
    if account := _server_account():
        os.chown(path, account.pw_uid, account.pw_gid)
    return path


def _private(root: Path, flag: str) -> Path:
    return root / build.pg_config(flag).lstrip("/")


@functools.cache
def _root(built: Path) -> Path:
    root = scratch_folder("installation")
    shutil.copytree(build.existing(built / "stage"), root, dirs_exist_ok=True)
    bindir, pkglibdir, sharedir = (
        Path(build.pg_config(flag)) for flag in ("bindir", "pkglibdir", "sharedir")
    )
    if not (bindir / "postgres").exists():
        raise StackError(f"there is no PostgreSQL server in {bindir}")
    _private(root, "bindir").mkdir(parents=True, exist_ok=True)
    for name in ("postgres", "initdb", "pg_ctl"):
        shutil.copy(bindir / name, _private(root, "bindir"))
    for source in (bindir, pkglibdir, sharedir / "extension", sharedir):
        target = root / source.relative_to("/")
        target.mkdir(parents=True, exist_ok=True)
        for entry in source.iterdir():
            # An installed notify_ext must not stand in for a file that the build lacks.
            if not entry.name.startswith("notify_ext") and not (target / entry.name).exists():
                (target / entry.name).symlink_to(entry)
    subprocess.run(["chmod", "-R", "a+rX", root], check=True)
    return root


def path(flag: str) -> Path:
    """The private counterpart of a pg_config folder: bindir, pkglibdir or sharedir."""
    return _private(_root(build.folder()), flag)


def search_paths() -> dict[str, Path]:
    """Settings that name the private folders. A copy of conda-forge's server needs them."""
    if build.major() < 18:
        return {}
    return {"dynamic_library_path": path("pkglibdir"), "extension_control_path": path("sharedir")}


def has_extension(name: str) -> bool:
    return (path("sharedir") / "extension" / f"{name}.control").exists()


def run_as_server(program: str, *arguments: str | Path, cwd: str | Path = "/") -> str:
    """Runs a PostgreSQL program as the user who owns the data folders."""
    done = subprocess.run(
        ["setpriv", *setpriv_flags(), path("bindir") / program, *arguments],
        cwd=cwd,
        env=clean_environment(),
        capture_output=True,
        text=True,
    )
    if done.returncode != 0:
        raise StackError(f"{program} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def empty_cluster() -> Path:
    """A data folder to copy, which is much quicker than initdb."""
    return _empty_cluster(build.folder())


@functools.cache
def _empty_cluster(_built: Path) -> Path:
    data = give_to_server(scratch_folder("initdb"))
    options = ["--auth=trust", "--encoding=UTF8", "--locale=C.UTF-8", "--no-sync"]
    run_as_server("initdb", "--pgdata", data, "--username", SUPERUSER, *options)
    return data
