#pragma once

#include <mutex>
#include <unordered_map>

#include "catalog/database.h"

struct pg_conn;
struct pg_result;

namespace mirrorlake::catalog {

/// One connection to the tables of a schema. They lie in the PostgreSQL schema `mirrorlake`, so a database holds one
/// lake. A connection that is lost is made again.
class Postgres final : public Database, private Sql {
 public:
  /// `url` is as libpq takes it, but with no password.
  Postgres(std::string url, Schema schema);
  Postgres(const Postgres&) = delete;
  Postgres& operator=(const Postgres&) = delete;
  ~Postgres() override;

  std::string Name() const override { return url_; }
  bool Exists() override { return true; }
  void Check() override {}
  using Database::Execute;
  using Database::Query;

  /// The locks of a connection end with it. `lost` is called then, and `check` in each change. Before any use.
  void Watch(std::function<void()> lost, std::function<void()> check);
  /// Within a change.
  void CreateTables(const Schema& schema);

 private:
  using Result = std::unique_ptr<pg_result, void (*)(pg_result*)>;

  void Read(const Work& work) override;
  void Write(const Work& work) override;
  std::int64_t Run(const std::string& text, std::span<const Parameter> parameters, const Visitor& visit) override;

  void Connect();
  bool IsConnected() const;
  /// Outside a transaction, it is sent again if the connection turns out to have been lost.
  Result Exchange(const std::function<pg_result*()>& send);
  Result Checked(pg_result* result) const;
  void RunScript(const std::string& script);
  const std::string& Prepared(const std::string& text, std::span<const Parameter> parameters);

  std::string url_;
  Schema schema_;
  std::function<void()> lost_;
  std::function<void()> check_;
  std::mutex mutex_;
  pg_conn* connection_ = nullptr;
  bool is_in_transaction_ = false;
  std::unordered_map<std::string, std::string> prepared_;  ///< Names, by text.
};

}  // namespace mirrorlake::catalog
