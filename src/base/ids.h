#pragma once

#include <cstdint>
#include <functional>
#include <string>

namespace mirrorlake {

/// Names a column for the life of its table, through renames and reorderings.
enum class FieldId : std::int32_t {};

/// A random (version 4) UUID in its usual text form.
std::string NewUuid();

/// A random number from 1 to 2^63 - 1.
std::int64_t NewRandomId();

/// Milliseconds since 1970. Nothing is ever judged fresh by it.
std::int64_t NowMillis();
std::int64_t NowMicros();

/// Tells the time for refresh policies, as `NowMillis` does. Thread-safe.
using Clock = std::function<std::int64_t()>;

}  // namespace mirrorlake
