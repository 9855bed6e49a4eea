#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace mirrorlake::catalog {

enum class SourceType : std::uint8_t { kFiles, kPostgres, kSqlite, kIceberg, kNessie };

/// In lower case.
std::string_view NameOf(SourceType type);
SourceType SourceTypeNamed(std::string_view name);

/// Whether an option holds not its value but where to find that: `env:NAME` or `file:PATH`.
bool IsSecretOption(std::string_view option);
/// Empty if there is no such place. `use` is as in "Source s takes its token".
std::string ReadSecret(const std::string& place, const std::string& use);

[[noreturn]] void RefuseWrite(const std::string& source);

/// Data that lies outside the lake, under a name. It belongs to no reference.
struct Source {
  std::string name;  ///< In lower case.
  SourceType type = SourceType::kFiles;
  std::map<std::string, std::string> options;

  std::string Option(const std::string& option, std::string_view otherwise = {}) const;
  /// Reads it from where its option says. Empty if there is no such option.
  std::string Secret(const std::string& option) const;
  std::int64_t TimeoutSeconds() const;
  /// Then nothing tells whether a table has changed.
  bool IsDatabase() const { return type == SourceType::kPostgres || type == SourceType::kSqlite; }

  /// Refuses names and options that its type does not take, and makes its paths absolute.
  void Complete();

  bool operator==(const Source&) const = default;
};

}  // namespace mirrorlake::catalog
