import unittest

from check_type_names import clashes


def layer_in(*namespaces: str) -> str:
    openings = "".join(f"namespace {name} {{\n".replace("  ", " ") for name in namespaces)
    return openings + "struct Layer {\n};\n" + "}  // namespace\n" * len(namespaces)


class CheckTypeNamesTest(unittest.TestCase):
    def test_one_name_in_two_files_is_reported(self) -> None:
        self.assertEqual(
            clashes({"a.h": layer_in("ours::inner"), "b.cc": layer_in("ours", "inner")}),
            ["ours::inner::Layer is defined in a.h and in b.cc"],
        )

    def test_other_namespaces_unnamed_ones_and_declarations_are_not(self) -> None:
        sources = {
            "a.h": layer_in("ours"),
            "b.h": layer_in("ours::inner"),
            "c.cc": layer_in("ours", ""),
            "d.cc": layer_in("ours", ""),
            "e.h": "namespace ours {\nstruct Layer;\n}  // namespace ours\n",
        }
        self.assertEqual(clashes(sources), [])


if __name__ == "__main__":
    unittest.main()
