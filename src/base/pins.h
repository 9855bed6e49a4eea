#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string_view>

#include "base/file_system.h"

namespace mirrorlake {

/// Says that something is in use, for as long as any copy of it lives.
using Pin = std::shared_ptr<void>;

/// What all the processes of a lake are using, so that none removes another's files. A pin ends with its process,
/// however that ends. Thread-safe. It must outlive its pins.
class Pins {
 public:
  /// A small number stands for itself, and a name for a number above all those.
  using Key = std::int64_t;
  static Key KeyOf(std::string_view name);

  virtual ~Pins() = default;

  virtual Pin Hold(Key key) = 0;
  /// Has each key that some process, this one too, holds from before this call until after it.
  virtual std::set<Key> Held() = 0;

  /// Null if someone else has a turn of this name. It ends as a pin does.
  virtual Pin TryTurn(std::string_view name) = 0;
  virtual bool IsTurnTaken(std::string_view name) = 0;
  /// Waits until no one else has a turn of this name. A turn only spares work that would be done in vain, so a holder
  /// that seems stuck is not waited for any longer.
  Pin TakeTurn(std::string_view name);
};

/// For the processes of one machine. A pin is a shared lock on one byte of an empty file, and costs two system calls.
std::unique_ptr<Pins> PinsIn(const Path& file);

}  // namespace mirrorlake
