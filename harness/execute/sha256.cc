#include "harness/execute/sha256.h"

// Its newer interface would link in most of the library, and read the system's configuration.
#define OPENSSL_SUPPRESS_DEPRECATED
#include <openssl/sha.h>

#include <filesystem>
#include <fstream>

#include "absl/strings/escaping.h"

namespace delcheck {

std::string FileSha256(const std::string& path, const std::atomic<bool>& abandoned) {
  if (std::error_code ignored; !std::filesystem::is_regular_file(path, ignored)) return "";
  std::ifstream file(path, std::ios::binary);
  std::string chunk(1 << 18, '\0');
  SHA256_CTX context;
  SHA256_Init(&context);
  while (!abandoned &&
         file.read(chunk.data(), static_cast<std::streamsize>(chunk.size())).gcount() > 0) {
    SHA256_Update(&context, chunk.data(), file.gcount());
  }
  std::string hash(SHA256_DIGEST_LENGTH, '\0');
  SHA256_Final(reinterpret_cast<unsigned char*>(hash.data()), &context);
  return file.eof() ? absl::BytesToHexString(hash) : "";
}

}  // namespace delcheck
