#pragma once

#include "base/rows.h"

/// JSON for the rows of results, which are too many to build a document of.
namespace mirrorlake {

/// Bytes that are not UTF-8 become U+FFFD.
void AppendJsonString(std::string_view text, std::string& output);
/// A string, or null.
void AppendJsonText(const Cell& cell, std::string& output);
/// Likewise, but for numbers and booleans, which JSON has too.
void AppendJsonValue(const ResultColumn& column, const Cell& cell, std::string& output);
/// Renames the columns that share a name, and returns each one's key with its colon.
std::vector<std::string> MakeJsonKeys(std::vector<ResultColumn>& columns);

}  // namespace mirrorlake
