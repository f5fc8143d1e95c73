// Finds the normals of two planar point sets, and sees a third, with a NaN, fail alone.
#include <cmath>
#include <iostream>
#include <shoal/shoal.hpp>

int main() try {
  const double nan = std::nan("");
  const std::vector<double> points{
      1, 0, 0,   0, 1,  0, -1, 0, 0,  0, -1, 0,   // in the plane z = 0
      0, 2, 1,   0, -2, 1, 0,  2, -1, 0, -2, -1,  // in the plane x = 0
      1, 0, nan, 0, 1,  0, -1, 0, 0,  0, -1, 0,
  };
  const shoal::Device device = shoal::best_device();
  const shoal::Buffer<double> a(device, points);
  const shoal::Buffer<double> u(device, 36);
  const shoal::Buffer<double> s(device, 9);
  const shoal::Buffer<double> vh(device, 27);
  const shoal::Buffer<std::int32_t> status(device, 3);

  shoal::svd(
      shoal::row_major(a.data(), {3, 4, 3}, device), shoal::row_major(u.data(), {3, 4, 3}, device),
      shoal::row_major(s.data(), {3, 3}, device), shoal::row_major(vh.data(), {3, 3, 3}, device),
      {.status = shoal::row_major(status.data(), {3}, device)});

  const std::vector<double> directions = vh.to_host();
  const std::vector<std::int32_t> codes = status.to_host();
  for (std::size_t set = 0; set < 3; ++set) {
    const double* const normal = &directions[9 * set + 6];  // the last row of Vh
    std::cout << "status " << codes[set] << ", normal " << normal[0] << " " << normal[1] << " "
              << normal[2] << "\n";
  }
  const bool right = directions[8] > 0.999 && directions[15] > 0.999 &&
                     static_cast<shoal::Status>(codes[2]) == shoal::Status::invalid_entries;
  return right ? 0 : 1;
} catch (const shoal::Error& error) {
  std::cerr << error.what() << "\n";
  return 1;
}
