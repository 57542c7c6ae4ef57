package platformtest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
)

func TestGolden(t *testing.T) {
	Golden(t, &fake{}, "testdata")
}

func TestGoldenFailsOnAnyDifference(t *testing.T) {
	changed := ignoring(func(e *exposure.Exposure) { e.AllowFrom = nil })
	wantError(t, compareGolden(changed, filepath.Join("testdata", "full"), false), "10.0.0.0/8")
}

func TestGoldenFilesComeInPairs(t *testing.T) {
	dir := t.TempDir()
	stem := filepath.Join(dir, "case")
	_, err := goldenCases(dir)
	wantError(t, err, "has no file")

	if err := os.WriteFile(stem+inSuffix, nil, 0o644); err != nil {
		t.Fatal(err)
	}
	wantError(t, compareGolden(&fake{}, stem, false), UpdateEnv+"=1")
	for _, update := range []bool{true, false} {
		if err := compareGolden(&fake{}, stem, update); err != nil {
			t.Fatal(err)
		}
	}

	if err := os.Remove(stem + inSuffix); err != nil {
		t.Fatal(err)
	}
	_, err = goldenCases(dir)
	wantError(t, err, "has no input")
}

func TestGoldenRejectsATypo(t *testing.T) {
	for _, input := range []string{"exposure: {alowFrom: []}", "settings: {alowFrom: []}", "facts: {alowFrom: []}"} {
		_, err := renderGolden(&fake{}, []byte(input))
		wantError(t, err, "alowFrom")
	}
}
