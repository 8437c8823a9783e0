// What passes between delcheck and a worker. scripts/worker_channel.py speaks the same protocol.
//
// A message is a list of byte strings, framed as a 64-bit count, a 64-bit length for each, and
// their bytes. The first is JSON for what is rare, and mostly empty, since parsing it would take
// longer than a small case does. The second holds 64-bit numbers for the steps and their results.
// Then come the model, if any, and the arrays. The parent sends a greeting and then one case at a
// time, and the worker answers each; outbox.h has the exception. Paths and options need not be
// UTF-8, so they travel in Base64.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "harness/cases/case.h"
#include "harness/cases/observation.h"
#include "harness/host/accelerator_settings.h"

namespace delcheck {

// The descriptors that a worker starts with, and the argument that tells a program to be one.
inline constexpr int kChannelDescriptor = 3;
inline constexpr int kActivityDescriptor = 4;
inline constexpr int kLifelineDescriptor = 5;
inline constexpr char kWorkerArgument[] = "--delcheck-worker";
// In the environment of a spare worker: the library to load while it waits for its greeting.
inline constexpr char kLoadAheadVariable[] = "DELCHECK_LOAD_AHEAD";

using Message = std::vector<Bytes>;

Bytes Frame(const Message& message);

// Takes a whole message off the front of `received`, or nothing if more is to come.
absl::StatusOr<std::optional<Message>> TakeMessage(absl::Span<const uint8_t>& received);
absl::StatusOr<std::optional<Message>> TakeMessage(Bytes& received);

struct Greeting {
  DelegateSpec delegate;
  std::vector<DelegateSpec> partners;
  std::string plugin_dir;
  std::string case_folder;
  AcceleratorSettings accelerator;
};

Message EncodeGreeting(const Greeting& greeting);
absl::StatusOr<Greeting> DecodeGreeting(const Message& message);

struct Order {
  Case test_case;
  double leak_seconds = 0;
};

// With `locate`, which says where the receiver finds a large model's file, its constants travel as
// places in that.
using LocateFile = std::function<std::string(const MappedFile&)>;
Message EncodeOrder(const Case& test_case, double leak_seconds, const std::string& plugin_dir,
                    const LocateFile& locate);
absl::StatusOr<Order> DecodeOrder(const Message& message);

// Several framed orders as one message, which only the shim's worker knows.
Message EncodeBurst(std::vector<Bytes> orders);
// Empty if it is none.
std::vector<Message> DecodeBurst(const Message& message);

// The answer to a greeting is an observation too: `gap` says why the delegate did not load.
Message EncodeObservation(const Observation& observation);
absl::StatusOr<Observation> DecodeObservation(const Message& message);

}  // namespace delcheck
