// What delcheck and the runner say to each other. Both ends use this header, which needs no heap
// and no exceptions.
//
// A frame is the marker, then: a word of version, kind and sequence number; the payload's length;
// a checksum; the payload; a checksum. Words have 32 bits, low byte first. A checksum is the CRC-32
// of all before it. This layout and kHello stay in every version, so that any can be refused.
//
// Logs share the line. So the marker is a byte that no UTF-8 text holds, and it is escaped inside a
// frame, which lets either end find the next frame after a reset or a lost byte.
#pragma once

#include <cstddef>
#include <cstdint>

namespace delcheck::micro {

inline constexpr uint8_t kProtocolVersion = 1;

// The runner answers a request with kWorking and then one more frame, both of the request's
// sequence number. Silence before kWorking is the line's fault, and after it the kernels'.
enum class Kind : uint8_t {
  kHello = 1,   // -> kSizes
  kLoad = 2,    // Bytes of arena to use, number of resource variables, the model. -> kDone
  kInvoke = 3,  // For each input: its size, its bytes. -> kOutputs
  kUnload = 4,  // -> kDone

  kSizes = 64,   // Bytes of room for the model, and of arena.
  kBooted = 65,  // Unasked, whenever the runner starts.
  kWorking = 66,
  kDone = 67,
  kOutputs = 68,  // For each output: its rank, its dimensions, its size, its bytes.

  // Any of these may be the answer instead.
  kRefused = 80,      // The runtime returned an error. Its log says why.
  kUnable = 81,       // The runner cannot pass these tensors.
  kRepeat = 82,       // The request was damaged, or the model is gone. No kWorking comes first.
  kBeforeArena = 83,  // Something wrote there.
  kAfterArena = 84,
  kIntoModel = 85,
};

struct Header {
  Kind kind = Kind::kHello;
  uint16_t sequence = 0;
  uint32_t length = 0;
  uint8_t version = kProtocolVersion;
};

// A serial port, or standard input and output.
class Line {
 public:
  // Waits for at least one byte, and returns how many it stored. 0 if no more will come.
  virtual size_t Read(uint8_t* bytes, size_t capacity) = 0;
  // Sends all of them, and holds none back in a buffer.
  virtual void Write(const uint8_t* bytes, size_t size) = 0;
  // Gets each byte that arrives outside a frame.
  virtual void Overhear(uint8_t /*byte*/) {}

 protected:
  ~Line() = default;
};

inline constexpr uint8_t kMarker = 0xC0;
inline constexpr uint8_t kEscape = 0xC1;  // The next byte has this bit flipped:
inline constexpr uint8_t kEscapedBit = 0x20;
inline constexpr uint32_t kWordBytes = 4;

// Besides our own two, those that consoles act on: line ends, XON and XOFF.
constexpr bool NeedsEscape(uint8_t byte) {
  return byte == kMarker || byte == kEscape || byte == '\n' || byte == '\r' || byte == 0x11 ||
         byte == 0x13;
}

// As zlib's.
class Checksum {
 public:
  void Add(uint8_t byte) { state_ = kTable.of[(state_ ^ byte) & 0xFF] ^ (state_ >> 8); }
  uint32_t value() const { return ~state_; }

 private:
  struct Table {
    uint32_t of[256];
  };
  static constexpr Table kTable = [] {
    Table table{};
    for (uint32_t byte = 0; byte < 256; ++byte) {
      uint32_t rest = byte;
      for (int bit = 0; bit < 8; ++bit) rest = (rest >> 1) ^ ((rest & 1) * 0xEDB88320);
      table.of[byte] = rest;
    }
    return table;
  }();

  uint32_t state_ = 0xFFFFFFFF;
};

class FrameWriter {
 public:
  explicit FrameWriter(Line& line) : line_(line) {}

  // Exactly `header.length` bytes must be put before End.
  void Begin(const Header& header) {
    checksum_ = {};
    Emit(kMarker);
    PutWord(header.version | static_cast<uint32_t>(header.kind) << 8 |
            static_cast<uint32_t>(header.sequence) << 16);
    PutWord(header.length);
    PutWord(checksum_.value());
  }

  void Put(const void* bytes, size_t size) {
    for (size_t i = 0; i < size; ++i) PutByte(static_cast<const uint8_t*>(bytes)[i]);
  }

  void PutWord(uint32_t word) {
    for (int shift = 0; shift < 32; shift += 8) PutByte(static_cast<uint8_t>(word >> shift));
  }

  void End() {
    PutWord(checksum_.value());
    Flush();
  }

 private:
  void PutByte(uint8_t byte) {
    checksum_.Add(byte);
    if (!NeedsEscape(byte)) return Emit(byte);
    Emit(kEscape);
    Emit(byte ^ kEscapedBit);
  }

  void Emit(uint8_t byte) {
    if (size_ == sizeof(buffer_)) Flush();
    buffer_[size_++] = byte;
  }

  void Flush() {
    line_.Write(buffer_, size_);
    size_ = 0;
  }

  Line& line_;
  Checksum checksum_;
  uint8_t buffer_[512] = {};
  size_t size_ = 0;
};

// Payloads are read as they come, so nothing in one can be trusted until End has returned true.
class FrameReader {
 public:
  explicit FrameReader(Line& line) : line_(line) {}

  // Goes to the next marker. False if the line ends first.
  bool Seek() {
    for (; Fill() && buffer_[next_] != kMarker; ++next_) line_.Overhear(buffer_[next_]);
    if (next_ == size_) return false;
    ++next_;
    return true;
  }

  // After Seek. False if no sound header follows.
  bool Begin(Header& header) {
    checksum_ = {};
    sound_ = true;
    left_ = 2 * kWordBytes;
    const uint32_t word = GetWord();
    header = {static_cast<Kind>(word >> 8 & 0xFF), static_cast<uint16_t>(word >> 16), GetWord(),
              static_cast<uint8_t>(word)};
    Verify();
    left_ = header.length;
    return sound_;
  }

  uint32_t left() const { return sound_ ? left_ : 0; }

  void Get(void* bytes, size_t size) {
    for (size_t i = 0; i < size && sound_; ++i) static_cast<uint8_t*>(bytes)[i] = GetByte();
  }

  uint32_t GetWord() {
    uint32_t word = 0;
    for (int shift = 0; shift < 32; shift += 8) word |= static_cast<uint32_t>(GetByte()) << shift;
    return word;
  }

  // Skips the rest. False if the frame was damaged, or shorter than what was asked of it.
  bool End() {
    while (left() > 0) GetByte();
    Verify();
    return sound_;
  }

 private:
  void Verify() {
    const uint32_t due = checksum_.value();
    left_ = kWordBytes;
    if (GetWord() != due) sound_ = false;
  }

  uint8_t GetByte() {
    if (left_ == 0) sound_ = false;
    uint8_t byte = Take();
    if (byte == kEscape) byte = Take() ^ kEscapedBit;
    checksum_.Add(byte);
    --left_;
    return byte;
  }

  // A marker ends the frame early, and stays for Seek.
  uint8_t Take() {
    sound_ = sound_ && Fill() && buffer_[next_] != kMarker;
    return sound_ ? buffer_[next_++] : 0;
  }

  bool Fill() {
    if (next_ < size_) return true;
    next_ = 0;
    size_ = line_.Read(buffer_, sizeof(buffer_));
    return size_ > 0;
  }

  Line& line_;
  Checksum checksum_;
  uint8_t buffer_[512] = {};
  size_t size_ = 0;
  size_t next_ = 0;
  uint32_t left_ = 0;
  bool sound_ = false;
};

}  // namespace delcheck::micro
