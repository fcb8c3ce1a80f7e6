// Package overlay reads the YAML files that tell the generator what headers cannot.
//
//	o, err := overlay.Parse("spec/cuda.yaml", text)
//
// Reading is strict, every mistake in a file is reported, and each value keeps its position.
// The struct tags are the format: key, form, choices and doc.
package overlay

// Overlay describes one library.
type Overlay struct {
	Version int    `key:"version,required" doc:"The overlay format; always 1."`
	Package Text   `key:"package,required" form:"package" doc:"The Go package to generate."`
	Title   Text   `key:"title" doc:"What the library is called, for the package comment."`
	Docs    Text   `key:"docs" form:"url" doc:"The page that functions link to; {group} stands for the Doxygen group's file name."`
	Headers []Text `key:"headers,required" form:"path" doc:"The headers to read. A toolkit without the first lacks the library; the others are optional."`
	Files   []Text `key:"files" form:"glob" doc:"Patterns for the names of included files whose declarations are bound too."`
	Include []Text `key:"include" form:"path" doc:"Further folders of headers. Relative ones lie inside the toolkit's include folders and come before them; absolute ones come after."`
	Defines []Text `key:"defines" form:"define" doc:"Macros defined before the headers are read: NAME or NAME=VALUE."`

	Library   *Library   `key:"library" doc:"The shared library that holds the functions."`
	Injection *Injection `key:"injection" doc:"In place of a library: a profiler fills a table of functions, as with NVTX."`

	Names     Names     `key:"names" doc:"How C names become Go names."`
	Status    *Status   `key:"status" doc:"The result type that becomes a Go error."`
	Context   *Context  `key:"context" doc:"The per-thread context, for calls made through In."`
	Only      []Pattern `key:"only" doc:"Bind only the functions that match."`
	Skip      []Pattern `key:"skip" doc:"Leave out the functions and constants that match."`
	Versioned []Pattern `key:"versioned" doc:"Declarations that may change between toolkits: the first form keeps the name, each later one gets a suffix such as In13_0."`

	Enums     []EnumRule     `key:"enums" doc:"Rules for enums."`
	Pointers  []PointerRule  `key:"pointers" doc:"Rules for pointer parameters and fields."`
	Callbacks []CallbackRule `key:"callbacks" doc:"Rules for callback types."`
	Functions []FunctionRule `key:"functions" doc:"Rules for functions."`

	Handles  []Handle `key:"handles" doc:"Handles that have an owner, for the wrappers' scaffolding."`
	Reexport []Export `key:"reexport" doc:"Statuses, enums and attributes that a wrapper package offers under its own name."`
}

// Library says how the shared library is found and prepared.
type Library struct {
	Linux      []Text  `key:"linux" form:"file" doc:"File names on Linux; {major} stands for each recorded major version, newest first."`
	Windows    []Text  `key:"windows" form:"file" doc:"File names on Windows."`
	Folders    []Text  `key:"folders" form:"path" doc:"Further folders to search at run time."`
	Companions []Text  `key:"companions" form:"glob" doc:"Libraries beside it that it opens by name, to be loaded with it."`
	Version    Text    `key:"version" form:"name" doc:"A function that reports the library's version, through one int (12040) or two (12, 4)."`
	Stub       Text    `key:"stub" form:"name" doc:"The status that the version function returns in a link-time stub."`
	WarmUp     *WarmUp `key:"warm-up" doc:"For a library that disturbs signal handlers on first use: do that once, and put them back."`
}

// WarmUp is an empty run of the library, made before the first call of Run.
type WarmUp struct {
	Create  Text   `key:"create,required" form:"name" doc:"Makes a handle; its other arguments are empty."`
	Run     Text   `key:"run,required" form:"name" doc:"Takes the handle, a count and a list of options."`
	Destroy Text   `key:"destroy,required" form:"name" doc:"Takes a pointer to the handle."`
	Options []Text `key:"options" doc:"Options for the run; while it fails, the first is dropped."`
}

// Injection describes the handshake with a profiler.
type Injection struct {
	Env     Text     `key:"env,required" form:"name" doc:"The environment variable that names the profiler's library."`
	Entry   Text     `key:"entry,required" form:"name" doc:"The function in it that fills the tables."`
	Version int      `key:"version,required" doc:"The protocol version that is reported to it."`
	Modules []Module `key:"modules,required" doc:"The tables of functions."`
}

// Module is one table of an Injection.
type Module struct {
	ID    int    `key:"id,required" doc:"The table's number, from 1 to 15."`
	Slots []Text `key:"slots,required" form:"name" doc:"The functions in slots 1, 2, and so on."`
}

// Names says how C names become Go names.
type Names struct {
	Strip  []Text `key:"strip" form:"name" doc:"Prefixes to remove; the first that matches applies."`
	Rename []Pair `key:"rename" form:"exported" doc:"Go names for single declarations or fields (Type.field), by C name."`
}

// Status names the library's result type.
type Status struct {
	Type Text `key:"type,required" form:"name" doc:"The type, an enum or an integer."`
	OK   Text `key:"ok,required" form:"name" doc:"The constant that means success."`
}

// Context names the functions that keep a context per thread.
type Context struct {
	Get    Text      `key:"get,required" form:"name" doc:"Reads the current context."`
	Push   Text      `key:"push,required" form:"name" doc:"Makes a context current."`
	Pop    Text      `key:"pop,required" form:"name" doc:"Undoes the push."`
	Except []Pattern `key:"except" doc:"Functions that change the current context, and so have no method on In."`
}

// EnumRule applies to the enums whose C name matches.
type EnumRule struct {
	Match Pattern `key:"match,required" doc:"A regular expression for the enum's C name."`
	Kind  Text    `key:"kind,required" choices:"bits,plain" doc:"bits prints as a set of flags. The last matching rule wins."`
}

// PointerRule applies to the parameters and fields whose name, as "function.parameter" or "Type.field", matches.
type PointerRule struct {
	Match Pattern `key:"match,required" doc:"A regular expression for function.parameter or Type.field."`
	As    Text    `key:"as,required" choices:"integer,address,strings,optional,bytes" doc:"integer: the innermost pointer is a uintptr. address: the whole is, as for a list in device memory. strings: a []string. optional: an empty string is NULL. bytes: a *byte, not a string."`
}

// CallbackRule applies to the callback types whose C name matches.
type CallbackRule struct {
	Match  Pattern `key:"match,required" doc:"A regular expression for the typedef, or for function.parameter."`
	Direct bool    `key:"direct,required" doc:"It runs only on the library's own threads or inside calls-back functions, so it needs no thread of its own."`
}

// FunctionRule applies to the functions whose C name or symbol matches.
type FunctionRule struct {
	Match     Pattern `key:"match,required" doc:"A regular expression for the function's C name."`
	CallsBack bool    `key:"calls-back" doc:"It may run a Go callback before it returns; a callback without user data is then valid for that call only."`
	Thread    Text    `key:"thread" choices:"hold,release" doc:"hold keeps the goroutine on its thread while the handle it makes lives; release ends that."`
	Absent    int     `key:"absent" doc:"What an injected function returns when no profiler is attached."`
	Fallback  Text    `key:"fallback" form:"symbol" doc:"A symbol to try after the recorded private ones, for a release whose headers are not recorded; {name} stands for the C name."`
	Note      Text    `key:"note" doc:"A sentence for the function's doc comment."`
}

// Handle says who releases a handle, and where its wrapper lives.
type Handle struct {
	Type    Text `key:"type,required" form:"name" doc:"The handle's C type."`
	Release Text `key:"release,required" form:"name" doc:"The function that frees it, from the handle alone."`
	Into    Text `key:"into" form:"folder" doc:"The wrapper package that gets its scaffolding; none is written without it."`
	As      Text `key:"as" form:"exported" doc:"The hand-written type that embeds the scaffolding; by default the handle's name in the bindings."`
	Parent  Text `key:"parent" form:"name" doc:"The handle that must outlive it."`
}

// Export asks for declarations of the bindings in a wrapper package.
type Export struct {
	Type      Text      `key:"type,required" form:"name" doc:"The C name of an enum, or of the status type."`
	Into      Text      `key:"into,required" form:"folder" doc:"The wrapper package."`
	As        Text      `key:"as" form:"exported" doc:"The type's name there; by default its name in the bindings."`
	Trim      Text      `key:"trim" form:"exported" doc:"A prefix to remove from the constants' Go names."`
	Prefix    Text      `key:"prefix" form:"exported" doc:"A prefix to put in its place."`
	Accessors bool      `key:"accessors" doc:"For an enum of attributes: a method that reads each, in place of the constants."`
	Flags     []Pattern `key:"flags" doc:"The attributes whose accessors return a bool."`
}
