// The workloads as hand-written CUDA. WIDTH, HEIGHT and SIDE are defined when this is compiled.
// Pictures are planar and a thread takes 16 pixels of a row, except in `match`. Grey results are one plane.

constexpr int GROUPS = WIDTH / 16, PLANE = GROUPS * HEIGHT, STRIP = 8;
constexpr unsigned LOW_BYTES = 0x00ff00ff, ONES = 0x00010001;

struct alignas(16) Group {
    unsigned word[4];
};

__device__ int thread_index() {
    return blockIdx.x * blockDim.x + threadIdx.x;
}
__device__ unsigned byte_of(const Group &group, int k) {
    return group.word[k / 4] >> 8 * (k % 4) & 255;
}

extern "C" __global__ void gray(const Group *__restrict__ in, Group *__restrict__ out) {
    int i = thread_index();
    if (i >= PLANE) return;
    Group r = in[i], g = in[PLANE + i], b = in[2 * PLANE + i], level = {};
#pragma unroll
    for (int k = 0; k < 16; k++)
        level.word[k / 4] |= (byte_of(r, k) + byte_of(g, k) + byte_of(b, k)) * 21846 >> 16 << 8 * (k % 4);
    out[i] = level;
}

// Blocks have 256 threads, one for each entry of the table.
extern "C" __global__ void gamma_gray(const Group *__restrict__ in, Group *__restrict__ out) {
    __shared__ float linear[256];
    linear[threadIdx.x] = __powf(threadIdx.x / 255.0f, 2.2f);
    __syncthreads();
    int i = thread_index();
    if (i >= PLANE) return;
    Group r = in[i], g = in[PLANE + i], b = in[2 * PLANE + i], level = {};
#pragma unroll
    for (int k = 0; k < 16; k++) {
        float light = 0.2126f * linear[byte_of(r, k)] + 0.7152f * linear[byte_of(g, k)] +
                      0.0722f * linear[byte_of(b, k)];
        level.word[k / 4] |= (unsigned)(255 * __powf(light, 1 / 2.2f) + 0.5f) << 8 * (k % 4);
    }
    out[i] = level;
}

// A group with a word from each neighbour, clamped at the picture's edges.
struct Span {
    unsigned word[6];

    __device__ Span(const Group *plane, int x, int y) {
        const Group *at = plane + min(max(y, 0), HEIGHT - 1) * GROUPS + x;
        Group own = *at;
        word[0] = x > 0 ? at[-1].word[3] : __byte_perm(own.word[0], 0, 0x0000);
        word[5] = x < GROUPS - 1 ? at[1].word[0] : __byte_perm(own.word[3], 0, 0x3333);
#pragma unroll
        for (int k = 0; k < 4; k++) word[k + 1] = own.word[k];
    }

    // Pixels k and k + 2 in 16 bits each, so that one addition serves both.
    __device__ unsigned pair(int k) const {
        return __funnelshift_r(word[(k + 4) / 4], word[(k + 4) / 4 + ((k + 4) % 4 > 1)], 8 * ((k + 4) % 4)) &
               LOW_BYTES;
    }
};

// The eight pairs of a group start at pixels 0, 1, 4, 5, 8, 9, 12 and 13.
__device__ int first_of_pair(int n) {
    return n / 2 * 4 + n % 2;
}

extern "C" __global__ void edge(const Group *__restrict__ in, Group *__restrict__ out) {
    int x = thread_index() % GROUPS, top = thread_index() / GROUPS * STRIP;
    if (top >= HEIGHT) return;
    unsigned sums[STRIP + 2][8], centres[STRIP + 2][8];
#pragma unroll
    for (int row = 0; row < STRIP + 2; row++) {
        Span span(in + PLANE, x, top + row - 1);
        Group level = {};
#pragma unroll
        for (int n = 0; n < 8; n++) {
            int k = first_of_pair(n);
            centres[row][n] = span.pair(k);
            sums[row][n] = span.pair(k - 1) + span.pair(k) + span.pair(k + 1);
            if (row < 2) continue;
            // The top bit of each half stays set when the excess is at most 40.
            unsigned flat = (0x8000 + 40) * ONES + 9 * centres[row - 1][n] - sums[row - 2][n] -
                            sums[row - 1][n] - sums[row][n];
            level.word[n / 2] |= (flat >> 15 & ONES) * 255 << 8 * (n % 2);
        }
        if (row >= 2 && top + row - 2 < HEIGHT) out[(top + row - 2) * GROUPS + x] = level;
    }
}

__device__ unsigned binomial(unsigned a, unsigned b, unsigned c, unsigned d, unsigned e) {
    return (a + e + 4 * (b + d) + 6 * c + 8 * ONES) >> 4 & LOW_BYTES;
}

extern "C" __global__ void blur(const Group *__restrict__ in, Group *__restrict__ out) {
    int x = thread_index() % GROUPS, top = thread_index() / GROUPS * STRIP, plane = blockIdx.y * PLANE;
    if (top >= HEIGHT) return;
    unsigned across[STRIP + 4][8];
#pragma unroll
    for (int row = 0; row < STRIP + 4; row++) {
        Span span(in + plane, x, top + row - 2);
        Group level = {};
#pragma unroll
        for (int n = 0; n < 8; n++) {
            int k = first_of_pair(n);
            across[row][n] = binomial(span.pair(k - 2), span.pair(k - 1), span.pair(k), span.pair(k + 1),
                                      span.pair(k + 2));
            if (row < 4) continue;
            level.word[n / 2] |= binomial(across[row - 4][n], across[row - 3][n], across[row - 2][n],
                                          across[row - 1][n], across[row][n])
                                 << 8 * (n % 2);
        }
        if (row >= 4 && top + row - 4 < HEIGHT) out[plane + (top + row - 4) * GROUPS + x] = level;
    }
}

__device__ unsigned add_differences(unsigned a, unsigned b, unsigned sum) {
    asm("vabsdiff4.u32.u32.u32.add %0, %1, %2, %0;" : "+r"(sum) : "r"(a), "r"(b));
    return sum;
}

// A pixel is a word of R, G, B and 0, and a spare row follows the scene. A thread slides 8 windows along.
// `best` starts at all ones, and ends as the least cost above the index of its window's corner.
extern "C" __global__ void match(const Group *__restrict__ scene, const Group *__restrict__ wanted,
                                 unsigned long long *best) {
    constexpr int COLUMNS = WIDTH - SIDE + 1, ACROSS = (COLUMNS + 7) / 8;
    int left = thread_index() % ACROSS * 8, top = thread_index() / ACROSS;
    if (top > HEIGHT - SIDE) return;
    unsigned cost[8] = {};
    for (int y = 0; y < SIDE; y++) {
        const Group *row = scene + ((top + y) * WIDTH + left) / 4;
        Group near[3] = {{}, row[0], row[1]};
#pragma unroll
        for (int x = 0; x < SIDE / 4; x++) {
            near[0] = near[1], near[1] = near[2], near[2] = row[x + 2];
            Group part = wanted[y * (SIDE / 4) + x];
#pragma unroll
            for (int n = 0; n < 32; n++) {
                int window = n % 8, k = window + n / 8;
                cost[window] = add_differences(near[k / 4].word[k % 4], part.word[n / 8], cost[window]);
            }
        }
    }
    unsigned long long least = ~0ULL;
#pragma unroll
    for (int window = 0; window < 8; window++) {
        unsigned long long key = (unsigned long long)cost[window] << 32 | (top * WIDTH + left + window);
        if (left + window < COLUMNS && key < least) least = key;
    }
    if (least < *(volatile unsigned long long *)best) atomicMin(best, least);
}
