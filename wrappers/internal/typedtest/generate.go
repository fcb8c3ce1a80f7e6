//go:build toolkit

package typedtest

//go:generate go run github.com/cudagen/cudagen/cmd/cudagen kernels awkward.cu --package typedtest --out . --arch sm_80,sm_90 --instance scale<float> --instance ScaleWide=scale<double> --nvrtc-flag=--diag-suppress=177
