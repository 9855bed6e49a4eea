#pragma once

#include "base/pins.h"
#include "catalog/database.h"
#include "catalog/storage_settings.h"

namespace mirrorlake::lake {

/// What the folder of a shared lake holds in place of it.
struct Link {
  std::string catalog;  ///< A PostgreSQL URL.
  std::int64_t cache_bytes = 0;

  /// Nothing if the folder has none.
  static std::optional<Link> In(const Path& folder);
  /// All at once, and durably.
  void SaveIn(const Path& folder) const;
};

/// Makes the folder if it is missing, and refuses one that holds something else. Returns its canonical path.
Path PrepareFolder(const Path& folder);

/// Null if they are on a disk of this machine. The cache is in the folder.
std::unique_ptr<FileSystem> OpenRemoteFiles(const catalog::StorageSettings& settings, const Path& folder,
                                            std::int64_t cache_bytes);

/// Where one process finds a lake's state: all in its folder, or in the database and the storage that this links to.
class Home {
 public:
  /// An embedded lake is made if the folder is missing or empty.
  explicit Home(const Path& folder);

  const Path& folder() const { return folder_; }
  const Storage& storage() const { return *storage_; }
  const std::shared_ptr<catalog::Database>& catalog() const { return catalog_; }
  std::shared_ptr<catalog::Database> Open(const catalog::Schema& schema) const;
  Pins& pins() const { return shared_pins_ ? *shared_pins_ : *local_pins_; }

  /// The folder for this process's temporary data. It is made by whoever needs it.
  Path Scratch() const { return folder_ / scratch_; }
  /// The files that dead processes have left in theirs.
  std::vector<FileSystem::Entry> Litter() const;
  /// No other process can open the folder while the result lives. Fails if one has it open.
  Pin Exclusively() const;

 private:
  void OpenShared(const Link& link);

  Path folder_;
  std::optional<Link> link_;
  std::shared_ptr<catalog::Database> catalog_;
  std::unique_ptr<Pins> local_pins_;
  std::unique_ptr<Pins> shared_pins_;
  std::unique_ptr<FileSystem> remote_files_;
  std::optional<Storage> storage_;
  std::string scratch_;
  Pin scratch_pin_;
};

}  // namespace mirrorlake::lake
