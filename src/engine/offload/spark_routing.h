#pragma once

#include "engine/offload/spark_scan.h"
#include "engine/write/write_sink.h"

namespace mirrorlake::engine {

/// Has the layout learned from a sample of the query's rows, which are the table's, and has Spark put all in its
/// order. False if Spark cannot compute the layout's subjects or the table's partitions.
bool RouteOnSpark(ClientContext& context, SparkQuery& query, const WriteTarget& target);

}  // namespace mirrorlake::engine
