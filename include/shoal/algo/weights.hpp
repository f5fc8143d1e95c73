// The weights of a fit's rows, as the factors that multiply them.
#pragma once

#include "shoal/algo/tasks.hpp"
#include "shoal/core/extended.hpp"
#include "shoal/core/team.hpp"

namespace shoal::inline SHOAL_ISA {

/// The square root of a finite x >= 0, which may be denormal.
template <class Real>
SHOAL_FN Real square_root(Real x) {
  using Limits = LimitsOf<Real>;
  const auto tiny = x < Real(Limits::smallest_normal);
  const Real raised = select(tiny, x * Real(1 / (Limits::epsilon * Limits::epsilon)), x);
  const Real root = raised * rsqrt(max(raised, Real(Limits::smallest_normal)));
  return select(tiny, root * Real(Limits::epsilon), root);
}

/// What is known of a fit's weights. The default stands for none.
template <class Real>
struct Weighing {
  MaskOf<Real> valid{true};
  Real heaviest{1};  // weight
  Real shift{0};     // the roots were divided by 2 to this power
  Real top{1};       // the largest root, in [1/2, 1] unless all are zero
  Real bottom{1};    // the smallest that is not zero

  SHOAL_FN MaskOf<Real> is_stiff() const {
    return bottom * Real(stiff_spread<ScalarOf<Real>>) < top;
  }
};

/// Replaces weights with their roots. for_own(visit) calls visit on each weight that this thread
/// holds, by reference.
template <class Real, class Team, class ForOwn>
SHOAL_STEP Weighing<Real> take_roots(Team& team, ForOwn for_own) {
  using Limits = LimitsOf<Real>;
  using Powers = Exponents<Real>;
  enum { heaviest, minus_lightest, invalid };
  Array<Real, 3> most{{Real(0), Real(-Limits::largest), Real(0)}};
  for_own([&](Real& weight) {
    const auto valid = weight >= Real(0) && weight <= Real(Limits::largest);
    weight = select(valid, weight, Real(0));
    most[heaviest] = max(most[heaviest], weight);
    most[minus_lightest] =
        select(weight > Real(0), max(most[minus_lightest], -weight), most[minus_lightest]);
    most[invalid] = select(valid, most[invalid], Real(1));
  });
  team.combine(most, Maximum{});

  const Real top = square_root(most[heaviest]);
  const Real shift = Powers::of(top) + Real(1);
  const Real factor = Powers::exact_power(-shift);
  const auto root_of = [&](Real weight) {
    return select(weight > Real(0),
                  max(square_root(weight) * factor, Real(Limits::smallest_normal)), Real(0));
  };
  for_own([&](Real& weight) { weight = root_of(weight); });
  return {most[invalid] == Real(0), most[heaviest], shift, top * factor,
          root_of(min(-most[minus_lightest], most[heaviest]))};
}

}  // namespace shoal::inline SHOAL_ISA
