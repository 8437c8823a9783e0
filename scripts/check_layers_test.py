import tempfile
import unittest
from pathlib import Path

import check_layers


def violations_of(includes: dict[str, str]) -> list[str]:
    """Checks a project in which each of the given files includes one header."""
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        for name in [*includes, *includes.values()]:
            if not name.startswith(".."):
                (root / name).parent.mkdir(parents=True, exist_ok=True)
                (root / name).write_text("")
        for name, header in includes.items():
            (root / name).write_text(f'#include <vector>\n#include "{header}"\n')
        return check_layers.violations(root)


class CheckLayersTest(unittest.TestCase):
    def test_earlier_layers_may_be_used(self) -> None:
        includes = {
            "cli/a.cc": "harness/cases/b.h",
            "harness/cases/b.h": "interpreter_shim/model/c.h",
        }
        self.assertEqual(violations_of(includes), [])

    def test_a_later_layer_may_not(self) -> None:
        self.assertEqual(
            violations_of({"graphs/a.cc": "harness/cases/b.h"}),
            ["graphs/a.cc:2: includes harness/cases/b.h, which graphs may not use"],
        )

    def test_a_relative_path_hides_nothing(self) -> None:
        self.assertEqual(
            violations_of({"graphs/a.cc": "../harness/cases/b.h", "cli/c.cc": "harness/cases/b.h"}),
            ["graphs/a.cc:2: includes harness/cases/b.h, which graphs may not use"],
        )

    def test_the_front_ends_do_not_use_each_other(self) -> None:
        self.assertEqual(
            len(violations_of({"cli/a.h": "testing/b.h", "testing/b.h": "cli/a.h"})), 2
        )

    def test_the_example_uses_only_the_c_interface(self) -> None:
        self.assertEqual(violations_of({"examples/a.cc": "interpreter_shim/abi/b.h"}), [])
        self.assertEqual(len(violations_of({"examples/a.cc": "interpreter_shim/model/b.h"})), 1)

    def test_parts_of_the_harness_have_layers_of_their_own(self) -> None:
        self.assertEqual(violations_of({"harness/triage/a.cc": "harness/judge/b.h"}), [])
        for user in ("harness/report/a.cc", "harness/new/a.cc", "suites/a.cc"):
            self.assertEqual(len(violations_of({user: "harness/judge/b.h"})), 1)

    def test_tests_are_exempt(self) -> None:
        self.assertEqual(violations_of({"graphs/a_test.cc": "cli/b.h", "cli/b.h": "cli/c.h"}), [])

    def test_a_cycle_of_subfolders_is_shown_with_its_includes(self) -> None:
        chain = {"graphs/a/x.cc": "graphs/b/y.h", "graphs/b/deep/x.cc": "graphs/c/y.h"}
        self.assertEqual(violations_of(chain), [])
        [cycle] = violations_of({**chain, "graphs/c/x.cc": "graphs/a/y.h"})
        self.assertIn("graphs/a -> graphs/b", cycle)
        self.assertIn("graphs/b/deep/x.cc:2: includes graphs/c/y.h", cycle)
        self.assertIn("graphs/c/x.cc:2: includes graphs/a/y.h", cycle)

    def test_a_folder_and_its_subfolder_may_use_each_other(self) -> None:
        includes = {"graphs/catalog.cc": "graphs/a/table.h", "graphs/a/table.h": "graphs/case.h"}
        self.assertEqual(violations_of(includes), [])

    def test_an_empty_project_does_not_pass(self) -> None:
        self.assertIn("no sources", violations_of({})[0])


if __name__ == "__main__":
    unittest.main()
