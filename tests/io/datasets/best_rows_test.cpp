// Rankings of a table that is small enough to rank by eye.
#include "io/datasets/best_rows.hpp"

#include "helpers.hpp"
#include "io/datasets/stored_sweep.hpp"
#include "io/store/writer.hpp"

namespace ranksweep::datasets {
namespace {

using Rows = std::vector<std::int64_t>;

class BestRowsTest : public testing::Test {
 protected:
  BestRowsTest() {
    const std::array<std::uint8_t, 6> fits{1, 1, 0, 1, 1, 1};
    const std::array<std::int32_t, 6> tp{1, 1, 2, 2, 4, 4};
    const std::array<double, 6> tokens_per_s{10, 30, 99, 30, 20, 40};
    const std::array<double, 6> cost{1, 5, 1, 3, 4, kUnknown};
    const store::TableSchema schema{
        "results", {{"fits", ColumnType::boolean}, {"tp", ColumnType::i32}, {"tokens_per_s"}, {"cost"}}};
    store::FileWriter writer(path, {.schemas = {schema}});
    writer.write({"/results", 0, 6, 0, 6},
                 std::vector<ColumnValues>{{fits.data()}, {tp.data()}, {tokens_per_s.data()}, {cost.data()}});
    writer.close();
  }
  Rows best(const BestQuery& query) { return best_rows(store::ResultFile(path), query, &notes); }

  ScratchFolder folder;
  std::string path = folder / "results.h5";
  Notes notes;
};

TEST_F(BestRowsTest, RanksWhatFitsWithTiesToTheLowerRow) {
  EXPECT_EQ(best({}), (Rows{5, 1, 3, 4, 0}));
  EXPECT_EQ(best({.top = 2, .include_unfit = true}), (Rows{2, 5}));
  EXPECT_EQ(best({.top = 2, .by = "tokens_per_s,cost", .where = "tp < 4"}), (Rows{3, 1}));
  EXPECT_EQ(best({.top = 1, .group_by = {"tp"}}), (Rows{5, 1, 3}));
}

TEST_F(BestRowsTest, CostIsLeastFirstAndAnUnknownOneIsNoted) {
  EXPECT_EQ(best({.by = "cost"}), (Rows{0, 3, 4, 1}));
  EXPECT_EQ(notes.size(), 1U);
  EXPECT_EQ(best({.top = 1, .by = "cost:max"}), Rows{1});
}

// Row 3 is as fast as row 1 and faster than row 4, and costs less than both.
TEST_F(BestRowsTest, TheFrontHoldsWhatNothingBeats) { EXPECT_EQ(best({.pareto = "tokens_per_s,cost"}), (Rows{3, 0})); }

TEST_F(BestRowsTest, SaysWhyNothingIsLeft) {
  EXPECT_SAYS(input_error_of([&] { best({.where = "tp == 8"}); }), "none of its 6 points passes --where");
  EXPECT_SAYS(input_error_of([&] { best({.by = "cots"}); }), "cost");
}

// Row 13 of the fixture has tp 2 and pp 1.
TEST(StoredSweep, ARowBecomesLaunchArguments) {
  const std::string arguments =
      best_launch_arguments("megatron", store::ResultFile("tests/fixtures/sweep-v1.h5"), {13});
  EXPECT_SAYS(arguments, "--tensor-model-parallel-size 2");
  EXPECT_SAYS(arguments, "--global-batch-size 64");
}

}  // namespace
}  // namespace ranksweep::datasets
