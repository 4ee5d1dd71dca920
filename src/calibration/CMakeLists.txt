find_package(Eigen3 REQUIRED NO_MODULE)
ranksweep_part(calibration USES report LINKS fmt::fmt Eigen3::Eigen)
target_compile_options(rs_calibration PRIVATE -O1)  # Its time goes into the cost model.
