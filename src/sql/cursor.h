#pragma once

#include <string>
#include <string_view>

#include "sql/tokenizer.h"

namespace mirrorlake::sql {

/// A position in the tokens of one statement, comments left out. Copy it to look ahead.
///
/// A phrase is one or more keywords or symbols with single spaces between them, such as `IF NOT EXISTS`.
class Cursor {
 public:
  explicit Cursor(std::string_view text) : text_(text) { Take(); }

  const Token& token() const { return token_; }
  bool AtEnd() const { return token_.kind == Token::Kind::kEnd || token_.Is(";"); }
  Token Take();
  /// Where the token that was taken last ends.
  std::size_t taken_end() const { return taken_end_; }

  /// Takes the whole phrase, or nothing.
  bool Accept(std::string_view phrase);
  bool AcceptAny(const auto&... phrases) { return (Accept(phrases) || ...); }
  bool SeesAny(const auto&... phrases) const { return Cursor(*this).AcceptAny(phrases...); }
  /// Takes one token, or everything up to the matching parenthesis.
  void SkipItem();

  // These throw `kInvalid`, saying what was expected and what was found.
  void Expect(std::string_view phrase);
  std::string ExpectName(std::string_view what);
  /// The text between plain single quotes.
  std::string ExpectString(std::string_view what);
  /// A number of up to nine digits.
  std::int64_t ExpectCount();
  /// `alternatives` lists what else could come here, if anything.
  void ExpectEnd(std::string_view alternatives = {});
  [[noreturn]] void FailExpecting(std::string_view what) const;

  /// Reads `(item, ...)`.
  template <class ReadItem>
  void List(const ReadItem& read_item) {
    Expect("(");
    read_item();
    while (Accept(",")) read_item();
    if (!Accept(")")) FailExpecting(R"-("," or ")")-");
  }

  /// Throws `kUnsupported` at a phrase of Dremio's grammar that we know and do not implement.
  void Refuse(std::string_view phrase) const;

 private:
  std::string_view text_;
  Tokenizer tokenizer_;
  Token token_;
  std::size_t taken_end_ = 0;
};

}  // namespace mirrorlake::sql
