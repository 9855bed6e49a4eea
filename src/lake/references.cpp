#include "lake/references.h"

#include <chrono>

#include "base/text.h"
#include "catalog/history.h"
#include "catalog/sources.h"
#include "lake/describe.h"
#include "lake/statement_context.h"
#include "lake/text_rows.h"

namespace mirrorlake::lake {
namespace {

using catalog::ReferenceKind;
using catalog::State;
using Answer = std::unique_ptr<Rows>;

constexpr std::string_view kRefusal = "Branches and tags cannot be changed";

std::string Describe(const catalog::Reference& reference) {
  return std::format("{} {}", NameOf(reference.kind), catalog::NameInSource(reference.name));
}

void CheckResolved(const catalog::Merged& merged, const std::string& subject) {
  if (const std::string obstacles = merged.Obstacles(); !obstacles.empty())
    Fail(ErrorKind::kConflict, "Cannot merge {}, so nothing was changed. Conflicts in {}", subject, obstacles);
}

/// For the references of the lake, or of one Nessie server.
class ReferenceHandler {
 public:
  ReferenceHandler(catalog::Catalog& catalog, engine::Session& session, std::string source)
      : catalog_(catalog), session_(session), source_(std::move(source)) {}

  Answer operator()(const sql::UseReference& use) {
    const catalog::Reference reference = Resolve(use.version).reference;
    if (source_.empty()) session_.reference() = reference.name;
    if (!source_.empty()) session_.UseInSource(reference.name);
    return Done("Using " + Describe(reference));
  }

  Answer operator()(const sql::CreateReference& create) {
    CheckOutsideTransaction(session_, kRefusal);
    const State from = Resolve(create.from);
    if (catalog_.Create(Qualified(create.name), create.kind, from))
      return Done(std::format("Created {} {} at commit {}", NameOf(create.kind), create.name, from.reference.commit));
    const catalog::Reference existing = catalog_.Read(Qualified(create.name)).reference;
    const std::string taken = std::format("There already is a {} named {}", NameOf(existing.kind), create.name);
    if (!create.if_not_exists || existing.kind != create.kind) throw Error(ErrorKind::kInvalid, taken);
    return Done(taken);
  }

  Answer operator()(const sql::DropReference& drop) {
    CheckOutsideTransaction(session_, kRefusal);
    while (!drop.if_exists || catalog_.Find(Qualified(drop.name))) {
      const State state = catalog_.Read(Qualified(drop.name), drop.kind);
      const catalog::Reference& reference = state.reference;
      if (reference.name == InUse())
        Fail(ErrorKind::kInvalid, "Cannot drop {}, which is in use; USE another first", Describe(reference));
      if (drop.at_commit && !reference.commit.starts_with(Lowercase(*drop.at_commit))) {
        Fail(ErrorKind::kConflict, "Cannot drop {}: it is at commit {}, not {}", Describe(reference), reference.commit,
             *drop.at_commit);
      }
      if (catalog_.Drop(state))
        return Done(std::format("Dropped {}, which was at commit {}", Describe(reference), reference.commit));
    }
    return Done(std::format("There is no {} named {}", NameOf(drop.kind), drop.name));
  }

  Answer operator()(const sql::AssignReference& assign) {
    CheckOutsideTransaction(session_, kRefusal);
    const State to = Resolve(assign.to);
    while (true) {
      const State from = catalog_.Read(Qualified(assign.name), assign.kind);
      if (!catalog_.Assign(from, to)) continue;
      return Done(std::format("Moved {} from commit {} to {}", Describe(from.reference), from.reference.commit,
                              to.reference.commit));
    }
  }

  Answer operator()(const sql::MergeBranch& merge) {
    CheckOutsideTransaction(session_, kRefusal);
    const State source = catalog_.Read(Qualified(merge.source));
    const std::string target = merge.target ? Qualified(*merge.target) : InUse();
    const std::string subject = std::format("{} into {}", merge.source, catalog::NameInSource(target));
    std::optional<catalog::Merged> merged;
    if (!source_.empty()) {
      merged = catalog_.sources().Merge(source, catalog_.Read(target), merge.resolutions, merge.is_dry_run);
      if (merged && !merge.is_dry_run) CheckResolved(*merged, subject);
      return MergeReport(merged, subject, merge.is_dry_run);
    }
    std::optional<StagedFiles> staged;
    const auto propose = [&](const State& head) -> std::optional<catalog::Proposal> {
      const catalog::TableMerger merge_tables =
          session_.TableMerger(staged.emplace(session_.storage().files, catalog_.pins()));
      merged = MergeCommits(catalog_, head, source, merge_tables, merge.resolutions);
      if (!merged || merge.is_dry_run) return std::nullopt;
      CheckResolved(*merged, subject);
      return catalog::Proposal{merged->changes, "Merge " + subject, source.reference.commit, session_.user().name};
    };
    KeepingIfCommitted([&] { catalog_.Commit(target, propose); },
                       [&] {
                         if (staged && !merge.is_dry_run) staged->Keep();
                       });
    return MergeReport(merged, subject, merge.is_dry_run);
  }

  Answer operator()(const sql::ShowReferences& show) {
    TextCells cells;
    for (const catalog::Reference& each :
         source_.empty() ? catalog_.store().ListReferences() : catalog_.sources().NessieOf(source_).References()) {
      if (each.kind == show.kind)
        cells.insert(cells.end(), {each.kind == ReferenceKind::kTag ? "Tag" : "Branch", each.name, each.commit});
    }
    return TextRows({{"type"}, {"refName"}, {"commitHash"}}, std::move(cells));
  }

  Answer operator()(const sql::ShowLog& show) {
    TextCells cells;
    const State head = Resolve(show.version);
    for (const auto& [id, commit] :
         source_.empty() ? Log(catalog_, {head.reference.commit}) : catalog_.sources().Log(head)) {
      const std::chrono::sys_time<std::chrono::microseconds> time{std::chrono::microseconds(commit.time_us)};
      cells.insert(cells.end(), {id, commit.author, std::format("{:%F %T}+00", time), commit.message});
    }
    return TextRows({{"commitHash"}, {"authorName"}, {"authorTimeStamp"}, {"message"}}, std::move(cells));
  }

  Answer operator()(const sql::ShowDiff& show) {
    const State before = Resolve(show.before);
    return DiffRows(session_, before.contents.DifferencesTo(Resolve(show.after).contents));
  }

  Answer operator()(const sql::ShowCreate& show) {
    const StatementContext context(session_, show.version, session_.SourceOf(show.dataset));
    const catalog::ContentPtr dataset = session_.FindDataset(show.dataset);
    if (dataset->kind != show.kind)
      Fail(ErrorKind::kInvalid, "{} is a {}, not a {}", dataset->FullName(), NameOf(dataset->kind), NameOf(show.kind));
    return TextRows({{"path"}, {"sql_definition"}}, {dataset->FullName(), CreateStatementOf(session_, *dataset)});
  }

 private:
  State Resolve(catalog::Version version) {
    version.source = source_;
    return session_.Resolve(version);
  }

  std::string InUse() { return source_.empty() ? session_.reference() : Resolve({}).reference.name; }

  std::string Qualified(const std::string& name) const {
    if (!source_.empty()) return catalog::SourceReference(source_, name);
    if (catalog::IsSourceReference(name)) Fail(ErrorKind::kInvalid, "The name of a branch or tag cannot start with @");
    return name;
  }

  /// A row that sums it up, and one for each conflict.
  static Answer MergeReport(const std::optional<catalog::Merged>& merged, const std::string& subject, bool is_dry_run) {
    constexpr std::array kStatuses = {"CONFLICT", "OVERWRITTEN", "DISCARDED"};
    const bool would_fail = merged && !merged->Obstacles().empty();
    const char* summary = is_dry_run ? "Would merge " : "Merged ";
    if (would_fail) summary = "Cannot merge ";
    if (!merged) summary = "There is nothing to merge from ";
    TextCells cells = {summary + subject, std::nullopt, would_fail ? "FAILURE" : "SUCCESS"};
    for (const catalog::Conflict& each : merged ? merged->conflicts : std::vector<catalog::Conflict>())
      cells.insert(cells.end(), {each.cause, each.name, kStatuses.at(static_cast<std::size_t>(each.resolution))});
    return MergeRows(std::move(cells));
  }

  catalog::Catalog& catalog_;
  engine::Session& session_;
  std::string source_;
};

}  // namespace

std::unique_ptr<Rows> RunReferenceStatement(catalog::Catalog& catalog, engine::Session& session,
                                            const std::string& source, const sql::ReferenceStatement& statement) {
  if (!source.empty() && !std::holds_alternative<sql::ShowCreate>(statement)) catalog.sources().NessieOf(source);
  return std::visit(ReferenceHandler(catalog, session, source), statement);
}

std::unique_ptr<Rows> MergeRows(TextCells cells) {
  return TextRows({{"message"}, {"contentName"}, {"status"}}, std::move(cells));
}

}  // namespace mirrorlake::lake
