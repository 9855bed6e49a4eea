#pragma once

#include <map>

#include "advisor/lab.h"

namespace mirrorlake::advisor {

/// A fact table, and all that the workload's queries join to it by keys. In an expression *of the family*, a column's
/// source is the position of its member, so that expressions from different queries can be compared.
class Family {
 public:
  using Members = std::set<std::size_t>;

  Family(Lab& lab, Table fact);

  /// The position that the next new member would get, which its conditions are to use.
  std::size_t next() const { return members_.size(); }
  /// Each gives the position of the same member if there is one. Nothing if it cannot be written in SQL, or if
  /// the join would add rows.
  std::optional<std::size_t> AddJoin(Table table, Exprs on);
  /// Its one column is the answer.
  std::optional<std::size_t> AddTest(const Digest& identity, const Exists& exists);

  const Table& fact() const { return members_[0].table; }
  const Table& TableOf(std::size_t member) const { return members_[member].table; }
  const std::string& AliasOf(std::size_t member) const { return members_[member].alias; }
  bool IsTest(std::size_t member) const { return !members_[member].table.content; }
  /// Whether a row has found a partner in a joined member.
  const Expr& PresenceOf(std::size_t member) const { return members_[member].presence; }

  /// A text that binds to just this expression, if there is one.
  const std::optional<std::string>& SqlOf(const Expr& expr);
  /// Whether it has SQL that a view could compute for every row, as far as the first rows of its table show.
  bool CanStore(const Expr& expr);
  /// `date_trunc` of a column. Null if that does not bind.
  Expr Truncated(std::string_view unit, const Expr& time);
  /// The clauses that follow the fact table in FROM. Those that are not `inner` keep the rows without a partner.
  std::string JoinsSql(const Members& joined, const Members& inner) const;

 private:
  struct Member {
    Table table;
    std::string alias;
    std::string sql;  ///< A join's conditions, or the test.
    Expr presence;
  };

  std::string NewAlias(const Table& table);
  std::string ColumnSql(const Expr& column) const;
  /// Over the tables that `like` reads.
  Expr Bind(const std::string& text, const Expr& like);
  std::optional<std::string> Spell(const Expr& expr);
  /// Whether no two rows of a member have the same values in these columns, as far as a sample of the values shows.
  bool IsKey(std::size_t member, const Exprs& columns);

  Lab* lab_;
  std::vector<Member> members_;
  std::map<Digest, std::optional<std::size_t>> positions_;
  std::map<std::string, int> aliases_;
  std::map<Digest, std::optional<std::string>> texts_;
  std::map<Digest, bool> storable_;
};

}  // namespace mirrorlake::advisor
