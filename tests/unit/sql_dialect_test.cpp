#include "base/text.h"
#include "sql/cursor.h"
#include "sql/dialect.h"
#include "sql/statement.h"
#include "support.h"

namespace mirrorlake::sql {
namespace {

/// Tokens with one space between them.
std::string Spaced(std::string_view text) {
  std::vector<std::string_view> tokens;
  for (Cursor cursor(text); cursor.token().kind != Token::Kind::kEnd;) tokens.push_back(cursor.Take().text);
  return Join(tokens, " ");
}

TEST(Translate, PutsAVersionAfterItsTablesAlias) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"FROM t AT BRANCH etl/2023-02-22 x JOIN u AT TAG v1.0 ON true",
       R"(FROM t x AT (VERSION => 'branch "etl/2023-02-22"') JOIN u AT (VERSION => 'tag "v1.0"') ON true)"},
      {R"(FROM s.t at ref "it's" /* c */ AS x(a, b), u)", R"(FROM s.t AS x(a, b) AT (VERSION => 'ref "it''s"'), u)"},
      {"FROM t AT SNAPSHOT 12 LIMIT 1", "FROM t AT (VERSION => 'SNAPSHOT ''12''') LIMIT 1"},
      {"FROM TABLE(table_files('t')) AT TAG v f", R"(FROM table_files('t', version := 'tag "v"') f)"}};
  for (const auto& [text, expected] : cases) EXPECT_EQ(Spaced(Translate(text).sql), Spaced(expected));
}

TEST(Translate, LeavesWhatOnlyLooksLikeAVersion) {
  for (const char* text :
       {"SELECT 't AT BRANCH b' -- t AT BRANCH b", "SELECT t.at tag FROM t", R"(SELECT "at" tag FROM t)",
        "SELECT ts AT TIME ZONE 'UTC'", "FROM t AT (VERSION => 'dev')", "CREATE TABLE t (f INT)"}) {
    EXPECT_EQ(Translate(text).sql, text);
  }
}

TEST(Translate, KeepsAnyReferenceNameText) {
  const std::string name = R"(a"b'); DROP TABLE t; --)";
  const std::string sql = Translate("INSERT INTO t AT BRANCH " + QuoteName(name) + " FROM u").sql;
  Cursor cursor(sql);
  cursor.Expect("INSERT INTO");
  const VersionedName target = SplitName(cursor.ExpectName("a table"));
  EXPECT_EQ(std::pair(target.name, target.version.name), std::pair(std::string("t"), name));
  EXPECT_TRUE(cursor.Accept("FROM u") && cursor.AtEnd());
}

/// Mixes up the words and bytes of sound statements.
std::string Mangled(Dice& dice) {
  static const std::vector<std::string> kStatements = {
      "CREATE BRANCH IF NOT EXISTS etl/daily AT TAG 2023-02-22 AS OF '2024-01-01' IN lake",
      "DROP TAG IF EXISTS \"v 1\" AT COMMIT 4a37ce18",
      "ALTER BRANCH b ASSIGN REF main ; USE COMMIT 00ff00",
      "MERGE BRANCH DRY RUN a INTO b ON CONFLICT OVERWRITE EXCEPT DISCARD lake . s . t , u EXCEPT CANCEL v",
      "SHOW TABLES AT BRANCH b IN lake . s LIKE 'x%'",
      "SHOW CREATE VIEW s . v AT TAG t",
      "SHOW DIFF main TAG v1",
      "OPTIMIZE TABLE t FOR PARTITIONS a IN ( 1 ) ( TARGET_FILE_SIZE_MB = 999999999 , MIN_INPUT_FILES = 2 )",
      "ROLLBACK TABLE t TO SNAPSHOT '12'",
      "VACUUM CATALOG lake OLDER_THAN = '2024-01-01' RETAIN_LAST 3 DRY RUN",
      "UPDATE lake . s . t AT BRANCH b SET a = 1 FROM u AT TIMESTAMP '2024-01-01' AS x ( c )",
      "WITH c AS ( TABLE t AT now ( ) - INTERVAL 1 DAY ) FROM c , TABLE ( f ( 1 ) ) AT TAG t",
      "EXPLAIN ANALYZE CREATE TABLE t AT BRANCH b PARTITION BY ( bucket ( 4 , a ) ) AS DESCRIBE t AT SNAPSHOT 1",
      "ALTER VIEW v AT TAG t CREATE AGGREGATE REFLECTION r USING DIMENSIONS ( a BY DAY ) MEASURES ( b ( SUM ) )"};
  const auto words_of_one = [&] {
    std::vector<std::string> words = {""};
    for (const char c : dice.Pick(kStatements)) c == ' ' ? words.emplace_back() : words.back() += c;
    return words;
  };
  std::vector<std::string> words = words_of_one();
  for (int edits = dice.Between(0, 3); edits > 0; --edits) {
    std::string& word = words[dice.Below(words.size())];
    switch (dice.Below(5)) {
      case 0: word.clear(); break;
      case 1: word = dice.Pick(words_of_one()); break;
      case 2: word += " " + dice.Pick(words_of_one()); break;
      case 3: word += dice.Pick(std::string_view("'\"$(.-/*;\\\xC2\xE2")); break;
      default: words.resize(1 + dice.Below(words.size()));
    }
  }
  return Join(words, dice.Below(20) == 0 ? "" : " ");
}

TEST(Parse, AnswersAnyTextWithAStatementOrItsOwnError) {
  constexpr unsigned kTexts = 100'000;
  unsigned refused = 0;
  for (unsigned seed = 0; seed < kTexts; ++seed) {
    Dice dice(seed);
    const std::string text = Mangled(dice);
    try {
      Parse(text);
    } catch (const Error& error) {
      ASSERT_TRUE(error.kind() == ErrorKind::kInvalid || error.kind() == ErrorKind::kUnsupported) << text;
      ++refused;
    } catch (const std::exception& error) {
      FAIL() << text << ": " << error.what();
    }
  }
  EXPECT_GT(refused, kTexts / 4);
  EXPECT_LT(refused, kTexts / 4 * 3);
}

}  // namespace
}  // namespace mirrorlake::sql
