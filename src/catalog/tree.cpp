#include "catalog/tree.h"

#include <array>
#include <bit>

#include "base/digest.h"

namespace mirrorlake::catalog {
namespace {

constexpr std::size_t kFanOut = 16;
constexpr int kMaxDepth = 16;
constexpr std::size_t kLeafCapacity = 16;
constexpr std::size_t kCachedNodes = 20'000;

std::size_t ChildFor(const std::string& key, int depth) { return std::rotr(Digest::Of(key).high, 4 * depth) % kFanOut; }

}  // namespace

ObjectId AddObject(std::string encoded, Objects& objects) {
  ObjectId id = Digest::Of(encoded).Hex();
  objects[id] = std::move(encoded);
  return id;
}

std::shared_ptr<const TreeNode> Trees::Load(const ObjectId& id) {
  const std::scoped_lock lock(mutex_);
  if (const auto cached = cache_.find(id); cached != cache_.end()) return cached->second;
  auto node = std::make_shared<const TreeNode>(id.empty() ? TreeNode{} : Decode<TreeNode>(store_.GetObject(id)));
  if (cache_.size() >= kCachedNodes) cache_.clear();
  return cache_[id] = std::move(node);
}

ContentPtr Trees::Find(ObjectId root, const std::string& key) {
  for (int depth = 0;; ++depth) {
    const auto node = Load(root);
    if (node->children.empty()) {
      const auto found = node->contents.find(key);
      return found == node->contents.end() ? nullptr : found->second;
    }
    root = node->children.at(ChildFor(key, depth));
  }
}

void Trees::CollectAll(const ObjectId& root, Changes& contents) {
  const auto node = Load(root);
  contents.insert(node->contents.begin(), node->contents.end());
  for (const ObjectId& child : node->children) CollectAll(child, contents);
}

void Trees::CollectUnshared(const ObjectId& one, const ObjectId& other, Changes& contents) {
  if (one == other) return;
  const auto left = Load(one);
  const auto right = Load(other);
  if (left->children.empty() || right->children.empty()) {
    CollectAll(one, contents);
    CollectAll(other, contents);
    return;
  }
  for (std::size_t i = 0; i < kFanOut; ++i) CollectUnshared(left->children.at(i), right->children.at(i), contents);
}

ObjectId Trees::Apply(const ObjectId& root, const Changes& changes, Objects& created, int depth) {
  if (changes.empty()) return root;
  TreeNode node = *Load(root);
  Changes below = changes;
  if (node.children.empty()) {
    below.merge(node.contents);
    std::erase_if(below, [](const auto& change) { return !change.second; });
    if (below.empty()) return {};
    if (below.size() <= kLeafCapacity || depth == kMaxDepth)
      return AddObject(Encode(TreeNode{.contents = below}), created);
    node = {.children = std::vector<ObjectId>(kFanOut)};
  }
  std::array<Changes, kFanOut> by_child;
  for (const auto& change : below) by_child.at(ChildFor(change.first, depth)).insert(change);
  for (std::size_t i = 0; i < kFanOut; ++i)
    node.children[i] = Apply(node.children[i], by_child.at(i), created, depth + 1);
  return AddObject(Encode(node), created);
}

}  // namespace mirrorlake::catalog
