//go:build linux || windows

#include "internal.h"

const fk_part fk_virtual_part = {.symbols = (fk_symbol[]){{0}}};
