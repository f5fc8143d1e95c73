// shoal's C++ interface. Functions are thread-safe, and throw shoal::Error.
#pragma once

#include "shoal/core/status.hpp"
#include "shoal/eigh.hpp"
#include "shoal/polar.hpp"
#include "shoal/products.hpp"
#include "shoal/rectangular.hpp"
#include "shoal/runtime.hpp"
#include "shoal/square.hpp"
#include "shoal/svd.hpp"
#include "shoal/view.hpp"
