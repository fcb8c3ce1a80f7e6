// What the fake reads from PTX, a cubin or a fatbin: declarations, never instructions.
#ifndef FK_IMAGE_H
#define FK_IMAGE_H

#include "internal.h"

typedef struct {
	char *name;
	FK_LIST(fk_param) params;
	uint32_t param_bytes;
	int shared, registers;
	int max_threads;     // 0 without launch bounds
	unsigned cluster[3]; // zeros unless compiled in
	bool needs_cluster;
} fk_entry_point;

typedef struct {
	char *name;
	size_t size;
	FK_LIST(unsigned char) initial; // the rest is zero
	bool managed, constant;
} fk_variable;

typedef struct {
	fk_object object;
	int arch;   // 90 for sm_90
	bool ptx;   // so it also runs on later architectures,
	bool exact; // unless it was built for one alone, as with sm_90a
	FK_LIST(fk_entry_point) entries;
	FK_LIST(fk_variable) variables;
} fk_image;

typedef struct {
	char text[200];
} fk_log;

// The options of a load, of which only the log buffers matter here.
typedef struct {
	unsigned count;
	const int *keys;
	uintptr_t *values;
} fk_jit_options;

// The image lasts until the fake stops, and keeps nothing of the data.
fk_result fk_image_read(fk_image **image, const void *data, int device, fk_jit_options options);
bool fk_image_runs_on(const fk_image *image, int device);
fk_result fk_image_entry(size_t *index, const fk_image *image, const char *name);
fk_result fk_image_variable(size_t *index, const fk_image *image, const char *name);

// For the readers.
fk_result fk_read_ptx(fk_image *image, const char *text, fk_log *log);
fk_result fk_read_cubin(fk_image *image, const unsigned char *elf, fk_log *log);
fk_result fk_reject(fk_log *log, fk_result result, const char *format, ...) FK_PRINTF(3);
uint64_t fk_little_endian(const unsigned char *bytes, int size);

#endif
