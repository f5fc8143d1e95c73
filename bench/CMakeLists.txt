find_package(Eigen3 REQUIRED)
find_library(OPENBLAS_LIBRARY openblas REQUIRED)
find_package(CUDAToolkit QUIET)
set(SHOAL_PEER_FLAGS -O3 -march=native CACHE STRING "Compiler flags for Eigen")

add_executable(shoal_bench main.cpp clock.cpp square.cpp square_eigen.cpp svd.cpp svd_eigen.cpp)
target_sources(shoal_bench PRIVATE blas.cpp rectangular.cpp rectangular_eigen.cpp)
target_link_libraries(shoal_bench PRIVATE shoal::shoal shoal_support shoal_lapack Eigen3::Eigen
  ${OPENBLAS_LIBRARY})
set_source_files_properties(rectangular_eigen.cpp square_eigen.cpp svd_eigen.cpp PROPERTIES
  COMPILE_OPTIONS "${SHOAL_PEER_FLAGS};-ffp-contract=fast;-w")
# These only call libraries and measure errors, so they are not worth optimising.
set_source_files_properties(rectangular.cpp rectangular_cuda.cpp PROPERTIES COMPILE_OPTIONS -O1)
if(TARGET CUDA::cusolver)
  target_sources(shoal_bench PRIVATE blas_cuda.cpp rectangular_cuda.cpp square_cuda.cpp svd_cusolver.cpp)
  target_compile_definitions(shoal_bench PRIVATE SHOAL_BENCH_CUDA)
  target_link_libraries(shoal_bench PRIVATE CUDA::cublas CUDA::cusolver CUDA::cudart)
endif()

add_executable(shoal_tune blas_tune.cpp rectangular_tune.cpp square_tune.cpp svd_tune.cpp tune.cpp)
target_link_libraries(shoal_tune PRIVATE shoal_static shoal_support shoal_lapack)
