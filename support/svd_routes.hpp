// For the tests and the tuner, which choose the route themselves.
#pragma once

#include "ops/svd.hpp"
#include "support/svd_arrays.hpp"

namespace shoal::support {

inline void decompose(Factors factors, const detail::SvdCall& call,
                      const ops::SvdBackEnd& back_end) {
  restate(factors, call,
          Overloaded{[&](const detail::SvdCall& own) { ops::svd(own, back_end); },
                     [&](const detail::EighCall& own) { ops::eigh(own, back_end); },
                     [&](const detail::PolarCall& own) { ops::polar(own, back_end); }});
}

}  // namespace shoal::support
