#include "harness/cases/secrets.h"

#include "gmock/gmock.h"

namespace delcheck {
namespace {

std::string Masked(const std::string& key, const std::string& value) {
  return Secrets(DelegateOptions{{key, value}}).Mask(value);
}

TEST(SecretsTest, KnowsACredentialByItsKeyOrItsForm) {
  for (const char* key : {"license_key", "apiKey", "AUTH-TOKEN", "db.password", "accesskey",
                          "client_secret2", "pin", "password_prod", "api_keys", "token_for_ci"}) {
    EXPECT_EQ(Masked(key, "hunter22"), "***") << key;
  }
  EXPECT_EQ(Masked("server", "https://me:hunter22@host/x"), "https://***@host/x");
  EXPECT_EQ(Masked("server", "https://host/x?a=1&token=hunter22"), "https://host/x?a=1&token=***");
  EXPECT_EQ(Masked("config", R"({"user": "me", "password": "hunter22"})"),
            R"({"user": "me", "password": "***"})");
  EXPECT_EQ(Masked("header", "Authorization: Bearer hunter22"), "Authorization: Bearer ***");
  EXPECT_EQ(Masked("header", "Authorization: Basic aHVudGVy=="), "Authorization: Basic ***");
  EXPECT_EQ(Masked("board", "root:hunter22@10.0.0.1"), "***@10.0.0.1");
  EXPECT_EQ(Masked("config", R"({"secret": "a b,\"c"})"), R"({"secret": "***"})");
  EXPECT_EQ(Secrets(DelegateOptions{{"pin", "123"}}).Mask("pin=123 of 123"), "pin=*** of 123");
  EXPECT_EQ(Masked("login", "ghp_0123456789abcdef"), "***");
}

TEST(SecretsTest, LeavesOtherSettingsReadable) {
  for (const char* key : {"max_tokens", "key_size", "license_file", "bypass", "fault"})
    EXPECT_EQ(Masked(key, "4096"), "4096") << key;
  EXPECT_EQ(Masked("use_auth", "false"), "false");
}

TEST(SecretsTest, ACommandAsksForItAgain) {
  const Secrets secrets(DelegateOptions{{"api key", "it's secret"}});
  EXPECT_EQ(secrets.AskingShellWord("api key=it's secret"), R"('api key='"${DELCHECK_API_KEY:?}")");
}

}  // namespace
}  // namespace delcheck
