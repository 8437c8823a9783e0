// XML and HTML built as a tree, so that no text can ever turn into markup.
#pragma once

#include <string>

#include "absl/strings/str_cat.h"
#include "pugixml.hpp"

namespace delcheck {

// A handle to an element of a document. Text and values may hold any bytes: those that XML forbids,
// or that are not UTF-8, become U+FFFD.
class Element {
 public:
  explicit Element(pugi::xml_node node) : node_(node) {}

  // Appends a child, and returns it. A tag may be followed by classes, as in "td.count.failed".
  Element Add(const std::string& tag, const std::string& text = "");

  // These return the element itself.
  Element AddText(const std::string& text);
  Element Set(const char* attribute, const absl::AlphaNum& value);

  std::string ToXml() const;
  std::string ToHtml() const;

 private:
  pugi::xml_node node_;
};

// A whole page, which can run no script and load nothing. `style` is our own text.
std::string HtmlFile(const std::string& title, const std::string& style, Element body);

}  // namespace delcheck
