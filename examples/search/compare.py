"""Times one batch of the search in PyTorch, and prints the median in nanoseconds."""

import statistics
import sys
import time

try:
    import torch
except ImportError:
    sys.exit(77)
if not torch.cuda.is_available():
    sys.exit(77)

count, dimensions, batch, top, warm_ups, runs = map(int, sys.argv[1:])
vectors = torch.randint(-128, 128, (count, dimensions), dtype=torch.int32, device="cuda").half() / 128
queries = torch.randint(-128, 128, (batch, dimensions), dtype=torch.int32, device="cuda").half() / 128


def search():
    return torch.topk(queries @ vectors.T, top, dim=1)


times = []
for _ in range(warm_ups + runs):
    start = time.perf_counter_ns()
    search()
    torch.cuda.synchronize()
    times.append(time.perf_counter_ns() - start)
print(statistics.median_low(times[warm_ups:]))
