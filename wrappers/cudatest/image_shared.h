// Which static shared memory a kernel in PTX has: its own, and that of all it names, at any depth.
#ifndef FK_IMAGE_SHARED_H
#define FK_IMAGE_SHARED_H

#include "internal.h"

// A symbol is a function or a variable at file scope.
typedef struct fk_ptx_symbol {
	const char *name; // in the text; NULL for a kernel, whose memory no caller inherits
	size_t length;
	size_t shared, align;
	FK_LIST(struct fk_ptx_symbol *) uses;
	const struct fk_ptx_symbol *counted_for;
} fk_ptx_symbol;

typedef FK_LIST(fk_ptx_symbol *) fk_ptx_symbols;

fk_ptx_symbol *fk_ptx_find(const fk_ptx_symbols *symbols, const char *name, size_t length); // or NULL
fk_ptx_symbol *fk_ptx_declare(fk_ptx_symbols *symbols, const char *name, size_t length);   // finds or adds it
void fk_ptx_add_shared(fk_ptx_symbol *symbol, size_t size, size_t align);
size_t fk_ptx_shared_of(fk_ptx_symbol *kernel);
void fk_ptx_forget(fk_ptx_symbols *symbols);

#endif
