// The plain loops. They are in files of their own, so that they can be compiled at -O3 and kiln at -O2.
#pragma once

#include <cstddef>
#include <cstdint>

namespace variety {

using index = std::ptrdiff_t;
using u8 = std::uint8_t;

/// The extents of most of the data, the side of the one small grid, the side of a network's image, and
/// numbers of rows of 64. They are set before each size is run.
extern index h, w, side, image_side, norm_rows, embedded_rows;

}  // namespace variety

namespace variety::loops {

// loops/images.cpp
void blur(u8* o, const u8* x);
void erode(u8* to, const u8* p);
void threshold(u8* to, const u8* p);
void lookup_table(u8* to, const u8* p, const u8* table);
void frame_difference(std::uint64_t* to, const u8* p, const u8* q);
void grey(u8* to, const u8* p);
void channel_gain(float* to, const float* p, const float* gain);
void channel_max(u8* to, const u8* p);
void blend_rgba(u8* to, const u8* p, const u8* q);
void swap_channels(u8* to, const u8* p);
void stack_planes(u8* to, const u8* p, const u8* q);
void mirror_rgb(u8* to, const u8* p);
void halve(float* to, const u8* p);
void upsample(u8* to, const u8* p);

// loops/networks.cpp
void softmax_of_10(float* to, const float* v);
void softmax_down(float* to, const float* v);
void bias_of_10(float* to, const float* p, const float* q);
void rms_norm_64(float* to, const float* v);
void standardise_columns(float* to, const float* v);
void argmax(std::int64_t* to, const float* v);
void argmax_of_10(std::int64_t* to, const float* v);
void argmax_of_all(std::int64_t* to, const float* v);
void embedding(float* to, const float* table, const int* ids);
void max_pool(float* to, const float* v);
void depthwise(float* to, const float* v, const float* k);

// loops/algebra.cpp
void matrix_vector(float* to, const float* m, const float* v);
void vector_matrix(float* to, const float* v, const float* m);
void outer(float* to, const float* p, const float* q);
void add_transposed(float* to, const float* p, const float* q);
void batched_4x4(float* to, const float* p, const float* q);
void transform_points(float* to, const float* p, const float* t);
void norm_of_3(float* to, const float* v);
void normalise_vectors(float* to, const float* v);
void distances(float* to, const float* p, const float* q);
void centroid(float* to, const float* p);
void sum_of_8(float* to, const float* p);
void complex_product(float* to, const float* p, const float* q);

// loops/signals.cpp
void fir_of_31(float* to, const float* v, const float* taps);
void laplace_small(float* to, const float* v);
void cumsum(float* to, const float* v);
void cumsum_down(float* to, const float* v);
void count(std::int64_t* to, const float* v);
void decimate(float* to, const float* v);
void box_halve(float* to, const float* v);
void pad(float* to, const float* v);
void ramp(float* to, const float* v);
void gather(float* to, const float* table, const int* ids);
void stereo_mix(std::int16_t* to, const std::int16_t* s);
void divide_by_7(int* to, const int* v);

}  // namespace variety::loops
