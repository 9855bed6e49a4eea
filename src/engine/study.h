#pragma once

#include "catalog/reflection.h"
#include "sql/workload.h"

namespace mirrorlake::engine {

/// What LAYOUT BY WORKLOAD learns from, and what became of each statement.
struct Study {
  catalog::WorkloadClause clause;
  sql::Workload workload;
  /// Then a workload that is of no use means no layout, instead of an error.
  bool is_optional = false;

  struct Findings {
    sql::Workload::Shape useful;  ///< Those that filter the rows, or a sample of them that has their whole weight.
    double unrelated = 0;         ///< They bind, but are no queries or have no filter that a layout could serve.
    double unbound = 0;
    double unread = 0;  ///< Of the rarest shapes, if there are too many.
    std::string first_failure;
    bool has_few_rows = false;
  };
  Findings findings;

  /// In a sentence or two.
  std::string Summary() const;
};

}  // namespace mirrorlake::engine
