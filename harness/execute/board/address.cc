#include "harness/execute/board/address.h"

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "base/invalid_input.h"

namespace delcheck {
namespace {

// ssh pastes names into a ProxyCommand, and takes one with a dash in front for an option.
bool IsName(absl::string_view text, absl::string_view marks) {
  return !text.empty() && text.front() != '-' && absl::c_all_of(text, [marks](char letter) {
    return absl::ascii_isalnum(letter) || absl::StrContains(marks, letter);
  });
}

// Takes ":PORT" off the end. Zero if there is none.
int TakePort(absl::string_view& text) {
  constexpr int kLastPort = 65535;
  const size_t colon = text.rfind(':');
  int port = 0;
  if (colon == absl::string_view::npos || !absl::SimpleAtoi(text.substr(colon + 1), &port) ||
      port < 1 || port > kLastPort)
    return 0;
  text = text.substr(0, colon);
  return port;
}

absl::StatusOr<BoardAddress> OverSsh(const std::string& url, absl::string_view host) {
  // It has no terminal to ask on.
  std::vector<std::string> shell = {"ssh", "-T", "-o", "BatchMode=yes", "-o", "RemoteCommand=none"};
  absl::ConsumeSuffix(&host, "/");
  if (const size_t at = host.rfind('@'); at != absl::string_view::npos) {
    // Not quoted, since it may hold a password.
    if (!IsName(host.substr(0, at), "._-@"))
      return InvalidInput("that is no user name before the @; ssh must log in with a key");
    shell.insert(shell.end(), {"-l", std::string(host.substr(0, at))});
    host.remove_prefix(at + 1);
  }
  if (const int port = TakePort(host)) shell.insert(shell.end(), {"-p", std::to_string(port)});
  const bool is_ipv6 = absl::StartsWith(host, "[") && absl::EndsWith(host, "]");
  if (is_ipv6) host = host.substr(1, host.size() - 2);
  if (!IsName(host, is_ipv6 ? "._-:%" : "._-"))
    return InvalidInput("'", url, "' is not ssh://[USER@]HOST[:PORT]");
  shell.insert(shell.end(), {"--", std::string(host), "sh"});
  return BoardAddress{url, shell};
}

absl::StatusOr<BoardAddress> OverAdb(const std::string& url, absl::string_view serial) {
  if (serial.empty()) return BoardAddress{url, {"adb", "shell", "-T", "sh"}};
  if (!IsName(serial, "._-:%[]")) return InvalidInput("'", url, "' is not adb://[SERIAL]");
  BoardAddress address{url, {"adb", "-s", std::string(serial), "shell", "-T", "sh"}};
  // adb forgets a device on the network that has been away for long.
  if (absl::string_view host = serial; TakePort(host) != 0)
    address.wake = {"adb", "connect", std::string(serial)};
  return address;
}

}  // namespace

absl::StatusOr<BoardAddress> ParseBoardAddress(const std::string& url) {
  absl::string_view rest = url;
  if (absl::ConsumePrefix(&rest, "ssh://")) return OverSsh(url, rest);
  if (absl::ConsumePrefix(&rest, "adb://")) return OverAdb(url, rest);
  return InvalidInput("a device is ssh://[USER@]HOST[:PORT] or adb://[SERIAL]");
}

}  // namespace delcheck
