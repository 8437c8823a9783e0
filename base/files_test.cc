#include "base/files.h"

#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>
#include <iterator>

#include "gmock/gmock.h"
#include "tests/support/environment.h"
#include "tests/support/status.h"

namespace delcheck {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;

TEST(Files, WritingMakesFoldersAndFollowsLinks) {
  const ScratchDir dir;
  ASSERT_OK(WriteFile(dir / "a/b/file", Bytes{1, 2, 3}));
  fs::create_symlink(dir / "a/b/file", dir / "link");
  ASSERT_OK(WriteFile(dir / "link", Bytes{4}));
  EXPECT_EQ(ReadFile(dir / "a/b/file").value(), Bytes{4});
}

TEST(Files, AFailedWriteLeavesTheOldFileAndNothingElse) {
  const ScratchDir dir;
  ASSERT_OK(WriteFile(dir / "file", Bytes{1}));
  // A limit on file size fails a write halfway, as a full disk does.
  rlimit usual = {};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit tight = {10, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  const absl::Status status = WriteFile(dir / "file", Bytes(100));
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);

  EXPECT_EQ(ErrorOf(status), dir / "file: cannot write: File too large");
  EXPECT_EQ(ReadFile(dir / "file").value(), Bytes{1});
  EXPECT_EQ(std::distance(fs::directory_iterator(dir.path()), {}), 1);
}

TEST(Files, ErrorsNameThePathAndTheCause) {
  const ScratchDir dir;
  ASSERT_OK(WriteFile(dir / "file", Bytes(5)));
  EXPECT_EQ(ErrorOf(ReadFile(dir / "none")), dir / "none: cannot open: No such file or directory");
  EXPECT_EQ(ErrorOf(ReadFile(dir.path())), dir.path() + ": cannot read: Is a directory");
  EXPECT_THAT(ErrorOf(ReadFile(dir / "file", 4)), HasSubstr("longer than the limit of 4 bytes"));
  EXPECT_OK(ReadFile(dir / "file", 5));
  EXPECT_THAT(ErrorOf(WriteFile(dir / "file/below", Bytes{})), HasSubstr("cannot make its folder"));
}

TEST(Files, ReadsAPipeToItsEnd) {
  std::array<int, 2> ends = {};
  ASSERT_EQ(pipe(ends.data()), 0);
  const Bytes sent(1000, 7);
  ASSERT_EQ(write(ends[1], sent.data(), sent.size()), sent.size());
  close(ends[1]);
  EXPECT_EQ(ReadFile("/dev/fd/" + std::to_string(ends[0])).value(), sent);
  close(ends[0]);
}

}  // namespace
}  // namespace delcheck
