#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace mirrorlake::sql {

/// Whether it surely leaves the lake and the session as they are.
bool IsQuery(std::string_view statement);

/// Whether later statements of the session may mean something else for it.
bool ChangesSession(std::string_view statement);

/// The last part of the name of the table whose rows it changes, if it is such a statement.
std::optional<std::string> TableWrittenBy(std::string_view statement);

/// False only if a transaction could have nothing of it to roll back. Our own statements are never part of one.
bool MayJoinTransaction(std::string_view statement);

}  // namespace mirrorlake::sql
