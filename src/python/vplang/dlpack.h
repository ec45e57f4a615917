// The part of DLPack's ABI that is needed to read a tensor, declared here so that the package builds without
// its header. A capsule named "dltensor" points at one of these.
#ifndef VPI_SRC_PYTHON_DLPACK_H
#define VPI_SRC_PYTHON_DLPACK_H

#include <stdint.h>

enum { DL_CPU = 1, DL_CUDA = 2, DL_CUDA_HOST = 3, DL_CUDA_MANAGED = 13 };
enum { DL_INT = 0, DL_UINT = 1, DL_FLOAT = 2, DL_BOOL = 6 };

typedef struct {
    void *data;
    int32_t device_type, device_id;
    int32_t ndim;
    uint8_t code, bits;
    uint16_t lanes;
    int64_t *shape;
    int64_t *strides; // in elements; NULL for C order without gaps
    uint64_t byte_offset;
} DlTensor;

#endif
