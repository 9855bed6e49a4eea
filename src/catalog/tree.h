#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "catalog/store.h"

namespace mirrorlake::catalog {

/// New contents by key. A null one removes its key.
using Changes = std::map<std::string, ContentPtr>;

/// The contents of commits, as hash tries of immutable nodes. A commit shares all unchanged nodes with its parent, so
/// a look-up or a change costs the logarithm of the number of tables, whatever the length of history. Thread-safe.
class Trees {
 public:
  explicit Trees(Store& store) : store_(store) {}

  ContentPtr Find(ObjectId root, const std::string& key);
  void CollectAll(const ObjectId& root, Changes& contents);
  /// Collects the contents of the leaves that two trees do not have in common.
  void CollectUnshared(const ObjectId& one, const ObjectId& other, Changes& contents);
  /// Returns the new root, and adds the nodes that must be stored to `created`.
  ObjectId Apply(const ObjectId& root, const Changes& changes, Objects& created, int depth = 0);

 private:
  std::shared_ptr<const TreeNode> Load(const ObjectId& id);

  Store& store_;
  std::mutex mutex_;
  std::unordered_map<ObjectId, std::shared_ptr<const TreeNode>> cache_;
};

/// Adds a record to `objects` under its digest.
ObjectId AddObject(std::string encoded, Objects& objects);

}  // namespace mirrorlake::catalog
