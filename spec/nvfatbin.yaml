# yaml-language-server: $schema=overlay.schema.json
version: 1
package: nvfatbin
title: nvFatbin, which packs device code for several architectures
docs: https://docs.nvidia.com/cuda/nvfatbin/index.html
headers: [nvFatbin.h]

library:
  linux: ['libnvfatbin.so.{major}']
  windows: ['nvfatbin_{major}0_0.dll']
  version: nvFatbinVersion

names: {strip: [NVFATBIN_, nvFatbin]}
status: {type: nvFatbinResult, ok: NVFATBIN_SUCCESS}

pointers:
  - {match: '\.options$', as: strings}
  - {match: '\.(identifier|optionsCmdLine)$', as: optional}
