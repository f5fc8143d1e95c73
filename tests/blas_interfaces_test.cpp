// The functions on views, in C and in BLAS's own order: that each passes on its arguments, and
// rejects bad ones.
#include <shoal/blas.hpp>

#include "support/blas_case.hpp"
#include "tests/c_arrays.hpp"

namespace shoal::test {
namespace {

using support::BlasCase;
using support::BlasLayout;

/// A call's arguments, each as the run of parameters that it takes in one form.
enum Argument {
  side,
  uplo,
  trans,
  trans_b,
  diag,
  m,
  n,
  k,
  kl_ku,
  alpha,
  real_alpha,
  beta,
  a,
  packed,
  x,
  y
};

enum class Form { views, c, single, strided };

/// With all options away from their defaults.
BlasCase case_of(BlasRoutine routine, int count) {
  const bool real = routine == BlasRoutine::her || routine == BlasRoutine::hpr;
  const BlasLayout others =
      traits_of(routine).is_level_3() ? BlasLayout::padded_columns : BlasLayout::scattered;
  const BlasOptions options{{2, real ? 0 : 0.5},
                            {-1, 3},
                            Transpose::transpose,
                            Transpose::adjoint,
                            true,
                            true,
                            true,
                            1,
                            2};
  return {routine, SHOAL_COMPLEX128, 5,     4,
          2,       options,          count, {BlasLayout::padded_columns, others, others}};
}

template <Form In, Argument Which>
auto parameters(const detail::BlasCall& call) {
  constexpr bool in_c = In == Form::c;
  const auto either = []([[maybe_unused]] auto for_c, [[maybe_unused]] auto otherwise) {
    if constexpr (in_c) {
      return std::tuple(for_c);
    } else {
      return std::tuple(otherwise);
    }
  };
  if constexpr (Which >= a) {
    const shoal_array* const array = Which == x ? call.x : (Which == y ? call.y : call.a);
    const std::int64_t step = array->strides[array->ndim - 1];
    auto* const data = static_cast<Complex*>(array->data);
    Complex* const lowest = data + std::min<std::int64_t>(step, 0) * (array->shape[1] - 1);
    if constexpr (In == Form::views) {
      const auto list = [&](const std::int64_t* first) { return std::span(first, array->ndim); };
      return std::tuple(
          View<Complex>(data, list(array->shape), list(array->strides), array->device));
    } else if constexpr (in_c) {
      return std::tuple(array);
    } else if constexpr (In == Form::single) {
      if constexpr (Which == packed)
        return std::tuple(lowest);
      else
        return std::tuple(lowest, step);
    } else {
      if constexpr (Which == packed)
        return std::tuple(lowest, array->strides[0]);
      else
        return std::tuple(lowest, step, array->strides[0]);
    }
  } else if constexpr (In == Form::views || (in_c && Which >= m && Which <= k)) {
    return std::tuple();
  } else {
    const auto scalar = [&](Complex z) { return either(shoal_scalar{z.real(), z.imag()}, z); };
    const double real = call.options.alpha.real();
    return std::get<Which>(std::make_tuple(
        either(SHOAL_RIGHT, 'R'), either(SHOAL_UPPER, 'u'), either(SHOAL_TRANSPOSE, 'T'),
        either(SHOAL_ADJOINT, SHOAL_ADJOINT), either(1, 'U'), std::tuple(5), std::tuple(4),
        std::tuple(2), std::tuple(1, 2), scalar(call.options.alpha),
        either(shoal_scalar{real, 0}, real), scalar(call.options.beta)));
  }
}

class BlasInterfaces : public OnEachDevice {
 protected:
  /// `List` is in BLAS's order. The functions on views take a, x and y in turn.
  template <Argument... List>
  static void expect_right(BlasRoutine routine, auto on_views, auto in_c, auto single,
                           auto strided) {
    const auto check = [&](int count, auto run) {
      const support::BlasArrays arrays(case_of(routine, count), device());
      run(arrays.call());
      EXPECT_LE(arrays.error(), arrays.error_bound()) << traits_of(routine).name;
    };
    using Call = const detail::BlasCall&;
    const std::tuple handle{blas::Handle{device()}};
    check(3, [&](Call call) {
      std::apply(on_views, std::tuple_cat(
                               parameters<Form::views, a>(call), parameters < Form::views,
                               ((List == x) || ...) ? x : side > (call), parameters < Form::views,
                               ((List == y) || ...) ? y : side > (call), std::tuple(call.options)));
    });
    check(3, [&](Call call) {
      expect_success(std::apply(
          in_c, std::tuple_cat(std::tuple(nullptr), parameters<Form::c, List>(call)...)));
    });
    check(1, [&](Call call) {
      std::apply(single, std::tuple_cat(handle, parameters<Form::single, List>(call)...));
    });
    check(3, [&](Call call) {
      std::apply(strided,
                 std::tuple_cat(handle, parameters<Form::strided, List>(call)..., std::tuple(3)));
    });
  }
};

#define SHOAL_CHECK(name, ...)                                                            \
  expect_right<__VA_ARGS__>(                                                              \
      BlasRoutine::name, [](const auto&... list) { shoal::name(list...); }, shoal_##name, \
      blas::name<Complex>, blas::name##_strided_batched<Complex>)

TEST_P(BlasInterfaces, PassOnTheirArguments) {
  SHOAL_CHECK(gemv, trans, m, n, alpha, a, x, beta, y);
  SHOAL_CHECK(gbmv, trans, m, n, kl_ku, alpha, a, x, beta, y);
  SHOAL_CHECK(symv, uplo, n, alpha, a, x, beta, y);
  SHOAL_CHECK(hemv, uplo, n, alpha, a, x, beta, y);
  SHOAL_CHECK(sbmv, uplo, n, k, alpha, a, x, beta, y);
  SHOAL_CHECK(hbmv, uplo, n, k, alpha, a, x, beta, y);
  SHOAL_CHECK(spmv, uplo, n, alpha, packed, x, beta, y);
  SHOAL_CHECK(hpmv, uplo, n, alpha, packed, x, beta, y);
  SHOAL_CHECK(trmv, uplo, trans, diag, n, a, x);
  SHOAL_CHECK(trsv, uplo, trans, diag, n, a, x);
  SHOAL_CHECK(tbmv, uplo, trans, diag, n, k, a, x);
  SHOAL_CHECK(tbsv, uplo, trans, diag, n, k, a, x);
  SHOAL_CHECK(tpmv, uplo, trans, diag, n, packed, x);
  SHOAL_CHECK(tpsv, uplo, trans, diag, n, packed, x);
  SHOAL_CHECK(ger, m, n, alpha, x, y, a);
  SHOAL_CHECK(geru, m, n, alpha, x, y, a);
  SHOAL_CHECK(gerc, m, n, alpha, x, y, a);
  SHOAL_CHECK(syr, uplo, n, alpha, x, a);
  SHOAL_CHECK(her, uplo, n, real_alpha, x, a);
  SHOAL_CHECK(spr, uplo, n, alpha, x, packed);
  SHOAL_CHECK(hpr, uplo, n, real_alpha, x, packed);
  SHOAL_CHECK(syr2, uplo, n, alpha, x, y, a);
  SHOAL_CHECK(her2, uplo, n, alpha, x, y, a);
  SHOAL_CHECK(spr2, uplo, n, alpha, x, y, packed);
  SHOAL_CHECK(hpr2, uplo, n, alpha, x, y, packed);
  SHOAL_CHECK(gemm, trans, trans_b, m, n, k, alpha, a, x, beta, y);
  SHOAL_CHECK(trsm, side, uplo, trans, diag, m, n, alpha, a, x);
  SHOAL_CHECK(syrk, uplo, trans, n, k, alpha, a, beta, y);
}

TEST_P(BlasInterfaces, MatmulTakesVectors) {
  const Array<Complex> matrices(device(), {2, 2, 2}, {1, 2, 3, 4, 0, 1, 1, 0});
  const Array<Complex> vector(device(), {2}, {1, 10});
  const Array<Complex> vectors(device(), {2, 2}, Entries(4, unread));
  const Array<Complex> number(device(), {}, {unread});
  expect_success(shoal_matmul(nullptr, &matrices.array, &vector.array, &vectors.array));
  expect_entries(vectors, {21, 43, 10, 1});
  matmul(row_major(vector.buffer.data(), {2}, device()),
         row_major(matrices.buffer.data(), {2, 2, 2}, device()),
         row_major(vectors.buffer.data(), {2, 2}, device()));
  expect_entries(vectors, {31, 42, 10, 1});
  expect_success(shoal_matmul(nullptr, &vector.array, &vector.array, &number.array));
  expect_entries(number, {101});
  expect_rejected(shoal_matmul(nullptr, &vector.array, &vector.array, &vectors.array),
                  "out has shape (2, 2)");
}

TEST_P(BlasInterfaces, TakeCudasComplexTypeAndPointersToScalars) {
  struct alignas(8) Pair {
    float x, y;
  };
  const Buffer<Pair> data(device(), std::vector<Pair>{{0, 1}, {2, 0}, {9, 9}});
  const Pair alpha{0, 3};
  blas::gemv({device()}, SHOAL_ADJOINT, 1, 1, &alpha, data.data(), 1, data.data() + 1, 1, 0,
             data.data() + 2, 1);
  EXPECT_EQ(data.to_host()[2].x, 6);
  EXPECT_EQ(data.to_host()[2].y, 0);
}

TEST_P(BlasInterfaces, RejectBadArgumentsAndWriteNothing) {
  const std::vector<double> before(40, 1);
  const Buffer<double> memory(device(), before);
  double* const p = memory.data();
  const blas::Handle on{device()};
  const auto view = [&](int start, const Extents& shape) {
    return row_major(p + start, shape, device());
  };
  expect_error([&] { blas::gemv(on, 'N', 3, 2, 1, p, 2, p + 10, 1, 0, p + 20, 1); },
               "lda is 2, expected at least 3");
  expect_error([&] { blas::gbmv(on, 'N', 3, 3, 1, 1, 1, p, 2, p + 10, 1, 0, p + 20, 1); },
               "lda is 2, expected at least 3");
  expect_error([&] { blas::ger(on, 2, 2, 1, p, 1, p + 10, 0, p + 20, 2); }, "incy is 0");
  expect_error([&] { blas::tpmv(on, 'X', 'N', 'N', 2, p, p + 10, 1); },
               "uplo is 'X', expected one of the letters LU");
  expect_error([&] { blas::spr(on, 'L', -1, 1, p, 1, p + 10); }, "n is -1");
  expect_error([&] { blas::gemv(on, 'N', 2, 2, 1, p, 2, p + 10, 1, 0, p + 11, -1); },
               "y overlaps x");
  expect_error([&] { blas::trsv(on, 'L', 'N', 'N', 2, p, 2, p + 10, blas::Int{-1} << 62); },
               "x has shape");
  expect_error([&] { blas::trsv_strided_batched(on, 'L', 'N', 'N', 2, p, 2, 4, p + 10, 1, 1, 2); },
               "x has strides that reach an element twice");
  expect_error([&] { spmv(view(0, {5}), view(10, {2}), view(20, {2})); },
               "a has shape (5,), expected packed triangles");
  expect_error(
      [&] {
        symv(view(0, {2, 3}), view(10, {3}), view(20, {2}));
      },
      "expected square matrices");
  expect_error(
      [&] {
        gemv(view(0, {2, 3}), view(10, {3}), view(20, {2}), {.transpose = Transpose::transpose});
      },
      "x has shape (3,), expected (..., 2)");
  expect_error(
      [&] {
        gemv(view(0, {2, 2, 2}), view(10, {2}), view(20, {2}));
      },
      "y has shape (2,), expected the batch of the inputs, (2,)");
  expect_error(
      [&] {
        gbmv(view(0, {2, 3}), view(10, {3}), view(20, {3}), {.kl = 1, .ku = 1});
      },
      "expected kl + ku + 1 rows");
  expect_error([&] { gemm(view(0, {2, 2}), view(10, {2, 2}), view(3, {2, 2})); }, "c overlaps a");
  expect_error(
      [&] {
        trsm(view(0, {2, 2}), view(10, {2, 3}), {.right = true});
      },
      "expected 2 columns");
  expect_error(
      [&] {
        syr(view(0, {2, 2}), view(10, {2}), {.alpha = {1, 1}});
      },
      "expected a real number");
  const shoal_array matrix = view(0, {2, 2}).descriptor();
  expect_rejected(shoal_trmv(nullptr, SHOAL_LOWER, SHOAL_NO_TRANSPOSE, 0, &matrix, nullptr),
                  "x is null");
  EXPECT_EQ(memory.to_host(), before);
}

TEST_P(BlasInterfaces, AnEmptyMatrixScalesTheTargetOfAViewButNotOfBlas) {
  const Buffer<double> target(device(), std::vector<double>{1, 2});
  double* const none = nullptr;
  blas::gemv({device()}, 'N', 2, 0, 1, none, 2, none, 1, 3, target.data(), 1);
  gemv(row_major(none, {2, 0}, device()), row_major(none, {0}, device()),
       row_major(target.data(), {2}, device()), {.beta = 5});
  EXPECT_EQ(target.to_host(), (std::vector<double>{5, 10}));
}

TEST_P(BlasInterfaces, PrepareWithoutData) {
  float* const none = nullptr;
  for (const int size : {5, 300})
    EXPECT_NO_THROW(blas::trmv_strided_batched({device(), nullptr, true}, 'L', 'N', 'N', size, none,
                                               size, 0, none, -1, size, 50));
}

INSTANTIATE_ON_EACH_DEVICE(BlasInterfaces);

}  // namespace
}  // namespace shoal::test
