#pragma once

#include <algorithm>
#include <bit>
#include <memory>
#include <span>

#include "core/base/column.hpp"

namespace ranksweep::search {

// A column while it is being filled from its first row on. It stays one value for as long as it can.
class ColumnBuffer {
 public:
  void begin(std::size_t rows) {
    // Not cleared, so that a constant or narrow column touches few pages.
    if (rows >= capacity_) bytes_.reset(new std::byte[(rows + 1 + kRowsAhead) * sizeof(double)]);
    capacity_ = std::max(capacity_, rows + 1);
    constant_ = false;
  }

  // For a column that is written row by row, and never filled.
  template <typename T>
  T* rows() {
    return reinterpret_cast<T*>(bytes_.get());
  }

  // The processor does not foresee writes that go round dozens of columns, so each asks for its memory ahead.
  template <typename T>
  void write(std::size_t row, T value) {
    __builtin_prefetch(rows<T>() + row + kRowsAhead, 1);
    rows<T>()[row] = value;
  }

  template <typename T>
  void fill(std::size_t row, std::size_t count, T value) {
    if (row == 0) {
      constant_ = true;
      *rows<T>() = value;
      return;
    }
    // By their bytes, so that one unknown equals another.
    using Bytes = std::array<std::byte, sizeof(T)>;
    if (constant_ && std::bit_cast<Bytes>(*rows<T>()) == std::bit_cast<Bytes>(value)) return;
    std::fill_n(varying_from<T>(row), count, value);
  }

  // The rows go round `values`, each of which stands `run` times. The first of them is `first` rows into that pattern.
  template <typename T>
  void fill_in_turn(std::size_t row, std::size_t count, std::span<const double> values, std::size_t run,
                    std::size_t first) {
    std::size_t index = first / run % values.size();
    std::size_t left = run - first % run;
    if (values.size() == 1 || count <= left) return fill(row, count, static_cast<T>(values[index]));

    T* const written = varying_from<T>(row);
    const std::size_t period = std::min(count, run * values.size());
    for (std::size_t place = 0; place < period; ++place) {
      written[place] = static_cast<T>(values[index]);
      if (--left > 0) continue;
      left = run;
      index = index + 1 < values.size() ? index + 1 : 0;
    }
    for (std::size_t done = period; done < count; done *= 2)
      std::copy_n(written, std::min(done, count - done), written + done);
  }

  bool is_constant() const { return constant_; }
  ColumnValues values() const { return {bytes_.get(), constant_}; }

 private:
  static constexpr std::size_t kRowsAhead = 16;

  template <typename T>
  T* varying_from(std::size_t row) {
    if (constant_) std::fill_n(rows<T>(), row, T(*rows<T>()));
    constant_ = false;
    return rows<T>() + row;
  }

  std::unique_ptr<std::byte[]> bytes_;
  std::size_t capacity_ = 0;
  bool constant_ = false;
};

}  // namespace ranksweep::search
