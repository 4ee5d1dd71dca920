#include <cmath>
#include <cstdlib>

#include "io/tables/where.hpp"
#include "io/text/errors.hpp"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace ranksweep;
  const std::vector<tables::Field> fields{{"tp"},
                                          {"fits", tables::CellKind::flag},
                                          {"dtype", tables::CellKind::text, "", {"bf16", "fp8"}},
                                          {"note", tables::CellKind::text}};
  tables::Words words;
  const tables::Batch batch{2, {{8, NAN}, {1, 0}, {words.cell("bf16"), words.cell("fp8")}, {words.cell("Yes"), 3}}};
  try {
    const tables::Where where({reinterpret_cast<const char*>(data), size}, fields);
    if (where.select(batch, words).size() != batch.rows) std::abort();
  } catch (const text::InputError&) {
    return 0;
  }
  return 0;
}
