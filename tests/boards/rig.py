"""Boards on this machine: a real sshd or adbd on loopback, behind a link that can fail."""

import contextlib
import ctypes
import errno
import getpass
import os
import platform
import queue
import shlex
import shutil
import socket
import struct
import subprocess
import threading
import time
from collections.abc import Callable
from pathlib import Path

LOOPBACK = "127.0.0.1"
SSHD = shutil.which("sshd", path=os.environ["PATH"] + ":/usr/sbin")


def wait_until(condition: Callable[[], object], what: str) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(what)
        time.sleep(0.02)


def free_port() -> int:
    with socket.create_server((LOOPBACK, 0)) as listener:
        return int(listener.getsockname()[1])


def listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((LOOPBACK, port)) == 0


def write_script(path: Path, text: str) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


class Link:
    """A TCP proxy to a port on loopback. What it is told holds from then on."""

    def __init__(self, target: int, round_trip: float = 0) -> None:
        self.target = target
        self.round_trip = round_trip
        self.cut_at: list[int] = []  # Values of `sent` at which every connection is cut.
        self.is_down = False  # It accepts nothing.
        self.stays_down = False  # After the next cut.
        self.sent = 0  # Bytes, towards the board.
        self.cuts = 0
        self._ends: list[socket.socket] = []
        self._listener = socket.create_server((LOOPBACK, 0))
        self.port: int = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self) -> None:
        self.cuts += 1
        self.is_down = self.stays_down
        ends, self._ends = self._ends, []
        for end in ends:
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)
            end.close()

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()
        self.cut()

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                if self.is_down:
                    near.close()
                    continue
                far = socket.create_connection((LOOPBACK, self.target))
                for end in (near, far):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._ends += [near, far]  # From here on, a cut may close them.
                for source, sink in ((near, far), (far, near)):
                    wire: queue.SimpleQueue[tuple[float, bytes]] = queue.SimpleQueue()
                    reading = (source, wire, sink is far)
                    threading.Thread(target=self._read, args=reading, daemon=True).start()
                    threading.Thread(target=self._write, args=(wire, sink), daemon=True).start()

    def _read(
        self, source: socket.socket, wire: queue.SimpleQueue[tuple[float, bytes]], counts: bool
    ) -> None:
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 18):
                self.sent += len(data) if counts else 0
                if counts and self.cut_at and self.sent >= self.cut_at[0]:
                    self.cut_at.pop(0)
                    self.cut()
                    break
                wire.put((time.monotonic() + self.round_trip / 2, data))
        wire.put((0, b""))

    @staticmethod
    def _write(wire: queue.SimpleQueue[tuple[float, bytes]], sink: socket.socket) -> None:
        with contextlib.suppress(OSError):
            for due, data in iter(wire.get, (0, b"")):
                if (early := due - time.monotonic()) > 0:
                    time.sleep(early)
                sink.sendall(data)
            sink.shutdown(socket.SHUT_WR)


class Board:
    """Its folders are in `home`. Clients need `environment`."""

    url: str
    server: subprocess.Popen[bytes]

    def __init__(self, folder: Path, round_trip: float) -> None:
        self.folder = folder
        self.home = folder / "the board's $HOME"
        (self.home / "tmp").mkdir(parents=True)
        self.store = self.home / "delcheck-board"
        self.port = free_port()
        self.link = Link(self.port, round_trip)
        self.variables = {"DELCHECK_BOARD_DIR": str(self.home), "TMPDIR": str(self.home / "tmp")}
        self.environment = dict(os.environ, PATH=f"{folder.parent / 'bin'}:{os.environ['PATH']}")

    def processes(self) -> list[int]:
        """Those that delcheck has started there."""
        found = []
        for environ in Path("/proc").glob("[0-9]*/environ"):
            with contextlib.suppress(OSError):
                entries = environ.read_bytes()
                if b"DELCHECK_RELAY=" in entries and bytes(self.home) in entries:
                    found.append(int(environ.parent.name))
        return found

    def close(self) -> None:
        self.link.close()
        self.server.terminate()
        self.server.wait()


class SshBoard(Board):
    """Those whose folders lie side by side share an `ssh`, which knows them by those names."""

    def __init__(
        self, folder: Path, round_trip: float = 0, variables: dict[str, str] | None = None
    ) -> None:
        super().__init__(folder, round_trip)
        assert SSHD is not None
        for key in ("host", "user"):
            subprocess.run(["ssh-keygen", "-qN", "", "-ted25519", "-f", folder / key], check=True)
        self.variables |= variables or {}
        # A delegate's files then land in the board's folder, and a login script is heard too.
        login = 'cd "$DELCHECK_BOARD_DIR" && printf Welcome && exec $SSH_ORIGINAL_COMMAND'
        settings = " ".join(f'"{name}={value}"' for name, value in self.variables.items())
        (folder / "sshd_config").write_text(
            f"ListenAddress {LOOPBACK}:{self.port}\nHostKey {folder}/host\nPidFile none\n"
            f"AuthorizedKeysFile {folder}/user.pub\nStrictModes no\n"
            "AuthenticationMethods publickey\n"
            f'PermitUserRC no\nSetEnv {settings} "HOME={self.home}"\nForceCommand {login}\n'
        )
        if os.getuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        self.server = subprocess.Popen([SSHD, "-Df", folder / "sshd_config", "-E", folder / "log"])
        wait_until(lambda: listens(self.port), "sshd does not listen")

        (folder / "known").write_text(f"{folder.name} {(folder / 'host.pub').read_text()}")
        with (folder.parent / "ssh_config").open("a") as config:
            config.write(
                f"Host {folder.name}\nHostName {LOOPBACK}\nHostKeyAlias {folder.name}\n"
                f"IdentityFile {folder}/user\nIdentitiesOnly yes\nIdentityAgent none\n"
                f"UserKnownHostsFile {folder}/known\n"
            )
        ssh = shlex.join([str(shutil.which("ssh")), "-F", str(folder.parent / "ssh_config")])
        write_script(folder.parent / "bin/ssh", f'exec {ssh} "$@"')
        self.url = f"ssh://{getpass.getuser()}@{folder.name}:{self.link.port}"


def forbid_vsock() -> None:
    """adbd would also listen there, outside of any network namespace."""
    socket_call = {"x86_64": 41, "aarch64": 198}[platform.machine()]
    load, jump_if, give = 0x20, 0x15, 0x06
    steps = [
        (load, 0, 0, 0),
        (jump_if, 0, 3, socket_call),
        (load, 0, 0, 16),
        (jump_if, 0, 1, socket.AF_VSOCK),
        (give, 0, 0, 0x50000 | errno.EAFNOSUPPORT),
        (give, 0, 0, 0x7FFF0000),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    no_new_privileges, set_seccomp, with_filter = 38, 22, 2
    prctl = ctypes.CDLL(None).prctl
    if prctl(no_new_privileges, 1, 0, 0, 0) or prctl(set_seccomp, with_filter, program, 0, 0):
        raise OSError("no seccomp filter")


class AdbBoard(Board):
    """adbd lets anyone in, on every interface, so it runs only where loopback is the one there is.

    `packages` is a folder into which Debian's adb and adbd have been unpacked.
    """

    def __init__(self, folder: Path, packages: Path, round_trip: float = 0) -> None:
        super().__init__(folder, round_trip)
        assert [name for _, name in socket.if_nameindex()] == ["lo"]
        tools = packages / "usr/lib/android-sdk/platform-tools"
        libraries = [*packages.glob("usr/lib/*-gnu/android"), *packages.glob("usr/lib/*-gnu")]
        base = {
            "LD_LIBRARY_PATH": ":".join(map(str, libraries)),
            "HOME": str(folder),
            "TMPDIR": str(folder),
            "ADB_MDNS": "0",
            "ADB_USB": "0",
        }
        self.server = subprocess.Popen(
            [tools / "adbd"],
            env=base | self.variables | {"ADBD_PORT": str(self.port), "PATH": os.defpath},
            cwd=self.home,
            preexec_fn=forbid_vsock,
            stderr=subprocess.DEVNULL,
        )
        wait_until(lambda: listens(self.port), "adbd does not listen")
        self.adb = folder.parent / "bin/adb"
        settings = [f"{name}={value}" for name, value in base.items()]
        command = ["env", *settings, str(tools / "adb"), "-L", f"tcp:{free_port()}"]
        write_script(self.adb, f'exec {shlex.join(command)} "$@"')
        self.url = f"adb://{LOOPBACK}:{self.link.port}"

    def close(self) -> None:
        subprocess.run([self.adb, "kill-server"], check=False, capture_output=True)
        super().close()
