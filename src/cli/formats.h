#pragma once

#include <string_view>

#include "base/rows.h"
#include "catalog/job.h"
#include "cli/output.h"

/// The formats for programs. Each streams its rows, and does not flush at its end.
namespace mirrorlake::cli {

/// RFC 4180 with a header. NULL is an empty field, and the empty string is `""`.
void WriteCsv(Rows& rows, Output& output);

/// An array with an object for each row. Numbers and booleans are JSON's own, and other values are strings.
void WriteJson(Rows& rows, Output& output);

/// One line of JSON. If it throws, it has written nothing. If the rows fail after the line has begun, the line ends
/// with `error` in place of `job`, and the result is false.
bool WriteReport(Rows& rows, const catalog::Job& job, Output& output);
void WriteErrorReport(std::string_view message, Output& output);

}  // namespace mirrorlake::cli
