#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace mirrorlake::catalog {

/// What SQL calls the lake.
inline constexpr const char* kCatalogName = "lake";
inline constexpr const char* kMainBranch = "main";

/// A commit is a reference too, named by its hash, that never moves.
enum class ReferenceKind : std::uint8_t { kBranch, kTag, kCommit };

/// In lower case.
std::string_view NameOf(ReferenceKind kind);

/// A version of the lake, or of one table, as a statement names it.
struct Version {
  std::optional<ReferenceKind> kind;  ///< What it must be, if the statement says.
  std::string name;                   ///< Empty for the reference in use.
  std::optional<std::string> as_of;   ///< A timestamp, as written.
  std::optional<std::string> snapshot;

  bool IsDefault() const { return name.empty() && !as_of && !snapshot; }
};

}  // namespace mirrorlake::catalog
