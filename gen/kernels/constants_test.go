package kernels

import (
	"testing"

	"github.com/cudagen/cudagen/internal/testing/testenv"
	"github.com/cudagen/cudagen/wrappers/cuda"
)

const constantsSource = `
#define TILE_SIZE 32
#define BELOW (-TILE_SIZE - 1)
#define NOTHING 0
#define NAME "text"
#define LIST 16, 8
const float plain = 0.25f;
#define ARCH __CUDA_ARCH__
namespace phys { constexpr double G = 6.674e-11; constexpr float dt = 0.1f; const int steps = 7; }
enum class Mode : short { back = -2 };
struct Tile { float at[TILE_SIZE]; static constexpr bool padded = true; };
__device__ int variable = 3;
#define CHANGING (variable * 0.5f)
__global__ void k(Tile *t) {}
#define double float
`

func TestConstants(t *testing.T) {
	eachCompiler(t, func(t *testing.T, c Compiler) {
		run(t, constantsSource, Options{Compiler: c, Defines: []string{"GIVEN=2.0"}, Constants: []string{
			"TILE_SIZE", "BELOW", "NOTHING", "phys::G", "phys::dt", "phys::steps", "Mode::back", "Tile::padded", "GIVEN",
			"Bytes=sizeof(Tile)", "Top=~0ull", "Bottom=-9223372036854775807LL - 1", "Is32 = TILE_SIZE==32", "TILE_SIZE",
			"plain", "Huge=1e300",
		}}).want(t,
			"TileSize = 32", "BELOW = -33", "NOTHING = 0", "PhysG = 6.674e-11", "PhysDt float32 = 0.1", "PhysSteps = 7", "ModeBack = -2",
			"TilePadded = true", "GIVEN = 2.0", "Bytes = 128", "Top = 18446744073709551615", "Bottom = -9223372036854775808", "Is32 = true",
			"Plain float32 = 0.25", "Huge = 1e+300",
			"K(…, t *Buffer[Tile])", "Variable() (*Buffer[int32], error)", "Tile struct { At [32]float32 }")
		run(t, "const double big = 1e100;\n__global__ void k() {}", Options{
			Compiler: c, Constants: []string{"big"}, Archs: []cuda.Arch{"sm_80", "sm_120"},
		}).want(t, "Big = 1e+100", "K(…)")
	})
}

func TestWhatIsNoConstant(t *testing.T) {
	testenv.Slow(t)
	for expression, want := range map[string][]string{
		"ABSENT":          {`const ABSENT: identifier "ABSENT" is undefined`},
		"NAME":            {"const NAME: in k.cu, it is not one constant number"},
		"CHANGING":        {"it is not one constant number"},
		"LIST":            {"it is not one constant number"},
		"TILE_SIZE*2":     {"it needs a name"},
		"variable":        {"it is not one constant number"},
		"-0.0":            {"which no Go constant can be"},
		"ARCH":            {"const ARCH is 800 for sm_80 and 900 for sm_90"},
		"Tile=TILE_SIZE":  {"the package has another Tile"},
		"small=TILE_SIZE": {`"small" is not an exported Go name`},
		"1\n+ 2":          {"on one line"},
	} {
		r := run(t, constantsSource, Options{Constants: []string{"NOTHING", expression}, Archs: []cuda.Arch{"sm_80", "sm_90"}})
		wantPhrases(t, r.problem, want...)
	}
}

func TestAConstantOfSeveralFiles(t *testing.T) {
	testenv.Slow(t)
	texts := files{"a.cu": "#define N 4\n#define SAME 1\n__global__ void k() {}", "b.cu": "#define N 8\n#define SAME 1\n#define OWN 9", "c.cu": ""}
	runFiles(t, texts, Options{Constants: []string{"SAME", "OWN", "b.cu:N", "First=a.cu:N"}}).want(t,
		"SAME = 1", "OWN = 9", "N = 8", "First = 4", "K(…)")
	wantPhrases(t, runFiles(t, texts, Options{Constants: []string{"N"}}).problem, "const N is 4 in a.cu and 8 in b.cu; choose with --const a.cu:N")
	texts["c.cu"] = "#define SAME UNDECLARED"
	wantPhrases(t, runFiles(t, texts, Options{Constants: []string{"SAME"}}).problem, "const SAME: in c.cu", `"UNDECLARED" is undefined`)
}

func TestAFileMeansOneThingInAllItsCompiles(t *testing.T) {
	testenv.Slow(t)
	const source = `
		#if __has_include(<cfloat>)
		#include <cfloat>
		#define EPS FLT_EPSILON
		#else
		const float EPS = 0.5f;
		#endif
		__global__ void k(float *p) { *p = EPS; }`
	run(t, source, Options{Constants: []string{"EPS"}}).want(t, "EPS float32 = 0.5", "K(…, p *Buffer[float32])")
	run(t, "#include <stdint.h>"+source, Options{Constants: []string{"EPS"}}).want(t, "EPS float32 = 1.1920929e-07", "K(…, p *Buffer[float32])")
}
