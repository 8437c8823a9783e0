"""Runs linked_in_delegates.cc, whose program is the argument, as a user runs a test program."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

PROGRAM = sys.argv.pop(1)


def outcome(test: dict[str, Any]) -> str:
    if "failures" in test:
        return "failed"
    return "skipped" if test["result"] == "SKIPPED" else "passed"


class LinkedInTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.program = PROGRAM
        self.output = ""

    def run_tests(self, pattern: str, **environment: str) -> dict[str, str]:
        """The outcome of each test that ran, by "Delegate.part"."""
        self.output = subprocess.run(
            [self.program, f"--gtest_filter={pattern}", "--gtest_output=json:tests.json"],
            cwd=self.folder,
            env=os.environ | environment,
            stdout=subprocess.PIPE,
            text=True,
            check=False,
        ).stdout
        report = json.loads((self.folder / "tests.json").read_text())
        return {
            f"{suite['name'].split('/')[0]}.{test['name'].split('/')[1]}": outcome(test)
            for suite in report["testsuites"]
            for test in suite["testsuite"]
            if "result" in test and test["status"] == "RUN"
        }

    def test_a_crash_fails_one_test_and_the_rest_go_on(self) -> None:
        self.assertEqual(
            self.run_tests("Crashes/*:Correct/*pointwise_float32:Correct/*pointwise_int8"),
            {
                "Crashes.numeric_NEG": "failed",
                "Correct.numeric_pointwise_float32": "passed",
                "Correct.numeric_pointwise_int8": "skipped",
            },
        )
        self.assertIn("process.crash in NEG", self.output)

    def test_a_wrong_value_fails_and_its_command_replays_it(self) -> None:
        self.assertEqual(self.run_tests("Miscomputes/*"), {"Miscomputes.numeric_NEG": "failed"})
        (command,) = re.findall("replay: (.*)", self.output)
        replay = subprocess.run(
            command, shell=True, cwd=self.folder, capture_output=True, text=True, check=False
        )
        self.assertEqual(replay.returncode, 1)
        self.assertIn("numeric.wrong-value", replay.stdout)
        self.assertIn("0 passed, 1 failed, 0 declined", replay.stdout)

    def test_a_baseline_excuses_a_failure(self) -> None:
        baseline = "format 1\nnumeric.wrong-value numeric/NEG/* It is a quarter too large.\n"
        (self.folder / "baseline.txt").write_text(baseline)
        self.assertEqual(self.run_tests("Excused/*"), {"Excused.numeric_NEG": "passed"})

    def test_a_delegate_that_claims_nothing_fails(self) -> None:
        self.assertEqual(
            self.run_tests("Idle/*linear_int8"), {"Idle.numeric_linear_int8": "failed"}
        )
        self.assertIn("claim.nothing", self.output)

    def test_a_named_operator_must_be_claimed(self) -> None:
        self.assertEqual(
            self.run_tests("Demanding/*"),
            {"Demanding.numeric_NEG": "passed", "Demanding.numeric_ADD": "failed"},
        )

    def test_what_cannot_run_fails_with_its_cause(self) -> None:
        self.assertEqual(
            self.run_tests("Absent/*:Misspelt/*"),
            {"Absent.lifecycle": "failed", "Misspelt.life_cycle": "failed", "Misspelt._": "failed"},
        )
        self.assertIn("its factory returned null\n", self.output)
        self.assertIn("there is no suite 'life cycle'", self.output)

    def test_a_copy_far_from_the_plugins_still_has_the_fakes(self) -> None:
        self.program = shutil.copy(PROGRAM, str(self.folder))
        self.assertEqual(self.run_tests("Correct/*pairwise"), {"Correct.pairwise": "passed"})
        report = json.loads((self.folder / "delcheck-out/Correct.pairwise/report.json").read_text())
        self.assertGreater(report["summary"]["passed"], 0)
        self.assertEqual(report["summary"]["not_run"], 0)

    def test_shards_divide_the_tests(self) -> None:
        shards = [
            self.run_tests("Demanding/*", GTEST_TOTAL_SHARDS="2", GTEST_SHARD_INDEX=index)
            for index in "01"
        ]
        self.assertEqual(
            shards, [{"Demanding.numeric_NEG": "passed"}, {"Demanding.numeric_ADD": "failed"}]
        )

    def test_a_delegate_has_tens_of_tests(self) -> None:
        listing = subprocess.check_output(
            [PROGRAM, "--gtest_list_tests", "--gtest_filter=Unset/*"], text=True
        )
        self.assertIn(listing.count("Passes/"), range(10, 100))

    def test_the_program_leaves_the_c_functions_to_the_real_runtime(self) -> None:
        symbols = subprocess.check_output(["nm", "--defined-only", PROGRAM], text=True)
        self.assertIn(" tflite_plugin_create_delegate", symbols)
        self.assertEqual(re.findall(r" (TfLite\w+)", symbols), [])


if __name__ == "__main__":
    unittest.main()
