// A column's declaration as HDF5 holds it. Private to the store.
#pragma once

#include "io/store/h5.hpp"

namespace ranksweep::store::h5 {

// Whether the column's names are in a dataset of their own, to which its `names` attribute points.
inline bool has_name_table(const Column& column) { return !column.categories.empty() && width_of(column.type) > 1; }

// A number, or an enum. A boolean is the enum of FALSE and TRUE, which h5py reads as bool.
Handle type_of(const Column& column);

Column describe_column(hid_t file, hid_t dataset, std::string name);

std::int64_t length_of(hid_t dataset);

}  // namespace ranksweep::store::h5
