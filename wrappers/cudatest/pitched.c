//go:build linux || windows

#include "internal.h"

const fk_part fk_pitched_part = {.symbols = (fk_symbol[]){{0}}};
