#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "nlohmann/json.hpp"
#include "tests/support/command.h"

namespace delcheck {

class BrowserTest : public CommandTest {
 protected:
  static constexpr char kChromium[] = "/usr/bin/chromium";

  void SetUp() override {
    if (!std::filesystem::exists(kChromium)) GTEST_SKIP() << kChromium << " is not installed";
  }

  // Loads a page in a narrow frame. `object` is JavaScript, which can use `page` and `all`.
  nlohmann::json Inspect(const std::string& html, const std::string& object) const {
    Write("page.html", html);
    // It leaves what it finds in its own body, in Base64.
    Write("inspector.html", absl::StrCat(R"html(<!DOCTYPE html><meta charset="utf-8">
<script>
function inspect(page) {
  const all = selector => [...page.querySelectorAll(selector)];
  const found = )html",
                                         object, R"html(;
  found.foreign = all('script, img, link, iframe, [src], [onerror], svg b').length;
  found.overflow = page.documentElement.scrollWidth - page.documentElement.clientWidth;
  document.body.textContent = '@' + btoa(unescape(encodeURIComponent(JSON.stringify(found)))) + '@';
}
</script>
<iframe src="page.html" width="420" onload="inspect(this.contentDocument)"></iframe>
)html"));
    // Its sandbox does not start in a container. It gets these two files, and no network.
    const CommandResult browser = RunProgram(
        {"/usr/bin/timeout", "120", kChromium, "--headless", "--no-sandbox", "--disable-gpu",
         "--disable-dev-shm-usage", "--disable-background-networking", "--disable-component-update",
         "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND",
         "--allow-file-access-from-files", "--user-data-dir=" + folder_ / "profile", "--dump-dom",
         "file://" + folder_ / "inspector.html"});
    const std::vector<std::string> parts =
        absl::StrSplit(browser.out.substr(browser.out.find("<body>") + 1), '@');
    std::string text;
    EXPECT_TRUE(parts.size() == 3 && absl::Base64Unescape(parts[1], &text))
        << browser.out << browser.err;
    return nlohmann::json::parse(text);
  }
};

}  // namespace delcheck
