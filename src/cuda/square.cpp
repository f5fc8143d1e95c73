#include "cuda/square.hpp"
void shoal::cuda::square(const SquareProblem&, shoal_dtype, const Queue&) {}
