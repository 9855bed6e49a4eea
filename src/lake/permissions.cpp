#include "lake/permissions.h"

#include "base/overloaded.h"

namespace mirrorlake::lake {
namespace {

template <class... Kinds>
bool IsAnyOf(const auto& statement) {
  return (std::holds_alternative<Kinds>(statement) || ...);
}

}  // namespace

bool OnlyShows(const sql::Statement& statement) {
  const sql::ReferenceStatement* about = sql::AboutReferences(statement);
  if (about == nullptr) return IsAnyOf<sql::ShowDatasets, sql::ExplainReflections>(statement);
  return IsAnyOf<sql::ShowReferences, sql::ShowLog, sql::ShowDiff, sql::ShowCreate>(*about);
}

void CheckPermitted(const sql::Statement& statement, const catalog::User& user) {
  using enum catalog::Role;
  if (OnlyShows(statement)) return;
  const Overloaded check{
      [](const sql::EngineStatement&) {},
      [](const sql::AdviceQuery&) {},
      [&](const sql::AdviceStatement& each) { user.Require(each.builds ? kWriter : kReader, "change reflections"); },
      [&](const sql::SetAutonomy&) { user.Require(kAdmin, "set autonomous mode"); },
      [&](const sql::SourceStatement&) { user.Require(kAdmin, "manage sources"); },
      [&](const sql::ManageEngine&) { user.Require(kAdmin, "manage engines"); },
      [&](const sql::UserStatement& each) {
        const bool is_own_password =
            each.verb == sql::UserStatement::Verb::kAlter && each.name == user.name && !each.role;
        if (!is_own_password) user.Require(kAdmin, "manage users");
      },
      [&](const sql::ReflectionStatement& each) {
        if (each.is_of_source && !IsAnyOf<sql::RefreshReflections>(each.action)) user.Require(kAdmin, "manage sources");
        user.Require(kWriter, "change reflections");
      },
      [&](const sql::UpkeepStatement&) { user.Require(kWriter, "change tables"); },
      [&](const auto&) {
        const sql::ReferenceStatement* about = sql::AboutReferences(statement);
        if (about == nullptr || !IsAnyOf<sql::UseReference>(*about)) user.Require(kWriter, "change branches and tags");
      }};
  std::visit(check, statement);
}

}  // namespace mirrorlake::lake
