"""Launches an empty kernel through the named library: as often as each input line says, or waits if that is 0."""
import sys

SOURCE = 'extern "C" __global__ void empty(float *x, float *y, float scale, int count) {}'


def cupy():
    import cupy, numpy

    kernel, stream = cupy.RawKernel(SOURCE, "empty"), cupy.cuda.Stream(non_blocking=True)
    args = cupy.empty(32, "f"), cupy.empty(32, "f"), numpy.float32(2), numpy.int32(0)
    stream.use()

    def run(n):
        for _ in range(n):
            kernel((1,), (32,), args)

    return run, stream.synchronize


def cuda_core():
    import numpy

    try:
        from cuda.core import Device, LaunchConfig, Program, ProgramOptions, launch
    except ImportError:
        from cuda.core.experimental import Device, LaunchConfig, Program, ProgramOptions, launch

    device = Device(0)
    device.set_current()
    options = ProgramOptions(arch="sm_%d%d" % tuple(device.compute_capability))
    kernel = Program(SOURCE, "c++", options).compile("cubin").get_kernel("empty")
    stream, config = device.create_stream(), LaunchConfig(grid=1, block=32)
    x, y = device.allocate(128, stream=stream), device.allocate(128, stream=stream)
    scale, count = numpy.float32(2), numpy.int32(0)

    def run(n):
        for _ in range(n):
            launch(stream, config, kernel, x, y, scale, count)

    return run, stream.sync


try:
    run, wait = {"CuPy": cupy, "cuda.core": cuda_core}[sys.argv[1]]()
except ImportError:
    print("missing", flush=True)
    sys.exit()
print("ready", flush=True)
for line in sys.stdin:
    run(int(line)) if int(line) else wait()
    print("done", flush=True)
