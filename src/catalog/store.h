#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "catalog/records.h"

namespace mirrorlake::catalog {

struct Reference {
  std::string name;
  ObjectId commit;
  /// Rises with each change to the reference's reflections.
  std::int64_t reflections_version = 0;
};

using Objects = std::map<ObjectId, std::string>;

struct ReferenceUpdate {
  std::string name;
  ObjectId expected;  ///< Empty to create the reference.
  ObjectId commit;
  Objects objects;
  /// The ids of datasets that the commit drops, whose reflections go with them.
  std::vector<std::string> dropped_datasets;
};

/// Changes the reflections of one dataset in place. If it throws, nothing changes.
using ReflectionEdit = std::function<void(std::vector<Reflection>&)>;

/// Where a catalog lives. Thread-safe, and shared between processes. Each write is atomic, and durable on return.
class Store {
 public:
  virtual ~Store() = default;

  /// Called for every statement, so it must be cheap.
  virtual std::optional<Reference> GetReference(const std::string& name) = 0;
  virtual std::string GetObject(const ObjectId& id) = 0;
  /// The one commit point. False, with nothing changed, if the reference is no longer at `expected`.
  virtual bool CompareAndSwap(const ReferenceUpdate& update) = 0;

  /// In the order of their creation.
  virtual std::vector<Reflection> GetReflections(const std::string& reference) = 0;
  virtual void EditReflections(const std::string& reference, const std::string& dataset_id,
                               const ReflectionEdit& edit) = 0;
};

}  // namespace mirrorlake::catalog
