find_package(HDF5 1.10.5 REQUIRED COMPONENTS C)
find_path(ISAL_INCLUDE_DIR isa-l/igzip_lib.h REQUIRED)
find_library(ISAL_LIBRARY isal REQUIRED)
set(hdf5 HDF5::HDF5)
if(HDF5_IS_PARALLEL)  # Its headers include mpi.h, although only one process ever opens a file.
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI REQUIRED COMPONENTS CXX)
  list(APPEND hdf5 MPI::MPI_CXX)
endif()

ranksweep_library(USES base search timeline text format LINKS fmt::fmt Threads::Threads ${hdf5} ${ISAL_LIBRARY})
target_include_directories(rs_store SYSTEM PRIVATE ${ISAL_INCLUDE_DIR})
# tools/benchmarks replaces each of these at link time, so each needs an object file of its own.
set_source_files_properties(chunk_encoder.cpp file_driver.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
