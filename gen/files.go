package gen

// WriteFiles writes generated files, by path, under the rules of Generate: all or none, and never over a file
// that cudagen did not write. With check it writes nothing. It returns what differed.
func WriteFiles(files map[string][]byte, check bool) ([]Change, error) {
	changes, err := (&output{files: files}).changes()
	if err == nil && !check {
		err = apply(changes)
	}
	if err != nil {
		return nil, err
	}
	return changes, nil
}
