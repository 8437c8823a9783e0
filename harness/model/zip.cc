#include "harness/model/zip.h"

#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <optional>

#include "base/invalid_input.h"
#include "base/limits.h"
#include "base/status_macros.h"
#include "base/text.h"

namespace delcheck {
namespace {

constexpr uint32_t kMemberMark = 0x04034b50;
constexpr uint32_t kEntryMark = 0x02014b50;
constexpr uint32_t kEndMark = 0x06054b50;
constexpr uint32_t kWideEndLocatorMark = 0x07064b50;
constexpr uint64_t kEndBytes = 22;
constexpr uint64_t kSeeWideField = 0xffffffff;
// No stream deflates better.
constexpr uint64_t kBestRatio = 1032;

// Little-endian. 0 past the end, which then fails some check.
uint64_t NumberAt(const Buffer& bytes, uint64_t offset, size_t width) {
  uint64_t number = 0;
  if (bytes.Holds(offset, width)) std::memcpy(&number, bytes.data() + offset, width);
  return number;
}

absl::Status Damaged(const std::string& why) {
  return InvalidInput("the archive is truncated or corrupt: ", why);
}

struct Entry {
  std::string name;
  uint64_t method = 0;
  uint64_t checksum = 0;
  uint64_t size = 0;
  uint64_t stored_size = 0;
  uint64_t position = 0;
};

// Moves `at` to the next one.
absl::StatusOr<Entry> ReadEntry(const Buffer& file, uint64_t& at) {
  const auto field = [&](int offset, size_t width) { return NumberAt(file, at + offset, width); };
  const uint64_t name = at + 46;
  const uint64_t extras = name + field(28, 2);
  const uint64_t end = extras + field(30, 2);
  if (field(0, 4) != kEntryMark || !file.Holds(at, end - at))
    return Damaged("its directory cannot be read");
  Entry entry = {{file.data() + name, file.data() + extras},
                 field(10, 2),
                 field(16, 4),
                 field(24, 4),
                 field(20, 4),
                 field(42, 4)};
  for (uint64_t extra = extras; extra < end; extra += 4 + NumberAt(file, extra + 2, 2)) {
    if (NumberAt(file, extra, 2) != 1) continue;
    uint64_t wide = extra + 4;
    for (uint64_t* number : {&entry.size, &entry.stored_size, &entry.position}) {
      if (*number == kSeeWideField) *number = NumberAt(file, std::exchange(wide, wide + 8), 8);
    }
  }
  at = end + field(32, 2);
  return entry;
}

absl::StatusOr<Buffer> Inflate(const Buffer& stored, const Entry& entry) {
  if (entry.method != Z_DEFLATED)
    return InvalidInput(Printable(entry.name), " is compressed in a way that is not supported");
  if (entry.size > kMaxFileBytes)
    return InvalidInput(Printable(entry.name), " is compressed, and larger than 2 GiB");
  if (entry.size > kBestRatio * (stored.size() + 1))
    return Damaged(Printable(entry.name) + " has a wrong size");
  Bytes bytes(entry.size + 1);
  z_stream stream = {};
  stream.next_in = const_cast<uint8_t*>(stored.data());
  stream.avail_in = stored.size();
  stream.next_out = bytes.data();
  stream.avail_out = bytes.size();
  if (inflateInit2(&stream, -MAX_WBITS) == Z_OK) inflate(&stream, Z_FINISH);
  bytes.resize(stream.total_out);
  inflateEnd(&stream);
  return Buffer(std::move(bytes));
}

uint64_t Checksum(const Buffer& bytes) {
  constexpr size_t kChunk = 16 << 20;
  uint64_t checksum = 0;
  for (size_t done = 0; done < bytes.size(); done += kChunk) {
    const Buffer chunk = bytes.Slice(done, std::min(kChunk, bytes.size() - done));
    checksum = crc32_z(checksum, chunk.data(), chunk.size());
    chunk.Evict();
  }
  return checksum;
}

absl::StatusOr<Buffer> ReadMember(const Buffer& file, const Entry& entry) {
  const uint64_t start = entry.position + 30 + NumberAt(file, entry.position + 26, 2) +
                         NumberAt(file, entry.position + 28, 2);
  if (NumberAt(file, entry.position, 4) != kMemberMark || !file.Holds(start, entry.stored_size))
    return Damaged(Printable(entry.name) + " is not where it should be");
  Buffer bytes = file.Slice(start, entry.stored_size);
  if (entry.method != 0) {
    DELCHECK_ASSIGN_OR_RETURN(bytes, Inflate(bytes, entry));
  }
  if (bytes.size() != entry.size || Checksum(bytes) != entry.checksum)
    return Damaged(Printable(entry.name) + " has a wrong checksum");
  return bytes;
}

// Only a comment follows it.
std::optional<uint64_t> FindEnd(const Buffer& file) {
  for (uint64_t back = kEndBytes; back <= std::min<uint64_t>(file.size(), kEndBytes + 0xffff);
       ++back) {
    if (NumberAt(file, file.size() - back, 4) == kEndMark) return file.size() - back;
  }
  return std::nullopt;
}

}  // namespace

bool IsZip(const Buffer& file) {
  // Zeros may align the first member.
  constexpr size_t kMostPadding = 1 << 16;
  size_t start = 0;
  while (start < std::min(file.size(), kMostPadding) && file[start] == 0) ++start;
  return NumberAt(file, start, 2) == (kMemberMark & 0xffff);
}

absl::StatusOr<std::vector<std::pair<std::string, Buffer>>> Unzip(const Buffer& file) {
  const std::optional<uint64_t> end = FindEnd(file);
  if (!end) return Damaged("it has no directory");
  uint64_t count = NumberAt(file, *end + 10, 2);
  uint64_t at = NumberAt(file, *end + 16, 4);
  // If bytes were put before a finished archive, all its positions are short by as many.
  uint64_t shift = *end - NumberAt(file, *end + 12, 4) - at;
  if (NumberAt(file, *end - 20, 4) == kWideEndLocatorMark) {
    const uint64_t wide_end = NumberAt(file, *end - 12, 8);
    count = NumberAt(file, wide_end + 32, 8);
    at = NumberAt(file, wide_end + 48, 8);
    shift = 0;
  }
  std::vector<std::pair<std::string, Buffer>> members;
  uint64_t stored = 0;
  for (at += shift; members.size() < count;) {
    DELCHECK_ASSIGN_OR_RETURN(Entry entry, ReadEntry(file, at));
    entry.position += shift;
    DELCHECK_ASSIGN_OR_RETURN(Buffer bytes, ReadMember(file, entry));
    stored += entry.stored_size;
    if (stored > file.size()) return Damaged("its members overlap");
    members.emplace_back(std::move(entry.name), std::move(bytes));
  }
  return members;
}

}  // namespace delcheck
