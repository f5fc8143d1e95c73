#include "cuda/driver.hpp"

#include <array>
#include <mutex>
#include <vector>

#include "cuda/library.hpp"

namespace shoal::cuda {
namespace {

// The values of cuda.h, which are fixed by the driver's ABI. Declaring them here lets shoal build
// without the toolkit.
using Result = int;
using Handle = void*;
constexpr Result error_out_of_memory = 2;
constexpr int attribute_multiprocessors = 16;
constexpr int attribute_major = 75;
constexpr int attribute_minor = 76;
constexpr int attribute_shared_per_multiprocessor = 81;
constexpr int attribute_pageable_memory_access = 88;
constexpr int attribute_shared_per_block_optin = 97;
constexpr int function_max_dynamic_shared = 8;
constexpr int pointer_device_address = 3;

constexpr const char* driver_remedy =
    "shoal needs an NVIDIA driver for CUDA 12 or later (version 525 or later): install it from "
    "https://www.nvidia.com/drivers or your distribution, or pass data that is on the CPU";

void* open_driver() { return dlopen("libcuda.so.1", RTLD_NOW); }

struct Api {
  void* library = open_driver();

  [[nodiscard]] Symbol find(const char* name) const {
    if (library == nullptr) {
      fail(SHOAL_ERROR_NO_DEVICE, "no NVIDIA driver was found (libcuda.so.1). ", driver_remedy);
    }
    return {library, name, driver_remedy};
  }

  Result (*init)(unsigned) = find("cuInit");
  Result (*error_string)(Result, const char**) = find("cuGetErrorString");
  Result (*device_count)(int*) = find("cuDeviceGetCount");
  Result (*device_get)(int*, int) = find("cuDeviceGet");
  Result (*device_name)(char*, int, int) = find("cuDeviceGetName");
  Result (*device_attribute)(int*, int, int) = find("cuDeviceGetAttribute");
  Result (*retain_primary)(Handle*, int) = find("cuDevicePrimaryCtxRetain");
  Result (*current_context)(Handle*) = find("cuCtxGetCurrent");
  Result (*push_context)(Handle) = find("cuCtxPushCurrent_v2");
  Result (*pop_context)(Handle*) = find("cuCtxPopCurrent_v2");
  Result (*load_library)(Handle*, const void*, int*, void**, unsigned, int*, void**,
                         unsigned) = find("cuLibraryLoadData");
  Result (*library_kernel)(Handle*, Handle, const char*) = find("cuLibraryGetKernel");
  Result (*kernel_function)(Handle*, Handle) = find("cuKernelGetFunction");
  Result (*set_kernel_attribute)(int, int, Handle, int) = find("cuKernelSetAttribute");
  Result (*launch)(Handle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                   Handle, void**, void**) = find("cuLaunchKernel");
  Result (*pointer_attribute)(void*, int, const void*) = find("cuPointerGetAttribute");
  Result (*allocate)(void**, std::size_t) = find("cuMemAlloc_v2");
  Result (*release)(void*) = find("cuMemFree_v2");
  Result (*allocate_async)(void**, std::size_t, Handle) = find("cuMemAllocAsync");
  Result (*release_async)(void*, Handle) = find("cuMemFreeAsync");
  Result (*copy)(void*, const void*, std::size_t) = find("cuMemcpy");
  Result (*copy_async)(void*, const void*, std::size_t, Handle) = find("cuMemcpyAsync");
  Result (*capture_status)(Handle, int*) = find("cuStreamIsCapturing");
  Result (*fill_async)(void*, unsigned char, std::size_t, Handle) = find("cuMemsetD8Async");
  Result (*synchronize)(Handle) = find("cuStreamSynchronize");
};

const Api& api() {
  static const Api loaded;
  return loaded;
}

const char* explain(Result result) {
  const char* text = nullptr;
  api().error_string(result, &text);
  return text == nullptr ? "unknown error" : text;
}

void check(Result result, const char* action) {
  if (result == 0) return;
  fail(result == error_out_of_memory ? SHOAL_ERROR_OUT_OF_MEMORY : SHOAL_ERROR_INTERNAL,
       "CUDA could not ", action, ": ", explain(result), " (", result, ")");
}

struct Gpu {
  std::once_flag opened;
  GpuInfo info;
  int handle = 0;
  Handle context = nullptr;
  bool reads_host_memory = false;
};

int count_gpus() {
  if (const Result result = api().init(0); result != 0) {
    fail(
        SHOAL_ERROR_NO_DEVICE, "the NVIDIA driver has no usable GPU: ", explain(result),
        ". Check nvidia-smi and CUDA_VISIBLE_DEVICES. A process that was forked after CUDA started "
        "cannot use it");
  }
  int count = 0;
  check(api().device_count(&count), "count the GPUs");
  return count;
}

void open(Gpu& gpu, int device) {
  check(api().device_get(&gpu.handle, device), "find the GPU");
  const auto attribute = [&](int which) {
    int value = 0;
    check(api().device_attribute(&value, which, gpu.handle), "query the GPU");
    return value;
  };
  std::array<char, 256> name{};
  check(api().device_name(name.data(), name.size(), gpu.handle), "name the GPU");
  gpu.info = {name.data(), 10 * attribute(attribute_major) + attribute(attribute_minor),
              attribute(attribute_multiprocessors), attribute(attribute_shared_per_block_optin),
              attribute(attribute_shared_per_multiprocessor)};
  gpu.reads_host_memory = attribute(attribute_pageable_memory_access) != 0;
  check(api().retain_primary(&gpu.context, gpu.handle), "open the GPU");
}

const Gpu& find_gpu(int device) {
  static auto& gpus = *new std::vector<Gpu>(count_gpus());  // a static Buffer may outlive it
  if (device < 0 || device >= static_cast<int>(gpus.size())) {
    fail(SHOAL_ERROR_NO_DEVICE, "there is no GPU ", device, ": the driver sees ", gpus.size());
  }
  std::call_once(gpus[device].opened, [&] { open(gpus[device], device); });
  return gpus[device];
}

/// For freeing memory, where nothing can be done about a failure.
template <class Action>
void try_on(int device, Action action) noexcept {
  try {
    const Current current(device);
    action();
  } catch (const Error&) {
    return;
  }
}

}  // namespace

Current::Current(int device) {
  Handle wanted = find_gpu(device).context;
  Handle current = nullptr;
  check(api().current_context(&current), "find the current context");
  pushed_ = current != wanted;
  if (pushed_) check(api().push_context(wanted), "enter the GPU's context");
}

Current::~Current() {
  Handle left = nullptr;
  if (pushed_) api().pop_context(&left);
}

const GpuInfo& gpu_info(int device) { return find_gpu(device).info; }

int driver_version() {
  void* const library = open_driver();
  if (library == nullptr) return 0;
  Result (*const get_version)(int*) = Symbol{library, "cuDriverGetVersion", driver_remedy};
  int version = 0;
  get_version(&version);
  return version;
}

bool can_access(int device, const void* address) {
  if (find_gpu(device).reads_host_memory) return true;
  const Current current(device);
  void* mapped = nullptr;
  return api().pointer_attribute(&mapped, pointer_device_address, address) == 0;
}

void* allocate(int device, std::size_t bytes) {
  const Current current(device);
  void* data = nullptr;
  check(api().allocate(&data, bytes), "allocate memory");
  return data;
}

void release(int device, void* data) noexcept {
  if (data != nullptr) try_on(device, [&] { api().release(data); });
}

void copy(int device, void* to, const void* from, std::size_t bytes) {
  const Current current(device);
  check(api().copy(to, from, bytes), "copy memory");
  // A copy from pageable memory may return before it has reached the GPU.
  check(api().synchronize(nullptr), "finish the copy");
}

void synchronize(int device, void* stream) {
  const Current current(device);
  check(api().synchronize(stream), "finish the stream's work");
}

Function load_function(int device, const std::string& cubin, const char* name, int threads,
                       int shared_bytes) {
  const Current current(device);
  Handle library = nullptr;
  Handle kernel = nullptr;
  Handle resident = nullptr;
  check(api().load_library(&library, cubin.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
        "load a kernel");
  check(api().library_kernel(&kernel, library, name), "find a kernel");
  check(api().set_kernel_attribute(function_max_dynamic_shared, shared_bytes, kernel,
                                   find_gpu(device).handle),
        "reserve shared memory");
  check(api().kernel_function(&resident, kernel), "move a kernel to the GPU");
  return {kernel, threads, shared_bytes};
}

void launch(const Queue& queue, const Function& function, unsigned blocks,
            std::span<void*> arguments) {
  const Current current(queue.device);
  check(api().launch(function.handle, blocks, 1, 1, function.threads, 1, 1, function.shared_bytes,
                     queue.stream, arguments.data(), nullptr),
        "launch a kernel");
}

void clear(const Queue& queue, void* data, std::size_t bytes) {
  const Current current(queue.device);
  check(api().fill_async(data, 0, bytes, queue.stream), "clear memory");
}

void fetch(const Queue& queue, void* to, const void* from, std::size_t bytes) {
  const Current current(queue.device);
  check(api().copy_async(to, from, bytes, queue.stream), "copy memory");
  check(api().synchronize(queue.stream), "finish the copy");
}

bool is_capturing(const Queue& queue) {
  const Current current(queue.device);
  int status = 0;
  check(api().capture_status(queue.stream, &status), "ask whether the stream is being captured");
  return status != 0;
}

Workspace::Workspace(const Queue& queue, std::size_t bytes) : queue_(queue) {
  if (bytes == 0) return;
  const Current current(queue.device);
  check(api().allocate_async(&data_, bytes, queue.stream), "allocate workspace");
}

Workspace::~Workspace() {
  if (data_ != nullptr) try_on(queue_.device, [&] { api().release_async(data_, queue_.stream); });
}

}  // namespace shoal::cuda
