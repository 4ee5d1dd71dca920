#include <cmath>
#include <cstdlib>

#include "support/errors.hpp"
#include "tabular/where.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace ranksweep;
  const std::vector<Field> fields{
      {"tp"}, {"fits", CellKind::flag}, {"dtype", CellKind::text, "", {"bf16", "fp8"}}, {"note", CellKind::text}};
  Words words;
  const Batch batch{2, {{8, NAN}, {1, 0}, {words.cell("bf16"), words.cell("fp8")}, {words.cell("Yes"), 3}}};
  try {
    const Where where({reinterpret_cast<const char*>(data), size}, fields);
    if (where.select(batch, words).size() != batch.rows) std::abort();
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
