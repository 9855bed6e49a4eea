#include <vector>

#include "sql/splitter.h"
#include "support.h"

namespace mirrorlake::sql {
namespace {

using Texts = std::vector<std::string>;

Texts Split(std::string_view script, std::size_t chunk) {
  Splitter splitter;
  Texts statements;
  for (std::size_t start = 0; start < script.size() + chunk; start += chunk) {
    if (start < script.size()) {
      splitter.Feed(script.substr(start, chunk));
    } else {
      splitter.Close();
    }
    while (auto statement = splitter.Next()) statements.push_back(*statement);
  }
  return statements;
}

TEST(Splitter, FindsOnlyTheSemicolonsThatEndStatements) {
  const Texts statements = {
      "a ';' 'it'';s'", R"(a ";"";")", R"(a E'\';' e'\\')",     R"(date'\')",    "a $$;$$ $x1$;$$;$x$;$x1$",
      "a$b$ $1 $c",     "a -- ;'\n b", "a /* ; /* ; */ ; */ b", "a /*/;*/ 1-1/2"};
  std::string script = "\xEF\xBB\xBF;; -- nothing\r\n/* at all */;";
  for (const std::string& statement : statements) script += statement + " ;\r\n";
  for (const std::size_t chunk : {1, 2, 3, 1000}) EXPECT_EQ(Split(script, chunk), statements) << chunk;
}

TEST(Splitter, LeavesWhatIsUnclosedForTheParserToRefuse) {
  EXPECT_EQ(Split("a; b -- end", 1), (Texts{"a", "b"}));
  EXPECT_EQ(Split("a 'b; c", 1), Texts{"a 'b; c"});
  EXPECT_EQ(Split("a; /* b; c", 1), (Texts{"a", "/* b; c"}));
}

TEST(Splitter, YieldsAtTheSemicolonAndKnowsWhatIsPending) {
  Splitter splitter;
  const auto feed = [&](std::string_view chunk) {
    splitter.Feed(chunk);
    std::string all;
    while (auto statement = splitter.Next()) all += *statement;
    return all + (splitter.pending() ? "..." : "");
  };
  EXPECT_EQ(feed("-- note\n"), "");
  EXPECT_EQ(feed("/* long\n"), "...");
  EXPECT_EQ(feed("note */\n"), "");
  EXPECT_EQ(feed("SELECT\n"), "...");
  EXPECT_EQ(feed("1;"), "SELECT\n1");
  EXPECT_EQ(feed("a; b"), "a...");
}

TEST(Splitter, DoesNotDependOnWhereChunksEnd) {
  const Texts parts = {"'", "\"", "E", "\\", "$", "$", "a", "1", "-", "/", "*", ";", ";", " ", "\n", "\xEF\xBB\xBF"};
  for (unsigned seed = 0; seed < 20'000; ++seed) {
    Dice dice(seed);
    std::string script;
    for (int i = 0; i < 24; ++i) script += dice.Pick(parts);
    ASSERT_EQ(Split(script, 1 + dice.Below(3)), Split(script, script.size())) << script;
  }
}

TEST(Splitter, ScansALongTokenOnlyOnce) {
  // Starting over at each chunk would take hours.
  const std::string filler(std::size_t{2} << 20, 'x');
  for (const auto& [open, close] : {std::pair{"'", "'"}, {"$a$", "$a$"}, {"/*", "*/"}, {"--", "\n"}, {"", ""}}) {
    const std::string statement = "a " + (open + filler) + close + " b";
    EXPECT_TRUE(Split(statement + ";", 8) == Texts{statement}) << open;
  }
}

}  // namespace
}  // namespace mirrorlake::sql
