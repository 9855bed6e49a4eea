#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "base/pins.h"
#include "catalog/contents.h"
#include "catalog/notes.h"

namespace mirrorlake::catalog {

class Sources;

inline constexpr const char* kMainSchema = "main";

/// A reference as it was at one moment. No file of its tables or materializations is removed while it lives.
struct State {
  Reference reference;
  Contents contents;
  std::shared_ptr<const std::vector<Reflection>> reflections;
  std::shared_ptr<const Policies> policies;
  Pin commit_pin;
  Pin epoch_pin;

  /// Throws unless it is a branch.
  void CheckWritable() const;
};

/// What a writer wants to commit on top of a branch's head.
struct Proposal {
  Changes changes;
  std::string message;
  ObjectId merged;     ///< The second parent, if any.
  std::string author;  ///< If it is not the catalog's.
  Claims claims;
};

/// References and commits, as in Nessie. Thread-safe; any number of processes may share one store.
class Catalog {
 public:
  /// A new store gets the branch `main` with the schema `main`. Commits are made in the name of `author`.
  Catalog(std::unique_ptr<Store> store, Pins& pins, Notes& notes, std::string author);
  Catalog(const Catalog&) = delete;
  Catalog& operator=(const Catalog&) = delete;
  ~Catalog();

  Store& store() { return *store_; }
  Pins& pins() { return pins_; }
  Notes& notes() { return notes_; }
  Sources& sources() { return *sources_; }

  /// A branch or a tag as it is now, or a commit by its hash or the start of it. It may be one of a source's.
  State Read(const std::string& name, std::optional<ReferenceKind> kind = std::nullopt);
  /// As `Read`, for a name that the store lists. Nothing if it has been dropped.
  std::optional<State> Find(const std::string& name);
  /// Nothing if a vacuum has given up the commit's files.
  std::optional<State> ReadCommit(const ObjectId& id);
  catalog::Commit GetCommit(const ObjectId& id);
  /// They can be listed even after their files are gone.
  Contents ContentsOf(const ObjectId& commit) { return {trees_, GetCommit(commit).tree}; }

  /// Commits what `propose` returns for the branch's head, asking again whenever another writer got there first. If it
  /// throws or returns nothing, nothing is committed. Returns the branch's commit afterwards.
  ObjectId Commit(const std::string& branch, const std::function<std::optional<Proposal>(const State& head)>& propose);

  /// False if the name is taken.
  bool Create(const std::string& name, ReferenceKind kind, const State& at);
  // These are false, with nothing changed, if the reference has moved since it was read.
  bool Assign(const State& reference, const State& to);
  bool Drop(const State& reference);

  /// Fails with `kConflict` if the reference no longer has the dataset under its name.
  void EditReflections(const std::string& reference, const Content& dataset, const ReflectionEdit& edit);
  /// Likewise.
  void EditPolicy(const std::string& reference, const Content& dataset, const PolicyEdit& edit);

 private:
  /// What a reference was when it was last read.
  struct Known {
    Reference reference;
    ObjectId tree;
    std::shared_ptr<const std::vector<Reflection>> reflections;
    std::shared_ptr<const Policies> policies;
  };

  /// Fails if the reference no longer has the dataset under its name.
  State ReadWith(const std::string& reference, const Content& dataset);
  /// Null if the commit is no longer retained.
  Pin PinCommit(const ObjectId& id);
  ObjectId CommitStartingWith(const std::string& digits, std::optional<ReferenceKind> kind);
  std::optional<ObjectId> TryCommit(const State& head, const Proposal& proposal);

  std::unique_ptr<Store> store_;
  Pins& pins_;
  Notes& notes_;
  std::string author_;
  Trees trees_;
  std::unique_ptr<Sources> sources_;
  std::mutex mutex_;
  std::map<std::string, Known> known_;
};

}  // namespace mirrorlake::catalog
