// shoal._core: the C++ operations over array descriptors. The Python modules do the rest.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>

#include <complex>

#include "base/array.hpp"
#include "base/error.hpp"
#include "shoal/shoal.hpp"

namespace nb = nanobind;

namespace {

/// Python names a device by its CUDA ordinal, or -1 for the CPU.
shoal::Device to_device(int ordinal) { return ordinal < 0 ? shoal::host : shoal::gpu(ordinal); }

/// None, a tuple (address, dtype code, device, shape, strides in elements), or a tuple (array,
/// dtype code) whose array has the buffer protocol or DLPack.
class Operand {
 public:
  explicit Operand(nb::handle source) : present_(!source.is_none()) {
    if (!present_) return;
    const auto fields = nb::borrow<nb::tuple>(source);
    array_.dtype = static_cast<shoal_dtype>(nb::cast<int>(fields[1]));
    if (fields.size() == 2) {
      owner_ = nb::cast<nb::ndarray<nb::ro>>(fields[0]);
      array_.data = const_cast<void*>(owner_.data());
      array_.device =
          to_device(owner_.device_type() == nb::device::cpu::value ? -1 : owner_.device_id());
      fill(
          owner_.ndim(), [&](auto d) { return owner_.shape(d); },
          [&](auto d) { return owner_.stride(d); });
    } else {
      array_.data = PyLong_AsVoidPtr(nb::object(fields[0]).ptr());
      array_.device = to_device(nb::cast<int>(fields[2]));
      const auto shape = nb::borrow<nb::tuple>(fields[3]);
      const auto strides = nb::borrow<nb::tuple>(fields[4]);
      fill(
          shape.size(), [&](auto d) { return nb::cast<std::int64_t>(shape[d]); },
          [&](auto d) { return nb::cast<std::int64_t>(strides[d]); });
    }
  }

  [[nodiscard]] const shoal_array* get() const { return present_ ? &array_ : nullptr; }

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
  nb::ndarray<nb::ro> owner_;
};

void svd(nb::handle a, nb::handle u, nb::handle s, nb::handle vh, nb::handle status, int max_sweeps,
         double tol, std::uintptr_t stream) {
  const std::array operands{Operand(a), Operand(u), Operand(s), Operand(vh), Operand(status)};
  const nb::gil_scoped_release unlocked;
  shoal::detail::svd({operands[0].get(), operands[1].get(), operands[2].get(), operands[3].get(),
                      operands[4].get(), true, max_sweeps, tol,
                      reinterpret_cast<void*>(stream)});  // NOLINT(performance-no-int-to-ptr)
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
  module.def("svd", svd, nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none(), nb::arg().none(),
             nb::arg(), nb::arg(), nb::arg());
  module.def("check_device", [](int device) { shoal::check_device(to_device(device)); });
  module.def(
      "synchronize", [](int device) { shoal::synchronize(to_device(device)); },
      nb::call_guard<nb::gil_scoped_release>());
  module.def("set_num_threads", shoal::set_num_threads, nb::arg("count"),
             "Limit the CPU threads of later calls. 0 restores the default.");
  module.def("get_num_threads", shoal::get_num_threads, "The limit on CPU threads.");
}
