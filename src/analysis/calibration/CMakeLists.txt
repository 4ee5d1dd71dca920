find_package(Eigen3 REQUIRED NO_MODULE)
ranksweep_library(USES hardware parallel kernels training text format tables spec datasets LINKS fmt::fmt Eigen3::Eigen)
target_compile_options(rs_calibration PRIVATE -O1)  # Its time goes into the cost model.
