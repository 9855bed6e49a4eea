#pragma once

#include "catalog/database.h"

namespace mirrorlake::catalog {

/// What processes have found out about data outside the lake, such as the columns of a file. It can all be found out
/// again, so no failure is reported, and the oldest notes make room for new ones. Thread-safe.
class Notes {
 public:
  static Schema Tables();

  explicit Notes(std::shared_ptr<Database> database) : database_(std::move(database)) {}

  std::optional<std::string> Find(const std::string& subject);
  void Put(const std::string& subject, const std::string& note);

 private:
  std::shared_ptr<Database> database_;
};

}  // namespace mirrorlake::catalog
