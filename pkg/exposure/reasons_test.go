package exposure_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
)

const moduleRoot = "../.."

func TestThePageOfReasonsListsEachOnceWithItsStatus(t *testing.T) {
	source, page := readSource(t), readReasonsPage(t)
	for constant, reason := range source.reasons {
		listed, found := page[reason]
		if !found {
			t.Errorf("docs/reasons.md lacks a row for %s, with status, cause and fix", reason)
			continue
		}
		for _, status := range source.statuses[constant] {
			if !strings.Contains(listed, string(status)) {
				t.Errorf("docs/reasons.md gives %s the status %s, but the code makes it %s", reason, listed, status)
				break
			}
		}
	}
	for _, reason := range source.reasons {
		delete(page, reason)
	}
	for reason := range page {
		t.Errorf("docs/reasons.md lists %s, which no constant declares", reason)
	}
}

// readReasonsPage returns the status of each reason that has a whole row.
func readReasonsPage(t *testing.T) map[string]string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(moduleRoot, "docs", "reasons.md"))
	if err != nil {
		t.Fatal(err)
	}
	page := map[string]string{}
	row := regexp.MustCompile("(?m)^\\| `(\\w+)` \\| ([^|\n]+) \\| [^|\n]+ \\| [^|\n]+ \\|")
	for _, cells := range row.FindAllStringSubmatch(string(text), -1) {
		if _, twice := page[cells[1]]; twice {
			t.Errorf("docs/reasons.md lists %s twice", cells[1])
		}
		page[cells[1]] = cells[2]
	}
	return page
}

// source is what the module's code says of reasons, by the names of their constants.
type source struct {
	reasons map[string]string
	// statuses come from the calls that give a constant straight to Refuse or Wait.
	statuses map[string][]exposure.Status
}

func readSource(t *testing.T) source {
	t.Helper()
	s := source{reasons: map[string]string{}, statuses: map[string][]exposure.Status{}}
	err := filepath.WalkDir(moduleRoot, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != moduleRoot && outsideModule(path):
			return filepath.SkipDir
		case !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go"):
			return nil
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return err
		}
		for node := range ast.Preorder(file) {
			switch node := node.(type) {
			case *ast.GenDecl:
				s.addConstants(t, file, node)
			case *ast.CallExpr:
				s.addStatus(file, node)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func outsideModule(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, "go.mod"))
	name := filepath.Base(dir)
	return err == nil || strings.HasPrefix(name, ".") || slices.Contains([]string{"testdata", "vendor"}, name)
}

func (s source) addConstants(t *testing.T, file *ast.File, declaration *ast.GenDecl) {
	t.Helper()
	if declaration.Tok != token.CONST {
		return
	}
	for _, spec := range declaration.Specs {
		constants := spec.(*ast.ValueSpec)
		for i, value := range constants.Values {
			typ := constants.Type
			if conversion, ok := value.(*ast.CallExpr); ok && typ == nil {
				typ, value = conversion.Fun, conversion.Args[0]
			}
			if memberOfExposure(file, typ) != "Reason" {
				continue
			}
			name := constants.Names[i].Name
			literal, ok := value.(*ast.BasicLit)
			if !ok {
				t.Fatalf("%s is not a plain string; write its value out", name)
			}
			reason, err := strconv.Unquote(literal.Value)
			if other, taken := s.reasons[name]; err != nil || (taken && other != reason) {
				t.Fatalf("%s is both %q and %s; name each constant after its value", name, other, literal.Value)
			}
			s.reasons[name] = reason
		}
	}
}

func (s source) addStatus(file *ast.File, call *ast.CallExpr) {
	status, found := map[string]exposure.Status{"Refuse": exposure.Refused, "Wait": exposure.Pending}[memberOfExposure(file, call.Fun)]
	if !found || len(call.Args) == 0 {
		return
	}
	argument := call.Args[0]
	if qualified, ok := argument.(*ast.SelectorExpr); ok {
		argument = qualified.Sel
	}
	if constant, ok := argument.(*ast.Ident); ok {
		s.statuses[constant.Name] = append(s.statuses[constant.Name], status)
	}
}

// memberOfExposure returns the name by which expr refers to something in package exposure, or "".
func memberOfExposure(file *ast.File, expr ast.Expr) string {
	switch expr := expr.(type) {
	case *ast.Ident:
		if file.Name.Name == "exposure" {
			return expr.Name
		}
	case *ast.SelectorExpr:
		if qualifier, ok := expr.X.(*ast.Ident); ok && qualifier.Name == "exposure" {
			return expr.Sel.Name
		}
	}
	return ""
}
