package gen

import (
	"fmt"
	"go/token"
	"go/types"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/exp/apidiff"

	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/internal/testing/typecheck"
	builtin "github.com/cudagen/cudagen/spec"
)

// A project is a copy of the shipped spec that is upgraded in place, and the Go API that it had after the last step.
type project struct {
	*testing.T
	root     string
	files    *token.FileSet
	importer types.Importer
	packages map[string]*types.Package
}

func newProject(t *testing.T, withRecord bool) *project {
	t.Helper()
	p := &project{T: t, root: t.TempDir(), files: token.NewFileSet(), packages: map[string]*types.Package{}}
	p.importer = typecheck.Importer(p.files)
	p.must(os.CopyFS(filepath.Join(p.root, "spec"), builtin.FS))
	p.must(os.WriteFile(filepath.Join(p.root, "go.mod"), []byte("module github.com/cudagen/cudagen\n"), 0o666))
	if !withRecord {
		p.must(os.RemoveAll(filepath.Join(p.root, "spec", "api")))
	}
	return p
}

func (p *project) must(err error) {
	if p.Helper(); err != nil {
		p.Fatal(err)
	}
}

// add generates with more toolkits, and returns what was printed of them and what apidiff finds incompatible.
func (p *project) add(toolkits ...string) (report string, broken []string) {
	p.Helper()
	result, err := Generate(Options{Spec: filepath.Join(p.root, "spec"), Toolkits: toolkits})
	p.must(err)
	for _, r := range result.Upgrades {
		report += r.String()
	}
	entries, err := os.ReadDir(filepath.Join(p.root, "bindings"))
	p.must(err)
	older := p.packages
	p.packages = map[string]*types.Package{}
	for _, e := range entries {
		next := p.typeCheck(e.Name())
		if old := older[e.Name()]; old != nil {
			for _, c := range apidiff.Changes(old, next).Changes {
				if !c.Compatible {
					broken = append(broken, e.Name()+": "+c.Message)
				}
			}
		}
	}
	return report, broken
}

// upgrade is add for steps that must break nothing.
func (p *project) upgrade(toolkits ...string) string {
	p.Helper()
	report, broken := p.add(toolkits...)
	if len(broken) > 0 {
		p.Errorf("%s breaks programs:\n%s", toolkits, strings.Join(broken, "\n"))
	}
	return report
}

func (p *project) typeCheck(name string) *types.Package {
	if p.packages[name] == nil {
		files, err := typecheck.ParseDir(p.files, filepath.Join(p.root, "bindings", name), 0)
		p.must(err)
		p.packages[name], err = (&types.Config{Importer: p}).Check(name, p.files, files, nil)
		p.must(err)
	}
	return p.packages[name]
}

// Import gives a package the bindings that were generated with it, and not the committed ones.
func (p *project) Import(path string) (*types.Package, error) {
	if name, ok := strings.CutPrefix(path, "github.com/cudagen/cudagen/bindings/"); ok {
		return p.typeCheck(name), nil
	}
	return p.importer.Import(path)
}

// keepOnly removes the other overlays, for a test that is about something else than they are.
func (p *project) keepOnly(overlays ...string) {
	paths, err := filepath.Glob(filepath.Join(p.root, "spec", "*.yaml"))
	p.must(err)
	for _, path := range paths {
		if !slices.Contains(overlays, strings.TrimSuffix(filepath.Base(path), ".yaml")) {
			p.must(os.Remove(path))
		}
	}
}

// core are the overlays of the driver and the compilers.
var core = []string{"cuda", "nvfatbin", "nvjitlink", "nvrtc", "nvtx"}

func TestReplay(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	p := newProject(t, false)
	for _, version := range testenv.Versions {
		report := p.upgrade(testenv.Toolkit(t, version))
		if version == "13.0" && !strings.Contains(report, "\n  rebound (15)\n") {
			t.Errorf("13.0 rebinds 15 names, but the report is:\n%s", report)
		}
	}
	// One toolkit at a time ends where all of them at once do.
	records, err := fs.Glob(builtin.FS, "api/*.txt")
	if err != nil || len(records) != len(p.packages) || len(records) < 18 {
		t.Fatalf("%d packages for the records %s: %v", len(p.packages), records, err)
	}
	for _, name := range records {
		want, _ := builtin.FS.ReadFile(name)
		got, _ := os.ReadFile(filepath.Join(p.root, "spec", name))
		if d := cmp.Diff(string(want), string(got)); d != "" {
			t.Errorf("%s (-shipped +replayed):\n%s", name, d)
		}
	}
}

func TestOlderToolkitsMayComeLater(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	p := newProject(t, false)
	p.keepOnly(core...)
	for _, version := range []string{"13.0", "12.4", "12.0"} {
		p.upgrade(testenv.Toolkit(t, version))
	}
	if got := p.packages["cu"].Scope().Lookup("CtxCreate").Type().(*types.Signature).Params().Len(); got != 4 {
		t.Errorf("CtxCreate takes %d parameters, not the 4 that it had in 13.0", got)
	}
}

// The replay's judge must be able to fail: an overlay edit, unlike a toolkit, may break programs.
func TestReplayNoticesABreak(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	p := newProject(t, true)
	p.keepOnly("nvrtc")
	p.upgrade()
	path := filepath.Join(p.root, "spec", "nvrtc.yaml")
	text, err := os.ReadFile(path)
	p.must(err)
	p.must(os.WriteFile(path, append(text, "\nskip: ['^nvrtcGetPTX$']\n"...), 0o666))
	if _, broken := p.add(); !cmp.Equal(broken, []string{"nvrtc: GetPTX: removed"}) {
		t.Errorf("apidiff found %q", broken)
	}
}

// derive makes up a toolkit from a real one, less crt/ and CCCL.
// Each edit is an old and a new text, for whichever headers hold the old.
func derive(t *testing.T, include string, edits ...string) string {
	t.Helper()
	files, used := fstest.MapFS{}, map[string]bool{}
	for _, pattern := range []string{"*.h", "nvtx3/*.h", "nvtx3/nvtxDetail/*.h"} {
		names, _ := fs.Glob(os.DirFS(include), pattern)
		for _, name := range names {
			data, err := os.ReadFile(filepath.Join(include, name))
			if err != nil {
				t.Fatal(err)
			}
			text := string(data)
			for i := 0; i < len(edits); i += 2 {
				used[edits[i]] = used[edits[i]] || strings.Contains(text, edits[i])
				text = strings.ReplaceAll(text, edits[i], edits[i+1])
			}
			files[name] = &fstest.MapFile{Data: []byte(text)}
		}
	}
	for edit, ok := range used {
		if !ok {
			t.Fatalf("no header holds %q", edit)
		}
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestLaterToolkitsNeedNoOverlayEdit(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	const end = "CUresult CUDAAPI cuInit(unsigned int Flags);"
	minor := derive(t, testenv.Include(t, "13.2"),
		"CUDA_VERSION 13020", "CUDA_VERSION 13030",
		"_13_2", "_13_3",
		"CU_DEVICE_ATTRIBUTE_MAX\n", "CU_DEVICE_ATTRIBUTE_WIDGETS = 500, CU_DEVICE_ATTRIBUTE_MAX\n",
		"CUDA_ERROR_UNKNOWN  ", "CUDA_ERROR_WIDGET_JAMMED = 998, CUDA_ERROR_UNKNOWN  ",
		"} CUDA_CHILD_GRAPH_NODE_PARAMS;", "unsigned long long widgets; } CUDA_CHILD_GRAPH_NODE_PARAMS;",
		end, end+`typedef struct CUwidget_st *CUwidget;
			CUresult cuWidgetCreate(CUwidget *widget, CUhostFn done, void *userData);
			CUresult cuStream(void);
			CUresult cuMemAlloc_v3(CUdeviceptr *dptr, size_t bytesize, unsigned flags);`)
	major := derive(t, minor,
		"CUDA_VERSION 13030", "CUDA_VERSION 14000",
		"_13_3", "_14_0",
		"cuMemAlloc_v2", "cuMemAlloc_v3",
		"CUresult CUDAAPI cuMemAlloc(CUdeviceptr *dptr, size_t bytesize);", "",
		"CUresult CUDAAPI cuCtxSynchronize(void);", "__CUDA_DEPRECATED CUresult cuCtxSynchronize(void);",
		"CU_TARGET_COMPUTE_30 = 30,", "")

	p := newProject(t, true)
	p.keepOnly(core...)
	p.forgetAfter("13.2")
	p.upgrade()
	got := p.upgrade(minor, major)
	var want string
	for _, name := range []string{"nvfatbin", "nvjitlink", "nvrtc", "nvtx"} {
		want += fmt.Sprintf("%s: 13.2 -> 13.3: no change\n%[1]s: 13.3 -> 14.0: no change\n", name)
	}
	if d := cmp.Diff(laterReport+want, got); d != "" {
		t.Error(d)
	}
	loader, err := os.ReadFile(filepath.Join(p.root, "bindings", "nvrtc", "rt_procs_gen.go"))
	p.must(err)
	if !strings.Contains(string(loader), `"libnvrtc.so.14", "libnvrtc.so.13", "libnvrtc.so.12"`) {
		t.Error("the loader does not look for the library of 14 first")
	}
}

const laterReport = `cu: 13.2 -> 13.3
  new (6)
    function cuMemAlloc_v3 (cu.MemAllocV3)
    function cuStream (cu.StreamFunc)
    function cuWidgetCreate (cu.WidgetCreate)
    type CUwidget (cu.Widget)
    constant CUDA_ERROR_WIDGET_JAMMED = 998 (cu.ErrWidgetJammed)
    constant CU_DEVICE_ATTRIBUTE_WIDGETS = 500 (cu.DeviceAttributeWidgets)
  changed (2)
    constant CUDA_VERSION: 13020 -> 13030 (cu.VersionIn13_3)
    constant CU_DEVICE_ATTRIBUTE_MAX: 149 -> 501 (cu.DeviceAttributeMaxIn13_3)
  laid out differently (1)
    type CUDA_CHILD_GRAPH_NODE_PARAMS (cu.ChildGraphNodeParams): size 16 -> 24; new field widgets (uint64_t at 16)
  new handles with no wrapper (1)
    CUwidget
cu: 13.3 -> 14.0
  rebound (1)
    function cuMemAlloc: cuMemAlloc_v2 -> cuMemAlloc_v3 (cu.MemAllocV3)
  changed (1)
    constant CUDA_VERSION: 13030 -> 14000 (cu.VersionIn14_0)
  deprecated (1)
    function cuCtxSynchronize (cu.CtxSynchronize)
  removed (2)
    function cuMemAlloc_v2 (cu.MemAlloc)
    constant CU_TARGET_COMPUTE_30 (cu.TargetCompute30)
`
