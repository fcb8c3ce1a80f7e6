# Frozen: the keys of format 1 that sample.yaml cannot have.
version: 1
package: marks
headers: [marks.h]
injection:
  env: MARKS_PATH
  entry: InitializeMarks
  version: 3
  modules:
    - {id: 1, slots: [marksPush]}
names: {strip: [marks]}
functions:
  - {match: Push, absent: -2}
