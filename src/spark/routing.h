#pragma once

#include "layout/learned.h"

namespace mirrorlake::spark {

/// The value of a layout's subject for a row.
struct Subject {
  std::string sql;
  algebra::TypePtr type;
};

/// A query for these columns of a view, in the order of `layout::Router::SortKeyOf` and then of the leading subject.
std::string RoutedSql(const layout::Learned& learned, const std::vector<Subject>& subjects, const std::string& columns,
                      const std::string& view);

}  // namespace mirrorlake::spark
