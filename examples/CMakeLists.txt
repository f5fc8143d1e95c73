add_executable(svd_operator svd_operator.c)
set_target_properties(svd_operator PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(svd_operator PRIVATE shoal::shoal m)

add_executable(svd_views svd_views.cpp)
target_link_libraries(svd_views PRIVATE shoal::shoal)

add_executable(determinant_kernel determinant_kernel.cpp)
target_include_directories(determinant_kernel PRIVATE ${PROJECT_SOURCE_DIR}/include)

add_executable(demo demo.cpp)
target_link_libraries(demo PRIVATE shoal::shoal shoal_support)

if(SHOAL_TESTS)
  foreach(example svd_operator svd_views determinant_kernel demo)
    add_test(NAME example_${example} COMMAND ${example})
  endforeach()
endif()
