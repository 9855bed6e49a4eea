#include "engine/common/duck.h"

#include <duckdb/catalog/catalog_search_path.hpp>
#include <duckdb/main/client_data.hpp>

namespace mirrorlake::engine {

Value SettingOf(ClientContext& context, const string& name) {
  Value value;
  context.TryGetCurrentSetting(name, value);
  return value;
}

string SearchPathOf(ClientContext& context) {
  return CatalogSearchEntry::ListToString(ClientData::Get(context).catalog_search_path->GetSetPaths());
}
namespace {

ErrorKind KindOf(ExceptionType type) {
  switch (type) {
    case ExceptionType::NOT_IMPLEMENTED: return ErrorKind::kUnsupported;
    case ExceptionType::PERMISSION: return ErrorKind::kDenied;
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
