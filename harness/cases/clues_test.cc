#include "harness/cases/clues.h"

#include <string>

#include "gmock/gmock.h"

namespace delcheck {
namespace {

TEST(CluesTest, TheFirstComplaintIsTheFirstOfTheGravestLines) {
  EXPECT_EQ(FirstComplaint("INFO: hello\nI0102 00:00:1.5 7 a.cc:3] hello\n"), "");
  EXPECT_EQ(FirstComplaint("WARNING: slow\nno memory\nnode 3 failed\n"), "no memory");
  EXPECT_EQ(FirstComplaint("node 3 failed\nE0102 1 a.cc:3] bad\nERROR: gave up\n"),
            "E0102 1 a.cc:3] bad");
}

TEST(CluesTest, LastWordsAreNeitherAStackTraceNorAnEarlierError) {
  EXPECT_EQ(
      LastWords("F0102 a.cc:3] x > 0\n*** Check failure stack trace: ***\n    @ 0x1 (unknown)\n"),
      "F0102 a.cc:3] x > 0");
  EXPECT_EQ(LastWords("ERROR: declined\nfree(): invalid size\nINFO: hello\n"),
            "free(): invalid size");
}

TEST(CluesTest, AnExcerptKeepsAComplaintThatCameEarly) {
  EXPECT_EQ(LogExcerpt("a\nERROR: why\nb\nc\nd\ne\nf\ng\n"), "ERROR: why\nc\nd\ne\nf\ng");
}

TEST(CluesTest, ABannerIsKnownWhateverItsNumbers) {
  Banner banner;
  banner.Learn("ERROR: [a.cc:12] 3 of 5 nodes stay on the CPU\n");
  EXPECT_EQ(banner.RemoveFrom("ERROR: [a.cc:12] 10 of 12 nodes stay on the CPU\nERROR: OOM\n"),
            "ERROR: OOM\n");
}

}  // namespace
}  // namespace delcheck
