#pragma once

#include "catalog/catalog.h"

namespace mirrorlake::catalog {

/// What to do about a conflict: fail, take the source's version, or keep the target's.
enum class Resolution : std::uint8_t { kCancel, kOverwrite, kDiscard };

struct Resolutions {
  struct Exception {
    std::string name;  ///< As written.
    Resolution resolution{};
  };

  Resolution usual = Resolution::kCancel;
  std::map<std::string, Exception> by_key;
};

struct Conflict {
  std::string name;
  std::string cause;
  Resolution resolution = Resolution::kCancel;
  std::string key;  ///< A table may share its name with a macro or a type, but not its key.
};

/// Gives the metadata file of a version that has the changes of both sides, from those of three versions. Throws
/// `kConflict`, with the cause alone, if they do not commute.
using TableMerger =
    std::function<std::string(const std::string& base, const std::string& ours, const std::string& theirs)>;

struct Merged {
  Changes changes;  ///< To our contents.
  std::vector<Conflict> conflicts;

  /// Of each conflict that was not resolved, the name and the cause. Empty if there is none.
  std::string Obstacles() const;
};

/// Merges what they changed since `base` into our contents. Branches merge this way, and so does a transaction that
/// another has overtaken.
Merged MergeContents(const Contents& base, const Contents& ours, const Contents& theirs,
                     const TableMerger& merge_tables, const Resolutions& resolutions = {});

/// Merges one commit into another from where they last agreed. Nothing if ours already has theirs.
std::optional<Merged> MergeCommits(Catalog& catalog, const State& ours, const State& theirs,
                                   const TableMerger& merge_tables, const Resolutions& resolutions);

}  // namespace mirrorlake::catalog
