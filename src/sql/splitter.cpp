#include "sql/splitter.h"

#include <utility>

namespace mirrorlake::sql {

void Splitter::Feed(std::string_view chunk) {
  if (consumed_ > buffer_.size() / 2) buffer_.erase(0, std::exchange(consumed_, 0));
  buffer_.append(chunk);
}

std::optional<std::string> Splitter::Next() {
  using enum Token::Kind;
  while (true) {
    const std::string_view rest = std::string_view(buffer_).substr(consumed_);
    const Token token = tokenizer_.Peek(rest);
    in_token_ = false;
    if (token.Is(";")) {
      if (auto statement = Cut(rest, token.End())) return statement;
    } else if (token.End() == rest.size() && !closed_) {
      in_token_ = token.kind != kEnd && token.kind != kComment;
      return std::nullopt;
    } else if (token.kind == kEnd) {
      return Cut(rest, rest.size());
    } else {
      tokenizer_.Skip(token);
      if (token.kind == kComment) continue;
      if (!begin_) begin_ = token.offset;
      end_ = token.End();
    }
  }
}

std::optional<std::string> Splitter::Cut(std::string_view rest, std::size_t consumed) {
  consumed_ += consumed;
  tokenizer_ = {};
  const std::optional<std::size_t> begin = std::exchange(begin_, std::nullopt);
  if (!begin) return std::nullopt;
  return std::string(rest.substr(*begin, end_ - *begin));
}

}  // namespace mirrorlake::sql
