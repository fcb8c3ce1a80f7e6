package overlay

// Library says how the shared library is found and prepared.
type Library struct {
	Linux         []Text         `key:"linux" form:"file" doc:"File names on Linux; {major} stands for each recorded major version of the library, newest first."`
	Windows       []Text         `key:"windows" form:"file" doc:"File names on Windows."`
	Folders       []Text         `key:"folders" form:"path" doc:"Further folders to search at run time."`
	Companions    []Text         `key:"companions" form:"glob" doc:"Libraries beside it that it opens by name, to be loaded with it."`
	Install       Text           `key:"install" doc:"What to install, for the error that the library is missing."`
	Version       Text           `key:"version" form:"name" doc:"A function that reports the library's version, as one number (12040), as its parts (12, 4), or a part at a time."`
	VersionMacros *VersionMacros `key:"version-macros" doc:"The macros that state the library's own version, if they do not start with its name."`
	Stub          Text           `key:"stub" form:"name" doc:"The status that the version function returns in a link-time stub."`
	WarmUp        *WarmUp        `key:"warm-up" doc:"For a library that disturbs signal handlers on first use: do that once, and put them back."`
}

// VersionMacros names the parts of a library's own version in its headers.
type VersionMacros struct {
	Major Text `key:"major,required" form:"name" doc:"The macro of the first number."`
	Minor Text `key:"minor,required" form:"name" doc:"The macro of the second number."`
	Patch Text `key:"patch" form:"name" doc:"The macro of the third number."`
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
