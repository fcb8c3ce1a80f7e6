//go:build linux || windows

// Reads a cubin: a 64-bit ELF file whose .nv.info sections describe its kernels. Like the real
// driver, it is given no length and must trust the offsets in the file.
#include "image.h"

enum { MACHINE_CUDA = 190, SECTION_SYMBOLS = 2, SECTION_NO_BYTES = 8, SYMBOL_SIZE = 24, SECTION_HEADER_SIZE = 64 };
enum { SYMBOL_OBJECT = 1, SYMBOL_FUNCTION = 2, SYMBOL_CUDA_OBJECT = 13, OTHER_MANAGED = 0x04, OTHER_KERNEL = 0x10 };

// An .nv.info record is a format byte, a tag byte and 16 bits, which in one format count a payload.
enum { FORMAT_SIZED = 4 };
enum {
	TAG_MAX_THREADS = 0x05,
	TAG_EXACT_THREADS = 0x10,
	TAG_PARAM = 0x17,
	TAG_REGISTERS = 0x2f,
	TAG_CLUSTER = 0x3d,
	TAG_NEEDS_CLUSTER = 0x3e,
	TAG_LARGE_PARAM = 0x45,
};

// From sm_90 on, a kernel's shared section starts with this much for the system.
enum { RESERVED_SHARED = 1024 };

typedef struct {
	const char *name;
	const unsigned char *data;
	uint64_t size, type, link;
} section;

static uint32_t u16(const unsigned char *bytes) { return (uint32_t)fk_little_endian(bytes, 2); }
static uint32_t u32(const unsigned char *bytes) { return (uint32_t)fk_little_endian(bytes, 4); }
static uint64_t u64(const unsigned char *bytes) { return fk_little_endian(bytes, 8); }

static uint32_t section_count(const unsigned char *elf) { return u16(elf + 60); }

static section section_at(const unsigned char *elf, uint64_t index) {
	const unsigned char *table = elf + u64(elf + 40), *header = table + index * SECTION_HEADER_SIZE;
	const char *names = (const char *)elf + u64(table + u16(elf + 62) * SECTION_HEADER_SIZE + 24);
	return (section){names + u32(header), elf + u64(header + 24), u64(header + 32), u32(header + 4), u32(header + 40)};
}

static bool starts_with(const char *text, const char *prefix) { return strncmp(text, prefix, strlen(prefix)) == 0; }

// A missing section is an empty one.
static section section_named(const unsigned char *elf, const char *prefix, const char *suffix) {
	for (uint32_t i = 0; i < section_count(elf); i++) {
		section s = section_at(elf, i);
		if (starts_with(s.name, prefix) && strcmp(s.name + strlen(prefix), suffix) == 0) return s;
	}
	return (section){0};
}

static void add_param(fk_entry_point *entry, const unsigned char *payload, uint32_t size) {
	uint32_t position = u16(payload + 4), offset = u16(payload + 6);
	while (entry->params.count <= position) FK_APPEND(entry->params, (fk_param){0});
	entry->params.at[position] = (fk_param){offset, size};
	if (offset + size > entry->param_bytes) entry->param_bytes = offset + size;
}

static void read_info(fk_entry_point *entry, uint64_t symbol, section info) {
	for (uint64_t at = 0; at + 4 <= info.size;) {
		const unsigned char *record = info.data + at, *payload = record + 4;
		at += 4 + (record[0] == FORMAT_SIZED ? u16(record + 2) : 0);
		switch (record[1]) {
		case TAG_PARAM: add_param(entry, payload, u32(payload + 8) >> 18); break;
		case TAG_LARGE_PARAM: add_param(entry, payload, u16(payload + 8)); break;
		case TAG_NEEDS_CLUSTER: entry->needs_cluster = true; break;
		case TAG_MAX_THREADS:
		case TAG_EXACT_THREADS: entry->max_threads = (int)(u32(payload) * u32(payload + 4) * u32(payload + 8)); break;
		case TAG_CLUSTER:
			for (int i = 0; i < 3; i++) entry->cluster[i] = u32(payload + 4 * i);
			break;
		case TAG_REGISTERS:
			if (u32(payload) == symbol) entry->registers = (int)u32(payload + 4);
			break;
		}
	}
}

static void add_entry(fk_image *image, const unsigned char *elf, uint64_t symbol, const char *name) {
	fk_entry_point entry = {.name = fk_text(name, strlen(name)), .registers = 32};
	read_info(&entry, symbol, section_named(elf, ".nv.info", ""));
	read_info(&entry, symbol, section_named(elf, ".nv.info.", name));
	entry.shared = (int)section_named(elf, ".nv.shared.", name).size;
	if (image->arch >= 90 && entry.shared >= RESERVED_SHARED) entry.shared -= RESERVED_SHARED;
	FK_APPEND(image->entries, entry);
}

static void add_variable(fk_image *image, section home, const unsigned char *symbol, const char *name) {
	fk_variable variable = {.size = u64(symbol + 16), .managed = symbol[5] & OTHER_MANAGED};
	variable.constant = strcmp(home.name, ".nv.constant3") == 0;
	if (!variable.size || !(variable.constant || starts_with(home.name, ".nv.global"))) return;
	variable.name = fk_text(name, strlen(name));
	if (home.type != SECTION_NO_BYTES) {
		for (size_t i = 0; i < variable.size; i++) FK_APPEND(variable.initial, home.data[u64(symbol + 8) + i]);
	}
	FK_APPEND(image->variables, variable);
}

fk_result fk_read_cubin(fk_image *image, const unsigned char *elf, fk_log *log) {
	if (elf[4] != 2 || u16(elf + 18) != MACHINE_CUDA) return fk_reject(log, FK_ERROR_INVALID_IMAGE, "the ELF file is not a 64-bit cubin");
	image->arch = elf[8] >= 8 ? elf[49] : elf[48]; // ABI version 8 moved it within the flags
	section symbols = section_named(elf, ".symtab", "");
	if (symbols.type != SECTION_SYMBOLS) return fk_reject(log, FK_ERROR_INVALID_IMAGE, "the cubin has no symbol table");
	const char *names = (const char *)section_at(elf, symbols.link).data;
	for (uint64_t i = 0; i < symbols.size / SYMBOL_SIZE; i++) {
		const unsigned char *symbol = symbols.data + i * SYMBOL_SIZE;
		uint32_t type = symbol[4] & 0xf, home = u16(symbol + 6);
		if (home == 0 || home >= section_count(elf)) continue;
		if (type == SYMBOL_FUNCTION && (symbol[5] & OTHER_KERNEL)) {
			add_entry(image, elf, i, names + u32(symbol));
		} else if (type == SYMBOL_OBJECT || type == SYMBOL_CUDA_OBJECT) {
			add_variable(image, section_at(elf, home), symbol, names + u32(symbol));
		}
	}
	return 0;
}
