#include "cuda/nvrtc.hpp"

#include <cstdlib>
#include <filesystem>
#include <memory>

#include "cuda/embedded.hpp"
#include "cuda/library.hpp"

namespace shoal::cuda {
namespace {

// The values of nvrtc.h.
using Result = int;
using Program = void*;
constexpr Result error_out_of_memory = 1;
constexpr Result error_invalid_option = 5;

constexpr const char* nvrtc_remedy =
    "shoal compiles its GPU kernels with NVRTC 12 or 13, no newer than the driver. Install the "
    "CUDA toolkit, or `pip install cuda-pathfinder nvidia-cuda-nvrtc` (nvidia-cuda-nvrtc-cu12 for "
    "CUDA 12), or set SHOAL_NVRTC to the path of libnvrtc.so";

void* open_nvrtc() {
  if (const char* const path = std::getenv("SHOAL_NVRTC"); path != nullptr && *path != '\0') {
    if (void* const library = dlopen(path, RTLD_NOW)) return library;
    fail(SHOAL_ERROR_NO_DEVICE, "NVRTC was not found at SHOAL_NVRTC: ", dlerror(), ". ",
         nvrtc_remedy);
  }
  return open_toolkit_library("NVRTC", "libnvrtc.so.13", "libnvrtc.so.12", nvrtc_remedy);
}

struct Api {
  void* library = open_nvrtc();

  [[nodiscard]] Symbol find(const char* name) const { return {library, name, nvrtc_remedy}; }

  Result (*get_version)(int*, int*) = find("nvrtcVersion");
  const char* (*error_string)(Result) = find("nvrtcGetErrorString");
  Result (*create)(Program*, const char*, const char*, int, const char* const*,
                   const char* const*) = find("nvrtcCreateProgram");
  Result (*destroy)(Program*) = find("nvrtcDestroyProgram");
  Result (*compile)(Program, int, const char* const*) = find("nvrtcCompileProgram");
  Result (*log_size)(Program, std::size_t*) = find("nvrtcGetProgramLogSize");
  Result (*log)(Program, char*) = find("nvrtcGetProgramLog");
  Result (*cubin_size)(Program, std::size_t*) = find("nvrtcGetCUBINSize");
  Result (*cubin)(Program, char*) = find("nvrtcGetCUBIN");
  std::string version;

  Api() {
    int major = 0;
    int minor = 0;
    get_version(&major, &minor);
    version = concatenate(major, ".", minor);
  }
};

const Api& api() {
  static const Api loaded;
  return loaded;
}

/// NVRTC opens its builtins by bare name, which fails outside the loader's path, as in a wheel.
void preload_builtins() {
  Dl_info found{};
  dladdr(reinterpret_cast<void*>(api().get_version), &found);
  const auto folder = std::filesystem::path(found.dli_fname).parent_path();
  dlopen((folder / ("libnvrtc-builtins.so." + api().version)).c_str(), RTLD_NOW);
}

void check(Result result, const std::string& log = "") {
  if (result == 0) return;
  fail(result == error_out_of_memory ? SHOAL_ERROR_OUT_OF_MEMORY : SHOAL_ERROR_INTERNAL,
       "NVRTC failed: ", api().error_string(result), "\n", log.c_str());
}

std::string fetch(Program program, Result (*get_size)(Program, std::size_t*),
                  Result (*get)(Program, char*)) {
  std::size_t size = 0;
  check(get_size(program, &size));
  std::string bytes(size, '\0');
  check(get(program, bytes.data()));
  return bytes;
}

}  // namespace

const std::string& nvrtc_version() { return api().version; }

std::vector<std::string> compile_options(int architecture) {
  // Without contraction, the kernels for different layouts round alike.
  return {concatenate("--gpu-architecture=sm_", architecture), "--std=c++20", "--fmad=false",
          "--disable-warnings", "--device-as-default-execution-space"};
}

std::string compile(const std::string& source, int architecture) {
  preload_builtins();
  Program program = nullptr;
  check(api().create(&program, source.c_str(), "kernel.cu", static_cast<int>(embedded_names.size()),
                     embedded_texts.data(), embedded_names.data()));
  const std::unique_ptr<Program, Result (*)(Program*)> owner(&program, api().destroy);

  const std::vector<std::string> options = compile_options(architecture);
  std::vector<const char*> arguments;
  arguments.reserve(options.size());
  for (const std::string& option : options) arguments.push_back(option.c_str());
  const Result result =
      api().compile(program, static_cast<int>(arguments.size()), arguments.data());
  if (result == error_invalid_option) {
    fail(SHOAL_ERROR_NO_DEVICE, "NVRTC ", api().version, " cannot compile for this GPU (sm_",
         architecture, "). ", nvrtc_remedy);
  }
  check(result, fetch(program, api().log_size, api().log));
  return fetch(program, api().cubin_size, api().cubin);
}

}  // namespace shoal::cuda
