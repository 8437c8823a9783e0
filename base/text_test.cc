#include "base/text.h"

#include <string>

#include "gtest/gtest.h"

namespace delcheck {
namespace {

TEST(PrintableTest, KeepsTextInAnyScript) {
  const std::string text = "\"5 µs\" \\ ©, 卷积";
  EXPECT_EQ(Printable(text), text);
}

TEST(PrintableTest, LeavesATerminalNothingToActOn) {
  EXPECT_EQ(Printable(std::string("a\x1b[2J\n\0z", 8)), "a [2J  z");
  EXPECT_EQ(Printable("a\xC2\x9Bz"), "a  z");
  EXPECT_EQ(Printable("a\x9Bz\xC2"), "a\uFFFDz\uFFFD");
}

TEST(PrintableTest, CutsBetweenCharacters) {
  EXPECT_EQ(Printable("卷积卷积", 12), "卷积卷积");
  EXPECT_EQ(Printable("卷积卷积", 11), "卷积...");
}

}  // namespace
}  // namespace delcheck
