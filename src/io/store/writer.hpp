// Writes a sweep or trace file. Every call throws RunError when the file cannot be written.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "io/store/rows.hpp"
#include "io/store/schema.hpp"

namespace ranksweep::store {

// Each table's pieces must come in order. Memory stays flat: a table is closed at its last row.
class FileWriter final : public RowSink {
 public:
  // Replaces whatever is at `path`.
  FileWriter(const std::string& path, FileLayout layout);
  ~FileWriter() override;

  void write(const TablePiece& piece, std::span<const ColumnValues> columns) override;
  // Takes what a PiecePacker made, and copies whole chunks without inflating them.
  void write_packed(std::string_view bytes);

  // The file is whole only once this has returned.
  void close();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ranksweep::store
