#include "engine/source/ragged_check.h"

#include "base/text.h"

namespace mirrorlake::engine {
namespace {

class FieldChecker {
 public:
  FieldChecker(const string& path, const CsvDialect& dialect) : path_(path), dialect_(dialect) {}

  void Add(char byte) {
    const bool ends_line = byte == '\r' || byte == '\n';
    if (line_ > dialect_.skip) Step(byte, ends_line);
    if (ends_line && (byte == '\r' || last_ != '\r')) ++line_;
    last_ = byte;
  }

  void Finish() {
    if (place_ == Place::kQuoted || place_ == Place::kEscaped) RefuseQuote();
    EndRow();
  }

 private:
  enum class Place : std::uint8_t { kStart, kBare, kQuoted, kEscaped, kClosed };

  void Step(char byte, bool ends_line) {
    const bool is_quote = dialect_.quote.starts_with(byte);
    if (place_ == Place::kEscaped) {
      place_ = Place::kQuoted;
    } else if (place_ == Place::kQuoted) {
      if (is_quote) place_ = Place::kClosed;
      if (!is_quote && dialect_.escape.starts_with(byte)) place_ = Place::kEscaped;
      if (!is_quote) filled_ = field_;
    } else if (ends_line) {
      EndRow();
    } else if (byte == dialect_.delimiter[matched_]) {
      if (++matched_ == dialect_.delimiter.size()) StartField(field_ + 1);
    } else if (is_quote && (place_ == Place::kStart || (place_ == Place::kClosed && last_ == byte))) {
      if (place_ == Place::kStart) quote_line_ = line_;
      place_ = Place::kQuoted;
    } else if (byte != ' ') {
      if (place_ == Place::kClosed) RefuseQuote();
      place_ = Place::kBare;
      matched_ = 0;
      filled_ = field_;
    }
  }

  void StartField(std::size_t number) {
    field_ = number;
    matched_ = 0;
    place_ = Place::kStart;
  }

  void EndRow() {
    const std::size_t wanted = dialect_.names.size();
    if (wanted > 0 && filled_ > 0 && (field_ < wanted || filled_ > wanted)) {
      throw InvalidInputException("Line %d of %s has more or fewer fields than the %d of its header", line_, path_,
                                  wanted);
    }
    filled_ = 0;
    StartField(1);
  }

  [[noreturn]] void RefuseQuote() const {
    throw InvalidInputException(
        "Line %d of %s has a field that starts with a quote and does not end with one. Double the quotes in it, or "
        "pass "
        "quote = ''",
        quote_line_, path_);
  }

  const string& path_;
  const CsvDialect& dialect_;
  Place place_ = Place::kStart;
  char last_ = '\0';
  int64_t line_ = 1;
  int64_t quote_line_ = 0;
  std::size_t field_ = 1;
  std::size_t filled_ = 0;   ///< The row's last field that is not blank.
  std::size_t matched_ = 0;  ///< The bytes of a delimiter that have been seen.
};

}  // namespace

bool CanCheckFields(const FileSet& set) {
  return set.Option("comment").empty() && set.Option("encoding").find("16") == string::npos;
}

void CheckFields(ClientContext& context, const string& path, const CsvDialect& dialect) {
  FieldChecker checker(path, dialect);
  const unique_ptr<FileHandle> file = OpenText(context, path);
  string chunk(std::size_t{1} << 16U, '\0');
  bool is_first = true;
  while (const int64_t count = file->Read(chunk.data(), chunk.size())) {
    if (context.interrupted) throw InterruptException();
    std::string_view bytes(chunk.data(), static_cast<std::size_t>(count));
    if (std::exchange(is_first, false) && bytes.starts_with(kByteOrderMark)) bytes.remove_prefix(kByteOrderMark.size());
    for (const char byte : bytes) checker.Add(byte);
  }
  checker.Finish();
}

}  // namespace mirrorlake::engine
