//go:build linux || windows

// Tells the formats of an image apart, and picks from a fatbin.
#include <stdarg.h>
#include <stdio.h>

#include "image.h"

static void dispose(fk_object *object) {
	fk_image *image = (fk_image *)object;
	for (size_t i = 0; i < image->entries.count; i++) {
		free(image->entries.at[i].name);
		free(image->entries.at[i].params.at);
	}
	for (size_t i = 0; i < image->variables.count; i++) {
		free(image->variables.at[i].name);
		free(image->variables.at[i].initial.at);
	}
	free(image->entries.at);
	free(image->variables.at);
}

static const fk_kind image_kind = {.name = "image", .dispose = dispose};

fk_result fk_reject(fk_log *log, fk_result result, const char *format, ...) {
	va_list args;
	va_start(args, format);
	vsnprintf(log->text, sizeof log->text, format, args);
	va_end(args);
	return result;
}

uint64_t fk_little_endian(const unsigned char *bytes, int size) {
	uint64_t value = 0;
	while (size--) value = value << 8 | bytes[size];
	return value;
}

static bool compatible(int arch, bool ptx, int device) {
	int have = fk_device_arch(device);
	return arch <= have && (ptx || arch / 10 == have / 10);
}

bool fk_image_runs_on(const fk_image *image, int device) {
	return image->exact ? image->arch == fk_device_arch(device) : compatible(image->arch, image->ptx, device);
}

// A fatbin is a header and then entries, each a header and a payload. These are byte offsets.
enum { FAT_HEADER_SIZE = 6, FAT_SIZE = 8 };
enum { ENTRY_KIND = 0, ENTRY_HEADER_SIZE = 4, ENTRY_SIZE = 8, ENTRY_ARCH = 28, ENTRY_UNPACKED_SIZE = 56, ENTRY_MINIMUM = 64 };
enum { KIND_PTX = 1, KIND_CUBIN = 2 };

// A cubin is preferred to PTX, and then the newest architecture.
static fk_result read_fatbin(fk_image *image, const unsigned char *data, int device, fk_log *log) {
	const unsigned char *entry = data + fk_little_endian(data + FAT_HEADER_SIZE, 2), *best = NULL;
	int best_score = 0;
	bool compressed = false;
	for (uint64_t left = fk_little_endian(data + FAT_SIZE, 8); left >= ENTRY_MINIMUM;) {
		uint64_t kind = fk_little_endian(entry + ENTRY_KIND, 2);
		uint64_t header = fk_little_endian(entry + ENTRY_HEADER_SIZE, 4), size = fk_little_endian(entry + ENTRY_SIZE, 8);
		if (header < ENTRY_MINIMUM || header > left || size > left - header) {
			return fk_reject(log, FK_ERROR_INVALID_IMAGE, "a fatbin entry overruns its container");
		}
		int arch = (int)fk_little_endian(entry + ENTRY_ARCH, 2), score = arch + (kind == KIND_CUBIN ? 1 << 16 : 0);
		if ((kind == KIND_PTX || kind == KIND_CUBIN) && compatible(arch, kind == KIND_PTX, device)) {
			if (fk_little_endian(entry + ENTRY_UNPACKED_SIZE, 8)) {
				compressed = true;
			} else if (score > best_score) {
				best = entry;
				best_score = score;
			}
		}
		entry += header + size;
		left -= header + size;
	}
	if (!best && compressed) return fk_reject(log, FK_ERROR_NOT_SUPPORTED, "the fake driver cannot read compressed fatbin entries");
	if (!best) return fk_reject(log, FK_ERROR_NO_BINARY_FOR_GPU, "the fatbin has nothing for sm_%d", fk_device_arch(device));
	const unsigned char *payload = best + fk_little_endian(best + ENTRY_HEADER_SIZE, 4);
	if (fk_little_endian(best + ENTRY_KIND, 2) == KIND_CUBIN) return fk_read_cubin(image, payload, log);
	char *text = fk_text((const char *)payload, fk_little_endian(best + ENTRY_SIZE, 8));
	fk_result result = fk_read_ptx(image, text, log);
	free(text);
	return result;
}

static fk_result read_any(fk_image *image, const void *data, int device, fk_log *log) {
	if (strncmp(data, "\177ELF", 4) == 0) {
		FK_TRY(fk_read_cubin(image, data, log));
	} else if (strncmp(data, "\x50\xed\x55\xba", 4) == 0) {
		FK_TRY(read_fatbin(image, data, device, log));
	} else if (strstr(data, ".version")) {
		FK_TRY(fk_read_ptx(image, data, log));
	} else {
		return fk_reject(log, FK_ERROR_INVALID_IMAGE, "the image is not PTX, a cubin or a fatbin");
	}
	if (fk_image_runs_on(image, device)) return 0;
	return fk_reject(log, FK_ERROR_NO_BINARY_FOR_GPU, "code for sm_%d cannot run on sm_%d", image->arch, fk_device_arch(device));
}

static uintptr_t *option(fk_jit_options options, int key) {
	for (unsigned i = 0; i < options.count; i++) {
		if (options.keys[i] == key) return &options.values[i];
	}
	return NULL;
}

// The size option comes back as the number of bytes written.
static void write_log(fk_jit_options options, int buffer_key, int size_key, const char *text) {
	uintptr_t *buffer = option(options, buffer_key), *size = option(options, size_key);
	if (!buffer || !*buffer || !size || !(unsigned)*size) return;
	snprintf((char *)*buffer, (unsigned)*size, "%s", text);
	*size = strlen((char *)*buffer);
}

fk_result fk_image_read(fk_image **image, const void *data, int device, fk_jit_options options) {
	FK_REQUIRE(data && (!options.count || (options.keys && options.values)));
	*image = fk_new(&image_kind, sizeof **image, NULL);
	(*image)->object.owed = false;
	fk_log log = {""};
	fk_result result = read_any(*image, data, device, &log);
	write_log(options, FK_JIT_INFO_LOG_BUFFER, FK_JIT_INFO_LOG_BUFFER_SIZE_BYTES, "");
	write_log(options, FK_JIT_ERROR_LOG_BUFFER, FK_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, log.text);
	return result;
}

fk_result fk_image_entry(size_t *index, const fk_image *image, const char *name) {
	FK_REQUIRE(name);
	for (*index = 0; *index < image->entries.count; ++*index) {
		if (strcmp(image->entries.at[*index].name, name) == 0) return 0;
	}
	return FK_ERROR_NOT_FOUND;
}

fk_result fk_image_variable(size_t *index, const fk_image *image, const char *name) {
	FK_REQUIRE(name);
	for (*index = 0; *index < image->variables.count; ++*index) {
		if (strcmp(image->variables.at[*index].name, name) == 0) return 0;
	}
	return FK_ERROR_NOT_FOUND;
}
