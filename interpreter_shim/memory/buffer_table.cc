#include "interpreter_shim/memory/buffer_table.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"

namespace delcheck {
namespace {

using Cells = std::vector<std::string>;

constexpr std::array<const char*, 4> kRequiredColumns = {"id", "lower", "upper", "size"};
constexpr char kOffsetColumn[] = "offset";
// Short rows are filled up to the header's width, so a small file could describe a huge table.
constexpr size_t kMaxColumns = 64;

template <typename... Words>
absl::Status ErrorAt(int line, const Words&... words) {
  return absl::InvalidArgumentError(absl::StrCat("line ", line, ": ", words...));
}

std::string Excerpt(const std::string& cell) {
  constexpr size_t kLongest = 40;
  return absl::StrCat("'", cell.substr(0, kLongest), cell.size() > kLongest ? "...'" : "'");
}

// Splits text whose lines end in "\n" into rows, with quotes as in RFC 4180.
class RowReader {
 public:
  RowReader(absl::string_view text, char separator, int line)
      : rest_(text), separator_(separator), line_(line) {}

  bool done() const { return rest_.empty(); }
  int line() const { return line_; }

  // Without the spaces around each cell.
  absl::StatusOr<Cells> Next() {
    Cells cells;
    char end = separator_;
    while (end == separator_) {
      DELCHECK_ASSIGN_OR_RETURN(std::string cell, QuotedPart());
      const std::array<char, 2> stops = {separator_, '\n'};
      const size_t length = rest_.find_first_of(absl::string_view(stops.data(), stops.size()));
      absl::StrAppend(&cell, absl::StripAsciiWhitespace(rest_.substr(0, length)));
      cells.push_back(std::move(cell));
      end = length < rest_.size() ? rest_[length] : '\n';
      rest_.remove_prefix(length < rest_.size() ? length + 1 : rest_.size());
    }
    ++line_;
    return cells;
  }

 private:
  absl::StatusOr<std::string> QuotedPart() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size()));
    std::string text;
    while (absl::ConsumePrefix(&rest_, "\"")) {
      const size_t close = rest_.find('"');
      if (close == absl::string_view::npos) return ErrorAt(line_, "a quote is never closed");
      text.append(rest_.data(), close);
      rest_.remove_prefix(close + 1);
      if (absl::StartsWith(rest_, "\"")) text += '"';
    }
    line_ += static_cast<int>(std::count(text.begin(), text.end(), '\n'));
    return text;
  }

  absl::string_view rest_;
  char separator_;
  int line_;
};

std::string ColumnKey(const std::string& name) {
  return absl::AsciiStrToLower(absl::StripAsciiWhitespace(name));
}

std::vector<std::string> MissingColumns(const Cells& header) {
  std::vector<std::string> missing(kRequiredColumns.begin(), kRequiredColumns.end());
  for (const std::string& name : header) {
    missing.erase(std::remove(missing.begin(), missing.end(), ColumnKey(name)), missing.end());
  }
  return missing;
}

// A reader that starts at the first line which names all the columns, under any separator.
absl::StatusOr<RowReader> FindHeader(absl::string_view text) {
  constexpr int kMostLinesAboveHeader = 1000;
  absl::Status error = absl::InvalidArgumentError(
      "this is neither a .tflite model nor a CSV with the header id,lower,upper,size");
  size_t fewest_missing = kRequiredColumns.size() - 1;
  int number = 0;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    if (++number > kMostLinesAboveHeader) break;
    for (const char separator : {',', ';', '\t', '|'}) {
      const auto missing =
          MissingColumns(RowReader(line, separator, number).Next().value_or(Cells()));
      if (missing.empty())
        return RowReader(text.substr(line.data() - text.data()), separator, number);
      if (missing.size() >= fewest_missing) continue;
      fewest_missing = missing.size();
      error = ErrorAt(number, "the header lacks the column ", absl::StrJoin(missing, " and "));
    }
  }
  return error;
}

// A spreadsheet may write 1024 as 1024.0. "1.000" is refused: in much of the world it is 1000.
bool ParseWholeNumber(absl::string_view text, int64_t& value) {
  for (const char* zeros : {".0", ".00", ",0", ",00"}) {
    if (absl::ConsumeSuffix(&text, zeros)) break;
  }
  return absl::SimpleAtoi(text, &value);
}

bool IsTotalLabel(const std::string& id) {
  const std::string key = ColumnKey(id);
  return key == "total" || key == "totals" || key == "grand total" || key == "sum";
}

class TableBuilder {
 public:
  absl::Status SetHeader(Cells header, int line) {
    while (header.back().empty()) header.pop_back();
    width_ = header.size();
    if (width_ > kMaxColumns) {
      return ErrorAt(line, "there are more than ", kMaxColumns, " columns, which is the limit");
    }
    for (size_t column = 0; column < width_; ++column) {
      const std::string key = ColumnKey(header[column]);
      const bool is_read =
          key == kOffsetColumn || MissingColumns({key}).size() < kRequiredColumns.size();
      if (!is_read) continue;
      if (!columns_.emplace(key, column).second)
        return ErrorAt(line, "two columns are called ", key);
      header[column] = key;
    }
    if (columns_.count(kOffsetColumn) > 0) table_.given_offsets.emplace();
    table_.header = WithoutOffset(std::move(header));
    return absl::OkStatus();
  }

  absl::Status AddRow(Cells cells, int line) {
    const auto is_blank = [](const std::string& cell) { return cell.empty(); };
    if (std::all_of(cells.begin(), cells.end(), is_blank)) return absl::OkStatus();
    while (cells.size() > width_ && cells.back().empty()) cells.pop_back();
    if (cells.size() > width_) {
      return ErrorAt(line, "it has ", cells.size(), " cells, but the header has ", width_);
    }
    if (table_.rows.size() == kMaxBuffers) {
      return ErrorAt(line, "there are more than ", kMaxBuffers, " buffers, which is the limit");
    }
    cells.resize(width_);
    DELCHECK_RETURN_IF_ERROR(AddLifetime(cells, line));
    DELCHECK_ASSIGN_OR_RETURN(const int64_t size, Number(cells, "size", line, 0, kMaxBufferBytes));
    table_.records.push_back({static_cast<size_t>(size)});
    if (table_.given_offsets) {
      DELCHECK_ASSIGN_OR_RETURN(
          table_.given_offsets->emplace_back(),
          Number(cells, kOffsetColumn, line, 0, kMaxBuffers * kMaxBufferBytes));
    }
    const std::string& id = table_.ids.emplace_back(cells[columns_.at("id")]);
    if (id.empty()) return ErrorAt(line, "id is empty");
    if (size > 0 && size == size_so_far_ && IsTotalLabel(id)) {
      return ErrorAt(line, "this row adds up the others; remove it, or give it another id");
    }
    size_so_far_ += size;
    if (const auto [earlier, is_new] = line_of_id_.emplace(id, line); !is_new) {
      return ErrorAt(line, "the id ", Excerpt(id), " is on line ", earlier->second, " too");
    }
    table_.rows.push_back(WithoutOffset(std::move(cells)));
    return absl::OkStatus();
  }

  BufferTable Finish() && {
    std::vector<int64_t> sorted = times_;
    std::sort(sorted.begin(), sorted.end());
    const auto narrow = [&sorted](int64_t time) {
      const bool all_fit = sorted.front() >= std::numeric_limits<int>::min() &&
                           sorted.back() <= std::numeric_limits<int>::max();
      return static_cast<int>(
          all_fit ? time : std::lower_bound(sorted.begin(), sorted.end(), time) - sorted.begin());
    };
    for (size_t row = 0; row < table_.records.size(); ++row) {
      table_.records[row].first = narrow(times_[2 * row]);
      table_.records[row].last = narrow(times_[2 * row + 1]);
    }
    return std::move(table_);
  }

 private:
  absl::Status AddLifetime(Cells& cells, int line) {
    DELCHECK_ASSIGN_OR_RETURN(const int64_t lower, Number(cells, "lower", line));
    DELCHECK_ASSIGN_OR_RETURN(const int64_t upper, Number(cells, "upper", line));
    if (upper <= lower) {
      return ErrorAt(line, "upper (", upper, ") must be above lower (", lower,
                     "), since it is the first time at which the buffer is no longer live");
    }
    times_.insert(times_.end(), {lower, upper - 1});
    return absl::OkStatus();
  }

  // Also rewrites the cell in plain digits.
  absl::StatusOr<int64_t> Number(Cells& cells, const char* column, int line,
                                 int64_t lowest = std::numeric_limits<int64_t>::min(),
                                 int64_t highest = std::numeric_limits<int64_t>::max()) const {
    std::string& cell = cells[columns_.at(column)];
    int64_t value = 0;
    if (cell.empty()) return ErrorAt(line, column, " is empty");
    if (!ParseWholeNumber(cell, value)) {
      return ErrorAt(line, column, " is ", Excerpt(cell),
                     "; write a whole number below 2^63 in plain digits, without separators");
    }
    if (value < lowest || value > highest) {
      return ErrorAt(line, column, " is ", value, ", but must be from ", lowest, " to ", highest);
    }
    cell = absl::StrCat(value);
    return value;
  }

  Cells WithoutOffset(Cells cells) const {
    const auto offset = columns_.find(kOffsetColumn);
    if (offset != columns_.end()) cells.erase(cells.begin() + static_cast<int>(offset->second));
    return cells;
  }

  BufferTable table_;
  size_t width_ = 0;
  int64_t size_so_far_ = 0;
  std::map<std::string, size_t> columns_;
  std::map<std::string, int> line_of_id_;
  std::vector<int64_t> times_;  // The first and the last of each row.
};

// An apostrophe keeps a spreadsheet from running the text as a formula.
void AppendCell(std::string* out, const std::string& cell) {
  int64_t number = 0;
  const bool is_formula = cell.find_first_of("=+-@\t") == 0 && !absl::SimpleAtoi(cell, &number);
  const bool needs_quotes = cell.find_first_of(",;\t\"\n") != std::string::npos ||
                            absl::StripAsciiWhitespace(cell).size() != cell.size();
  const char* quote = needs_quotes ? "\"" : "";
  absl::StrAppend(out, quote, is_formula ? "'" : "", absl::StrReplaceAll(cell, {{"\"", "\"\""}}),
                  quote);
}

}  // namespace

absl::StatusOr<BufferTable> ParseBufferTable(const std::string& text) {
  if (absl::StartsWith(text, "\xFF\xFE") || absl::StartsWith(text, "\xFE\xFF")) {
    return absl::InvalidArgumentError("the text is in UTF-16; save it as UTF-8");
  }
  const std::string plain =
      absl::StrReplaceAll(text, {{"\xEF\xBB\xBF", ""}, {"\r\n", "\n"}, {"\r", "\n"}});
  DELCHECK_ASSIGN_OR_RETURN(RowReader reader, FindHeader(plain));
  TableBuilder builder;
  for (bool is_header = true; !reader.done(); is_header = false) {
    const int line = reader.line();
    DELCHECK_ASSIGN_OR_RETURN(Cells cells, reader.Next());
    DELCHECK_RETURN_IF_ERROR(is_header ? builder.SetHeader(std::move(cells), line)
                                       : builder.AddRow(std::move(cells), line));
  }
  return std::move(builder).Finish();
}

BufferTable TableOfLifetimes(const std::vector<BufferLifetime>& buffers, size_t alignment) {
  BufferTable table;
  table.header.assign(kRequiredColumns.begin(), kRequiredColumns.end());
  table.records = UsageRecords(buffers);
  for (const BufferLifetime& buffer : buffers) {
    const auto [size, first, last] = buffer.usage;
    table.ids.push_back(BufferName(buffer));
    table.rows.push_back({table.ids.back(), absl::StrCat(first), absl::StrCat(last + 1),
                          absl::StrCat(AlignUp(size, alignment))});
  }
  return table;
}

std::string RenderPlanCsv(const BufferTable& table, const std::vector<size_t>& offsets) {
  std::string csv =
      absl::StrCat(absl::StrJoin(table.header, ",", AppendCell), ",", kOffsetColumn, "\n");
  for (size_t row = 0; row < table.rows.size(); ++row) {
    absl::StrAppend(&csv, absl::StrJoin(table.rows[row], ",", AppendCell), ",", offsets[row], "\n");
  }
  return csv;
}

}  // namespace delcheck
