#include "engine/common/duck.h"

namespace mirrorlake::engine {
namespace {

ErrorKind KindOf(ExceptionType type) {
  switch (type) {
    case ExceptionType::NOT_IMPLEMENTED: return ErrorKind::kUnsupported;
    case ExceptionType::INTERRUPT: return ErrorKind::kCancelled;
    case ExceptionType::IO: return ErrorKind::kIo;
    case ExceptionType::INTERNAL:
    case ExceptionType::FATAL: return ErrorKind::kInternal;
    default: return ErrorKind::kInvalid;
  }
}

}  // namespace

void Rethrow(const ErrorData& error) {
  const bool is_untyped = error.Type() == ExceptionType::INVALID;
  throw Error(KindOf(error.Type()), is_untyped ? error.RawMessage() : error.Message());
}

}  // namespace mirrorlake::engine
