#include "lake/lake.h"

#include <mimalloc.h>
#include <pwd.h>
#include <unistd.h>

#include <array>
#include <chrono>

#include "catalog/sql_store.h"
#include "catalog/sqlite.h"
#include "lake/lake_parts.h"
#include "lake/system_tables.h"
#include "lake/vacuum.h"

namespace mirrorlake {
namespace {

constexpr double kLongJobMs = 1000;

void TryReclaiming(const Storage& storage, catalog::Catalog& catalog) noexcept {
  try {
    lake::ReclaimMaterializations(storage, catalog);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }
}

std::string UserName() {
  std::array<char, 4096> texts{};
  passwd entry{};
  passwd* found = nullptr;
  ::getpwuid_r(::geteuid(), &entry, texts.data(), texts.size(), &found);
  return found != nullptr ? found->pw_name : std::to_string(::geteuid());
}

}  // namespace

Lake::Parts::Parts(const Path& folder, Clock time)
    : clock(std::move(time)),
      home(folder),
      notes(OpenSqlite(home.folder(), catalog::Notes::Tables())),
      catalog(OpenStore(home.catalog()), home.pins(), notes, UserName()),
      jobs(home.Open(catalog::JobLog::Tables())),
      accounts(home.Open(catalog::Accounts::Tables())),
      autonomy(home.Open(catalog::Autonomy::Tables())),
      database(home.storage(), home.Scratch(), catalog, lake::SystemTables(home.storage(), jobs, accounts, autonomy),
               clock) {}

void Lake::Parts::Reclaim() noexcept {
  const std::scoped_lock lock(reclaiming_mutex);
  reclaiming = {};
  TryReclaiming(home.storage(), catalog);
}

void Lake::Parts::ReclaimMeanwhile() {
  const std::scoped_lock lock(reclaiming_mutex);
  reclaiming = {};
  reclaiming = std::jthread([this] { TryReclaiming(home.storage(), catalog); });
}

void Lake::Parts::RunJob(catalog::Job& job, const std::function<void()>& work, bool logs_error) {
  const auto start = std::chrono::steady_clock::now();
  if (job.id.empty()) job.id = NewUuid();
  job.submitted_ms = NowMillis();
  jobs.Begin(job);
  const auto log = [&] {
    job.elapsed_ms = std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
    jobs.Add(job);
    // The allocator would keep what a long job has freed, and give the next one fresh pages beside it.
    if (job.elapsed_ms > kLongJobMs) mi_collect(/*force=*/true);
  };
  try {
    work();
  } catch (const std::exception& error) {
    job.status = catalog::StatusAfter(error);
    if (logs_error) job.error = error.what();
    log();
    throw;
  }
  log();
}

Pin Lake::Parts::CountAsRunning() {
  ++running_statements;
  return {this, [](Parts* parts) { --parts->running_statements; }};
}

Lake::Lake(const Path& folder, Clock clock) : parts_(std::make_unique<Parts>(folder, std::move(clock))) {}

Lake::~Lake() { parts_->Reclaim(); }

void Lake::Confine() { parts_->database.Confine(); }

catalog::Accounts& Lake::accounts() { return parts_->accounts; }

catalog::JobLog& Lake::jobs() { return parts_->jobs; }

}  // namespace mirrorlake
