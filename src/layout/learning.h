#pragma once

#include "base/workers.h"
#include "layout/learned.h"

namespace mirrorlake::layout {

/// Zero stands for the default.
struct Options {
  Method method = Method::kFeatureTree;
  std::size_t features = 0;
  std::size_t block_rows = 0;
};

/// Without an option, a block is larger only so that a table does not have too many.
inline constexpr std::size_t kUsualBlockRows = 2048;
inline constexpr std::size_t kLargestUsualBlockRows = 16'384;

/// Takes the four steps. `sample` has a cell for each subject and then its partition's tag, and stands for
/// `table_rows`. The result lacks only its `subjects` and its `settings`.
Learned Learn(std::span<const Logged> log, const algebra::Exprs& subjects, std::vector<Scale> scales,
              const Rows& sample, std::size_t table_rows, const Options& options, const Workers& workers);

}  // namespace mirrorlake::layout
