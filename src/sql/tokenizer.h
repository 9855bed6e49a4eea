#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace mirrorlake::sql {

struct Token {
  enum class Kind : std::uint8_t {
    kEnd,
    kWord,  ///< A keyword, or a name without quotes.
    kQuotedName,
    kString,  ///< In any of its forms: 'a', E'a' or $tag$a$tag$.
    kNumber,  ///< A run of digits.
    kSymbol,  ///< Any other single byte.
    kComment,
    kUnclosed,  ///< A string, a quoted name or a block comment that the text ends in.
  };

  Kind kind = Kind::kEnd;
  std::string_view text;  ///< As written, quotes included.
  std::size_t offset = 0;

  /// Whether this is the given keyword, in any case, or the given symbol.
  bool Is(std::string_view spelling) const;
  bool IsName() const { return kind == Kind::kWord || (kind == Kind::kQuotedName && text.size() > 2); }
  /// The name, or the plain string, without its quotes.
  std::string Name() const;
  std::size_t End() const { return offset + text.size(); }
};

/// Cuts text into tokens by DuckDB's lexical rules. The text may grow at its end between calls, and the work already
/// spent on a long token is then kept.
class Tokenizer {
 public:
  /// The next token. If it reaches the end of the text, more text may yet change it.
  Token Peek(std::string_view text);
  /// Moves past the token that `Peek` gave.
  void Skip(const Token& token);

 private:
  Token::Kind Scan(std::string_view text, std::size_t& end);
  // Each takes the position at which a token's body begins, and returns the one after the token, or `npos`.
  std::size_t EndOfRun(std::string_view text, std::size_t body, bool (*belongs)(char));
  std::size_t EndOfWord(std::string_view text, std::size_t body);
  std::size_t EndOfQuotes(std::string_view text, std::size_t body, bool backslash_escapes);
  std::size_t EndOfDollarQuotes(std::string_view text, std::size_t body);
  std::size_t EndOfBlockComment(std::string_view text, std::size_t body);

  std::size_t start_ = 0;
  std::size_t scanned_ = 0;  ///< The token does not end before this.
  std::size_t inner_comments_ = 0;
};

}  // namespace mirrorlake::sql
