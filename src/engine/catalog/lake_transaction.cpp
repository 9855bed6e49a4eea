#include "engine/catalog/lake_transaction.h"

#include "base/text.h"
#include "catalog/sources.h"
#include "engine/common/statement_state.h"

namespace mirrorlake::engine {
namespace {

using catalog::ContentPtr;

std::string Describe(const catalog::Difference& change) {
  const catalog::Content& content = change.after ? *change.after : *change.before;
  const std::string subject = std::format("{} {}", NameOf(content.kind), content.FullName());
  if (!change.before || !change.after) return (change.after ? "Create " : "Drop ") + subject;
  if (change.before->name == content.name) return "Change " + subject;
  return std::format("Rename {} to {}", change.before->FullName(), content.name);
}

/// It never quotes the statement, which may hold data or secrets.
std::string MessageFor(const catalog::Differences& changes) {
  constexpr std::size_t kNamed = 5;
  std::vector<std::string> parts;
  for (const auto& [id, change] : changes) parts.push_back(Describe(change));
  std::ranges::sort(parts);
  if (parts.size() > kNamed) {
    parts.resize(kNamed);
    parts.push_back(std::format("and {} more", changes.size() - kNamed));
  }
  return Join(parts, "; ");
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
      End(transaction)->Commit(context);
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
      session_(SessionState::Of(client)),
      staged_(lake.sources().files(), lake.catalog().pins()) {}

LakeTransaction& LakeTransaction::Of(ClientContext& context) {
  return Transaction::Get(context, Catalog::GetCatalog(context, kCatalogName)).Cast<LakeTransaction>();
}

const std::string& LakeTransaction::InUse() const { return session_.reference; }

std::string LakeTransaction::InUse(const std::string& source) const {
  if (catalog::SourceOfReference(session_.reference) == source) return session_.reference;
  if (source.empty()) return catalog::kMainBranch;
  const auto chosen = session_.source_references.find(source);
  if (chosen != session_.source_references.end()) return chosen->second;
  return WithDuckErrors([&] { return lake_.catalog().sources().DefaultReference(source); });
}

const catalog::State& LakeTransaction::StateOf(const std::string& reference,
                                               std::optional<catalog::ReferenceKind> kind) {
  const std::scoped_lock lock(mutex_);
  const auto known = views_.find(reference);
  if (known != views_.end() && (!kind || kind == known->second.state.reference.kind)) return known->second.state;
  return Adopt(WithDuckErrors([&] { return lake_.catalog().Read(reference, kind); }));
}

const catalog::State& LakeTransaction::Adopt(catalog::State state) {
  const std::scoped_lock lock(mutex_);
  const std::string name = state.reference.name;
  return views_.try_emplace(name, View{std::move(state)}).first->second.state;
}

LakeTransaction::View& LakeTransaction::ViewOf(const std::string& reference) {
  return views_.at(StateOf(reference).reference.name);
}

ContentPtr LakeTransaction::Find(const std::string& reference, const std::string& key) {
  const std::scoped_lock lock(mutex_);
  return WithDuckErrors([&] { return ViewOf(reference).contents.Find(key); });
}

catalog::Changes LakeTransaction::All(const std::string& prefix) {
  const std::scoped_lock lock(mutex_);
  View& view = ViewOf(InUse(catalog::SourceOfKey(prefix)));
  if (!view.listed) view.listed = WithDuckErrors([&] { return view.contents.All(); });
  catalog::Changes all;
  for (auto each = view.listed->lower_bound(prefix); each != view.listed->end() && each->first.starts_with(prefix);
       ++each)
    all.insert(*each);
  return all;
}

void LakeTransaction::CheckWritable(const std::string& reference) {
  const std::scoped_lock lock(mutex_);
  const View& view = ViewOf(reference);
  WithDuckErrors([&] { view.state.CheckWritable(); });
  if (written_ == nullptr || written_ == &view) return;
  throw TransactionException(
      "Cannot write to branch %s: a transaction writes to one branch, and this one has written to %s", reference,
      written_->state.reference.name);
}

void LakeTransaction::Put(const std::string& reference, const std::string& key, ContentPtr content) {
  const std::scoped_lock lock(mutex_);
  CheckWritable(reference);
  written_ = &ViewOf(reference);
  written_->contents.Put(key, std::move(content));
  written_->listed.reset();
}

void LakeTransaction::PutVersion(const std::string& reference, const std::string& key, const TablePtr& version) {
  auto table = std::make_shared<catalog::Content>(*Find(reference, key));
  table->definition = lake_.Remember(version);
  Put(reference, key, std::move(table));
}

void LakeTransaction::Hold(const std::shared_ptr<CatalogEntry>& entry) {
  const std::scoped_lock lock(mutex_);
  held_.insert(entry);
}

void LakeTransaction::Commit(ClientContext& client) {
  if (written_ == nullptr) return;
  const catalog::Contents& base = written_->state.contents;
  const catalog::Differences changes = base.DifferencesTo(written_->contents);
  if (changes.empty()) return;
  const catalog::User& user = SessionState::Of(client).user;
  user.Require(catalog::Role::kWriter, "change tables");
  if (catalog::IsSourceReference(written_->state.reference.name)) {
    const auto read = [&](const string& definition) {
      return staged_.file_system().Read(iceberg::WithoutSnapshot(definition));
    };
    KeepingIfCommitted(
        [&] { lake_.catalog().sources().Commit(written_->state, written_->contents, MessageFor(changes), read); },
        [&] { staged_.Keep(); });
    return;
  }
  std::optional<StagedFiles> merging;
  const auto propose = [&](const catalog::State& head) {
    const catalog::TableMerger merge_tables =
        lake_.TableMerger(client, merging.emplace(lake_.storage().files, lake_.catalog().pins()));
    catalog::Merged merged = catalog::MergeContents(base, head.contents, written_->contents, merge_tables);
    if (!merged.conflicts.empty())
      Fail(ErrorKind::kConflict, "Another writer committed a conflicting change first, so nothing was committed. {}",
           merged.Obstacles());
    return catalog::Proposal{.changes = std::move(merged.changes), .message = MessageFor(changes), .author = user.name};
  };
  KeepingIfCommitted([&] { lake_.catalog().Commit(written_->state.reference.name, propose); },
                     [&] {
                       staged_.Keep();
                       merging->Keep();
                     });
}

unique_ptr<TransactionManager> NewTransactionManager(AttachedDatabase& database, OpenLake& lake) {
  return make_uniq<Manager>(database, lake);
}

}  // namespace mirrorlake::engine
