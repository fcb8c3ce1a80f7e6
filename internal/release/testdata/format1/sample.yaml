# Frozen: format 1 as it was first released. Every later version must read it, and give the API in sample.api.txt.
version: 1
package: sample
title: a sample library
docs: https://example.com/sample/{group}.html
headers: [sample.h, sample_more.h]
files: ['sample*.h']
include: [sub]
defines: [SAMPLE_LEVEL=2, NDEBUG]
library:
  linux: ['libsample.so.{major}']
  windows: [sample.dll]
  folders: [/opt/sample/lib]
  companions: ['libsample-builtins.so.*']
  version: smpGetVersion
  stub: SMP_ERROR_STUB
  warm-up: {create: smpProgramCreate, run: smpProgramCompile, destroy: smpProgramDestroy, options: [--quiet]}
names:
  strip: [SMP_, smp]
  rename: {smpShape.id: ID, smpOld: Former}
status: {type: smpResult, ok: SMP_SUCCESS}
context: {get: smpCtxGet, push: smpCtxPush, pop: smpCtxPop, except: ['^smpCtx(Push|Pop)']}
only: ['^smp']
skip: ['Internal$']
versioned: ['_MAX$', '^smpShape$']
enums:
  - {match: 'Flags$', kind: bits}
  - {match: '^smpAttribute$', kind: plain}
pointers:
  - {match: '\.device$', as: integer}
  - {match: '\.batch$', as: address}
  - {match: '\.words$', as: strings}
  - {match: '\.label$', as: optional}
  - {match: '\.kept$', as: bytes}
callbacks:
  - {match: '^smpCallback$', direct: true}
functions:
  - {match: '^smpVisit$', calls-back: true, note: It visits.}
  - {match: '^smpProgramCreate$', thread: hold}
  - {match: '^smpProgramDestroy$', thread: release}
handles:
  - {type: smpProgram, release: smpProgramDestroy, into: wrappers/sample, as: Unit, parent: smpContext}
reexport:
  - {type: smpFlags, into: wrappers/sample, as: Mode, trim: Flag, prefix: Mode}
  - {type: smpAttribute, into: wrappers/sample, accessors: true, flags: ['_SUPPORTED$']}
