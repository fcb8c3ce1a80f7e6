"""Shares PyTorch tensors and events with a Go program that uses cudagen's package ipc.

It speaks version 1 of the format in docs/sharing.md, for plain device memory and events. Use it from one thread, with
the tensors' device as the current one.
"""

import ctypes
import os
import socket
import struct
from collections import deque, namedtuple

import torch

_HEADER = struct.Struct("<4sHHQQQ16sQQQQQ64s")
_Message = namedtuple("_Message", "magic version kind id size process device pool extent offset count width handle tail")
_BUFFER, _EVENT, _BYTES, _RELEASE, _GOODBYE = 1, 4, 7, 8, 9
_MAX_TAIL = 65536
_PROCESS = int.from_bytes(os.urandom(8), "little")
_driver = ctypes.CDLL("libcuda.so.1")


class _Handle(ctypes.Structure):
    _fields_ = [("bytes", ctypes.c_ubyte * 64)]


def _call(name, *args):
    torch.cuda.current_stream().query()  # makes PyTorch's context this thread's
    if status := getattr(_driver, name)(*args):
        raise RuntimeError(f"{name} failed with CUDA error {status}")


def _range(address):
    base, size = ctypes.c_uint64(), ctypes.c_size_t()
    _call("cuMemGetAddressRange_v2", ctypes.byref(base), ctypes.byref(size), ctypes.c_uint64(address))
    return base.value, size.value


def _uuid():
    return bytes(torch.cuda.get_device_properties(torch.cuda.current_device()).uuid.bytes)


class Event:
    """An event that both processes can record and wait for, on PyTorch's current stream."""

    def __init__(self, handle=None):
        self.raw, self.release = ctypes.c_void_p(), None
        if handle is None:
            _call("cuEventCreate", ctypes.byref(self.raw), 6)  # interprocess, with no timing
        else:
            _call("cuIpcOpenEventHandle", ctypes.byref(self.raw), _Handle.from_buffer_copy(handle))

    def record(self):
        _call("cuEventRecord", self.raw, ctypes.c_void_p(torch.cuda.current_stream().cuda_stream))

    def wait(self):
        _call("cuStreamWaitEvent", ctypes.c_void_p(torch.cuda.current_stream().cuda_stream), self.raw, 0)

    def __del__(self):
        if self.raw:
            _driver.cuEventDestroy_v2(self.raw)
        if self.release:
            self.release()


class _Memory:
    """Imported bytes. The tensors on them keep this alive."""

    def __init__(self, m):
        self.base, self.release, self.device = ctypes.c_uint64(), None, torch.cuda.current_device()
        _call("cuIpcOpenMemHandle_v2", ctypes.byref(self.base), _Handle.from_buffer_copy(m.handle), 1)
        start, size = _range(self.base.value)
        address, length = self.base.value + m.offset, m.count * m.width
        if address + length > start + size:
            raise ValueError("the message claims more than the allocation holds")
        self.__cuda_array_interface__ = {"shape": (length,), "typestr": "|u1", "data": (address, False), "version": 2}

    def __del__(self):
        if self.base:
            with torch.cuda.device(self.device):
                torch.cuda.synchronize()
                _call("cuIpcCloseMemHandle", self.base)
        if self.release:
            self.release()


class Conn:
    """A connection, from a socket's path or descriptor. What it receives is given back when the last reference goes."""

    def __init__(self, where):
        self._lent, self._inbox, self._last = {}, deque(), 0
        if isinstance(where, int):
            self._socket = socket.socket(fileno=where)
            self._socket.setblocking(True)
        else:
            self._socket = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
            self._socket.connect(os.fspath(where))

    def send_bytes(self, data):
        if len(data) > _MAX_TAIL:
            raise ValueError(f"a message carries at most {_MAX_TAIL} bytes")
        self._send(_BYTES, tail=data)

    def receive_bytes(self):
        return self._receive(_BYTES, lambda m: m.tail)

    def send_tensor(self, tensor):
        """Lends a contiguous tensor, which arrives flat. It does not wait for the work on it: record an event."""
        if not tensor.is_cuda or not tensor.is_contiguous():
            raise ValueError("only a contiguous CUDA tensor can be shared")
        handle, offset = _Handle(), 0
        if tensor.numel():
            base, _ = _range(tensor.data_ptr())
            offset = tensor.data_ptr() - base
            _call("cuIpcGetMemHandle", ctypes.byref(handle), ctypes.c_uint64(base))
        name = str(tensor.dtype).removeprefix("torch.").encode()
        self._lend(tensor, _BUFFER, handle, offset=offset, count=tensor.numel(), width=tensor.element_size(), tail=name)

    def receive_tensor(self):
        def open_tensor(m):
            dtype = vars(torch).get(m.tail.decode())
            if not isinstance(dtype, torch.dtype) or dtype.itemsize != m.width:
                raise ValueError(f"PyTorch has no element type {m.tail!r} of {m.width} bytes")
            if not m.count:
                self._release(m)
                return torch.empty(0, dtype=dtype, device="cuda")
            memory = _Memory(m)
            tensor = torch.as_tensor(memory).view(dtype)
            memory.release = lambda: self._release(m)
            return tensor

        return self._receive(_BUFFER, open_tensor)

    def send_event(self, event):
        handle = _Handle()
        _call("cuIpcGetEventHandle", ctypes.byref(handle), event.raw)
        self._lend(event, _EVENT, handle)

    def receive_event(self):
        def open_event(m):
            event = Event(m.handle)
            event.release = lambda: self._release(m)
            return event

        return self._receive(_EVENT, open_event)

    def close(self):
        """Waits until the other process has closed what it was lent, or has died."""
        self._notify(_GOODBYE)
        while True:
            while self._inbox:
                self._release(self._inbox.popleft(), "the connection is closed")
            if not self._lent or not self._read():
                return

    def _send(self, kind, id=0, device=b"", offset=0, count=0, width=0, handle=b"", tail=b""):
        size = _HEADER.size + len(tail)
        self._socket.send(_HEADER.pack(b"GIPC", 1, kind, id, size, _PROCESS, device, 0, 0, offset, count, width, handle) + tail)

    def _notify(self, kind, **fields):
        try:
            self._send(kind, **fields)
        except ConnectionError:
            pass  # the other process has gone

    def _lend(self, original, kind, handle, **fields):
        self._last += 1
        self._send(kind, self._last, _uuid(), handle=bytes(handle), **fields)
        self._lent[self._last] = original

    def _release(self, m, refusal=""):
        if m.id:
            self._notify(_RELEASE, id=m.id, tail=refusal.encode()[:1000])

    def _read(self):
        """Takes one packet, and returns False at the end of the socket. The kernel closes any descriptor in it."""
        try:
            packet = self._socket.recv(_HEADER.size + _MAX_TAIL + 1)
        except ConnectionResetError:  # what the other process sent before it left comes next
            return True
        if not packet:
            self._lent.clear()
            return False
        m = _Message(*_HEADER.unpack_from(packet.ljust(_HEADER.size, b"\0")), packet[_HEADER.size :])
        if (m.magic, m.version, m.size) != (b"GIPC", 1, len(packet)) or not 0 <= m.size - _HEADER.size <= _MAX_TAIL:
            self._inbox.append(m._replace(kind=0, id=m.id if m.magic == b"GIPC" and m.kind != _RELEASE else 0))
        elif m.kind == _RELEASE:
            self._lent.pop(m.id, None)
        else:
            self._inbox.append(m)
        return True

    def _receive(self, kind, open_message):
        while not self._inbox:
            if not self._read():
                raise ConnectionError("the other process has gone")
        if self._inbox[0].kind == _GOODBYE:
            raise EOFError("the other process has closed the connection")
        m = self._inbox.popleft()
        try:
            if m.kind != kind:
                raise ValueError(f"the message is of kind {m.kind}, not {kind}" if m.kind else "the message is malformed, or not of version 1")
            return open_message(m)
        except Exception as error:
            self._release(m, repr(error))
            raise
