/* Vector primitives over the vector extension of GCC and Clang, as wide as the target allows. */
#include <stdint.h>

/* Tile shapes reach the kernels as constants only if every helper is inlined. */
#undef CYTHON_INLINE
#define CYTHON_INLINE inline __attribute__((always_inline))

/* LANES is the floats in a vector. NEAR(k) and FAR(k) pick lanes of two vectors for the folds below: NEAR every
   second float from k, within each group of four; FAR every second group of four, from float k. */
#if defined(__AVX512F__)
#define LANES 16
#define NEAR(k) k, k+2, k+16, k+18, k+4, k+6, k+20, k+22, k+8, k+10, k+24, k+26, k+12, k+14, k+28, k+30
#define FAR(k) k, k+1, k+2, k+3, k+8, k+9, k+10, k+11, k+16, k+17, k+18, k+19, k+24, k+25, k+26, k+27
#elif defined(__AVX2__)
#define LANES 8
#define NEAR(k) k, k+2, k+8, k+10, k+4, k+6, k+12, k+14
#define FAR(k) k, k+1, k+2, k+3, k+8, k+9, k+10, k+11
#else
#define LANES 4
#define NEAR(k) k, k+2, k+4, k+6
#define FAR(k) k, k+1, k+2, k+3
#endif

/* Arm has 32 registers of only four floats, so it needs larger shapes to spend its instructions on arithmetic.
   HEIGHT is the input rows in a tile; with four, Clang keeps the sums in memory. WIDEST_STRIP is in vectors. */
#if defined(__aarch64__) && !defined(__clang__)
#define HEIGHT 4
#else
#define HEIGHT 2
#endif
#if defined(__aarch64__)
#define WIDEST_STRIP 12
#else
#define WIDEST_STRIP 8
#endif

typedef float vec __attribute__((vector_size(4 * LANES), aligned(4)));
typedef uint32_t bits __attribute__((vector_size(4 * LANES), aligned(4)));
typedef int32_t signed_bits __attribute__((vector_size(4 * LANES), aligned(4)));
typedef uint16_t halves __attribute__((vector_size(2 * LANES), aligned(2), may_alias));

#if defined(__clang__)
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (bits){__VA_ARGS__})
#endif

/* x in every lane. */
#define splat(x) ((float)(x) - (vec){0})
#define splat_bits(x) ((uint32_t)(x) + (bits){0})
#define signed_as_floats(b) __builtin_convertvector((signed_bits)(b), vec)
#define store_lower_halves(address, b) (*(halves*)(address) = __builtin_convertvector(b, halves))
#define as_bits(v) ((bits)(v))
#define as_vec(b) ((vec)(b))
#define lane(v, i) ((v)[i])
#define prefetch(address) __builtin_prefetch(address, 1)
#define prefetch_to_read(address) __builtin_prefetch(address)

/* Add neighbouring floats (near) or neighbouring groups of four (far), packing a's sums and b's. */
#define fold_near(a, b) (SHUFFLE(a, b, NEAR(0)) + SHUFFLE(a, b, NEAR(1)))
#define fold_far(a, b) (SHUFFLE(a, b, FAR(0)) + SHUFFLE(a, b, FAR(4)))

/* Each gives b where a is NaN. */
#if defined(__x86_64__)
#include <immintrin.h>
#if LANES == 16
#define X86(name) _mm512_##name##_ps
#elif LANES == 8
#define X86(name) _mm256_##name##_ps
#else
#define X86(name) _mm_##name##_ps
#endif
#define lesser(a, b) ((vec)X86(min)(a, b))
#define greater(a, b) ((vec)X86(max)(a, b))
/* Stops the compiler from loading a value again for each use. */
#define in_register(value) ({ __auto_type held = (value); __asm__("" : "+v"(held)); held; })
#define cpu_has_avx2() (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") && __builtin_cpu_supports("bmi2"))
#define cpu_has_avx512() (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw"))
#else
#define SELECT(mask, a, b) as_vec(((bits)(mask) & as_bits(a)) | (~(bits)(mask) & as_bits(b)))
#define lesser(a, b) SELECT((a) < (b), a, b)
#define greater(a, b) SELECT((a) > (b), a, b)
#define in_register(value) (value)
#define cpu_has_avx2() 0
#define cpu_has_avx512() 0
#endif

/* Each lane of a and b holds two 16-bit integers. Add their dot product to the lane of sums. This is to be used only
   where cpu_multiplies_pairs(). Elsewhere it is no faster than floats, or with AVX-512 does not run. */
#if LANES == 16
#define cpu_multiplies_pairs() __builtin_cpu_supports("avx512vnni")
#define add_pair_products(sums, a, b) ({ bits added = (sums); __asm__("vpdpwssd %2, %1, %0" : "+v"(added) : "v"(a), "v"(b)); added; })
#elif LANES == 8
#define cpu_multiplies_pairs() 1
#define add_pair_products(sums, a, b) in_register((sums) + (bits)_mm256_madd_epi16((__m256i)(a), (__m256i)(b)))
#else
#define cpu_multiplies_pairs() 0
#define UPPER(b) ((signed_bits)(b) >> 16)
#define add_pair_products(sums, a, b) ((sums) + (bits)(UPPER(a) * UPPER(b) + UPPER((a) << 16) * UPPER((b) << 16)))
#endif
