module github.com/cudagen/cudagen/bench

go 1.25.0

require github.com/cudagen/cudagen v0.0.0

replace github.com/cudagen/cudagen => ../
