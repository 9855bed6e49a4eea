#pragma once

#include <duckdb/common/serializer/binary_deserializer.hpp>
#include <duckdb/common/serializer/binary_serializer.hpp>
#include <duckdb/common/serializer/memory_stream.hpp>
#include <duckdb/common/types/blob.hpp>

#include "engine/common/duck.h"

namespace mirrorlake::engine {

/// DuckDB's own serialization in Base64. Later versions of DuckDB read it, and unlike SQL text it loses nothing.
template <class Object>
string ToSerial(const Object& object) {
  MemoryStream stream(Allocator::DefaultAllocator());
  SerializationOptions options;
  options.serialization_compatibility = SerializationCompatibility::Latest();
  BinarySerializer::Serialize(object, stream, options);
  return Blob::ToBase64(string_t(const_char_ptr_cast(stream.GetData()), static_cast<uint32_t>(stream.GetPosition())));
}

/// A bound expression needs a context, in which it finds its functions.
template <class Object>
auto FromSerial(const string& text, ClientContext* context = nullptr) {
  string bytes = Blob::FromBase64(text);
  MemoryStream stream(data_ptr_cast(bytes.data()), bytes.size());
  BinaryDeserializer deserializer(stream);
  if (context != nullptr) deserializer.Set<ClientContext&>(*context);
  deserializer.Begin();
  auto object = Object::Deserialize(deserializer);
  deserializer.End();
  return object;
}

}  // namespace mirrorlake::engine
