#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "catalog/tree.h"

namespace mirrorlake::catalog {

inline constexpr const char* kMainBranch = "main";
inline constexpr const char* kMainSchema = "main";

/// A reference as it was at one moment: its commit's contents and its reflections. Immutable.
class State {
 public:
  using Reflections = std::shared_ptr<const std::vector<Reflection>>;

  State(Trees& trees, Reference reference, ObjectId tree, Reflections reflections)
      : trees_(trees), reference_(std::move(reference)), tree_(std::move(tree)), reflections_(std::move(reflections)) {}

  const Reference& reference() const { return reference_; }
  const std::vector<Reflection>& reflections() const { return *reflections_; }
  /// Null if there is no such key.
  ContentPtr Find(const std::string& key) const { return trees_.Find(tree_, key); }
  Changes All() const;

 private:
  friend class Catalog;

  Trees& trees_;
  Reference reference_;
  ObjectId tree_;
  Reflections reflections_;
};

/// References and commits, as in Nessie. Thread-safe; any number of processes may share one store.
class Catalog {
 public:
  /// A new store gets the branch `main` with the schema `main`.
  explicit Catalog(std::unique_ptr<Store> store);

  /// The reference as it is now. While it is unchanged, this is the same object.
  std::shared_ptr<const State> Read(const std::string& reference);

  /// Commits what `changes_to` returns for the branch's head, asking again whenever another writer got there first.
  /// If it throws, nothing is committed.
  void Commit(const std::string& branch, const std::string& message,
              const std::function<Changes(const State& head)>& changes_to);

  void EditReflections(const std::string& reference, const std::string& dataset_id, const ReflectionEdit& edit) {
    store_->EditReflections(reference, dataset_id, edit);
  }

 private:
  bool TryCommit(const State& head, const std::string& message, const Changes& changes);

  std::unique_ptr<Store> store_;
  Trees trees_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const State>> latest_;
};

}  // namespace mirrorlake::catalog
