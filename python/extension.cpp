// shoal._core: the C++ operations over array descriptors. The Python modules do the rest.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>

#include <complex>

#include "base/array.hpp"
#include "base/error.hpp"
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

void svd(nb::handle a, nb::handle u, nb::handle s, nb::handle vh, nb::handle status, int max_sweeps,
         double tol, std::uintptr_t stream) {
  const std::array operands{Operand(a), Operand(u), Operand(s), Operand(vh), Operand(status)};
  const shoal::ops::SvdNames names{"out[0]", u.is_none() ? "out" : "out[1]", "out[2]"};
  const nb::gil_scoped_release unlocked;
  shoal::ops::svd({operands[0].get(), operands[1].get(), operands[2].get(), operands[3].get(),
                   operands[4].get(), true, max_sweeps, tol, to_stream(stream)},
                  names);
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

/// Whether a status array is on the host, and has none of `bits` in any entry.
bool is_clear_on_host(nb::handle status, int bits) {
  const Operand operand(status);
  const std::array arguments{shoal::ops::Argument{"status", operand.get(), 0, true}};
  const shoal_array& array = *operand.get();
  if (array.device.kind != SHOAL_CPU) return false;
  if (shoal::is_empty(array)) return true;

  const shoal::ops::Slabs slabs(arguments, shoal::shape_of(array));
  const shoal::Batch& batch = slabs.batch();
  std::int32_t found = 0;
  for (shoal::Offset slab = 0; slab < slabs.count(); ++slab) {
    const shoal::Operand codes = slabs.operand(arguments[0], slab);
    for (shoal::Offset first = 0; first < batch.count; first += batch.extents[0]) {
      const auto* line =
          static_cast<std::int32_t*>(codes.data) + matrix_offset(batch, codes, first);
      for (shoal::Offset i = 0; i < batch.extents[0]; ++i)
        found |= line[i * codes.batch_strides[0]];
    }
  }
  return (found & bits) == 0;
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
  module.def("svd", svd, nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none(), nb::arg().none(),
             nb::arg(), nb::arg(), nb::arg());
  module.def("square", square, nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none(),
             nb::arg().none(), nb::arg(), nb::arg());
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
