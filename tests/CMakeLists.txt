find_package(GTest REQUIRED)

add_executable(shoal_tests
  arguments_test.cpp c_api_test.cpp disk_cache_test.cpp overlap_test.cpp svd_plan_test.cpp
  svd_routes_test.cpp svd_test.cpp eigh_polar_test.cpp emulator/emulator.cpp
  c_square_test.cpp square_arguments_test.cpp square_routes_test.cpp square_test.cpp vendor_test.cpp
  vendor_qr_test.cpp
  c_rectangular_test.cpp rectangular_arguments_test.cpp
  rectangular_checks.cpp rectangular_routes_test.cpp rectangular_test.cpp
  shared_design_test.cpp
  blas_interfaces_test.cpp blas_routes_test.cpp blas_test.cpp
  device_header_test.cpp square_thresholds_test.cpp)
target_compile_definitions(shoal_tests PRIVATE SHOAL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(shoal_tests PRIVATE shoal_static shoal_support shoal_lapack GTest::gtest_main)
target_compile_options(shoal_tests PRIVATE -O1)

# In shards, which run side by side: on a GPU, most of the time goes into compiling kernels.
cmake_host_system_information(RESULT shards QUERY NUMBER_OF_LOGICAL_CORES)
math(EXPR last_shard "${shards} - 1")
foreach(shard RANGE ${last_shard})
  add_test(NAME host_${shard} COMMAND shoal_tests --gtest_brief=1 --gtest_filter=-*gpu*)
  add_test(NAME gpu_${shard} COMMAND shoal_tests --gtest_brief=1 --gtest_filter=*gpu*)
  set_tests_properties(host_${shard} gpu_${shard} PROPERTIES
    ENVIRONMENT "GTEST_TOTAL_SHARDS=${shards};GTEST_SHARD_INDEX=${shard};OPENBLAS_NUM_THREADS=1")
  set_tests_properties(gpu_${shard} PROPERTIES SKIP_REGULAR_EXPRESSION "PASSED  \\] 0 tests.\n. +SKIPPED")
endforeach()

# The reference BLAS's own test programs, on each of our routes.
add_library(blas_shim MODULE reference/blas_shim.cpp)
target_link_libraries(blas_shim PRIVATE shoal_static)
target_compile_options(blas_shim PRIVATE -O1)
find_program(XBLAT xblat2s PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/blas)
if(XBLAT)
  cmake_path(GET XBLAT PARENT_PATH programs)
  foreach(route scalars strips dots lanes)
    add_test(NAME reference_${route} COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/reference/run_suites.py
      ${programs} $<TARGET_FILE:blas_shim> ${route})
  endforeach()
else()
  add_test(NAME reference COMMAND ${CMAKE_COMMAND} -E echo "libblas-test was not found")
  set_tests_properties(reference PROPERTIES SKIP_REGULAR_EXPRESSION "not found")
endif()

# <shoal/device.hpp> under nvcc. The example runs its kernel where there is a GPU.
find_program(NVCC nvcc HINTS /usr/local/cuda/bin)
if(NVCC)
  set(nvcc ${NVCC} -std=c++20 -x cu -arch=sm_90 --Werror all-warnings
    -I${PROJECT_SOURCE_DIR}/include -I${PROJECT_SOURCE_DIR}/src)
  add_test(NAME nvcc_calls COMMAND ${nvcc} -cubin ${CMAKE_CURRENT_SOURCE_DIR}/device_calls.hpp)
  add_test(NAME nvcc_example
    COMMAND ${nvcc} --run ${PROJECT_SOURCE_DIR}/examples/determinant_kernel.cpp -o nvcc_example)
else()
  add_test(NAME nvcc COMMAND ${CMAKE_COMMAND} -E echo "nvcc was not found")
  set_tests_properties(nvcc PROPERTIES SKIP_REGULAR_EXPRESSION "not found")
endif()
