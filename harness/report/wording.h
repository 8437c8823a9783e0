// Phrases that the console, the page and the JUnit file share.
#pragma once

#include <string>
#include <vector>

#include "harness/report/report.h"

namespace delcheck {

// "PASS", "FAIL", "INCOMPLETE", "NOTHING CHECKED" or "INTERRUPTED".
const char* VerdictText(const Report& report);

// "9,120 passed, 12 failed, 40 declined".
std::string TallyText(const Tally& tally);

// "example on the shim host, level quick, seed 1, fp32".
std::string SettingsText(const RunSettings& settings);

// "kws.tflite", or where `all` has other graphs of that file, "llm.tflite, subgraph 1 (decode)".
std::string GraphTitle(const ModelResult& graph, const std::vector<ModelResult>& all);

// "10 of 13 nodes delegated".
std::string DelegationText(const ModelResult& graph);

// The operator of a numeric case, and the suite of any other.
std::string AreaOf(const std::string& case_id);

// "numeric.wrong-value in CONV_2D", and for a user's model ", node 4".
std::string Title(const ReportedFinding& reported);

// "error: numeric.wrong-value in CONV_2D, 12 cases".
std::string Headline(const ReportedFinding& reported);

// Whether the reproducer can be shared. Empty unless it comes from a user's model.
std::string PrivacyText(const ReportedFinding& reported);

struct Fact {
  std::string name;
  std::string value;
};

// What is known of a finding besides its message: its case, how to replay it, and so on.
std::vector<Fact> FactsOf(const ReportedFinding& reported);

// The date, the version, the delegate's SHA-256 and the machines, as far as they are known.
std::vector<Fact> FactsOf(const Provenance& provenance);

// "not run: 12 cases: the time budget was spent". Those that count come first, then the most
// frequent.
std::vector<std::string> GapNotes(const Report& report);

}  // namespace delcheck
