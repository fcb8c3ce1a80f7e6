"""The PyTorch side of the example. Its socket is descriptor 3."""

import sys

try:
    import torch
except ImportError:
    sys.exit(77)
if not torch.cuda.is_available():
    sys.exit(77)

import gpuipc

conn = gpuipc.Conn(3)
conn.send_bytes(b"started")

# Go fills a buffer, and PyTorch reads it.
tensor = conn.receive_tensor()
filled = conn.receive_event()
conn.send_bytes(b"ready")
conn.receive_bytes()  # Go has recorded the event
filled.wait()
assert (tensor.dtype, len(tensor), tensor[0].item()) == (torch.float32, 1024, 1024), tensor
assert torch.equal(tensor.cpu(), torch.arange(1024.0, 2048.0)), tensor
del tensor, filled  # ends Go's loans

# PyTorch makes a tensor, and a Go kernel changes it.
neighbour = torch.zeros(100, device="cuda")  # so that the ramp does not start its allocation
ramp = torch.zeros(4096, device="cuda")
turn = gpuipc.Event()
conn.send_tensor(ramp[1024:2048])
conn.send_event(turn)
values = torch.arange(4096.0, device="cuda")
conn.receive_bytes()  # Go is ready
torch.cuda._sleep(200_000_000)  # without the event, Go would see zeros
ramp.copy_(values)
turn.record()
conn.send_bytes(b"recorded")
conn.receive_bytes()
turn.wait()
want = torch.arange(4096.0)
want[1024:2048] *= -1
assert torch.equal(ramp.cpu(), want), ramp[1020:1030]
conn.close()
