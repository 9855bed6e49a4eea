#pragma once

#include <duckdb/transaction/transaction.hpp>
#include <duckdb/transaction/transaction_manager.hpp>

#include <set>

#include "base/staged_files.h"
#include "engine/catalog/open_lake.h"

namespace mirrorlake::engine {

inline constexpr const char* kCatalogName = "lake";

/// Sees the reference as it was at the first look, with its own changes on top, and commits them as one.
class LakeTransaction final : public Transaction {
 public:
  LakeTransaction(TransactionManager& owner, ClientContext& client, OpenLake& lake);
  static LakeTransaction& Of(ClientContext& context);

  OpenLake& lake() const { return lake_; }
  StagedFiles& staged() { return staged_; }
  const catalog::State& State();

  /// Null if there is none.
  catalog::ContentPtr Find(const std::string& key);
  /// Those whose keys start with `prefix`.
  catalog::Changes All(const std::string& prefix = "");
  /// A null content drops the key.
  void Put(const std::string& key, catalog::ContentPtr content);
  void Append(const std::string& key, const NewRows& rows);
  /// Keeps an entry alive for as long as DuckDB may refer to it.
  void Hold(const std::shared_ptr<CatalogEntry>& entry);

  void Commit();

 private:
  catalog::ContentPtr WithRows(const catalog::Content& table, const NewRows& rows);
  catalog::Changes Rebase(const catalog::State& head);
  static void CheckSchemas(const catalog::State& head, const catalog::Changes& changes);
  bool MayHaveCommitted(const catalog::Changes& changes) const;

  OpenLake& lake_;
  std::string reference_;
  StagedFiles staged_;
  std::recursive_mutex mutex_;
  std::shared_ptr<const catalog::State> state_;
  std::optional<catalog::Changes> listed_;  ///< All of `state_`, once it is asked for.
  catalog::Changes changes_;
  /// For tables that were only appended to. These commute with other writers' appends.
  std::map<std::string, std::vector<NewRows>> appends_;
  std::set<std::shared_ptr<CatalogEntry>> held_;
};

unique_ptr<TransactionManager> NewTransactionManager(AttachedDatabase& database, OpenLake& lake);

}  // namespace mirrorlake::engine
