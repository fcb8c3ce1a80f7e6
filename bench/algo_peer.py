"""Times the algorithms in PyTorch or CuPy. The arguments are the library, the length of the data, and the works.

It prints "missing", or "ready", its last word of data and the works that it has. Then for each input line
"WORK LENGTH N" it prints the nanoseconds of one of N calls, each with its wait.
"""
import sys
import time


def signed(constant):
    return constant - (1 << 64)


def words_at(positions):
    """The function word of algo_arrays.go, in signed 64-bit numbers since PyTorch computes with no others so wide."""
    z = (positions + 1) * signed(0x9E3779B97F4A7C15)
    z = (z ^ (z >> 30 & (1 << 34) - 1)) * signed(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> 27 & (1 << 37) - 1)) * signed(0x94D049BB133111EB)
    return z >> 32


def waited(works, wait):
    def then_wait(queue):
        def call(x):
            queue(x)
            wait()

        return call

    return {name: (data, then_wait(queue)) for name, (data, queue) in works.items()}


def pytorch(length):
    import torch

    if not torch.cuda.is_available():
        raise ImportError
    wide = words_at(torch.arange(length, dtype=torch.int64, device="cuda"))
    floats = (wide & 0xFFFFFFFF).to(torch.float32) * 2.0**-32
    words = wide.to(torch.int32)  # it sorts no uint32, and signed keys are the same work
    small = words & 255
    queued = {
        "scan_floats": (floats, lambda x: torch.cumsum(x, 0)),
        "scan_integers": (small, lambda x: torch.cumsum(x, 0, dtype=torch.int32)),
        "select": (floats, lambda x: x[x > 0.5]),
        "histogram": (small, lambda x: torch.histc(x, 256, 0, 256)),
        # Its sort always returns the positions too, which are the values of the pairs.
        "sort_words": (words, torch.sort),
        "sort_floats": (floats, torch.sort),
        "sort_pairs": (words, lambda x: torch.sort(x, stable=True)),
        "top": (floats, lambda x: torch.topk(x, 100)),
        "copy": (words, torch.clone),
    }
    return words, floats, waited(queued, torch.cuda.current_stream().synchronize)


def cupy(length):
    import cupy

    wide = words_at(cupy.arange(length, dtype=cupy.int64))
    floats = (wide & 0xFFFFFFFF).astype(cupy.float32) * cupy.float32(2.0**-32)
    words = wide.astype(cupy.int32)
    small, words = words & 255, words.view(cupy.uint32)
    queued = {
        "scan_floats": (floats, cupy.cumsum),
        "scan_integers": (small, lambda x: cupy.cumsum(x, dtype=cupy.int32)),
        "select": (floats, lambda x: x[x > 0.5]),
        "histogram": (small, lambda x: cupy.bincount(x, minlength=256)),
        "sort_words": (words, cupy.sort),
        "sort_floats": (floats, cupy.sort),
        "sort_pairs": (words, lambda x: x.take(cupy.argsort(x))),
        "copy": (words, cupy.copy),
    }
    return words, floats, waited(queued, cupy.cuda.get_current_stream().synchronize)


def sample(name, length, n):
    data, call = works[name]
    x = data[:length]
    call(x)  # the GPU comes from another process's turn
    start = time.perf_counter_ns()
    for _ in range(n):
        call(x)
    return (time.perf_counter_ns() - start) / n


def warms_up(name):
    """Compiles and loads before any side is timed. One work that this version cannot do leaves the others to run."""
    try:
        sample(name, 1 << 10, 1)
        sample(name, 1 << 20, 1)
    except Exception as error:
        print(f"{library}: {name}: skipped, {error!r}", file=sys.stderr)
        return False
    return True


library, length, *wanted = sys.argv[1:]
try:
    words, floats, works = {"PyTorch": pytorch, "CuPy": cupy}[library](int(length))
except ImportError:
    print("missing", flush=True)
    sys.exit()
works["sum"] = floats, lambda x: x.sum().item()
works["count"] = floats, lambda x: (x * x + 1 > 1.5).sum().item()

ready = [name for name in wanted if name in works and warms_up(name)]
print("ready", words[-1].item() & 0xFFFFFFFF, *ready, flush=True)
for line in sys.stdin:
    name, length, n = line.split()
    print(sample(name, int(length), int(n)), flush=True)
