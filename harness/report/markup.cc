#include "harness/report/markup.h"

#include <sstream>
#include <utility>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/text.h"

namespace delcheck {
namespace {

std::string WithLegalCharacters(const std::string& text) {
  constexpr char kReplacement[] = "\xEF\xBF\xBD";
  std::string legal;
  for (const char c : ValidUtf8(text)) {
    if (static_cast<unsigned char>(c) >= ' ' || c == '\t' || c == '\n') {
      legal += c;
    } else if (c != '\r') {
      legal += kReplacement;
    }
  }
  // U+FFFE and U+FFFF.
  return absl::StrReplaceAll(legal,
                             {{"\xEF\xBF\xBE", kReplacement}, {"\xEF\xBF\xBF", kReplacement}});
}

std::string Print(pugi::xml_node node, unsigned format) {
  std::ostringstream out;
  node.print(out, "  ", format);
  return out.str();
}

}  // namespace

Element Element::Add(const std::string& tag, const std::string& text) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(tag, absl::MaxSplits('.', 1));
  Element child(node_.append_child(parts.first.c_str()));
  if (!parts.second.empty()) child.Set("class", absl::StrReplaceAll(parts.second, {{".", " "}}));
  return child.AddText(text);
}

Element Element::AddText(const std::string& text) {
  if (!text.empty()) {
    node_.append_child(pugi::node_pcdata).set_value(WithLegalCharacters(text).c_str());
  }
  return *this;
}

Element Element::Set(const char* attribute, const absl::AlphaNum& value) {
  node_.append_attribute(attribute).set_value(WithLegalCharacters(absl::StrCat(value)).c_str());
  return *this;
}

std::string Element::ToXml() const {
  return "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n" + Print(node_, pugi::format_indent);
}

std::string Element::ToHtml() const {
  return Print(node_, pugi::format_raw | pugi::format_no_empty_element_tags);
}

std::string HtmlFile(const std::string& title, const std::string& style, Element body) {
  constexpr char kHead[] = R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
)";
  pugi::xml_document document;
  return absl::StrCat(kHead, Element(document).Add("title", title).ToHtml(), "\n<style>", style,
                      "</style></head>\n", body.ToHtml(), "</html>\n");
}

}  // namespace delcheck
