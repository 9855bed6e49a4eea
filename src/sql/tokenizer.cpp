#include "sql/tokenizer.h"

#include <algorithm>

#include "base/text.h"

namespace mirrorlake::sql {
namespace {

using enum Token::Kind;

constexpr std::size_t kNowhere = std::string_view::npos;

constexpr std::size_t kLongestSpace = 3;

/// In bytes, of the space that a text starts with, if any. Those beyond ASCII come with SQL that is copied from a page.
std::size_t LengthOfSpace(std::string_view text) {
  if (text.empty()) return 0;
  if (static_cast<unsigned char>(text[0]) < 0x80) return text[0] == ' ' || (text[0] >= '\t' && text[0] <= '\r') ? 1 : 0;
  if (text.starts_with("\u00A0")) return 2;
  const std::string_view first = text.substr(0, kLongestSpace);
  const bool is_space = (first >= "\u2000" && first <= "\u200F") || first == "\u202F" || first == "\u205F" ||
                        first == "\u2060" || first == "\u3000" || first == kByteOrderMark;
  return is_space ? kLongestSpace : 0;
}

bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsLetter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || static_cast<unsigned char>(c) >= 0x80;
}
bool IsInWord(char c) { return IsLetter(c) || IsDigit(c) || c == '$'; }
bool IsInLine(char c) { return c != '\n' && c != '\r'; }

/// The position after the tag, which may be empty, that follows a dollar sign.
std::size_t EndOfTag(std::string_view text, std::size_t dollar) {
  std::size_t end = dollar + 1;
  while (end < text.size() && (IsLetter(text[end]) || (end > dollar + 1 && IsDigit(text[end])))) ++end;
  return end;
}

}  // namespace

bool Token::Is(std::string_view spelling) const {
  return (kind == kWord || kind == kSymbol) && EqualsIgnoringCase(text, spelling);
}

std::string Token::Name() const {
  if (kind != kQuotedName && kind != kString) return std::string(text);
  std::string name;
  for (std::size_t i = 1; i + 1 < text.size(); i += text[i] == text[0] ? 2 : 1) name += text[i];
  return name;
}

Token Tokenizer::Peek(std::string_view text) {
  while (const std::size_t space = LengthOfSpace(text.substr(start_))) start_ += space;
  if (start_ == text.size()) return {.offset = start_};
  std::size_t end = start_ + 1;
  const Token::Kind kind = Scan(text, end);
  return {.kind = end == kNowhere ? kUnclosed : kind, .text = text.substr(start_, end - start_), .offset = start_};
}

void Tokenizer::Skip(const Token& token) {
  start_ = scanned_ = token.End();
  inner_comments_ = 0;
}

Token::Kind Tokenizer::Scan(std::string_view text, std::size_t& end) {
  const char first = text[start_];
  const std::string_view pair = text.substr(start_, 2);
  if (first == '\'' || first == '"') {
    end = EndOfQuotes(text, start_ + 1, false);
    return first == '"' ? kQuotedName : kString;
  }
  if (pair == "E'" || pair == "e'") {
    end = EndOfQuotes(text, start_ + 2, true);
    return kString;
  }
  if (IsLetter(first) || IsDigit(first)) {
    end = IsDigit(first) ? EndOfRun(text, start_ + 1, IsDigit) : EndOfWord(text, start_ + 1);
    return IsDigit(first) ? kNumber : kWord;
  }
  if (pair == "--" || pair == "/*") {
    end = first == '-' ? EndOfRun(text, start_ + 2, IsInLine) : EndOfBlockComment(text, start_ + 2);
    return kComment;
  }
  if (first != '$') return kSymbol;
  end = EndOfTag(text, start_);
  if (end == text.size() || text[end] != '$') return kWord;  // A parameter.
  end = EndOfDollarQuotes(text, end + 1);
  return kString;
}

std::size_t Tokenizer::EndOfRun(std::string_view text, std::size_t body, bool (*belongs)(char)) {
  scanned_ = std::max(scanned_, body);
  while (scanned_ < text.size() && belongs(text[scanned_])) ++scanned_;
  return scanned_;
}

std::size_t Tokenizer::EndOfWord(std::string_view text, std::size_t body) {
  // The text may have ended within a space before.
  scanned_ = std::max(scanned_, body + kLongestSpace) - kLongestSpace;
  while (scanned_ < text.size() && IsInWord(text[scanned_]) && LengthOfSpace(text.substr(scanned_)) == 0) ++scanned_;
  return scanned_;
}

std::size_t Tokenizer::EndOfQuotes(std::string_view text, std::size_t body, bool backslash_escapes) {
  const char quote = text[body - 1];
  for (scanned_ = std::max(scanned_, body); scanned_ < text.size(); ++scanned_) {
    if (text[scanned_] == quote) {
      if (scanned_ + 1 == text.size() || text[scanned_ + 1] != quote) return scanned_ + 1;
      ++scanned_;
    } else if (backslash_escapes && text[scanned_] == '\\') {
      ++scanned_;
    }
  }
  return kNowhere;
}

std::size_t Tokenizer::EndOfDollarQuotes(std::string_view text, std::size_t body) {
  const std::string_view tag = text.substr(start_, body - start_);
  const std::size_t closing = text.find(tag, std::max(scanned_, body));
  if (closing != kNowhere) return closing + tag.size();
  scanned_ = text.size() - tag.size();
  return kNowhere;
}

std::size_t Tokenizer::EndOfBlockComment(std::string_view text, std::size_t body) {
  for (scanned_ = std::max(scanned_, body); scanned_ + 1 < text.size(); ++scanned_) {
    const std::string_view pair = text.substr(scanned_, 2);
    if (pair == "*/" && inner_comments_ == 0) return scanned_ + 2;
    if (pair == "*/" || pair == "/*") {
      inner_comments_ = pair == "/*" ? inner_comments_ + 1 : inner_comments_ - 1;
      ++scanned_;
    }
  }
  return kNowhere;
}

}  // namespace mirrorlake::sql
