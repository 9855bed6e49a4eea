#include "engine/catalog/lake_transaction.h"

#include "base/text.h"
#include "engine/common/statement_state.h"

namespace mirrorlake::engine {
namespace {

using catalog::ContentKind;
using catalog::ContentPtr;

bool IsSame(const ContentPtr& left, const ContentPtr& right) { return left && right ? *left == *right : left == right; }

/// Whether two contents are versions of one Iceberg table.
bool IsSameTable(const ContentPtr& left, const ContentPtr& right) {
  return left && right && right->kind == ContentKind::kTable &&
         Path(left->definition).parent_path() == Path(right->definition).parent_path();
}

[[noreturn]] void FailOnConflict(const catalog::Content& content) {
  Fail(ErrorKind::kConflict, "Another writer changed {} first, so nothing was committed", content.FullName());
}

class Manager final : public TransactionManager {
 public:
  Manager(AttachedDatabase& database, OpenLake& lake) : TransactionManager(database), lake_(lake) {}

  Transaction& StartTransaction(ClientContext& context) override {
    auto transaction = std::make_unique<LakeTransaction>(*this, context, lake_);
    const std::scoped_lock lock(mutex_);
    Transaction* key = transaction.get();
    return *(running_[key] = std::move(transaction));
  }

  ErrorData CommitTransaction(ClientContext& context, Transaction& transaction) override {
    try {
      End(transaction)->Commit();
      return {};
    } catch (const Error& error) {
      CurrentStatement(context).commit_failure = error;
      return {ExceptionType::TRANSACTION, error.what()};
    }
  }

  void RollbackTransaction(Transaction& transaction) override { End(transaction); }
  /// Every commit is durable already.
  void Checkpoint(ClientContext& /*context*/, bool /*force*/) override {}

 private:
  std::unique_ptr<LakeTransaction> End(Transaction& transaction) {
    const std::scoped_lock lock(mutex_);
    auto node = running_.extract(&transaction);
    return node ? std::move(node.mapped()) : nullptr;
  }

  OpenLake& lake_;
  std::mutex mutex_;
  std::map<Transaction*, std::unique_ptr<LakeTransaction>> running_;
};

}  // namespace

LakeTransaction::LakeTransaction(TransactionManager& owner, ClientContext& client, OpenLake& lake)
    : Transaction(owner, client),
      lake_(lake),
      reference_(SessionState::Of(client).reference),
      staged_(LocalFileSystem()) {}

LakeTransaction& LakeTransaction::Of(ClientContext& context) {
  return Transaction::Get(context, Catalog::GetCatalog(context, kCatalogName)).Cast<LakeTransaction>();
}

const catalog::State& LakeTransaction::State() {
  const std::scoped_lock lock(mutex_);
  if (!state_) state_ = WithDuckErrors([&] { return lake_.catalog().Read(reference_); });
  return *state_;
}

ContentPtr LakeTransaction::Find(const std::string& key) {
  const std::scoped_lock lock(mutex_);
  const auto changed = changes_.find(key);
  return changed != changes_.end() ? changed->second : WithDuckErrors([&] { return State().Find(key); });
}

catalog::Changes LakeTransaction::All(const std::string& prefix) {
  const std::scoped_lock lock(mutex_);
  if (!listed_) listed_ = WithDuckErrors([&] { return State().All(); });
  catalog::Changes all;
  for (const catalog::Changes* layer : {&changes_, &*listed_}) {
    for (auto each = layer->lower_bound(prefix); each != layer->end() && each->first.starts_with(prefix); ++each)
      all.insert(*each);
  }
  std::erase_if(all, [](const auto& each) { return !each.second; });
  return all;
}

void LakeTransaction::Put(const std::string& key, ContentPtr content) {
  const std::scoped_lock lock(mutex_);
  appends_.erase(key);
  changes_[key] = std::move(content);
}

void LakeTransaction::Append(const std::string& key, const NewRows& rows) {
  if (rows.files.empty()) return;
  const std::scoped_lock lock(mutex_);
  ContentPtr appended = WithRows(*Find(key), rows);
  if (!changes_.contains(key) || appends_.contains(key)) appends_[key].push_back(rows);
  changes_[key] = std::move(appended);
}

void LakeTransaction::Hold(const std::shared_ptr<CatalogEntry>& entry) {
  const std::scoped_lock lock(mutex_);
  held_.insert(entry);
}

ContentPtr LakeTransaction::WithRows(const catalog::Content& table, const NewRows& rows) {
  auto appended = std::make_shared<catalog::Content>(table);
  appended->definition = lake_.Remember(lake_.Table(table.definition)->Append(rows, staged_));
  return appended;
}

catalog::Changes LakeTransaction::Rebase(const catalog::State& head) {
  catalog::Changes changes = changes_;
  if (head.reference().commit == State().reference().commit) return changes;
  for (auto& [key, content] : changes) {
    const ContentPtr before = State().Find(key);
    const ContentPtr theirs = head.Find(key);
    if (IsSame(before, theirs)) continue;
    if (!appends_.contains(key) || !IsSameTable(before, theirs)) FailOnConflict(theirs ? *theirs : *before);
    content = theirs;
    for (const NewRows& rows : appends_[key]) content = WithRows(*content, rows);
  }
  CheckSchemas(head, changes);
  return changes;
}

/// Nothing may be left in a schema that one of two writers dropped.
void LakeTransaction::CheckSchemas(const catalog::State& head, const catalog::Changes& changes) {
  const auto drops_schema = [&](const auto& change) {
    const ContentPtr dropped = change.second ? nullptr : head.Find(change.first);
    return dropped && dropped->kind == ContentKind::kSchema;
  };
  catalog::Changes after = changes;
  if (std::ranges::any_of(changes, drops_schema)) after.merge(head.All());
  for (const auto& [key, content] : after) {
    if (!content) continue;
    const std::string schema = catalog::KeyOf(ContentKind::kSchema, content->schema, "");
    if (!(after.contains(schema) ? after.at(schema) : head.Find(schema))) FailOnConflict({.schema = content->schema});
  }
}

bool LakeTransaction::MayHaveCommitted(const catalog::Changes& changes) const {
  try {
    const std::shared_ptr<const catalog::State> head = lake_.catalog().Read(reference_);
    return std::ranges::any_of(changes, [&](const auto& change) {
      return change.second && IsSameTable(change.second, head->Find(change.first)) &&
             head->reference().commit != state_->reference().commit;
    });
  } catch (const Error&) {
    return true;
  }
}

void LakeTransaction::Commit() {
  if (changes_.empty()) return;
  const std::string message = "Change " + Join(changes_, ", ", [&](const auto& change) {
                                const ContentPtr content = change.second ? change.second : State().Find(change.first);
                                return content ? content->FullName() : "nothing";
                              });
  catalog::Changes attempted;
  try {
    lake_.catalog().Commit(reference_, message, [&](const catalog::State& head) { return attempted = Rebase(head); });
  } catch (const Error& error) {
    // If the store failed at the last moment, files that it may point to are worth more than their space.
    if (error.kind() != ErrorKind::kConflict && MayHaveCommitted(attempted)) staged_.Keep();
    throw;
  }
  staged_.Keep();
}

unique_ptr<TransactionManager> NewTransactionManager(AttachedDatabase& database, OpenLake& lake) {
  return make_uniq<Manager>(database, lake);
}

}  // namespace mirrorlake::engine
