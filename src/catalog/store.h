#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/file_names.h"
#include "catalog/engine.h"
#include "catalog/records.h"
#include "catalog/version.h"

namespace mirrorlake::catalog {

/// Counts the changes to sources and to the reflections of all references, and the making of references.
using Epoch = std::int64_t;

struct Reference {
  std::string name;
  ReferenceKind kind = ReferenceKind::kBranch;
  ObjectId commit;
  Epoch reflections_version = 0;  ///< That of the last change to its reflections or policies.
  Epoch read_at = 0;
};

using Objects = std::map<ObjectId, std::string>;

struct ReferenceUpdate {
  std::string name;
  ReferenceKind kind = ReferenceKind::kBranch;
  ObjectId expected;  ///< Empty to create the reference.
  ObjectId commit;    ///< Empty to drop it, with its reflections.
  Objects objects;
  /// By id, the new keys of datasets that are renamed. Their reflections and policies follow, or go if the key is
  /// empty.
  std::map<std::string, std::string> moved_datasets;
  Claims claims;  ///< The update fails if one has been made before.
};

/// Changes the reflections of one dataset in place. If it throws, nothing changes.
using ReflectionEdit = std::function<void(std::vector<Reflection>&)>;
using PolicyEdit = std::function<void(Policy&)>;

/// A materialization whose files we wrote. Reflections of several references may share it, and those of one series
/// share files.
struct StoredMaterialization {
  std::string metadata_file;
  Epoch retired = 0;  ///< When the last of them let go of it. Zero before that.
};

/// It keeps a table's field ids unique across branches.
inline std::string FieldCounterOf(const std::string& table_uuid) { return "fields of " + table_uuid; }

/// Where a catalog lives. Thread-safe, and shared between processes. Each write is atomic, and durable on return.
class Store {
 public:
  virtual ~Store() = default;

  /// Called for every statement, so it must be cheap. A commit is a reference here only while it has reflections.
  virtual std::optional<Reference> GetReference(const std::string& name) = 0;
  /// By name.
  virtual std::vector<Reference> ListReferences() = 0;
  virtual std::string GetObject(const ObjectId& id) = 0;
  /// The one commit point. False, with nothing changed, if the reference is no longer at `expected`. A source keeps its
  /// references itself, so for those it changes only reflections and policies.
  virtual bool CompareAndSwap(const ReferenceUpdate& update) = 0;

  virtual bool IsClaimed(const std::string& digest) = 0;

  /// By hash, whether each commit whose hash starts so is still retained.
  virtual std::map<ObjectId, bool> FindCommits(const std::string& prefix) = 0;
  /// Gives up these commits' files, unless a reference is at them by now. The commits themselves stay in the log.
  virtual void Expire(const std::vector<ObjectId>& commits) = 0;
  /// For messages.
  virtual std::string Name() const = 0;
  /// Throws `kCorrupt` if a listing might miss some of what is stored. It reads everything.
  virtual void Check() = 0;
  /// Takes `count` numbers above `floor` that the counter has never given, and returns the last.
  virtual std::int64_t Reserve(const std::string& counter, std::int64_t floor, std::int64_t count) = 0;
  /// The last that it has given, or zero.
  virtual std::int64_t Reserved(const std::string& counter) = 0;

  /// In the order of their creation.
  virtual std::vector<Reflection> GetReflections(const std::string& reference) = 0;
  /// Those that have any, or any on this dataset.
  virtual std::vector<std::string> ReferencesWithReflections(const std::optional<std::string>& dataset_id) = 0;
  /// False, with nothing changed, if the reference has moved since it was read.
  virtual bool EditReflections(const Reference& reference, const std::string& dataset_id,
                               const ReflectionEdit& edit) = 0;
  virtual std::vector<std::string> ReferencesWithPolicies() = 0;
  /// With those of the sources, but for what is set on the references of a Nessie server.
  virtual Policies GetPolicies(const std::string& reference) = 0;
  /// False, with nothing changed, if the reference has moved since it was read.
  virtual bool EditPolicy(const Reference& reference, const Content& dataset, const PolicyEdit& edit) = 0;

  /// Called for every statement, so it must be cheap.
  virtual Epoch CurrentEpoch() = 0;
  virtual std::vector<Source> GetSources() = 0;
  /// False if there is one of that name, which it may not replace.
  virtual bool PutSource(const Source& source, bool may_replace) = 0;
  /// With the reflections and policies of its references. False if there is none.
  virtual bool DropSource(const std::string& name) = 0;

  virtual std::vector<Engine> GetEngines() = 0;
  // As for sources.
  virtual bool PutEngine(const Engine& engine, bool may_replace) = 0;
  virtual bool DropEngine(const std::string& name) = 0;

  virtual std::vector<StoredMaterialization> ListMaterializations(bool only_retired) = 0;
  /// False if a reflection has taken it up again since it was listed.
  virtual bool Forget(const StoredMaterialization& retired) = 0;
};

}  // namespace mirrorlake::catalog
