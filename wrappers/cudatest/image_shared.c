//go:build linux || windows

#include "image_shared.h"

fk_ptx_symbol *fk_ptx_find(const fk_ptx_symbols *symbols, const char *name, size_t length) {
	for (size_t i = 0; name && i < symbols->count; i++) {
		fk_ptx_symbol *symbol = symbols->at[i];
		if (symbol->name && symbol->length == length && memcmp(symbol->name, name, length) == 0) return symbol;
	}
	return NULL;
}

fk_ptx_symbol *fk_ptx_declare(fk_ptx_symbols *symbols, const char *name, size_t length) {
	fk_ptx_symbol *symbol = fk_ptx_find(symbols, name, length);
	if (symbol) return symbol;
	symbol = fk_zeroed(sizeof *symbol);
	*symbol = (fk_ptx_symbol){.name = name, .length = length, .align = 1};
	FK_APPEND(*symbols, symbol);
	return symbol;
}

void fk_ptx_add_shared(fk_ptx_symbol *symbol, size_t size, size_t align) {
	if (!size) return;
	symbol->shared = (symbol->shared + align - 1) / align * align + size;
	if (align > symbol->align) symbol->align = align;
}

size_t fk_ptx_shared_of(fk_ptx_symbol *kernel) {
	fk_ptx_symbol total = {0};
	fk_ptx_symbols reached = {0};
	FK_APPEND(reached, kernel);
	for (size_t i = 0; i < reached.count; i++) {
		fk_ptx_symbol *symbol = reached.at[i];
		if (symbol->counted_for == kernel) continue;
		symbol->counted_for = kernel;
		fk_ptx_add_shared(&total, symbol->shared, symbol->align);
		for (size_t j = 0; j < symbol->uses.count; j++) FK_APPEND(reached, symbol->uses.at[j]);
	}
	FK_CLEAR(reached);
	return total.shared;
}

void fk_ptx_forget(fk_ptx_symbols *symbols) {
	for (size_t i = 0; i < symbols->count; i++) {
		free(symbols->at[i]->uses.at);
		free(symbols->at[i]);
	}
	FK_CLEAR(*symbols);
}
