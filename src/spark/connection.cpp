#include "spark/connection.h"

#include <regex>

#include "base/error.h"
#include "base/ids.h"
#include "base/shared_library.h"

namespace mirrorlake::spark {

Endpoint Endpoint::At(const std::string& url) {
  static const std::regex kUrl(R"(sc://([\w.-]{1,253}|\[[\da-fA-F:]{2,39}\])(:\d{1,5})?/?(;use_ssl=(true|false))?)");
  std::smatch parts;
  if (!std::regex_match(url, parts, kUrl))
    Fail(ErrorKind::kInvalid, "An engine's url is sc://host:port, or sc://host:port/;use_ssl=true, and has no token");
  return {parts.str(1) + (parts[2].matched ? parts.str(2) : ":15002"), parts[4] == "true"};
}

std::unique_ptr<Connection> Connect(const Endpoint& endpoint, const std::function<bool()>& is_cancelled) {
  static const SharedLibrary kLibrary("libmirrorlake-spark.so");
  std::unique_ptr<Connection> connection;
  kLibrary.Function<Connector>("mirrorlake_spark_connect")(endpoint, NewUuid(), is_cancelled, connection);
  // Whatever the server's own are.
  connection->Set({{"spark.sql.ansi.enabled", "true"},
                   {"spark.sql.decimalOperations.allowPrecisionLoss", "false"},
                   {"spark.sql.session.timeZone", "UTC"},
                   {"spark.sql.groupByOrdinal", "true"},
                   {"spark.sql.parser.escapedStringLiterals", "false"},
                   {"spark.sql.files.ignoreCorruptFiles", "false"},
                   {"spark.sql.files.ignoreMissingFiles", "false"},
                   {"spark.sql.files.maxRecordsPerFile", "0"},
                   {"spark.sql.parquet.fieldId.read.enabled", "true"},
                   {"spark.sql.parquet.fieldId.read.ignoreMissing", "false"},
                   {"spark.sql.parquet.compression.codec", "snappy"},
                   {"spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS"},
                   {"spark.sql.parquet.datetimeRebaseModeInRead", "CORRECTED"},
                   {"spark.sql.parquet.datetimeRebaseModeInWrite", "CORRECTED"}});
  return connection;
}

}  // namespace mirrorlake::spark
