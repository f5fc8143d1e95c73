/* The SVD operator on HWC tensors: on the GPU if there is one, and otherwise on the CPU. */
#include <math.h>
#include <shoal/shoal.h>
#include <stdio.h>
#include <stdlib.h>

enum { H = 3, W = 2, C = 100 };

static void check(shoal_result result) {
  if (result == SHOAL_SUCCESS) return;
  (void)fprintf(stderr, "%s\n", shoal_last_error());
  exit(1);
}

static shoal_array new_tensor(shoal_device device, int height, int width) {
  void* data = NULL;
  check(shoal_malloc(device, sizeof(float) * height * width * C, &data));
  return shoal_matrices(data, SHOAL_FLOAT32, device, SHOAL_HWC, C, height, width);
}

int main(void) {
  shoal_device device = {SHOAL_CUDA, 0};
  if (shoal_check_device(device) != SHOAL_SUCCESS) device.kind = SHOAL_CPU;

  /* Matrix c has the orthogonal columns (3, 4, 0) c and (0, 0, 2) c. */
  static float matrices[H][W][C];
  for (int c = 0; c < C; ++c) {
    matrices[0][0][c] = 3.0F * (float)c;
    matrices[1][0][c] = 4.0F * (float)c;
    matrices[2][1][c] = 2.0F * (float)c;
  }
  const shoal_array src = new_tensor(device, H, W);
  const shoal_array u = new_tensor(device, H, W);
  const shoal_array s = new_tensor(device, 1, W);
  const shoal_array v = new_tensor(device, W, W);
  check(shoal_memcpy(device, src.data, matrices, sizeof matrices));

  const shoal_svd_requirements requirements = {H, W, C, SHOAL_FLOAT32, SHOAL_HWC, device};
  shoal_svd_operator op = NULL;
  check(shoal_svd_create(&op, &requirements));
  shoal_stream stream = NULL; /* or any cudaStream_t */
  check(shoal_svd_submit(op, stream, &src, &u, &s, &v, 0, 0, NULL));
  check(shoal_synchronize(device, stream));
  shoal_svd_destroy(op);

  float values[W][C];
  check(shoal_memcpy(device, values, s.data, sizeof values));
  printf("matrix 10 has the singular values %g and %g\n", values[0][10], values[1][10]);

  check(shoal_free(device, src.data));
  check(shoal_free(device, u.data));
  check(shoal_free(device, s.data));
  check(shoal_free(device, v.data));
  return fabsf(values[0][10] - 50) < 1e-4F && fabsf(values[1][10] - 20) < 1e-4F ? 0 : 1;
}
