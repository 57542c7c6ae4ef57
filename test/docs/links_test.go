package docs_test

import (
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestRelativeLinksResolve(t *testing.T) {
	code, link := regexp.MustCompile("`[^`\n]*`"), regexp.MustCompile(`(?m)\]\(([^)\s]+)|^\[[^]]+\]: +(\S+)`)
	checked := 0
	for _, p := range pages(t) {
		for _, match := range link.FindAllStringSubmatch(code.ReplaceAllString(p.prose, "code"), -1) {
			target := must(url.Parse(match[1] + match[2]))(t)
			if target.IsAbs() {
				continue
			}
			checked++
			path := p.path
			if target.Path != "" {
				path = filepath.Join(filepath.Dir(p.path), target.Path)
			}
			if _, err := os.Stat(path); err != nil {
				t.Errorf("%s links to %s, which does not exist", p.name, target)
			} else if target.Fragment != "" && filepath.Ext(path) == ".md" && !slices.Contains(anchors(readPage(t, path)), target.Fragment) {
				t.Errorf("%s links to %s, which has no such heading", p.name, target)
			}
		}
	}
	if checked == 0 {
		t.Error("found no relative link to check")
	}
}

// anchors names the headings of a page as GitHub does.
func anchors(p page) []string {
	dropped := regexp.MustCompile(`[^\pL\pN _-]`)
	var names []string
	for _, heading := range regexp.MustCompile(`(?m)^#+ +(.*\S)`).FindAllStringSubmatch(p.prose, -1) {
		names = append(names, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return names
}
