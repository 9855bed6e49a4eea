#include "engine/database.h"

#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/main/extension_helper.hpp>
#include <unicode/ucal.h>

#include <thread>

#include "engine/accelerate/accelerator.h"
#include "engine/accelerate/usable.h"
#include "engine/catalog/file_functions.h"
#include "engine/catalog/lake_catalog.h"
#include "engine/catalog/lake_transaction.h"
#include "engine/catalog/system_entry.h"
#include "engine/client/confinement.h"
#include "engine/client/upload.h"
#include "engine/expression/fallible_functions.h"
#include "engine/expression/finish_average.h"
#include "engine/expression/float_comparisons.h"
#include "engine/expression/state_aggregates.h"
#include "engine/guarded_file_system.h"
#include "engine/offload/spark_scan.h"
#include "engine/optimizer_repairs.h"
#include "engine/plan/plan_profile.h"
#include "engine/scan/lake_scan.h"
#include "engine/scan/runtime_filters.h"
#include "engine/small/small_query.h"
#include "engine/source/database_scan.h"
#include "engine/source/spelling.h"

namespace mirrorlake::engine {
namespace {

/// DuckDB would take its buffers from `malloc`, which keeps what is freed from the allocator of all else.
unique_ptr<Allocator> CommonAllocator() {
  static constexpr auto kAllocate = [](PrivateAllocatorData*, idx_t size) {
    return static_cast<data_ptr_t>(::operator new(size));
  };
  static constexpr auto kFree = [](PrivateAllocatorData*, data_ptr_t data, idx_t) { ::operator delete(data); };
  const auto reallocate = [](PrivateAllocatorData*, data_ptr_t data, idx_t old_size, idx_t size) {
    data_ptr_t moved = kAllocate(nullptr, size);
    std::copy_n(data, std::min(old_size, size), moved);
    kFree(nullptr, data, old_size);
    return moved;
  };
  return make_uniq<Allocator>(kAllocate, kFree, reallocate, nullptr);
}

DuckDB Start(const Path& scratch, const shared_ptr<OpenLake>& lake) {
  // ICU's first calendar takes a tenth of a process's start, so another core makes it meanwhile.
  const std::jthread warm_up([] {
    UErrorCode status = U_ZERO_ERROR;
    ucal_close(ucal_open(nullptr, 0, nullptr, UCAL_DEFAULT, &status));
  });
  DBConfig config;
  config.options.database_type = kStorageType;
  config.options.temporary_directory = scratch;
  config.options.load_extensions = false;
  config.allocator = CommonAllocator();
  config.file_system = GuardedFileSystem(lake->storage(), scratch);
  // We cache decoded columns instead of files, and download nothing.
  for (const char* setting :
       {"enable_external_file_cache", "autoinstall_known_extensions", "autoload_known_extensions"}) {
    config.SetOptionByName(setting, Value::BOOLEAN(false));
  }
  // One statement's internal error would end all sessions, to protect a storage that we do not use.
  config.SetOptionByName("disable_database_invalidation", Value::BOOLEAN(true));
  RegisterCatalog(config, lake);

  DuckDB duck(kCatalogName, &config);
  for (const char* built_in : {"core_functions", "parquet", "json", "icu", "jemalloc"})
    ExtensionHelper::LoadExtension(duck, built_in);
  RepairOptimizer(duck.instance->config);
  RegisterAccelerator(duck.instance->config);
  MarkFallibleFunctions(*duck.instance);
  RegisterRuntimeFilters(duck.instance->config);
  RegisterFloatComparisons(duck.instance->config);
  RegisterSmallQueries(duck.instance->config);
  RegisterPlanProfile(duck.instance->config);
  ExtensionLoader loader(*duck.instance, kStorageType);
  loader.RegisterFunction(LakeScan());
  loader.RegisterFunction(SystemScan());
  loader.RegisterFunction(SparkScan());
  loader.RegisterFunction(DatabaseScan());
  loader.RegisterFunction(ReadAs());
  loader.RegisterFunction(UploadedRows());
  RegisterFileFunctions(loader);
  lake->Use(*duck.instance);
  for (const SystemTable& table : lake->system_tables()) {
    if (table.is_function) loader.RegisterFunction(SystemFunction(table));
  }
  loader.RegisterFunction(FinishAverage());
  RegisterStateAggregates(loader);
  return duck;
}

}  // namespace

Database::Database(const Storage& storage, const Path& scratch, catalog::Catalog& catalog,
                   std::vector<SystemTable> system_tables, Clock clock) {
  const auto lake = make_shared_ptr<OpenLake>(storage, catalog, std::move(system_tables), HealthOf, std::move(clock));
  parts_ = WithOurErrors([&] { return std::make_unique<Parts>(lake, Start(scratch, lake)); });
}

Database::~Database() = default;

void Database::Confine() {
  if (!std::exchange(parts_->is_confined, true)) WithOurErrors([&] { ConfineFunctions(*parts_->duck.instance); });
}

}  // namespace mirrorlake::engine
