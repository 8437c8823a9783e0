// Seeded randomness that is the same on every machine, which <random>'s distributions are not.
#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

namespace delcheck {

class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  // A stream of its own for each name, so that adding a case changes no other.
  Random(uint64_t seed, const std::string& name) : state_(seed) {
    for (const char c : name) state_ = Next() ^ static_cast<unsigned char>(c);
  }

  // SplitMix64.
  uint64_t Next() {
    uint64_t z = state_ += kStep;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9;
    z = (z ^ (z >> 27)) * 0x94d049bb133111eb;
    return z ^ (z >> 31);
  }

  // As this will be after so many calls of Next.
  Random After(uint64_t calls) const { return Random(state_ + calls * kStep); }

  // Both ends included.
  int Int(int lowest, int highest) {
    const auto span = static_cast<uint64_t>(int64_t{highest} - lowest + 1);
    return static_cast<int>(lowest + static_cast<int64_t>(Next() % span));
  }

  double Real(double lowest, double highest) {
    return lowest + (highest - lowest) * (static_cast<double>(Next() >> 11) * 0x1p-53);
  }

  bool Chance(double probability) { return Real(0, 1) < probability; }

  template <typename T>
  T Pick(const std::vector<T>& choices) {
    return choices[Next() % choices.size()];
  }

  template <typename T>
  void Shuffle(std::vector<T>& items) {
    for (size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[Next() % i]);
  }

 private:
  static constexpr uint64_t kStep = 0x9e3779b97f4a7c15;

  uint64_t state_;
};

}  // namespace delcheck
