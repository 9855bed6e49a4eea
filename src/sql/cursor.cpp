#include "sql/cursor.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"

namespace mirrorlake::sql {
namespace {

std::string_view TakeWord(std::string_view& phrase) {
  const std::string_view word = phrase.substr(0, phrase.find(' '));
  phrase.remove_prefix(std::min(phrase.size(), word.size() + 1));
  return word;
}

std::string Describe(const Token& token) {
  constexpr std::size_t kShown = 40;
  if (token.kind == Token::Kind::kEnd || token.Is(";")) return "the end of the statement";
  std::string shown(FirstCodePoints(token.text, kShown));
  if (shown.size() < token.text.size()) shown += "...";
  if (token.kind == Token::Kind::kUnclosed) return "the unclosed " + shown;
  return token.kind == Token::Kind::kString || token.kind == Token::Kind::kQuotedName ? shown : QuoteName(shown);
}

}  // namespace

Token Cursor::Take() {
  const Token taken = token_;
  taken_end_ = taken.End();
  for (bool is_comment = true; is_comment;) {
    token_ = tokenizer_.Peek(text_);
    tokenizer_.Skip(token_);
    is_comment = token_.kind == Token::Kind::kComment;
  }
  return taken;
}

bool Cursor::Accept(std::string_view phrase) {
  if (!token_.Is(phrase.substr(0, phrase.find(' ')))) return false;
  Cursor ahead = *this;
  while (!phrase.empty()) {
    if (!ahead.token_.Is(TakeWord(phrase))) return false;
    ahead.Take();
  }
  *this = ahead;
  return true;
}

void Cursor::SkipItem() {
  for (int depth = Take().Is("(") ? 1 : 0; depth > 0 && !AtEnd(); Take()) {
    if (token_.Is("(")) ++depth;
    if (token_.Is(")")) --depth;
  }
}

void Cursor::Expect(std::string_view phrase) {
  while (!phrase.empty()) {
    const std::string_view word = TakeWord(phrase);
    if (!Accept(word)) FailExpecting(word.size() == 1 ? QuoteName(word) : word);
  }
}

std::string Cursor::ExpectName(std::string_view what) {
  if (!token_.IsName()) FailExpecting(what);
  return Take().Name();
}

std::string Cursor::ExpectString(std::string_view what) {
  if (token_.kind != Token::Kind::kString || !token_.text.starts_with('\'')) FailExpecting(what);
  return Take().Name();
}

std::int64_t Cursor::ExpectCount() {
  constexpr std::size_t kMostDigits = 9;
  if (token_.kind != Token::Kind::kNumber || token_.text.size() > kMostDigits)
    FailExpecting("a number of up to nine digits");
  return std::stoi(std::string(Take().text));
}

void Cursor::ExpectEnd(std::string_view alternatives) {
  if (!AtEnd())
    FailExpecting(std::format("{}{}the end of the statement", alternatives, alternatives.empty() ? "" : " or "));
  while (token_.Is(";")) Take();
  if (!AtEnd()) FailExpecting("only one statement");
}

void Cursor::FailExpecting(std::string_view what) const {
  Fail(ErrorKind::kInvalid, "Syntax error: expected {}, but found {}", what, Describe(token_));
}

void Cursor::Refuse(std::string_view phrase) const {
  if (SeesAny(phrase)) Fail(ErrorKind::kUnsupported, "{} is not supported", phrase);
}

}  // namespace mirrorlake::sql
