#pragma once

#include "catalog/tree.h"

namespace mirrorlake::catalog {

/// How one schema, table, view, macro or type differs between two sets of contents. Null where it is absent.
struct Difference {
  ContentPtr before;
  ContentPtr after;
};

/// By content id, which follows a rename.
using Differences = std::map<std::string, Difference>;

/// The contents of a commit, perhaps with changes on top that are not committed.
class Contents {
 public:
  Contents(Trees& trees, ObjectId tree) : trees_(&trees), tree_(std::move(tree)) {}

  const ObjectId& tree() const { return tree_; }
  const Changes& changes() const { return changes_; }
  Contents With(Changes changes) const;
  /// A null content drops the key.
  void Put(const std::string& key, ContentPtr content) { changes_[key] = std::move(content); }

  /// Null if there is no such key.
  ContentPtr Find(const std::string& key) const;
  /// Null if the key is gone, or by now another content's.
  ContentPtr Find(const std::string& key, const std::string& id) const;
  Changes All() const;
  /// It costs as much as they differ, however large they are.
  Differences DifferencesTo(const Contents& after) const;

 private:
  Trees* trees_;
  ObjectId tree_;
  Changes changes_;
};

/// The same content in other contents, under whatever name it has there. Null if they lack it.
ContentPtr Counterpart(const Content& content, const Contents& own, const Contents& other);

bool IsSame(const ContentPtr& left, const ContentPtr& right);

}  // namespace mirrorlake::catalog
