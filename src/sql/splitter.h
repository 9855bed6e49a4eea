#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sql/tokenizer.h"

namespace mirrorlake::sql {

/// Cuts a script into statements while it arrives, in time linear in its length. Statements that hold nothing but
/// comments are dropped.
class Splitter {
 public:
  /// Chunks may end anywhere, even within a character.
  void Feed(std::string_view chunk);
  /// Ends the script, so that its last statement needs no semicolon.
  void Close() { closed_ = true; }

  /// The next whole statement, from its first token to its last, without the semicolon.
  std::optional<std::string> Next();
  /// Whether a statement or a block comment has begun and not ended. Ask once `Next` has no more.
  bool pending() const { return begin_ || in_token_; }

 private:
  /// Ends the statement at hand; the next one starts after `consumed` bytes of `rest`.
  std::optional<std::string> Cut(std::string_view rest, std::size_t consumed);

  std::string buffer_;
  std::size_t consumed_ = 0;  ///< The other positions, the tokenizer's too, count from here.
  Tokenizer tokenizer_;
  std::optional<std::size_t> begin_;
  std::size_t end_ = 0;
  bool in_token_ = false;
  bool closed_ = false;
};

}  // namespace mirrorlake::sql
