find_package(OpenMP REQUIRED COMPONENTS CXX)
find_path(XSIMD_INCLUDE_DIR xsimd/xsimd.hpp HINTS ENV CPATH ENV CPLUS_INCLUDE_PATH)
if(NOT XSIMD_INCLUDE_DIR)
  include(FetchContent)
  FetchContent_Declare(xsimd
    GIT_REPOSITORY https://github.com/xtensor-stack/xsimd.git GIT_TAG 14.2.0 GIT_SHALLOW ON
    SOURCE_SUBDIR include) # which has no CMakeLists.txt: only the headers are wanted
  FetchContent_MakeAvailable(xsimd)
  set(XSIMD_INCLUDE_DIR ${xsimd_SOURCE_DIR}/include)
endif()

# What code that includes the private headers needs. With contraction off, only explicit fma fuses,
# so every variant of a kernel rounds alike.
add_library(shoal_private INTERFACE)
target_include_directories(shoal_private INTERFACE ${PROJECT_SOURCE_DIR}/include .)
target_compile_options(shoal_private INTERFACE -ffp-contract=off -fno-math-errno)

file(GLOB kernel_headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}
  ../include/shoal/core/*.hpp ../include/shoal/algo/*.hpp ../include/shoal/device.hpp
  base/atomic.hpp base/batch.hpp base/*_problem.hpp base/*_redo.hpp base/item_ports.hpp
  cuda/kernels/*.hpp vendor/passes/*.hpp)
list(TRANSFORM kernel_headers PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE kernel_header_paths)
add_custom_command(OUTPUT embedded.cpp
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} "-DHEADERS=${kernel_headers}"
          -DOUTPUT=embedded.cpp -P ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  DEPENDS ${kernel_header_paths} ${PROJECT_SOURCE_DIR}/cmake/embed.cmake
  VERBATIM)

set(isa_flags_baseline "")
set(isa_flags_avx2 -mavx2 -mfma)
set(isa_flags_avx512 ${isa_flags_avx2} -mavx512f -mavx512cd -mavx512dq -mavx512bw -mavx512vl)
set(isas baseline)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  list(APPEND isas avx2 avx512)
endif()
foreach(isa IN LISTS isas)
  add_library(shoal_${isa} OBJECT cpu/square_kernel.cpp cpu/svd_kernel.cpp
    cpu/blas_kernel.cpp cpu/shared_design_kernel.cpp
    cpu/decompose_kernel.cpp cpu/householder_kernel.cpp cpu/spectral_kernel.cpp)
  target_link_libraries(shoal_${isa} PRIVATE shoal_private)
  target_include_directories(shoal_${isa} SYSTEM PRIVATE ${XSIMD_INCLUDE_DIR})
  target_compile_definitions(shoal_${isa} PRIVATE SHOAL_ISA=${isa})
  target_compile_options(shoal_${isa} PRIVATE ${isa_flags_${isa}} $<$<CONFIG:Release>:-O2>)
  # GCC 12 warns about its own AVX-512 intrinsics.
  target_compile_options(shoal_${isa} PRIVATE
    $<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized -Wno-maybe-uninitialized>)
  list(APPEND isa_objects $<TARGET_OBJECTS:shoal_${isa}>)
endforeach()

# The whole library with its private symbols, for the tests, the tuner and the Python extension.
add_library(shoal_static STATIC ${isa_objects} embedded.cpp
  base/array.cpp base/overlap.cpp
  cpu/driver.cpp cpu/lapack.cpp cpu/square.cpp cpu/svd.cpp cpu/vendor.cpp
  cuda/disk_cache.cpp cuda/driver.cpp cuda/jit.cpp cuda/library.cpp cuda/nvrtc.cpp
  cuda/handover.cpp cuda/solver.cpp cuda/square.cpp cuda/square_tuning.cpp cuda/svd.cpp cuda/svd_tuning.cpp
  cuda/vendor.cpp vendor/fit_route.cpp vendor/qr_route.cpp vendor/square_route.cpp
  cuda/householder.cpp cuda/householder_tuning.cpp cuda/rectangular.cpp cuda/spectral.cpp
  cpu/rectangular.cpp routes/rectangular.cpp routes/strips.cpp
  cpu/shared_design.cpp cuda/shared_design.cpp routes/shared_design.cpp
  ops/arguments.cpp ops/c_api.cpp ops/c_svd.cpp ops/runtime.cpp ops/svd.cpp
  ops/eigh.cpp ops/polar.cpp
  ops/c_square.cpp ops/square.cpp
  cpu/blas.cpp cuda/blas.cpp cuda/blas_tuning.cpp routes/blas.cpp vendor/blas_invocation.cpp
  ops/blas.cpp ops/blas_classic.cpp ops/c_blas.cpp
  ops/c_rectangular.cpp ops/fit.cpp ops/qr.cpp ops/scan.cpp ops/spectral.cpp)
target_link_libraries(shoal_static PUBLIC shoal_private PRIVATE OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
target_compile_definitions(shoal_static PRIVATE SHOAL_VERSION="${PROJECT_VERSION}")

add_library(shoal SHARED ${isa_objects} $<TARGET_OBJECTS:shoal_static>)
add_library(shoal::shoal ALIAS shoal)
target_include_directories(shoal PUBLIC ${PROJECT_SOURCE_DIR}/include)
target_compile_features(shoal PUBLIC cxx_std_20)
target_link_libraries(shoal PRIVATE OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
set_target_properties(shoal PROPERTIES LINKER_LANGUAGE CXX VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
