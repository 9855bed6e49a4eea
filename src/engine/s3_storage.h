#pragma once

#include "base/disk_cache.h"
#include "catalog/storage_settings.h"

namespace mirrorlake::engine {

/// The files of a lake on S3, read through the cache. Its keys are in the environment, under Amazon's names.
std::unique_ptr<mirrorlake::FileSystem> OpenS3Storage(const catalog::StorageSettings& settings,
                                                      std::unique_ptr<DiskCache> cache);

}  // namespace mirrorlake::engine
