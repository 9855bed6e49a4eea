#include "lake/lake.h"
#include "support.h"

namespace mirrorlake {
namespace {

TEST(Connections, AZoneThatOneSetsForAllTakesReflectionsFromTheOthers) {
  const TemporaryFolder folder;
  Lake lake(folder / "lake");
  Connection setter(lake);
  Connection asker(lake);
  setter.Execute("SET GLOBAL TimeZone = 'UTC'");
  setter.Execute("CREATE TABLE t AS SELECT to_timestamp(range * 60) AS ts FROM range(20000)");
  setter.Execute("ALTER TABLE t CREATE AGGREGATE REFLECTION r USING DIMENSIONS (ts BY DAY)");
  const auto reflections_read = [&] {
    return asker.Execute("SELECT ts::DATE, count(*) FROM t GROUP BY 1").job.reflections.size();
  };
  EXPECT_EQ(reflections_read(), 1);
  setter.Execute("SET GLOBAL TimeZone = 'Asia/Tokyo'");
  EXPECT_EQ(reflections_read(), 0);
}

}  // namespace
}  // namespace mirrorlake
