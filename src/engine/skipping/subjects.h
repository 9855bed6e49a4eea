#pragma once

#include "engine/expression/types.h"
#include "engine/expression/value_settings.h"
#include "engine/table/lake_table.h"

/// A layout keeps each subject as a bound expression over field ids. Views and macros are expanded in it and names are
/// gone, so nothing that is redefined or renamed later changes what it means.
namespace mirrorlake::engine {

/// Nothing if the subject could not be computed again, from its stored form, for the rows of a later write.
std::optional<string> StoreSubject(ClientContext& context, const LakeTable& table, const Expr& subject);

/// Stored subjects, bound to one version of a table. One whose column was dropped, or changed its type, is null.
class Subjects {
 public:
  Subjects(ClientContext& context, const LakeTable& table, const std::vector<string>& stored);

  const Exprs& exprs() const { return exprs_; }
  /// Over the table's columns by position, under the settings of the time when this object was made.
  const Expression* Computation(std::size_t subject) const { return computations_[subject].get(); }
  /// Each is the same under two settings only if the subject has the same values under both.
  std::vector<Digest> Meanings(const ValueSettings& settings) const;

 private:
  void Bind(ClientContext& context, const LakeTable& table, std::size_t subject, const string& stored);

  Exprs exprs_;  ///< Only for reasoning, as they have no handles.
  std::vector<unique_ptr<Expression>> computations_;
  std::vector<bool> reads_time_zone_;
};

}  // namespace mirrorlake::engine
