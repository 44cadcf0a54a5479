"""The Debian packages, installed as docs/install.md says, on a throwaway view of this machine."""

import shlex
import subprocess

import pytest

from stack import build, wait_until
from stack.emulator import Emulator
from stack.process import Process, scratch_folder

pytestmark = pytest.mark.needs("Debian's PostgreSQL, without a sanitizer")

UNIT = "/lib/systemd/system/notify-sender.service"
SETTINGS = "/etc/notify-sender/environment"

# Writes go to memory. The machine's own clusters and services, and the checkout, are covered.
ISOLATE = """
    set -e
    mount -t tmpfs layers "$1"
    for top in etc usr var; do
        mkdir "$1/$top" "$1/$top.work"
        mount -t overlay overlay -o "lowerdir=/$top,upperdir=$1/$top,workdir=$1/$top.work" /$top
    done
    mkdir -p /etc/postgresql
    for hidden in /run /etc/postgresql /var/lib/postgresql /var/log "$2"; do
        mount -t tmpfs -o mode=755 hidden "$hidden"
    done
    mount -t tmpfs hidden /dev/shm
    install -d -o postgres -g postgres /run/postgresql /var/log/postgresql
    echo isolated
    exec sleep infinity
"""


class Machine(Process):
    """Its processes end with it, and so do its changes to /etc, /usr and /var."""

    def __init__(self):
        folder = scratch_folder("machine")
        super().__init__("machine", folder / "log")
        (folder / "layers").mkdir()
        unshare = ["unshare", "--mount", "--ipc", "--pid", "--kill-child", "--mount-proc"]
        self.spawn([*unshare, "sh", "-c", ISOLATE, "sh", folder / "layers", build.ROOT])
        self.wait_for_log("isolated")

    def command(self, script):
        namespaces = f"/proc/{self.pid}/ns"
        enter = [f"--mount={namespaces}/mnt", f"--ipc={namespaces}/ipc"]
        enter.append(f"--pid={namespaces}/pid_for_children")
        environment = ["env", "-i", "PATH=/usr/sbin:/usr/bin", "LANG=C.UTF-8"]
        return ["nsenter", *enter, *environment, "sh", "-ec", script]

    def run(self, script):
        done = subprocess.run(self.command(script), capture_output=True, text=True, timeout=120)
        assert done.returncode == 0, f"{script}\n{done.stdout}{done.stderr}"
        return done.stdout.strip()

    def sql(self, query):
        return self.run(f"runuser -u postgres -- psql -XAtc {shlex.quote(query)}")


@pytest.fixture(scope="module")
def packages():
    """{name: file}"""
    folder = scratch_folder("packages")
    subprocess.run([build.ROOT / "packaging/build.sh", build.folder(), folder], check=True)
    return {file.name.split("_")[0]: file for file in folder.iterdir() if "dbgsym" not in file.name}


@pytest.fixture
def machine(packages):
    machine = Machine()
    try:
        machine.run(f"dpkg --install {shlex.join(map(str, packages.values()))}")
        yield machine
    finally:
        machine.kill()


def test_each_package_depends_on_what_it_loads_and_on_no_build_tool(packages):
    def depends(name):
        field = subprocess.check_output(["dpkg-deb", "-f", packages[name], "Depends"], text=True)
        return {entry.split()[0] for entry in field.split(",")}

    server = f"postgresql-{build.major()}"
    extension, programs = depends(f"{server}-notify-ext"), depends("notify-ext-programs")
    assert {server, "librdkafka1"} <= extension
    assert {"libpq5", "librdkafka1", "ca-certificates"} <= programs
    others = {n for n in extension | programs if not n.startswith("lib") or n.endswith("-dev")}
    assert others == {server, "adduser", "ca-certificates"}


@pytest.mark.needs("root's right to mount")
def test_the_installed_packages_deliver_a_push(machine):
    assert machine.run(f"ls -A {shlex.quote(str(build.ROOT))}") == ""
    for program in (build.folder() / "bin").glob("notify-*"):
        assert build.option("CMAKE_PROJECT_VERSION") in machine.run(f"{program.name} --version")
    machine.run(
        f"pg_createcluster {build.major()} main --start --port 5432 -o listen_addresses="
        " -o shared_preload_libraries=notify_ext -o notify_ext.enabled=on -- --no-sync"
    )
    machine.sql("CREATE EXTENSION notify_ext")
    machine.sql('CREATE ROLE "notify-sender" LOGIN IN ROLE notify_sender')
    machine.sql("SELECT notify_define_category('orders', daily_cap => NULL)")
    machine.sql("SELECT notify_register_device(1, 'phone', 'android')")
    machine.sql("SELECT notify_record(1, 'orders', 'shipped:1', 'From a package')")

    with Emulator(build.folder() / "bin", scratch_folder("emulator")) as emulator:
        machine.run(f"""
            install -m 644 {emulator.credentials} /etc/notify-sender/key.json
            install -m 644 {emulator.ca_file} /etc/notify-sender/ca.pem
            echo NOTIFY_CA_FILE=/etc/notify-sender/ca.pem >>{SETTINGS}
            echo NOTIFY_FCM_URL={emulator.url} >>{SETTINGS}
            echo NOTIFY_LISTEN=off >>{SETTINGS}
            runuser -u nobody -- test ! -r /etc/notify-sender/key.json""")
        # No systemd runs here, so the unit's user, settings and command are applied by hand.
        unit = dict(line.partition("=")[::2] for line in machine.run(f"cat {UNIT}").splitlines())
        start = f"set -a; . {unit['EnvironmentFile']}; exec {unit['ExecStart']}"
        sender = Process("notify-sender", scratch_folder("sender") / "log")
        sender.spawn(machine.command(f"runuser -u {unit['User']} -- sh -c '{start}'"))
        try:
            sender.wait_for(emulator.pushes, "a push")
            wait_until(lambda: machine.sql("SELECT status FROM notify_outbox") == "SENT", "SENT")
        finally:
            machine.kill()
            sender.kill()
        assert [(p.token, p.title) for p in emulator.pushes()] == [("phone", "From a package")]


@pytest.mark.needs("root's right to mount")
def test_the_service_is_confined_and_off_and_a_purge_removes_it(machine, packages):
    assert machine.run(f"systemd-analyze verify --man=no {UNIT} 2>&1") == ""
    machine.run(f"systemd-analyze security --offline=true --threshold=15 {UNIT}")
    assert machine.run("systemctl is-enabled notify-sender || true") == "disabled"

    machine.run(f"echo NOTIFY_MAX_RATE=5 >>{SETTINGS}")
    machine.run(f"dpkg --install {packages['notify-ext-programs']}")
    assert machine.run(f"tail -n 1 {SETTINGS}") == "NOTIFY_MAX_RATE=5"

    machine.run(f"dpkg --purge {' '.join(packages)}")
    places = "/etc /usr/bin /usr/lib/systemd /usr/lib/postgresql /usr/share/postgresql"
    assert machine.run(f"find {places} -name 'notify[-_]ext*' -o -name 'notify-sender*'") == ""
