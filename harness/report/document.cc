#include "harness/report/document.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "harness/report/markup.h"

namespace delcheck {
namespace {

using Block = Document::Block;

constexpr char kStyle[] = R"css(
* { box-sizing: border-box; print-color-adjust: exact; }
body { max-width: 860px; margin: 0 auto; padding: 28px 24px; color: #1c2430; background: #fff;
  font: 13.5px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
header { display: flex; flex-wrap: wrap; justify-content: space-between; align-items: center;
  gap: 6px 24px; margin-bottom: 14px; padding-bottom: 10px; border-bottom: 2px solid #1c2430; }
h1 { margin: 0; font-size: 22px; }
h1 span { display: block; color: #5b6675; font-size: 13px; font-weight: normal; }
h2 { margin: 20px 0 6px; font-size: 15px; break-after: avoid; }
p, ul { margin: 6px 0; }
ul { padding-left: 20px; }
.verdict { padding: 4px 14px; border-radius: 5px; color: #fff; font-weight: 600; }
.good { background: #1f7a48; }
.doubtful { background: #966400; }
.bad { background: #c22f2f; }
.note, dt, th { color: #5b6675; font-weight: normal; }
.note { font-size: 12px; }
aside { margin: 12px 0; padding: 8px 14px; border-left: 4px solid #966400; background: #fdf1d3; }
aside ul { margin: 2px 0; }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 2px 18px; margin: 6px 0; }
dd { margin: 0; }
pre { margin: 6px 0; font: 11px/1.5 ui-monospace, Menlo, Consolas, monospace;
  white-space: pre-wrap; }
.scroll { overflow-x: auto; }
table { width: 100%; margin-top: 6px; border-collapse: collapse; font-size: 12px;
  font-variant-numeric: tabular-nums; }
th, td { padding: 2px 14px 2px 0; border-bottom: 1px solid #dde2e8; text-align: left;
  vertical-align: top; white-space: pre-line; overflow-wrap: break-word; }
td.long { overflow-wrap: anywhere; }
tr, aside { break-inside: avoid; }
@page { margin: 14mm; }
@media print { body { max-width: none; padding: 0; zoom: 0.85; } .scroll { overflow: visible; } }
)css";

void AddItems(const std::vector<std::string>& lines, size_t first, Element parent) {
  Element list = parent.Add("ul");
  for (size_t i = first; i < lines.size(); ++i) list.Add("li", lines[i]);
}

// Such a word may be broken, or it would push the table off the paper.
bool HasLongWord(const std::string& text) {
  constexpr size_t kLongestKept = 32;
  for (const absl::string_view word : absl::StrSplit(text, absl::ByAnyChar(" \n"))) {
    if (word.size() > kLongestKept) return true;
  }
  return false;
}

void AddTable(const Block& block, Element body) {
  Element table = body.Add("div.scroll").Add("table");
  Element heading = table.Add("thead").Add("tr");
  for (const std::string& cell : block.rows.front()) heading.Add("th", cell);
  for (size_t i = 1; i < block.rows.size(); ++i) {
    Element row = table.Add("tr");
    for (const std::string& cell : block.rows[i])
      row.Add(HasLongWord(cell) ? "td.long" : "td", cell);
  }
}

void AddBlock(const Block& block, Element body) {
  switch (block.kind) {
    case Block::kHeading:
      body.Add("h2", block.lines.front());
      return;
    case Block::kParagraph:
    case Block::kNote:
      body.Add(block.kind == Block::kNote ? "p.note" : "p", block.lines.front());
      return;
    case Block::kWarning: {
      Element box = body.Add("aside");
      box.Add("b", block.lines.front());
      return AddItems(block.lines, 1, box);
    }
    case Block::kList:
      return AddItems(block.lines, 0, body);
    case Block::kListing:
      body.Add("pre", absl::StrJoin(block.lines, "\n"));
      return;
    case Block::kFacts: {
      Element list = body.Add("dl");
      for (const std::vector<std::string>& fact : block.rows) {
        list.Add("dt", fact.front());
        list.Add("dd", fact.back());
      }
      return;
    }
    case Block::kTable:
      return AddTable(block, body);
  }
}

// Whether the character at `i` could start markup, or a link that GitHub makes by itself.
bool NeedsEscape(absl::string_view text, size_t i) {
  const char c = text[i];
  const absl::string_view before = text.substr(0, i);
  if (c == '_') {
    return i == 0 || i + 1 == text.size() || !absl::ascii_isalnum(text[i - 1]) ||
           !absl::ascii_isalnum(text[i + 1]);
  }
  const bool starts_line = before.find_first_not_of("0123456789 ") == absl::string_view::npos;
  const bool ends_word = i + 1 == text.size() || text[i + 1] == ' ';
  return absl::StrContains("\\`*[]|#~$@", c) ||
         (starts_line && absl::StrContains("-+.)", c) && (ends_word || i == 0)) ||
         (c == ':' && absl::StartsWith(text.substr(i), "://")) ||
         (c == '.' && absl::EndsWithIgnoreCase(before, "www"));
}

std::string Escaped(const std::string& raw) {
  const std::string text(absl::StripAsciiWhitespace(Printable(raw)));
  std::string out;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '<' || text[i] == '>' || text[i] == '&') {
      out += text[i] == '<' ? "&lt;" : text[i] == '>' ? "&gt;" : "&amp;";
      continue;
    }
    if (NeedsEscape(text, i)) out += '\\';
    out += text[i];
  }
  return out;
}

std::string MarkdownRow(const std::vector<std::string>& cells) {
  std::string text = "|";
  for (const std::string& cell : cells) {
    std::vector<std::string> lines = absl::StrSplit(cell, '\n');
    for (std::string& line : lines) line = Escaped(line);
    absl::StrAppend(&text, " ", absl::StrJoin(lines, "<br>"), " |");
  }
  return text + "\n";
}

std::string MarkdownOf(const Block& block) {
  std::string text;
  switch (block.kind) {
    case Block::kHeading:
      return absl::StrCat("## ", Escaped(block.lines.front()), "\n");
    case Block::kParagraph:
    case Block::kNote:
      return Escaped(block.lines.front()) + "\n";
    case Block::kWarning:
      text = absl::StrCat("> **", Escaped(block.lines.front()), "**\n>\n");
      for (size_t i = 1; i < block.lines.size(); ++i)
        absl::StrAppend(&text, "> - ", Escaped(block.lines[i]), "\n");
      break;
    case Block::kList:
      for (const std::string& line : block.lines) absl::StrAppend(&text, "- ", Escaped(line), "\n");
      break;
    case Block::kListing:
      // Indented, since a line could close a fence.
      for (const std::string& line : block.lines)
        absl::StrAppend(&text, "    ", Printable(line), "\n");
      break;
    case Block::kFacts:
      for (const std::vector<std::string>& fact : block.rows)
        absl::StrAppend(&text, "- **", Escaped(fact.front()), ":** ", Escaped(fact.back()), "\n");
      break;
    case Block::kTable:
      text = MarkdownRow(block.rows.front()) + "|";
      for (size_t i = 0; i < block.rows.front().size(); ++i) text += " --- |";
      text += "\n";
      for (size_t i = 1; i < block.rows.size(); ++i) text += MarkdownRow(block.rows[i]);
      break;
  }
  return text;
}

}  // namespace

std::string DocumentAsHtml(const Document& document) {
  constexpr const char* kMoods[] = {"good", "doubtful", "bad"};
  pugi::xml_document tree;
  Element body = Element(tree).Add("body");
  Element header = body.Add("header");
  Element title = header.Add("h1");
  title.Add("span", document.title + " ");
  title.AddText(document.subject);
  header.Add(absl::StrCat("div.verdict.", kMoods[document.mood]), document.verdict);
  for (const Block& block : document.blocks) AddBlock(block, body);
  return HtmlFile(absl::StrCat(document.title, ": ", document.subject), kStyle, body);
}

std::string DocumentAsMarkdown(const Document& document) {
  std::string text = absl::StrCat("# ", Escaped(document.title), ": ", Escaped(document.subject),
                                  "\n\n**", Escaped(document.verdict), "**\n");
  for (const Block& block : document.blocks) absl::StrAppend(&text, "\n", MarkdownOf(block));
  return text;
}

}  // namespace delcheck
