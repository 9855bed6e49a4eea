#include "base/staged_files.h"

namespace mirrorlake {

StagedFiles::~StagedFiles() {
  for (; !paths_.empty(); paths_.pop_back()) files_.Discard(paths_.back());
}

std::unique_ptr<FileWriter> StagedFiles::Create(const Path& path) {
  auto writer = files_.Create(path);
  const std::scoped_lock lock(mutex_);
  paths_.push_back(path);
  return writer;
}

void StagedFiles::OwnFolder(const Path& folder) {
  const std::scoped_lock lock(mutex_);
  paths_.push_back(folder);
}

void StagedFiles::Keep() {
  const std::scoped_lock lock(mutex_);
  paths_.clear();
}

}  // namespace mirrorlake
