"""Passes PyTorch's and CuPy's tensors to the Go library that argv[1] names, and checks what comes back."""

import ctypes
import sys

try:
    import cupy
    import torch
except ImportError:
    print("this example needs PyTorch and CuPy")
    sys.exit(77)


def declare(function, result, *params):
    function.restype, function.argtypes = result, params
    return function


pointer, text, py = ctypes.c_void_p, ctypes.c_char_p, ctypes.py_object
go = ctypes.CDLL(sys.argv[1])
stream = declare(go.Stream, pointer)()
sort_in_place = declare(go.SortInPlace, pointer, pointer, ctypes.c_bool)
new_capsule = declare(ctypes.pythonapi.PyCapsule_New, py, pointer, text, pointer)
open_capsule = declare(ctypes.pythonapi.PyCapsule_GetPointer, pointer, py, text)
rename_capsule = declare(ctypes.pythonapi.PyCapsule_SetName, ctypes.c_int, py, text)

# A capsule keeps the address of its name, so these live as long as the program.
NAMES = {False: (b"dltensor_versioned", b"used_dltensor_versioned"), True: (b"dltensor", b"used_dltensor")}


class FromGo:
    """A tensor that Go has exported, for one call of from_dlpack."""

    def __init__(self, address, legacy):
        self.capsule = new_capsule(address, NAMES[legacy][0], None)

    def __dlpack__(self, **_):
        return self.capsule  # Go has waited for its work, so any stream will do

    def __dlpack_device__(self):
        return 2, 0


def through_go(tensor, legacy):
    capsule = tensor.__dlpack__(stream=stream, max_version=None if legacy else (1, 0))
    name, used = NAMES[legacy]
    address = open_capsule(capsule, name)
    rename_capsule(capsule, used)  # from here on, Go releases it
    return FromGo(sort_in_place(address, legacy), legacy)


for legacy in (False, True):
    before = torch.cuda.memory_allocated()
    values = torch.randperm(4096, device="cuda").float().reshape(64, 64)
    x = torch.zeros(65, 64, device="cuda")[1:]
    torch.cuda._sleep(200_000_000)  # were Go not ordered after this stream, it would sort zeros
    x.copy_(values)
    sums = torch.from_dlpack(through_go(x, legacy))
    want = torch.arange(4096.0, device="cuda").reshape(64, 64)
    assert torch.equal(x, want), x
    assert torch.equal(sums, want.sum(1)), sums
    del values, x, sums, want
    assert torch.cuda.memory_allocated() == before, "Go has kept PyTorch's tensor"

    y = cupy.arange(4096, dtype=cupy.float32)[::-1].copy().reshape(64, 64)
    sums = cupy.from_dlpack(through_go(y, legacy))
    want = cupy.arange(4096, dtype=cupy.float32).reshape(64, 64)
    assert (y == want).all() and (sums == want.sum(1)).all(), (y, sums)
    del sums

print("Go sorted PyTorch's and CuPy's tensors in place, and they read its sums, with no copy")
