// Lets one header serve a host compiler, nvcc and NVRTC.
#pragma once

// Each instruction set gets its own inline namespace. Otherwise the linker could hand baseline
// code the AVX copy of an inline function.
#ifndef SHOAL_ISA
#define SHOAL_ISA portable
#endif

#ifdef __CUDACC__
#define SHOAL_FN __host__ __device__ __forceinline__
#define SHOAL_UNROLL _Pragma("unroll")
#define SHOAL_ROLLED _Pragma("unroll 1")
#else
#define SHOAL_FN inline
#define SHOAL_UNROLL _Pragma("GCC unroll 16")
#define SHOAL_ROLLED
#endif
