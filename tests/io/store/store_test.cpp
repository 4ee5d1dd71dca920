#include <fcntl.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <random>

#include "io/store/adler32.hpp"
#include "io/store/chunk_decoder.hpp"
#include "io/store/chunk_encoder.hpp"
#include "io/store/reader.hpp"
#include "io/store/streamed_file.hpp"
#include "io/store/writer.hpp"
#include "io/text/errors.hpp"

namespace ranksweep::store {
namespace {

class StoreTest : public testing::Test {
 protected:
  void TearDown() override { std::remove(path.c_str()); }

  // Writes rows [first, first + rows) of a table in which row n holds n, n / 4.0, n % 3, n % 2 and "llama".
  static void write_rows(FileWriter& writer, const std::string& table, std::int64_t table_rows, std::int64_t first,
                         std::int64_t rows) {
    std::vector<std::int64_t> number(rows);
    std::iota(number.begin(), number.end(), first);
    std::vector<double> time;
    std::vector<std::uint8_t> phase;
    std::vector<std::uint8_t> odd;
    for (const std::int64_t row : number) {
      time.push_back(static_cast<double>(row) / 4);
      phase.push_back(row % 3);
      odd.push_back(row % 2);
    }
    const std::int32_t model = 1;
    const std::vector<ColumnValues> columns{
        {number.data()}, {time.data()}, {phase.data()}, {odd.data()}, {&model, true}};
    writer.write({table, 0, table_rows, table_rows == kOpenEnded ? kOpenEnded : first, rows}, columns);
  }

  static void expect_rows(const StoredTable& table, std::int64_t rows) {
    ASSERT_EQ(table.rows(), rows);
    const auto number = table.column("number").all_integers();
    const auto time = table.column("time").all_reals();
    const auto phase = table.column("phase").all_integers();
    const auto odd = table.column("odd").all_reals();
    for (std::int64_t row = 0; row < rows; ++row) {
      ASSERT_EQ(number[row], row);
      ASSERT_EQ(time[row], static_cast<double>(row) / 4);
      ASSERT_EQ(phase[row], row % 3);
      ASSERT_EQ(odd[row], row % 2);
    }
    EXPECT_EQ(table.column("model").all_integers(), std::vector<std::int64_t>(rows, 1));
  }

  std::string path = testing::TempDir() + "store_test_" + std::to_string(getpid()) + ".h5";
  FileLayout layout{.kind = FileKind::trace,
                    .attributes = {{"events", std::int64_t{7}}},
                    .texts = {{"spec", "model: gpt\n"}},
                    .schemas = {{.name = "rows",
                                 .columns = {{"number", ColumnType::i64},
                                             {"time", ColumnType::f64, "s"},
                                             {"phase", ColumnType::u8, "", {"forward", "backward", "optimizer"}},
                                             {"odd", ColumnType::boolean},
                                             {"model", ColumnType::i32, "", {"gpt", "llama"}}},
                                 .chunk_rows = 100}}};
};

TEST_F(StoreTest, DescribesWhatWasWritten) {
  FileWriter writer(path, layout);
  write_rows(writer, "/traces/0/compute", 5, 0, 5);
  writer.close();

  const ResultFile file(path);
  EXPECT_EQ(file.kind(), FileKind::trace);
  EXPECT_EQ(file.attribute("events"), AttributeValue(std::int64_t{7}));
  EXPECT_EQ(file.text("spec"), "model: gpt\n");
  EXPECT_EQ(file.text("profile"), std::nullopt);
  EXPECT_EQ(file.tables(), std::vector<std::string>{"/traces/0/compute"});
  EXPECT_FALSE(file.has_table("/traces/1/compute"));
  const StoredTable table = file.table("/traces/0/compute");
  ASSERT_EQ(table.columns().size(), 5);
  for (std::size_t index = 0; index < 5; ++index) {
    const Column& declared = layout.schemas[0].columns[index];
    const Column& found = table.columns()[index];
    EXPECT_EQ(std::tie(found.name, found.type, found.unit, found.categories),
              std::tie(declared.name, declared.type, declared.unit, declared.categories));
  }
  EXPECT_THROW(table.column("tim"), text::InputError);
  EXPECT_THROW(table.column("time").all_integers(), text::InputError);
}

TEST_F(StoreTest, JoinsPiecesOfAnySize) {
  std::mt19937 random(1);
  const std::vector<std::int64_t> lengths{0, 1, 99, 100, 101, 200, 537};
  FileWriter writer(path, layout);
  for (const std::int64_t rows : lengths) {
    write_rows(writer, "/whole/" + std::to_string(rows), rows, 0, rows);
    std::int64_t first = 0;
    do {
      const std::int64_t count = std::min<std::int64_t>(rows - first, random() % 250);
      write_rows(writer, "/cut/" + std::to_string(rows), rows, first, count);
      write_rows(writer, "/open/" + std::to_string(rows), kOpenEnded, first, count);
      first += count;
    } while (first < rows);
  }
  writer.close();

  const ResultFile file(path);
  for (const std::string group : {"/whole/", "/cut/", "/open/"}) {
    for (const std::int64_t rows : lengths) expect_rows(file.table(group + std::to_string(rows)), rows);
  }
}

// By this process so far, as Linux counts them.
std::int64_t bytes_read() {
  std::string name;
  std::int64_t bytes = 0;
  std::ifstream("/proc/self/io") >> name >> bytes;
  return bytes;
}

TEST_F(StoreTest, AWideLongTableKeepsItsChunkIndexesInMemory) {
  if (bytes_read() == 0) GTEST_SKIP() << "this system does not count the bytes read";
  constexpr std::int64_t kColumns = 200;
  constexpr std::int64_t kChunks = 1024;  // a whole page of each index
  constexpr std::int64_t kVisited = 100;
  layout.schemas = {{.name = "rows", .chunk_rows = 1}};
  for (int column = 0; column < kColumns; ++column)
    layout.schemas[0].columns.push_back({std::to_string(column), ColumnType::i64});

  std::int64_t before = bytes_read();
  FileWriter writer(path, layout);
  for (std::int64_t row = 0; row < kChunks; ++row)
    writer.write({"/rows", 0, kChunks, row, 1}, std::vector<ColumnValues>(kColumns, {&row}));
  writer.close();
  const auto size = static_cast<std::int64_t>(std::filesystem::file_size(path));
  EXPECT_LT(bytes_read() - before, size);

  const StoredTable table = ResultFile(path).table("/rows");
  std::vector<ColumnReader> readers;
  readers.reserve(kColumns);
  for (const Column& column : table.columns()) readers.push_back(table.column(column.name));
  before = bytes_read();
  std::vector<std::int64_t> value(1);
  for (std::int64_t row = 0; row < kVisited; ++row) {
    for (ColumnReader& reader : readers) {
      reader.read(row, value);
      ASSERT_EQ(value[0], row);
    }
  }
  EXPECT_LT(bytes_read() - before, size);
}

TEST_F(StoreTest, RefusesGapsAndShortTables) {
  FileWriter writer(path, layout);
  write_rows(writer, "/results", 300, 0, 100);
  EXPECT_THROW(write_rows(writer, "/results", 300, 200, 100), std::logic_error);
  EXPECT_THROW(writer.close(), std::logic_error);
}

TEST_F(StoreTest, AStreamedFileTakesWritesAndReadsAnywhere) {
  std::mt19937 random(3);
  StreamedFile file(path);
  std::string expected;
  for (int turn = 0; turn < 60; ++turn) {
    // Mostly at the end or after a gap, as HDF5 writes, and across several windows.
    const std::size_t offset =
        turn % 3 == 2 ? random() % expected.size() : expected.size() + turn % 3 * (random() % 9000);
    const std::string bytes(1 + random() % (turn == 30 ? 5'000'000 : 300'000), static_cast<char>('A' + turn));
    file.write(offset, bytes);
    expected.resize(std::max(expected.size(), offset + bytes.size()));
    expected.replace(offset, bytes.size(), bytes);

    const std::size_t from = random() % expected.size();
    std::string found(random() % 3'000'000, '?');
    file.read(from, found);
    std::string wanted = expected.substr(from, found.size());
    wanted.resize(found.size());
    ASSERT_TRUE(found == wanted) << "turn " << turn;
  }
  file.close(expected.size());
  EXPECT_TRUE(DiskFile(path, O_RDONLY).read_all() == expected);
}

// Columns of every texture that the encoder tells apart: constant, runs, cycles, a few values, a ramp and noise.
std::vector<char> textured_column(std::mt19937_64& random, int texture, std::size_t width, std::size_t rows) {
  std::vector<std::uint64_t> pool(1 + random() % 5000);
  for (std::uint64_t& value : pool) value = random() >> (random() % 64);
  const std::size_t run = 1 + random() % 700;
  std::vector<char> bytes;
  for (std::size_t row = 0; row < rows; ++row) {
    const std::array<std::uint64_t, 7> choices{pool[0],
                                               pool[row / run % pool.size()],
                                               pool[row % pool.size()],
                                               pool[random() % std::min<std::size_t>(pool.size(), 9)],
                                               pool[0] + row * run,
                                               random(),
                                               row < rows / 2 ? pool[0] : random()};
    const auto* value = reinterpret_cast<const char*>(&choices.at(texture));
    bytes.insert(bytes.end(), value, value + width);
  }
  return bytes;
}

TEST(Adler32, MatchesItsDefinitionAtTheLargestSums) {
  const std::vector<std::uint8_t> bytes(300'001, 0xFF);
  std::uint32_t sum = 1;
  std::uint32_t sum_of_sums = 0;
  for (const std::uint8_t byte : bytes) {
    sum = (sum + byte) % 65521;
    sum_of_sums = (sum_of_sums + sum) % 65521;
  }
  Adler32 added;
  added.add(bytes);
  Adler32 repeated;
  repeated.add_repeated(0xFF, bytes.size());
  EXPECT_EQ(added.value(), sum | sum_of_sums << 16);
  EXPECT_EQ(repeated.value(), added.value());
}

TEST(ChunkCodec, InflatesToWhatWasGiven) {
  std::mt19937_64 random(2);
  ChunkEncoder encoder;
  for (const std::size_t rows : {1, 2, 3, 4, 33, 259, 260, 261, 4099, 70000}) {
    for (const std::size_t width : {1, 2, 4, 8}) {
      for (int texture = 0; texture < 7; ++texture) {
        const std::vector<char> given = textured_column(random, texture, width, rows);
        const std::size_t padded = rows + (texture % 2) * (random() % 600);
        std::vector<char> found(padded * width);
        ASSERT_TRUE(decode_chunk(encoder.encode({given.data()}, width, rows, padded), width, found));
        found.resize(given.size());
        ASSERT_TRUE(found == given) << rows << " rows of " << width << " bytes, texture " << texture;
      }
    }
  }
}

}  // namespace
}  // namespace ranksweep::store
