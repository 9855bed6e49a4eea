#pragma once

#include <duckdb/main/client_context_state.hpp>

#include "engine/source/database.h"
#include "engine/table/source_rows.h"

namespace mirrorlake::engine {

/// What a session's transaction has opened of sources.
class SourceTransaction final : public ClientContextState {
 public:
  static SourceTransaction& Of(ClientContext& context) {
    return *context.registered_state->GetOrCreate<SourceTransaction>("mirrorlake_sources");
  }

  std::shared_ptr<DatabaseLink> LinkTo(ClientContext& context, const catalog::Source& source) {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<DatabaseLink>& link = links_[source.name];
    if (!link) link = DatabaseLink::Open(context, source);
    return link;
  }

  using ClientContextState::TransactionRollback;
  void TransactionCommit(MetaTransaction& /*transaction*/, ClientContext& /*context*/) override { End(); }
  void TransactionRollback(MetaTransaction& /*transaction*/, ClientContext& /*context*/) override { End(); }

  /// By key, as they were at the first look, so that a query and the reflections that might serve it see the same.
  std::map<string, TablePtr> tables;
  /// The same for plain files. Their old bytes cannot be had, so each of the user's statements looks anew.
  std::map<string, TablePtr> files;

 private:
  void End() {
    tables.clear();
    files.clear();
    links_.clear();
  }

  std::mutex mutex_;
  std::map<string, std::shared_ptr<DatabaseLink>> links_;
};

}  // namespace mirrorlake::engine
