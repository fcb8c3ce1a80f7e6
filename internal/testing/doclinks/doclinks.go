// Package doclinks finds the dead links of Markdown pages, in a checkout or in an unpacked release.
//
//	dead, err := doclinks.Dead(os.DirFS("."), "README.md")
package doclinks

import (
	"cmp"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"strings"
)

var (
	codeBlock = regexp.MustCompile("(?s)```.*?```")
	codeSpan  = regexp.MustCompile("`[^`]*`")
	link      = regexp.MustCompile(`\]\(([^):]+)\)`) // an address with a colon leads to the web
	heading   = regexp.MustCompile(`(?m)^#{1,6} +(.*\S)`)
	dropped   = regexp.MustCompile(`[^\pL\pN _-]`)
)

// Dead describes each link of a page that leads to no file of the tree, or to a heading that its file lacks.
func Dead(tree fs.FS, page string) ([]string, error) {
	text, err := prose(tree, page)
	if err != nil {
		return nil, err
	}
	var dead []string
	for _, match := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(text, ""), -1) {
		file, anchor, _ := strings.Cut(match[1], "#")
		target := path.Join(path.Dir(page), cmp.Or(file, path.Base(page)))
		if _, err := fs.Stat(tree, target); err != nil {
			dead = append(dead, fmt.Sprintf("%s: there is no file %s", page, target))
			continue
		}
		if anchor == "" {
			continue
		}
		targetText, err := prose(tree, target)
		if err != nil || !anchors(targetText)[anchor] {
			dead = append(dead, fmt.Sprintf("%s: %s has no heading #%s", page, target, anchor))
		}
	}
	return dead, nil
}

// prose returns a page without its blocks of code, in which brackets are no links and "#" starts no heading.
func prose(tree fs.FS, page string) (string, error) {
	text, err := fs.ReadFile(tree, page)
	return codeBlock.ReplaceAllString(string(text), ""), err
}

// anchors returns the names that GitHub gives to the headings. It numbers the repeats of a name from 1.
func anchors(text string) map[string]bool {
	names, seen := map[string]bool{}, map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(text, -1) {
		name := dropped.ReplaceAllString(strings.ToLower(match[1]), "")
		name = strings.ReplaceAll(name, " ", "-")
		if seen[name] == 0 {
			names[name] = true
		} else {
			names[fmt.Sprintf("%s-%d", name, seen[name])] = true
		}
		seen[name]++
	}
	return names
}
