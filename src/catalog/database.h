#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

/// The lake's own records lie in SQLite or in PostgreSQL. Both run the same statements, whose parameters are `$1` on.
namespace mirrorlake::catalog {

inline constexpr int kFormatVersion = 3;

/// Throws unless this release reads that format. `where` names what has it.
void CheckFormatVersion(std::int64_t version, const std::string& where);

class Row {
 public:
  virtual ~Row() = default;
  virtual int size() const = 0;
  virtual bool IsNull(int column) const = 0;
  virtual std::string Text(int column) const = 0;
  virtual std::int64_t Integer(int column) const = 0;
};

inline std::string FirstText(const Row& row) { return row.Text(0); }
inline std::int64_t FirstInteger(const Row& row) { return row.Integer(0); }

template <class T>
std::optional<T> OnlyOne(std::vector<T> rows) {
  return rows.empty() ? std::nullopt : std::optional<T>(std::move(rows.front()));
}

/// A connection that one thread has to itself.
class Sql {
 public:
  using Parameter = std::variant<std::monostate, std::int64_t, std::string_view>;
  using Visitor = std::function<void(const Row&)>;

  virtual ~Sql() = default;
  /// Returns the number of rows that it changed. The statement stays prepared, so no value belongs in its text.
  virtual std::int64_t Run(const std::string& statement, std::span<const Parameter> parameters,
                           const Visitor& visit) = 0;

  std::int64_t Execute(const std::string& statement, const auto&... parameters) {
    return Run(statement, std::vector<Parameter>{parameters...}, [](const Row&) {});
  }

  /// What `read` makes of each row.
  auto Query(const auto& read, const std::string& statement, const auto&... parameters) {
    std::vector<std::invoke_result_t<decltype(read), const Row&>> rows;
    Run(statement, std::vector<Parameter>{parameters...}, [&](const Row& row) { rows.push_back(read(row)); });
    return rows;
  }

  /// Of a table whose rows are numbered from 1.
  std::int64_t LastPosition(const std::string& table) {
    return Query(FirstInteger, "SELECT coalesce(max(position), 0) FROM " + table).at(0);
  }
};

/// Some tables that change together. An embedded lake has a file for each.
struct Schema {
  enum class Durability : std::uint8_t { kFull, kLatestMayBeLost };

  std::string name;
  std::string tables;  ///< As SQLite takes them.
  Durability durability = Durability::kFull;
  bool is_private = false;
  std::string upgrade;         ///< Brings a file of the format before to this one.
  std::string later_tables;    ///< Those that a file of this format may lack, each IF NOT EXISTS.
  std::string for_postgresql;  ///< What it takes beyond the tables.
};

/// Thread-safe, and shared between processes. It is opened, or made, when it is first used. Failures name it.
class Database {
 public:
  using Work = std::function<void(Sql&)>;

  virtual ~Database() = default;
  virtual std::string Name() const = 0;
  /// False if it would have to be made first.
  virtual bool Exists() = 0;
  /// Throws `kCorrupt` if a query might miss some of what is stored. It may read everything.
  virtual void Check() = 0;

  /// For reading.
  auto Use(const auto& work) { return Through(&Database::Read, work); }
  /// In a transaction that is committed if `work` returns. Those of all processes run one after another.
  auto Change(const auto& work) { return Through(&Database::Write, work); }
  auto Query(const auto& read, const std::string& statement, const auto&... parameters) {
    return Use([&](Sql& sql) { return sql.Query(read, statement, parameters...); });
  }
  std::int64_t Execute(const std::string& statement, const auto&... parameters) {
    return Change([&](Sql& sql) { return sql.Execute(statement, parameters...); });
  }

 private:
  virtual void Read(const Work& work) = 0;
  virtual void Write(const Work& work) = 0;

  template <class Any>
  std::invoke_result_t<Any, Sql&> Through(void (Database::*way)(const Work&), const Any& work) {
    if constexpr (std::is_void_v<std::invoke_result_t<Any, Sql&>>) {
      (this->*way)(work);
    } else {
      std::invoke_result_t<Any, Sql&> result{};
      (this->*way)([&](Sql& sql) { result = work(sql); });
      return result;
    }
  }
};

/// Adds all rows of the schema's tables to those of another database.
void CopyRows(const Schema& schema, Database& from, Sql& to);

}  // namespace mirrorlake::catalog
