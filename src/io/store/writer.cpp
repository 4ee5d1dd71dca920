#include "io/store/writer.hpp"

#include <fmt/core.h>

#include <map>

#include "core/base/enum_names.hpp"
#include "io/store/column_type.hpp"
#include "io/store/file_driver.hpp"
#include "io/store/table_writer.hpp"
#include "io/text/errors.hpp"
#include "io/text/version.hpp"

namespace ranksweep::store {

struct FileWriter::State {
  std::string path;
  FileLayout layout;
  PiecePacker packer{layout.schemas};
  ChunkEncoder encoder;
  h5::DriverTarget target{StreamedFile(path)};
  h5::Handle file;
  std::map<std::string, TableWriter> open_tables;

  template <typename Write>
  void writing(const Write& write) const {
    try {
      write();
    } catch (const h5::Error& error) {
      if (!target.failure) throw text::RunError(fmt::format("{}: cannot write: {}", path, error.what()));
    }
    if (target.failure) std::rethrow_exception(target.failure);
  }

  // No time stamps, so that the same job gives the same bytes.
  static h5::Handle creation_properties(hid_t kind) {
    h5::Handle creation(H5Pcreate(kind));
    h5::check(H5Pset_obj_track_times(creation, false));
    h5::check(H5Pset_link_creation_order(creation, H5P_CRT_ORDER_TRACKED));
    return creation;
  }

  h5::Handle create_group(const std::string& group) const {
    create_parents(group);
    return h5::Handle(H5Gcreate2(file, group.c_str(), H5P_DEFAULT, creation_properties(H5P_GROUP_CREATE), H5P_DEFAULT));
  }

  void create_parents(const std::string& object) const {
    const std::string parent = object.substr(0, object.rfind('/'));
    if (!parent.empty() && !h5::exists(file, parent)) create_group(parent).close();
  }

  void write_strings(const std::string& dataset, const std::vector<std::string>& strings) const {
    create_parents(dataset);
    h5::write_strings(file, dataset, strings);
  }

  void create() {
    const h5::Handle access = h5::file_access();
    h5::use_streaming_driver(access, target);
    // From the 1.10 format on, every header and chunk index has a checksum.
    h5::check(H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110));
    file = h5::Handle(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, creation_properties(H5P_FILE_CREATE), access));
    h5::write_attribute(file, "format", "ranksweep");
    h5::write_attribute(file, "format_version", kFormatVersion);
    h5::write_attribute(file, "kind", std::string(name_of(layout.kind)));
    h5::write_attribute(file, "program_version", text::program_version());
    h5::write_attribute(file, "program_revision", text::program_revision());
    for (const auto& [name, value] : layout.attributes) h5::write_attribute(file, name, value);
    for (const auto& [name, text] : layout.texts) write_strings("/inputs/" + name, {text});
    for (const TableSchema& schema : layout.schemas) {
      h5::cache_indexes(file, schema.columns.size());
      for (const Column& column : schema.columns) {
        if (h5::has_name_table(column)) write_strings(name_table_path(schema, column), column.categories);
      }
    }
  }

  void append(const PackedPiece& packed) {
    const TablePiece& piece = packed.piece;
    auto table = open_tables.find(piece.table);
    if (table == open_tables.end()) {
      if (piece.rows == 0 && h5::exists(file, piece.table)) return;
      const TableSchema& schema = layout.schemas.at(piece.schema);
      table = open_tables.try_emplace(piece.table, create_group(piece.table), schema, piece.table_rows, encoder).first;
    }
    table->second.append(packed);
    if (!table->second.is_full()) return;
    table->second.close();
    open_tables.erase(table);
  }
};

FileWriter::FileWriter(const std::string& path, FileLayout layout)
    : state_(new State{.path = path, .layout = std::move(layout)}) {
  state_->writing([&] { state_->create(); });
}

FileWriter::~FileWriter() = default;

void FileWriter::write(const TablePiece& piece, std::span<const ColumnValues> columns) {
  std::string bytes;
  state_->packer.pack_piece(piece, columns, bytes);
  write_packed(bytes);
}

void FileWriter::write_packed(std::string_view bytes) {
  state_->writing([&] {
    for (Unpacker unread(bytes); !unread.done();) state_->append(unpack_piece(unread, state_->layout.schemas));
  });
}

void FileWriter::close() {
  state_->writing([&] {
    for (auto& [path, table] : state_->open_tables) table.close();
    state_->open_tables.clear();
    state_->file.close();
  });
  h5::close_target(state_->target);
}

}  // namespace ranksweep::store
