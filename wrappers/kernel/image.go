package kernel

// Image is compiled device code: PTX, a cubin or a fatbin, or LTO-IR for the linker.
// Package jit makes them; one from a file is Image{Code: data}.
type Image struct {
	Code []byte
	// Names maps C++ expressions such as "scale<float>" to the symbols in Code.
	Names map[string]string
	// Log holds the compiler's or the linker's warnings.
	Log string
}
