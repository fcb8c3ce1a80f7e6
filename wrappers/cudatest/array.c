//go:build linux || windows

#include "internal.h"

const fk_part fk_array_part = {.symbols = (fk_symbol[]){{0}}};
