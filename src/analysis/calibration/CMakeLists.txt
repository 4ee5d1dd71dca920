find_package(Eigen3 REQUIRED NO_MODULE)
find_package(Threads REQUIRED)
ranksweep_library(USES hardware parallel kernels layers training accuracy text format tables spec datasets
  LINKS fmt::fmt Eigen3::Eigen Threads::Threads)
target_compile_options(rs_calibration PRIVATE -O1)  # Its time goes into the cost model.
