"""--device, over a real sshd or adbd.

    boards_test.py BUILD ssh|adb|emulated [TEST...]

`adb` needs DELCHECK_ADB_PACKAGES, and `emulated` what scripts/cross_build.sh --test has built.
"""

import fcntl
import hashlib
import json
import os
import shlex
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path
from typing import Any

from rig import SSHD, AdbBoard, Board, SshBoard, wait_until, write_script

SKIPPED = 77
BUILD = Path(sys.argv[1]).resolve()
PROGRAM = str(BUILD / "bin/delcheck")
UNRULY = str(BUILD / "lib/delcheck/libdelcheck_unruly.so")
NEG = ["--filter", "numeric/NEG/float32/*"]
QUICK = ["--level", "quick"]
# The one case on which some of the unruly delegate's habits show.
SCALAR = "numeric/NEG/float32/in=scalar"

WRONG = ["fake:simple", "--option", "fault=ignores-activation", "--op", "CONV_2D", *QUICK]
CRASHING = ["fake:simple", "--option", "fault=aborts-on-scalar", "--filter", "numeric/POW/*"]
HANGING = ["fake:simple", "--option", "fault=hangs-on-scalar", "--filter", "numeric/FLOOR/*"]

Report = dict[str, Any]


def unruly(does: str, library: str = UNRULY) -> list[str]:
    return [library, "--option", f"does={does}", *NEG]


def is_paused(pid: int) -> bool:
    """Whether it waits for a signal, as the unruly delegate does when it hangs."""
    pause = "34" if os.uname().machine == "x86_64" else "73"
    try:
        return Path(f"/proc/{pid}/syscall").read_text().split()[:1] == [pause]
    except OSError:
        return False


def outcome(report: Report) -> Report:
    """What must not depend on where the worker ran."""
    keys = ("rule", "severity", "operator", "cases", "message", "confirmation")
    return {
        "verdict": report["verdict"],
        "counts": {**report["summary"], "seconds": None},
        "operators": report["operators"],
        "findings": [{key: each.get(key) for key in keys} for each in report["findings"]],
    }


class BoardTest(unittest.TestCase):
    maxDiff = None

    def new_board(self, name: str) -> Board:
        return SshBoard(self.folder / name)

    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        self.board = self.add_board("first")

    def add_board(self, name: str) -> Board:
        board = self.new_board(name)
        self.addCleanup(board.close)
        self.addCleanup(wait_until, lambda: not board.processes(), "something still runs there")
        return board

    def start(self, *arguments: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [PROGRAM, *arguments],
            cwd=self.folder,
            env=self.board.environment,
            text=True,
            errors="replace",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )

    def finish(self, run: subprocess.Popen[str], status: int) -> str:
        output = run.communicate()[0]
        self.assertEqual(run.returncode, status, output)
        return output

    def report(self) -> Report:
        report: Report = json.loads((self.folder / "delcheck-out/report.json").read_text())
        return report

    def here(self, status: int, *arguments: str) -> Report:
        self.finish(self.start("run", *arguments, "--jobs", "1"), status)
        return self.report()

    def start_there(self, *arguments: str) -> subprocess.Popen[str]:
        return self.start("run", *arguments, "--device", self.board.url)

    def there(self, status: int, *arguments: str) -> Report:
        self.finish(self.start_there(*arguments), status)
        return self.report()

    def assert_as_here(self, status: int, *arguments: str) -> Report:
        """Also if the connection is cut, twice. Returns the last report."""
        expected = outcome(self.here(status, *arguments))
        link = self.board.link
        self.there(0, "fake:simple", "--filter", SCALAR)
        one_case = link.sent
        self.there(0, "fake:simple", "--filter", SCALAR)
        start_up, before = link.sent - one_case, link.sent
        self.assertEqual(outcome(self.there(status, *arguments)), expected)

        cases = link.sent - before - start_up
        link.cut_at = [link.sent + start_up + cases // 8, link.sent + 2 * start_up + cases // 3]
        report = self.there(status, *arguments)
        self.assertEqual(link.cuts, 2)
        self.assertEqual(outcome(report), expected)
        self.assertIn("reconnection", report["notes"][-1])
        return report


class SameFindings(BoardTest):
    timeout = "2"

    def test_the_example_passes(self) -> None:
        self.assertGreater(self.assert_as_here(0, "example", *QUICK)["summary"]["passed"], 1000)

    def test_a_wrong_delegate(self) -> None:
        report = self.assert_as_here(1, *WRONG, "--suite", "numeric")
        self.assertEqual(report["findings"][0]["rule"], "numeric.wrong-value")

    def test_a_crash_comes_with_its_stack(self) -> None:
        (finding,) = self.assert_as_here(1, *CRASHING)["findings"]
        self.assertEqual(finding["rule"], "process.crash")
        self.assertRegex(finding["detail"], r"delcheck::.* \(libdelcheck_fake_simple\.so\+0x")

    def test_a_hang_comes_with_its_stack(self) -> None:
        (finding,) = self.assert_as_here(1, *HANGING, "--timeout", self.timeout)["findings"]
        self.assertEqual(finding["rule"], "process.hang")
        self.assertIn("libdelcheck_fake_simple.so+0x", finding["detail"])


class Files(BoardTest):
    def test_all_is_sent_once_into_a_private_folder_and_names_stay_text(self) -> None:
        name = "lib 'a\" $(touch ran) `touch ran`;\n-.so"
        shutil.copy(BUILD / "lib/delcheck/libdelcheck_fake_simple.so", self.folder / name)
        arguments = [name, "--filter", SCALAR, "--option", "cache_dir={tmp}"]
        contents = self.there(0, *arguments)["contents"]
        first = self.board.link.sent
        self.there(0, *arguments)
        self.assertLess(self.board.link.sent - first, 50_000)
        self.assertEqual(contents, self.here(0, *arguments)["contents"])
        self.assertEqual(self.board.store.stat().st_mode & 0o777, 0o700)
        self.assertEqual(list(self.folder.rglob("ran")), [])
        self.assertEqual(list(self.board.home.glob("*/delcheck-*")), [])

        # As after a power cut.
        for pattern in ("files/*/*/*", "workers/*/bin/delcheck"):
            (copy,) = self.board.store.glob(pattern)
            copy.write_bytes(b"")
        self.there(0, *arguments)

    def test_a_cut_while_the_worker_is_sent_leaves_no_half_of_it(self) -> None:
        self.board.link.cut_at = [1_000_000]
        self.there(0, *unruly("nothing"))
        self.assertEqual(self.board.link.cuts, 1)


class OverSsh(BoardTest):
    def test_digests_are_of_the_files_on_the_board(self) -> None:
        shutil.copy(UNRULY, self.board.home / "on.so")
        (self.board.home / "firmware").write_text("there")
        (self.folder / "firmware").write_text("here")
        driver = self.board.home / "driver.so"
        shutil.copy(BUILD / "lib/delcheck/libdelcheck_empty.so", driver)
        arguments = [*unruly("nothing", "device:on.so"), "--option", "file=firmware"]
        arguments += ["--option", "driver=./driver", "--resume"]
        report = self.there(0, *arguments)
        contents, provenance = report["contents"], report["provenance"]
        expected = hashlib.sha256(Path(UNRULY).read_bytes()).hexdigest()
        self.assertEqual(provenance["sha256"][provenance["delegate_file"]], expected)
        names = ["device:./driver.so", f"device:{self.board.home}/on.so", "device:firmware"]
        self.assertEqual(sorted(contents), names)

        (self.folder / "firmware").write_text("changed")
        self.assertNotIn("ran again", str(self.there(0, *arguments)["notes"]))
        driver.write_bytes(driver.read_bytes() + b"\0")
        self.assertIn("driver.so has changed", str(self.there(0, *arguments)["notes"]))

    def test_a_large_model_is_sent_once(self) -> None:
        case = "sizes/FULLY_CONNECTED/float32/*"
        self.finish(self.start("export", "fake:simple", "--filter", case, "--out", "cases"), 0)
        model = max(self.folder.glob("cases/*/model.tflite"), key=lambda each: each.stat().st_size)
        size = 40 << 20
        os.truncate(model, size)
        arguments = ["model", str(model), "fake:simple", "--device", self.board.url]
        self.finish(self.start(*arguments), 0)
        (copy,) = self.board.store.glob("files/model.tflite/*/*")
        self.assertEqual(copy.stat().st_size, size)
        first = self.board.link.sent
        self.finish(self.start(*arguments, "--option", "fault=drops-last-term"), 1)
        self.assertLess(self.board.link.sent - first, size)

    def test_a_bench_names_the_board(self) -> None:
        arguments = ["bench", "example", "--filter", "bench/ADD/float32/*", "--rounds", "3"]
        self.finish(self.start(*arguments, "--device", self.board.url), 0)
        bench = json.loads((self.folder / "delcheck-out/bench.json").read_text())
        self.assertEqual(len(bench["workloads"][0]["delegate"]["rounds"]), 3)
        self.assertEqual(len(bench["provenance"]["machines"]), 1)

    def test_a_library_brings_those_beside_it(self) -> None:
        (self.folder / "lib").mkdir()
        (self.folder / "plugins").mkdir()
        shutil.copy(UNRULY, self.folder / "lib/libinner.so")
        link = "c++ -shared -o plugins/outer.so -Llib -Wl,--no-as-needed,-rpath,$ORIGIN/../lib"
        subprocess.run([*link.split(), "-linner"], cwd=self.folder, check=True)
        contents = self.there(0, *unruly("nothing", "plugins/outer.so"))["contents"]
        self.assertIn(str(self.folder / "lib/libinner.so"), contents)

    def test_a_worker_needs_none_of_the_boards_libraries(self) -> None:
        """With an emulator named, the launcher takes the C library that was sent along."""
        board = SshBoard(self.folder / "bare", variables={"DELCHECK_EMULATOR": "env"})
        self.addCleanup(board.close)
        self.finish(self.start("run", "example", "--op", "ADD", *QUICK, "--device", board.url), 0)

    def test_a_compiler_runs_here(self) -> None:
        arguments = [*unruly("nothing"), "--compile", "sh -c 'touch ran; cp $0 $1' {in} {out}"]
        self.assertGreater(self.there(0, *arguments, *QUICK)["summary"]["passed"], 0)
        self.assertTrue((self.folder / "ran").exists())

    def test_a_partner_is_sent_too(self) -> None:
        shutil.copy(UNRULY, self.folder / "partner.so")
        arguments = [
            "fake:simple",
            "--with",
            "partner.so",
            "--filter",
            "pairwise/*partner*",
            *QUICK,
        ]
        expected = outcome(self.here(0, *arguments))
        self.assertEqual(outcome(self.there(0, *arguments)), expected)

    def test_the_replay_command_runs_there(self) -> None:
        replay = self.there(1, *unruly("miscompute"))["findings"][0]["replay"]
        before = self.board.link.sent
        self.finish(self.start(*shlex.split(replay)[1:]), 1)
        self.assertGreater(self.board.link.sent, before)

    def test_a_case_that_takes_the_board_down_is_blamed_and_no_other(self) -> None:
        for jobs in ("1", "2"):
            report = self.there(1, *unruly("cut-power"), "--filter", "numeric/A*", "--jobs", jobs)
            (finding,) = report["findings"]
            self.assertEqual((finding["rule"], finding["cases"]), ("process.crash", [SCALAR]))
            self.assertIn("the board went down", finding["message"])
            self.assertEqual(report["summary"]["not_run"], 0)

    def test_a_link_that_fails_each_time_blames_nothing(self) -> None:
        run = self.start_there(UNRULY, "--option", "does=hang-once", "--filter", SCALAR)
        seen: set[int] = set()
        while run.poll() is None:
            time.sleep(0.05)
            # The worker of each connection ends up in pause().
            for pid in set(self.board.processes()) - seen:
                if is_paused(pid):
                    seen.add(pid)
                    self.board.link.cut()
        self.assertIn("was lost each time", self.finish(run, 2))
        self.assertEqual(self.report()["findings"], [])

    def test_a_wedged_device_is_reset_from_here(self) -> None:
        reset = f'sh -c \'echo "$0" >reset; rm "$1"\' {{device}} "{self.board.home}/is wedged"'
        report = self.there(1, *unruly("wedge"), "--reset", reset)
        self.assertEqual([each["cases"] for each in report["findings"]], [[SCALAR]])
        self.assertEqual(report["summary"]["not_run"], 0)
        self.assertEqual((self.folder / "reset").read_text().strip(), self.board.url)

    def cut_for_good(self, board: Board) -> None:
        self.finish(self.start("run", *unruly("nothing"), "--device", board.url), 0)
        board.link.stays_down = True
        board.link.cut_at = [board.link.sent + 200_000]

    def test_a_board_that_stays_away_leaves_the_run_incomplete(self) -> None:
        self.cut_for_good(self.board)
        report = self.there(2, "example", *QUICK, "--reconnect", "0.5")
        self.assertEqual((report["verdict"], report["findings"]), ("incomplete", []))
        self.board.link.is_down = False
        self.assertEqual(self.there(0, "example", *QUICK, "--resume")["summary"]["not_run"], 0)

    def test_a_reset_brings_a_board_back(self) -> None:
        self.cut_for_good(self.board)
        wait = "sh -c 'touch reset; until [ -e back ]; do sleep 0.1; done'"
        run = self.start_there("example", *QUICK, "--reconnect", "0.5", "--reset", wait)
        wait_until((self.folder / "reset").exists, "no reset")
        self.board.link.is_down = False
        (self.folder / "back").touch()
        self.finish(run, 0)

    def test_boards_share_a_run_and_one_may_be_lost(self) -> None:
        second = self.add_board("second")
        expected = outcome(self.here(0, "example", *QUICK))
        for board in (self.board, second):
            self.finish(self.start("run", *unruly("nothing"), "--device", board.url), 0)
            board.link.sent = 0
        self.assertEqual(
            outcome(self.there(0, "example", *QUICK, "--device", second.url)), expected
        )
        self.assertGreater(min(self.board.link.sent, second.link.sent), 100_000)

        self.cut_for_good(self.board)
        report = self.there(0, "example", *QUICK, "--device", second.url, "--reconnect", "0.5")
        self.assertEqual(outcome(report), expected)
        self.assertIn("did not come back", str(report["notes"]))

    def test_nothing_is_left_running(self) -> None:
        self.there(0, *unruly("daemon"))
        for stop in (signal.SIGINT, signal.SIGKILL):
            run = self.start_there(*unruly("hang"))
            wait_until(lambda: any(map(is_paused, self.board.processes())), "no worker")
            run.send_signal(stop)
            run.communicate()
            wait_until(lambda: not self.board.processes(), "something still runs there")

    def test_what_cannot_work_is_refused(self) -> None:
        url = self.board.url
        self.board.link.is_down = True
        for cause, arguments in {
            "is not ssh://": ["example", "--device", "ssh://-oProxyCommand=true"],
            "is not ssh://[": ["example", "--device", "ssh://first;true"],
            "log in with a key": ["example", "--device", "ssh://me:hunter2@first"],
            "is not adb://": ["example", "--device", "adb://-a"],
            "a device is": ["example", "--device", "first"],
            "named twice": ["example", "--device", url, "--device", url],
            "on the shim": ["example", "--device", url, "--host", "litert"],
            "needs Python": ["litert:gpu", "--device", url],
            "needs --device": ["device:/lib.so"],
            "no file here": ["missing.so", "--device", url],
            "cross_build.sh": ["example", "--device", url, "--worker", "."],
            "cannot use ssh://": ["example", "--device", url],
        }.items():
            with self.subTest(cause):
                output = self.finish(self.start("run", *arguments), 2)
                self.assertIn(cause, output)
                self.assertNotIn("hunter2", output)
        self.board.link.is_down = False
        self.assertIn("cannot load", self.finish(self.start_there("device:missing.so"), 2))


class OverAdb(SameFindings, Files):
    def new_board(self, name: str) -> Board:
        return AdbBoard(self.folder / name, Path(os.environ["DELCHECK_ADB_PACKAGES"]))

    def test_the_only_device_needs_no_serial(self) -> None:
        self.there(0, *unruly("nothing"))
        self.finish(self.start("run", *unruly("nothing"), "--device", "adb://"), 0)


class Emulated(SameFindings):
    """The board says that it is an Arm, so that it gets the bundle."""

    timeout = "5"

    def new_board(self, name: str) -> Board:
        (self.folder / "arm").mkdir()
        write_script(self.folder / "arm/uname", "echo aarch64")
        variables = {"DELCHECK_EMULATOR": "qemu-aarch64", "PATH": f"{self.folder}/arm:{os.defpath}"}
        return SshBoard(self.folder / name, variables=variables)


def enter_own_network() -> bool:
    """Starts this program again where loopback is the only interface."""
    if "DELCHECK_OWN_NETWORK" not in os.environ:
        unshare = ["unshare", "--net", *(["--map-root-user"] if os.getuid() else [])]
        if subprocess.run([*unshare, "true"], check=False).returncode != 0:
            return False
        os.environ["DELCHECK_OWN_NETWORK"] = "1"
        os.execvp("unshare", [*unshare, sys.executable, "-B", *sys.argv])
    set_flags, up = 0x8914, 1
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_flags, struct.pack("16sH22x", b"lo", up))
    return True


def main() -> None:
    kind = sys.argv[2]
    if kind == "adb":
        can_run = bool(os.environ.get("DELCHECK_ADB_PACKAGES")) and enter_own_network()
    else:
        can_run = SSHD is not None
    if not can_run:
        print(f"skipped: there is no {kind} server to test with")
        sys.exit(SKIPPED)
    classes = {"ssh": "SameFindings Files OverSsh", "adb": "OverAdb", "emulated": "Emulated"}
    unittest.main(argv=[sys.argv[0], *(sys.argv[3:] or classes[kind].split())], verbosity=2)


if __name__ == "__main__":
    main()
