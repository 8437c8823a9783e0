"""Configures small projects that call delcheck_add_tests, and runs their ctest.

The arguments are the delcheck program, and the plugin made from unruly_plugin.cc.
"""

import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

DELCHECK, UNRULY = sys.argv.pop(1), sys.argv.pop(1)
PREAMBLE = f"""
cmake_minimum_required(VERSION 3.22)
project(user LANGUAGES NONE)
enable_testing()
add_executable(delcheck::delcheck IMPORTED)
set_target_properties(delcheck::delcheck PROPERTIES IMPORTED_LOCATION "{DELCHECK}")
add_library(neg MODULE IMPORTED)
set_target_properties(neg PROPERTIES IMPORTED_LOCATION "{UNRULY}")
include("{Path(__file__).resolve().parents[2]}/cmake/DelcheckTests.cmake")
"""
OUTCOMES = {"run": "passed", "fail": "failed", "notrun": "skipped"}


def values(test: dict[str, Any], flag: str) -> list[str]:
    command = test["command"]
    return [command[i + 1] for i, word in enumerate(command) if word == flag]


def property_of(test: dict[str, Any], name: str) -> Any:
    return {each["name"]: each["value"] for each in test["properties"]}.get(name)


class AddTestsTest(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory(prefix="a user's ")
        self.folder = Path(self.enterContext(scratch)).resolve()

    def call(self, *command: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, check=False)

    def configure(self, lines: str) -> str:
        """CMake's complaints, on one line."""
        (self.folder / "CMakeLists.txt").write_text(PREAMBLE + lines)
        return " ".join(self.call("cmake", "-G", "Ninja", "-B", "build").stderr.split())

    def list_tests(self, lines: str) -> dict[str, dict[str, Any]]:
        self.assertEqual(self.configure(lines), "")
        listing = self.call("ctest", "--test-dir", "build", "--show-only=json-v1").stdout
        return {test["name"]: test for test in json.loads(listing)["tests"]}

    def run_tests(self, lines: str) -> dict[str, str]:
        self.assertEqual(self.configure(lines), "")
        self.call("ctest", "--test-dir", "build", "-j2", "--output-junit", "tests.xml")
        tests = ElementTree.parse(self.folder / "build/tests.xml").iter("testcase")
        return {test.attrib["name"]: OUTCOMES[test.attrib["status"]] for test in tests}

    def report(self, test: str) -> Any:
        return json.loads((self.folder / "build/delcheck-out" / test / "report.json").read_text())

    def test_passes_fails_and_skips(self) -> None:
        (self.folder / "known.txt").write_text("format 1\nnumeric.wrong-value numeric/NEG/* Big.\n")
        outcomes = self.run_tests("""
            set(neg LEVEL quick SUITES numeric ARGS --filter numeric/NEG/*)
            set(add LEVEL quick SUITES numeric ARGS --filter numeric/ADD/*)
            delcheck_add_tests(neg NAME right ${neg})
            delcheck_add_tests(neg NAME wrong OPTIONS does=miscompute ${neg})
            delcheck_add_tests(neg NAME known OPTIONS does=miscompute BASELINE known.txt ${neg})
            delcheck_add_tests(neg NAME stale BASELINE known.txt ${neg})
            delcheck_add_tests(neg NAME crashes OPTIONS does=crash ${neg})
            delcheck_add_tests(neg NAME declines ${add})
            delcheck_add_tests(neg NAME split SHARDS 2 ${add})
            delcheck_add_tests(neg NAME idle OPTIONS does=claim-nothing SHARDS 2 ${add})
            delcheck_add_tests(neg NAME demanded LEVEL quick SUITES numeric ARGS --op ADD)
            delcheck_add_tests(./libmissing.so ${neg})
        """)
        self.assertEqual(
            outcomes,
            {
                "right.numeric": "passed",
                "wrong.numeric": "failed",
                "known.numeric": "passed",
                "stale.numeric": "failed",
                "crashes.numeric": "failed",
                "declines.numeric": "failed",
                "split.numeric.1-of-2": "skipped",
                "split.numeric.2-of-2": "skipped",
                "split.numeric.merged": "failed",
                "idle.numeric.1-of-2": "failed",
                "idle.numeric.2-of-2": "failed",
                "idle.numeric.merged": "skipped",
                "demanded.numeric": "failed",
                "missing.numeric": "failed",
            },
        )
        self.assertEqual(self.report("wrong.numeric")["findings"][0]["rule"], "numeric.wrong-value")
        self.assertEqual(self.report("idle.numeric.1-of-2")["findings"][0]["rule"], "claim.nothing")

    def test_each_model_is_a_test_of_its_own(self) -> None:
        for op in ("NEG", "ADD"):
            self.call(DELCHECK, "export", "--level", "quick", "--filter", f"numeric/{op}/float32/*")
            min(self.folder.glob(f"delcheck-out/*{op}*")).rename(self.folder / op)
        outcomes = self.run_tests("""
            set(models LEVEL quick SUITES numeric MODELS NEG/model.tflite ADD/model.tflite
                       ARGS --filter numeric/NEG/*)
            delcheck_add_tests(neg NAME right ${models})
            delcheck_add_tests(neg NAME wrong OPTIONS does=miscompute ${models})
        """)
        self.assertEqual(outcomes["right.model.NEG.model"], "passed")
        self.assertEqual(outcomes["right.model.ADD.model"], "failed")
        self.assertEqual(self.report("right.model.ADD.model")["verdict"], "fail")
        self.assertEqual(outcomes["wrong.model.NEG.model"], "failed")
        self.assertEqual(list(self.report("right.model.NEG.model")["suites"]), ["model"])

    def test_an_empty_suite_is_skipped_only_beside_one_that_checks_something(self) -> None:
        outcomes = self.run_tests("""
            set(gather fake:simple OPTIONS ops=GATHER LEVEL quick ARGS --op GATHER)
            delcheck_add_tests(${gather} NAME alone SUITES pairwise)
            delcheck_add_tests(${gather} NAME both SUITES numeric pairwise)
            delcheck_add_tests(${gather} NAME split SUITES numeric pairwise SHARDS 2)
            delcheck_add_pair_tests(alone neg LEVEL quick)
        """)
        expected = {
            "alone.pairwise": "failed",
            "alone.with.neg": "failed",
            "both.numeric": "passed",
            "both.pairwise": "skipped",
            "split.numeric.merged": "passed",
            "split.pairwise.merged": "skipped",
        }
        self.assertEqual({name: outcomes[name] for name in expected}, expected)

    def test_a_stale_line_that_spans_shards_fails_their_merge(self) -> None:
        (self.folder / "known.txt").write_text("format 1\nnumeric.wrong-value numeric/NEG/* Big.\n")
        outcomes = self.run_tests("""
            set(neg SUITES numeric SHARDS 2 BASELINE known.txt ARGS --filter numeric/NEG/*)
            delcheck_add_tests(neg NAME stale ${neg})
            delcheck_add_tests(neg NAME known OPTIONS does=miscompute ${neg})
        """)
        self.assertEqual(outcomes.pop("stale.numeric.merged"), "failed")
        self.assertEqual(list(outcomes.values()), ["passed"] * 5)

    def test_a_pair_blames_the_delegate_that_is_wrong(self) -> None:
        outcomes = self.run_tests("""
            delcheck_add_tests(neg OPTIONS does=miscompute LEVEL quick SUITES numeric ARGS --op NEG)
            delcheck_add_pair_tests(fake:simple neg LEVEL quick)
        """)
        self.assertEqual(outcomes["fake_simple.with.neg"], "passed")
        self.assertEqual(outcomes["neg.with.fake_simple"], "failed")

    def test_every_argument_reaches_the_command(self) -> None:
        tests = self.list_tests("""
            delcheck_add_tests(vendor/libnpu.so.1 OPTIONS "a=1;2" "b=x y" PRECISION fp16
                               ALLOW winograd BASELINE known.txt LEVEL deep SHARDS 2
                               EXCLUDE */int8/* */PAD/*
                               MODELS models/net.v2.tflite ARGS --timeout 5
                               RESOURCE_LOCK npu0 LABELS npu PROPERTIES TIMEOUT 7)
        """)
        self.assertEqual(len(tests), 7 * 3 + 1)
        test = tests["npu.fallback.2-of-2"]
        expected = {
            "run": [f"{self.folder}/vendor/libnpu.so.1"],
            "--option": ["a=1;2", "b=x y"],
            "--precision": ["fp16"],
            "--allow": ["winograd"],
            "--baseline": [f"{self.folder}/known.txt"],
            "--level": ["deep"],
            "--suite": ["fallback"],
            "--exclude": ["*/int8/*", "*/PAD/*"],
            "--shard": ["2/2"],
            "--timeout": ["5"],
            "--jobs": ["1"],
        }
        self.assertEqual({flag: values(test, flag) for flag in expected}, expected)
        self.assertEqual(property_of(test, "RESOURCE_LOCK"), ["npu0"])
        self.assertEqual(property_of(test, "LABELS"), ["delcheck", "npu"])
        self.assertEqual(property_of(test, "TIMEOUT"), 7)
        self.assertEqual(
            values(tests["npu.model.net.v2"], "--model"), [f"{self.folder}/models/net.v2.tflite"]
        )
        self.assertEqual(len({values(each, "--out")[0] for each in tests.values()}), len(tests))

    def test_a_pair_takes_the_settings_of_both(self) -> None:
        tests = self.list_tests("""
            delcheck_add_tests(./libnpu.so OPTIONS core=1 EXCLUDE */int8/* RESOURCE_LOCK npu0)
            delcheck_add_tests(./libgpu.so OPTIONS api=cl PRECISION fp16 RESOURCE_LOCK gpu0)
            delcheck_add_pair_tests(npu gpu neg)
        """)
        self.assertEqual(sum(".with." in name for name in tests), 6)
        test = tests["npu.with.gpu"]
        self.assertEqual(values(test, "--with"), [f"{self.folder}/libgpu.so"])
        self.assertEqual(values(test, "--option"), ["core=1"])
        self.assertEqual(values(test, "--exclude"), ["*/int8/*"])
        self.assertIn("--with-option=api=cl", test["command"])
        self.assertEqual(values(test, "--precision"), ["fp16"])
        self.assertEqual(property_of(test, "RESOURCE_LOCK"), ["gpu0", "npu0"])
        self.assertEqual(values(tests["npu.with.neg"], "--precision"), [])

    def test_the_emulator_starts_the_program_and_its_worker(self) -> None:
        (self.folder / "emulator.sh").write_text('echo "$2" >>"$0.log"; exec "$@"\n')
        outcomes = self.run_tests("""
            set(CMAKE_CROSSCOMPILING ON)
            set(CMAKE_CROSSCOMPILING_EMULATOR sh ${CMAKE_SOURCE_DIR}/emulator.sh)
            delcheck_add_tests(neg LEVEL quick SUITES numeric ARGS --op NEG)
        """)
        self.assertEqual(outcomes, {"neg.numeric": "passed"})
        started = (self.folder / "emulator.sh.log").read_text().split()
        self.assertEqual(started, ["run", "--delcheck-worker"])

    def test_mistakes_are_named_when_configuring(self) -> None:
        for lines, cause in {
            "delcheck_add_tests(ngg)": "'ngg' is neither a target nor a library's path",
            "delcheck_add_tests(neg LEVLE quick)": "unknown argument: LEVLE",
            "delcheck_add_tests(neg LEVEL fast)": "LEVEL takes quick, standard, deep",
            "delcheck_add_tests(neg SUITES numerics)": "not 'numerics'",
            "delcheck_add_tests(neg SHARDS 0)": "SHARDS takes a number from 1",
            "delcheck_add_tests(delcheck::delcheck)": "must be a MODULE or SHARED library",
            "delcheck_add_pair_tests(neg)": "name at least two delegates",
            "delcheck_add_pair_tests(neg neg)": "name at least two delegates",
            "delcheck_add_tests(neg MODELS ${none})": "MODELS names no file",
            "delcheck_add_tests(neg BASELINE ${none})": "BASELINE names no file",
        }.items():
            with self.subTest(lines):
                self.assertIn(cause, self.configure(lines))


if __name__ == "__main__":
    unittest.main()
