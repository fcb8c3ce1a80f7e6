# yaml-language-server: $schema=overlay.schema.json
version: 1
package: nvrtc
title: NVRTC, the run-time compiler for CUDA C++
docs: https://docs.nvidia.com/cuda/nvrtc/index.html
headers: [nvrtc.h]

library:
  linux: ['libnvrtc.so.{major}']
  windows: ['nvrtc64_{major}0_0.dll']
  companions: ['libnvrtc-builtins.so.*', 'nvrtc-builtins64_*.dll']
  version: nvrtcVersion
  # The first compile takes SA_ONSTACK off Go's signal handlers. The options keep it from
  # starting the driver and from raising the process's stack limit.
  warm-up:
    create: nvrtcCreateProgram
    run: nvrtcCompileProgram
    destroy: nvrtcDestroyProgram
    options: [--no-cache, --modify-stack-limit=false]

names:
  strip: [NVRTC_, nvrtc]
  rename: {nvrtcSetFlowCallback.callback: FlowCallback}

status: {type: nvrtcResult, ok: NVRTC_SUCCESS}

callbacks:
  - {match: '^nvrtcSetFlowCallback\.', direct: true}

functions:
  - {match: '^nvrtcCompileProgram$', calls-back: true}
