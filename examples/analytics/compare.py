"""Times the job's filter, sort and group-by in PyTorch, and prints the median in nanoseconds."""

import statistics
import sys
import time

try:
    import torch
except ImportError:
    sys.exit(77)
if not torch.cuda.is_available():
    sys.exit(77)

rows, customer_count, max_cents, least, warm_ups, runs = map(int, sys.argv[1:])
customers = torch.randint(customer_count, (rows,), dtype=torch.int32, device="cuda")
cents = torch.randint(max_cents, (rows,), dtype=torch.int32, device="cuda")


def job():
    kept = torch.nonzero(cents >= least).squeeze(1)  # once, where a mask would do it for each column
    keys, order = torch.sort(customers[kept])
    values = cents[kept][order]
    groups, counts = torch.unique_consecutive(keys, return_counts=True)
    # segment_reduce takes no integers, so the totals are differences of a running sum.
    running = torch.cumsum(values, 0, dtype=torch.int64)[torch.cumsum(counts, 0) - 1]
    return groups, torch.diff(running, prepend=running.new_zeros(1))


times = []
for _ in range(warm_ups + runs):
    start = time.perf_counter_ns()
    job()
    torch.cuda.synchronize()
    times.append(time.perf_counter_ns() - start)
print(statistics.median_low(times[warm_ups:]))
