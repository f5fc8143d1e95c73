// Lets one header serve a host compiler, nvcc and NVRTC.
#pragma once

// Each instruction set gets its own inline namespace. Otherwise the linker could hand baseline
// code the AVX copy of an inline function.
#ifndef SHOAL_ISA
#define SHOAL_ISA portable
#endif

// SHOAL_STEP marks a function with loops over a tile. A host compiler inlines all that it calls,
// but may keep one copy of it, which bounds the build time. SHOAL_RARE keeps a function out of
// line, so that its callers keep their registers.
// SHOAL_INLINED marks a long lambda, which NVRTC would otherwise call, with its tiles in memory.
#ifdef __CUDACC__
#define SHOAL_INLINED __attribute__((always_inline))
#define SHOAL_FN __host__ __device__ __forceinline__
#define SHOAL_STEP SHOAL_FN
#define SHOAL_RARE __host__ __device__ __noinline__
#define SHOAL_UNROLL _Pragma("unroll")
#define SHOAL_ROLLED _Pragma("unroll 1")
#else
#define SHOAL_INLINED
#define SHOAL_FN inline
#define SHOAL_STEP __attribute__((flatten)) inline
#define SHOAL_RARE __attribute__((noinline))
#define SHOAL_UNROLL _Pragma("GCC unroll 16")
#define SHOAL_ROLLED
#endif
