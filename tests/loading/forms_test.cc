// Each form of delegate, named on the command line. The habits are those of forms_plugin.cc.
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "tests/support/command.h"

namespace delcheck {
namespace {

using ::testing::HasSubstr;

using Words = std::vector<std::string>;

constexpr char kSettingsFlag[] = "--stable_delegate_settings_file";

class FormsTest : public CommandTest {
 protected:
  CommandResult Check(const Words& naming) const {
    Words arguments = {"run", "--op", "NEG", "--level", "quick", "--jobs", "1"};
    arguments.insert(arguments.end(), naming.begin(), naming.end());
    return Delcheck(arguments);
  }

  void ExpectPass(const Words& naming) const {
    const CommandResult result = Check(naming);
    ASSERT_EQ(result.status, 0) << result.out << result.err;
    // The one body of code has a missing function, and an opaque delegate behind the plugin's.
    EXPECT_THAT(Rules(), ::testing::IsSubsetOf({"load.undefined-symbol", "load.opaque-plugin"}));
    EXPECT_GT(Count("/summary/passed"), 10);
  }

  void ExpectWrongValues(Words naming) const {
    naming.insert(naming.end(), {"--suite", "numeric"});
    const CommandResult result = Check(naming);
    ASSERT_EQ(result.status, 1) << result.out << result.err;
    EXPECT_EQ(Field("/findings/0/rule"), "numeric.wrong-value");
  }

  Words WithSettings(const std::string& target, const std::string& json) const {
    Write("settings.json", json);
    return {PluginPath(target), kSettingsFlag, "settings.json"};
  }

  static Words OwnFunctions(const Words& more) {
    Words naming = {PluginPath("delcheck_own_functions"), "--create", "NegCreate", "--destroy",
                    "NegDestroy"};
    naming.insert(naming.end(), more.begin(), more.end());
    return naming;
  }
};

TEST_F(FormsTest, AStableDelegateImportsTheOpaqueFunctions) {
  ExpectPass({PluginPath("delcheck_stable")});
}

TEST_F(FormsTest, AStableDelegateCarriesOlderCopiesOfThem) {
  ExpectPass({PluginPath("delcheck_stable_private")});
  ExpectWrongValues(
      WithSettings("delcheck_stable_private", "{xnnpack_settings: {num_threads: 1}}"));
}

TEST_F(FormsTest, OneWithCurrentCopiesAlsoRunsInTheRealRuntime) {
  SKIP_WITHOUT_LITERT();
  Words naming = WithSettings("delcheck_stable_current", "{xnnpack_settings: {num_threads: 1}}");
  naming.insert(naming.end(), {"--host", "litert"});
  ExpectWrongValues(naming);

  // It is a static delegate, so the runtime never offers it a graph with WHERE's dynamic output.
  const CommandResult result = Delcheck({"run", PluginPath("delcheck_stable_current"), "--host",
                                         "litert", "--level", "quick", "--filter", "numeric/NEG/*",
                                         "--filter", "numeric/WHERE/*", "--jobs", "1"});
  EXPECT_EQ(result.status, 0) << result.out << result.err;
}

TEST_F(FormsTest, ACopyThatUsesTheRealRuntimesSubgraphIsNotBlamed) {
  const Words naming =
      WithSettings("delcheck_stable_private", "{xnnpack_settings: {num_threads: 3}}");
  EXPECT_TRUE(Refused(Check(naming), "--host litert"));
}

TEST_F(FormsTest, SettingsAsPeopleSaveThemMayNameTheLibrary) {
  Write("settings.json",
        "\xEF\xBB\xBF// A title\r\n\r\n{\"delegate\": \"XNNPACK\",\r\n"
        "\"stable_delegate_loader_settings\": {\"delegate_path\": \"" +
            PluginPath("delcheck_stable") +
            "\"},\r\n\"xnnpack_settings\": {\"num_threads\": 1,},}\r\n");
  ExpectWrongValues({kSettingsFlag, "settings.json"});
}

TEST_F(FormsTest, BadSettingsAreRefused) {
  const auto with = [this](const std::string& json) {
    return Check(WithSettings("delcheck_stable", json));
  };
  EXPECT_TRUE(Refused(with("{\n\"xnnpack\": {}}"), "unknown field: xnnpack"));
  EXPECT_TRUE(Refused(with("{\"delegate\": \"ABACUS\"}"), "ABACUS"));
  EXPECT_TRUE(Refused(with("{\"cpu_settings\": {"), "settings.json"));
  EXPECT_TRUE(Refused(with(""), "settings.json"));
  EXPECT_TRUE(Refused(with(std::string("\xFF\xFE{\0}\0", 6)), "UTF-8"));
  EXPECT_TRUE(Refused(Check({kSettingsFlag, "missing.json"}), "missing.json"));
  EXPECT_TRUE(Refused(Check(WithSettings("delcheck_opaque", "{}")), "TFL_TheStableDelegate"));
  EXPECT_TRUE(Refused(Check({kSettingsFlag, "settings.json"}), "name one delegate"));
  EXPECT_TRUE(Refused(Check({PluginPath("delcheck_stable"), "--option", "a=b"}), kSettingsFlag));
}

TEST_F(FormsTest, APluginReturnsAnOpaqueDelegate) {
  ExpectPass({PluginPath("delcheck_opaque")});
  ExpectWrongValues({PluginPath("delcheck_opaque"), "--option", "habit=1"});
}

TEST_F(FormsTest, OurFunctionsWinOverThoseOfALinkedTflite) {
  ExpectPass({PluginPath("delcheck_opaque_linked"), "--option", "habit=3"});
}

// The first delegate loads the old version, as delcheck itself does with libstdc++.
TEST_F(FormsTest, ANewerCopyOfALibraryThatIsLoadedAlreadyIsPreloaded) {
  ExpectPass({PluginPath("delcheck_needs_runtime_1"), "--with",
              PluginPath("delcheck_needs_runtime_2"), "--suite", "numeric,lifecycle"});
}

TEST_F(FormsTest, XnnpacksFunctionsNeedNoNaming) {
  const std::string library = PluginPath("delcheck_like_xnnpack");
  ExpectPass({library, "--suite", "numeric,lifecycle"});
  ExpectWrongValues({library, "--option", "num_threads=1"});
  ExpectWrongValues({library, "--option", "flags=3"});
  EXPECT_TRUE(Refused(Check({library, "--option", "threads=1"}), "num_threads=NUMBER"));
}

TEST_F(FormsTest, ALibraryHasFunctionsOfItsOwn) {
  ExpectPass(OwnFunctions({}));
  for (const char* defaults : {"NegSmallOptions", "NegLargeOptions"}) {
    SCOPED_TRACE(defaults);
    ExpectPass(OwnFunctions({"--default-options", defaults, "--suite", "numeric,lifecycle"}));
    ExpectWrongValues(OwnFunctions({"--default-options", defaults, "--option", "4=1"}));
  }
}

TEST_F(FormsTest, TheRealRuntimeTakesThemWithoutOptions) {
  SKIP_WITHOUT_LITERT();
  Words naming = OwnFunctions({"--host", "litert", "--suite", "numeric"});
  naming.front() = PluginPath("delcheck_own_functions_current");
  EXPECT_EQ(Check(naming).status, 0);
  EXPECT_GT(Count("/summary/passed"), 0);
  naming.insert(naming.end(), {"--default-options", "NegSmallOptions"});
  EXPECT_TRUE(Refused(Check(naming), "takes no options"));
}

TEST_F(FormsTest, MistakesInNamingThemAreRefused) {
  const std::string library = PluginPath("delcheck_own_functions");
  EXPECT_TRUE(Refused(Check({library}), "--create and --destroy"));
  EXPECT_TRUE(Refused(Check({library, "--create", "NegCreate"}), "--destroy"));
  EXPECT_TRUE(Refused(Check(OwnFunctions({"--default-options", "Nothing"})), "export Nothing"));
  EXPECT_TRUE(Refused(Check(OwnFunctions({"--option", "4=1"})), "--default-options"));
  for (const char* option : {"2=1", "1024=1", "threads=1", "4=many", "4=4294967296"}) {
    const Words naming = OwnFunctions({"--default-options", "NegSmallOptions", "--option", option});
    EXPECT_TRUE(Refused(Check(naming), "32")) << option;
  }
}

TEST_F(FormsTest, ShortAndHalfInitialisedStructsAreReadNoFurtherThanTheyGo) {
  ExpectPass(
      {PluginPath("delcheck_own_functions"), "--create", "OldCreate", "--destroy", "OldDestroy"});
}

TEST_F(FormsTest, WhatARealLoaderWouldRefuseIsAWarning) {
  ExpectPass({PluginPath("delcheck_opaque")});
  EXPECT_THAT(Rules(),
              ::testing::UnorderedElementsAre("load.undefined-symbol", "load.opaque-plugin"));
  EXPECT_THAT(Field("/notes/0"), ::testing::HasSubstr("from its host"));
  ExpectPass({PluginPath("delcheck_stable")});
  EXPECT_THAT(Rules(), ::testing::ElementsAre("load.undefined-symbol"));
  EXPECT_EQ(Check({PluginPath("delcheck_stable"), "--warnings-as-errors"}).status, 1);
}

// The tests above load the same code, and never reach the call.
TEST_F(FormsTest, AMissingFunctionIsNamedAndIsNoCrash) {
  for (const Words& naming : {Words{PluginPath("delcheck_opaque_eager")},
                              Words{PluginPath("delcheck_opaque"), "--option", "habit=4"},
                              Words{PluginPath("delcheck_opaque"), "--option", "habit=2"}}) {
    const CommandResult result = Check(naming);
    EXPECT_TRUE(Refused(result, ".so needs vendor::Log(char const*)")) << naming.back();
    EXPECT_THAT(result.err, HasSubstr("link the delegate with"));
  }
}

}  // namespace
}  // namespace delcheck
