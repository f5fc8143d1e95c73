find_package(GTest REQUIRED)

add_executable(shoal_tests
  arguments_test.cpp c_api_test.cpp disk_cache_test.cpp overlap_test.cpp svd_plan_test.cpp
  svd_routes_test.cpp svd_test.cpp emulator/emulator.cpp
  c_square_test.cpp square_arguments_test.cpp square_routes_test.cpp square_test.cpp)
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
