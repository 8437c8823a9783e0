// A page of plain text in lists and tables, which reads the same in HTML and in Markdown.
#pragma once

#include <string>
#include <vector>

namespace delcheck {

struct Document {
  struct Block {
    enum Kind {
      kHeading,
      kParagraph,
      kNote,     // Small print.
      kWarning,  // A box, whose first line is its heading and the others a list.
      kList,
      kListing,  // Lines in a fixed width.
      kFacts,    // Rows of a name and a value.
      kTable,    // The first row is its heading.
    };
    Kind kind;
    std::vector<std::string> lines;
    std::vector<std::vector<std::string>> rows;
  };

  std::string title;
  std::string subject;
  std::string verdict;
  enum Mood { kGood, kDoubtful, kBad } mood = kBad;
  std::vector<Block> blocks;
};

// No text can turn into markup in either. A line break in a table's cell stays one.
std::string DocumentAsHtml(const Document& document);
std::string DocumentAsMarkdown(const Document& document);

}  // namespace delcheck
