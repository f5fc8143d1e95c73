add_executable(shoal_tune tune.cpp)
target_link_libraries(shoal_tune PRIVATE shoal_static shoal_support)
