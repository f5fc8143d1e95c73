// shoal._core: the C++ operations over array descriptors. The Python modules do the rest.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>

#include <complex>

#include "base/array.hpp"
#include "base/blas_routines.hpp"
#include "base/error.hpp"
#include "ops/rectangular.hpp"
#include "ops/scan.hpp"
#include "ops/square.hpp"
#include "ops/svd.hpp"

namespace nb = nanobind;

namespace {

using shoal::detail::SquareFunction;

/// Python names a device by its CUDA ordinal, or -1 for the CPU.
shoal::Device to_device(int ordinal) { return ordinal < 0 ? shoal::host : shoal::gpu(ordinal); }

/// An export by the buffer protocol, which costs half as much as an nb::ndarray.
struct HostBuffer {
  Py_buffer view{};

  HostBuffer() = default;
  HostBuffer(const HostBuffer&) = delete;
  HostBuffer& operator=(const HostBuffer&) = delete;
  ~HostBuffer() { PyBuffer_Release(&view); }
};

/// None, or one of these tuples:
///   (array with the buffer protocol, dtype code)
///   (array with DLPack, dtype code, device)
///   (address, dtype code, device, shape, strides in elements)
class Operand {
 public:
  explicit Operand(nb::handle source) : present_(!source.is_none()) {
    if (!present_) return;
    const auto fields = nb::borrow<nb::tuple>(source);
    const nb::handle data = fields[0];
    array_.dtype = static_cast<shoal_dtype>(nb::cast<int>(fields[1]));
    array_.device = fields.size() == 2 ? shoal::host : to_device(nb::cast<int>(fields[2]));
    if (fields.size() == 2) {
      Py_buffer& view = buffer_.view;
      if (PyObject_GetBuffer(data.ptr(), &view, PyBUF_STRIDES) != 0) throw nb::python_error();
      array_.data = view.buf;
      fill(
          view.ndim, [&](auto d) { return view.shape[d]; },
          [&](auto d) { return view.strides[d] / view.itemsize; });
    } else if (fields.size() == 3) {
      owner_ = nb::cast<nb::ndarray<nb::ro>>(data);
      array_.data = const_cast<void*>(owner_.data());
      fill(
          owner_.ndim(), [&](auto d) { return owner_.shape(d); },
          [&](auto d) { return owner_.stride(d); });
    } else {
      array_.data = PyLong_AsVoidPtr(data.ptr());
      const auto shape = nb::borrow<nb::tuple>(fields[3]);
      const auto strides = nb::borrow<nb::tuple>(fields[4]);
      fill(
          shape.size(), [&](auto d) { return nb::cast<std::int64_t>(shape[d]); },
          [&](auto d) { return nb::cast<std::int64_t>(strides[d]); });
    }
  }

  [[nodiscard]] const shoal_array* get() const { return present_ ? &array_ : nullptr; }
  void transpose() { array_ = shoal::detail::transposed(array_); }

 private:
  template <class Size, class Stride>
  void fill(std::size_t ndim, Size size, Stride stride) {
    if (ndim > SHOAL_MAX_DIMS)
      shoal::reject("an array has ", ndim, " dimensions, expected at most ", SHOAL_MAX_DIMS);
    array_.ndim = static_cast<int>(ndim);
    for (std::size_t d = 0; d < ndim; ++d) {
      array_.shape[d] = static_cast<std::int64_t>(size(d));
      array_.strides[d] = stride(d);
    }
  }

  bool present_;
  shoal_array array_;
  HostBuffer buffer_;
  nb::ndarray<nb::ro> owner_;
};

shoal::Stream to_stream(std::uintptr_t address) {
  return reinterpret_cast<void*>(address);  // NOLINT(performance-no-int-to-ptr)
}

void svd(nb::handle a, nb::handle u, nb::handle s, nb::handle vh, nb::handle status, bool hermitian,
         int max_sweeps, double tol, std::uintptr_t stream) {
  const std::array operands{Operand(a), Operand(u), Operand(s), Operand(vh), Operand(status)};
  const shoal::ops::SvdNames names{"out[0]", u.is_none() ? "out" : "out[1]", "out[2]"};
  const nb::gil_scoped_release unlocked;
  shoal::ops::svd({operands[0].get(), operands[1].get(), operands[2].get(), operands[3].get(),
                   operands[4].get(), true, max_sweeps, tol, to_stream(stream), false, hermitian},
                  names);
}

void eigh(nb::handle a, nb::handle w, nb::handle v, nb::handle status, bool upper,
          std::uintptr_t stream) {
  const std::array operands{Operand(a), Operand(w), Operand(v), Operand(status)};
  const shoal::ops::PairNames names{v.is_none() ? "out" : "out[0]", "out[1]"};
  const nb::gil_scoped_release unlocked;
  shoal::ops::eigh({operands[0].get(), operands[1].get(), operands[2].get(), upper,
                    operands[3].get(), to_stream(stream)},
                   names);
}

void polar(nb::handle a, nb::handle u, nb::handle p, nb::handle status, bool proper,
           std::uintptr_t stream) {
  const std::array operands{Operand(a), Operand(u), Operand(p), Operand(status)};
  const nb::gil_scoped_release unlocked;
  shoal::ops::polar({operands[0].get(), operands[1].get(), operands[2].get(), proper,
                     operands[3].get(), to_stream(stream)},
                    {"out[0]", "out[1]"});
}

shoal::ops::SquareNames names_in(SquareFunction function) {
  switch (function) {
    case SquareFunction::slogdet:
    case SquareFunction::lu_factor:
      return {"a", "out[0]", "out[1]", "out[1]"};
    case SquareFunction::lu_solve:
      return {"lu", "out", nullptr, "piv"};
    case SquareFunction::cho_solve:
      return {"c", "out", nullptr, nullptr};
    default:
      return {"a", "out", nullptr, nullptr};
  }
}

/// `third` is the log or the pivots. `options` is a sum of the constants in _square_call.py.
void square(int code, nb::handle a, nb::handle b, nb::handle x, nb::handle third, nb::handle status,
            int options, std::uintptr_t stream) {
  const std::array operands{Operand(a), Operand(b), Operand(x), Operand(third), Operand(status)};
  const auto function = static_cast<SquareFunction>(code);
  const bool has_log = function == SquareFunction::slogdet;
  const nb::gil_scoped_release unlocked;
  shoal::ops::square({.function = function,
                      .a = operands[0].get(),
                      .b = operands[1].get(),
                      .x = operands[2].get(),
                      .log = has_log ? operands[3].get() : nullptr,
                      .pivots = has_log ? nullptr : operands[3].get(),
                      .status = operands[4].get(),
                      .positive_definite = (options & 4) != 0,
                      .upper = (options & 8) != 0,
                      .unit_diagonal = (options & 16) != 0,
                      .transpose = static_cast<shoal::Transpose>(options & 3),
                      .stream = to_stream(stream)},
                     names_in(function));
}

/// With `tau`, `r` is NumPy's h, which is the transpose of LAPACK's.
void qr(nb::handle a, nb::handle q, nb::handle r, nb::handle tau, nb::handle status,
        std::uintptr_t stream) {
  std::array operands{Operand(a), Operand(q), Operand(r), Operand(tau), Operand(status)};
  const bool raw = !tau.is_none();
  if (raw) operands[2].transpose();
  const char* const r_name = q.is_none() ? "out" : "out[1]";
  const nb::gil_scoped_release unlocked;
  shoal::ops::qr({operands[0].get(), operands[1].get(), operands[2].get(), operands[3].get(),
                  operands[4].get(), raw, to_stream(stream)},
                 {"out[0]", raw ? "out[0]" : r_name, "out[1]"});
}

void fit(nb::handle a, nb::handle b, nb::handle weights, nb::handle x, nb::handle residuals,
         nb::handle rank, nb::handle values, nb::handle status, std::optional<double> rcond,
         std::uintptr_t stream) {
  const std::array operands{Operand(a),         Operand(b),    Operand(weights), Operand(x),
                            Operand(residuals), Operand(rank), Operand(values),  Operand(status)};
  const nb::gil_scoped_release unlocked;
  shoal::ops::fit({operands[0].get(), operands[1].get(), operands[2].get(), operands[3].get(),
                   operands[4].get(), operands[5].get(), operands[6].get(), operands[7].get(),
                   rcond, to_stream(stream)},
                  {"out[0]", "out[1]", "out[2]", "out[3]"});
}

void spectral(int code, const char* a_name, nb::handle a, const char* cutoffs_name,
              nb::handle cutoffs, std::optional<double> rtol, std::optional<double> tol,
              nb::handle result, nb::handle status, std::uintptr_t stream) {
  const std::array operands{Operand(a), Operand(result), Operand(status), Operand(cutoffs)};
  const nb::gil_scoped_release unlocked;
  shoal::ops::spectral(
      {static_cast<shoal::detail::SpectralFunction>(code), operands[0].get(), operands[1].get(),
       operands[2].get(), rtol, tol, operands[3].get(), to_stream(stream)},
      {a_name, cutoffs_name, "out"});
}

/// `options` is a sum of the constants in _blas_call.py.
void blas(int routine, nb::handle a, nb::handle x, nb::handle y, std::complex<double> alpha,
          std::complex<double> beta, int options, std::int64_t kl, std::int64_t ku,
          std::uintptr_t stream) {
  const std::array operands{Operand(a), Operand(x), Operand(y)};
  const nb::gil_scoped_release unlocked;
  shoal::detail::blas({static_cast<shoal::BlasRoutine>(routine),
                       operands[0].get(),
                       operands[1].get(),
                       operands[2].get(),
                       {.alpha = alpha,
                        .beta = beta,
                        .transpose = static_cast<shoal::Transpose>(options & 3),
                        .transpose_b = static_cast<shoal::Transpose>(options >> 2 & 3),
                        .upper = (options & 16) != 0,
                        .unit_diagonal = (options & 32) != 0,
                        .right = (options & 64) != 0,
                        .kl = kl,
                        .ku = ku,
                        .stream = to_stream(stream)}});
}

/// For outputs that an array library fills.
void check_placement(const char* name, nb::handle input, nb::handle out, nb::handle status) {
  using shoal::ops::Argument;
  const std::array operands{Operand(input), Operand(out), Operand(status)};
  const std::array arguments{Argument{name, operands[0].get(), 0, false},
                             Argument{"out", operands[1].get(), 0, true},
                             Argument{"status", operands[2].get(), 0, true}};
  shoal::ops::check_placement(arguments, false);
}

/// Whether a status array is on the host, and has none of `bits` in any entry.
bool is_clear_on_host(nb::handle status, int bits) {
  const Operand operand(status);
  return operand.get()->device.kind == SHOAL_CPU && !shoal::ops::has_bits(*operand.get(), bits);
}

/// Waits for a stream of the array's device.
void wait_for(nb::handle array, std::uintptr_t stream) {
  const Operand operand(array);
  const nb::gil_scoped_release unlocked;
  shoal::synchronize(operand.get()->device, to_stream(stream));
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const shoal::Error& error) {
    PyObject* kind = PyExc_RuntimeError;
    if (error.code() == SHOAL_ERROR_INVALID_ARGUMENT) kind = PyExc_ValueError;
    if (error.code() == SHOAL_ERROR_OUT_OF_MEMORY) kind = PyExc_MemoryError;
    PyErr_SetString(kind, error.what());
  }
}

}  // namespace

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  nb::register_exception_translator(translate);
  module.attr("version") = shoal_version();
  const auto given = nb::arg();
  const auto or_none = nb::arg().none();
  module.def("svd", svd, given, or_none, given, or_none, or_none, given, given, given, given);
  module.def("eigh", eigh, given, given, or_none, or_none, given, given);
  module.def("polar", polar, given, given, given, or_none, given, given);
  module.def("square", square, given, given, or_none, given, or_none, or_none, given, given);
  module.def("qr", qr, given, or_none, given, or_none, or_none, given);
  module.def("fit", fit, given, given, or_none, given, given, given, or_none, or_none, or_none,
             given);
  module.def("spectral", spectral, given, given, given, given, or_none, or_none, or_none, given,
             or_none, given);
  module.def("blas", blas, given, given, or_none, or_none, given, given, given, given, given,
             given);
  const nb::dict routines;
  for (std::size_t code = 0; code < shoal::blas_routines.size(); ++code)
    routines[shoal::blas_routines.at(code).name] = code;
  module.attr("blas_routines") = routines;
  module.def("rounding_cutoff", [](int dtype, int shorter_side) {
    return shoal::ops::rounding_cutoff(static_cast<shoal_dtype>(dtype), shorter_side);
  });
  module.def("check_placement", check_placement, given, given, or_none, or_none);
  module.def("is_clear_on_host", is_clear_on_host);
  module.def("wait_for", wait_for);
  module.def("check_device", [](int device) { shoal::check_device(to_device(device)); });
  module.def(
      "synchronize", [](int device) { shoal::synchronize(to_device(device)); },
      nb::call_guard<nb::gil_scoped_release>());
  module.def("set_num_threads", shoal::set_num_threads, nb::arg("count"),
             "Limit the CPU threads of later calls. 0 restores the default.");
  module.def("get_num_threads", shoal::get_num_threads, "The limit on CPU threads.");
}
