#pragma once

#include <string>

#include "layout/mining.h"
#include "layout/router.h"

namespace mirrorlake::layout {

enum class Method : std::uint8_t { kFeatureTree, kWarp };

/// A layout that was learned from a workload, as a table keeps it.
struct Learned {
  Method method = Method::kFeatureTree;
  std::size_t block_rows = 0;
  std::vector<std::string> subjects;            ///< In the engine's own form.
  std::map<std::string, std::string> settings;  ///< Those that change the subjects' values, as they were then.
  std::vector<Scale> scales;
  std::size_t lead = 0;           ///< The subject that orders the rows of one place.
  std::vector<Feature> features;  ///< Each has a bit in each block.
  Routes routes;
  std::vector<Query> queries;  ///< What it was trained for.

  std::string Encode() const;
  /// Throws `kCorrupt`, also for another version of the format.
  static Learned Decode(std::string_view bytes);
};

}  // namespace mirrorlake::layout
