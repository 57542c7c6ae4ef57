package platformtest

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/validation"
)

func (s *suite) description() error {
	description := s.bare.Describe()
	if diff := cmp.Diff(description, s.configured.Describe()); diff != "" {
		return fmt.Errorf("the description depends on the settings:\n%s", diff)
	}
	taken := []string{"auto", "none"}
	for _, name := range append([]string{description.Name}, description.Aliases...) {
		if len(validation.IsDNS1123Label(name)) > 0 || slices.Contains(taken, name) {
			return fmt.Errorf("the name or alias %q must be a lower-case DNS label, and none of %q", name, taken)
		}
		taken = append(taken, name)
	}
	if section := description.Section; section != "" && len(validation.IsCIdentifier(section)) > 0 {
		return fmt.Errorf("the section %q must be one word, such as gatewayAPI, to work as a Helm value", section)
	}
	if len(description.Kinds) == 0 {
		return errors.New("the description lists no kinds")
	}
	for i, kind := range description.Kinds {
		if kind.Name == "" || kind.Resource == "" || kind.Resource != strings.ToLower(kind.Resource) || len(kind.Versions) == 0 {
			return fmt.Errorf("the kind %#v needs a name, a lower-case resource and a version", kind)
		}
		if slices.ContainsFunc(description.Kinds[:i], kind.Is) {
			return fmt.Errorf("the kind %s is listed twice", kind)
		}
	}
	return nil
}

func (s *suite) settings() error {
	if assumedOutcome(s.bare) != s.bareBefore {
		return errors.New("the receiver of Configure was changed, so one profile's settings would leak into another")
	}
	empty, err := s.bare.Configure(Settings(""))
	if err != nil {
		return fmt.Errorf("empty settings must be valid, since every platform is configured for every profile: %w", err)
	}
	if diff := cmp.Diff(s.bareBefore, assumedOutcome(empty)); diff != "" {
		return fmt.Errorf("a platform that was never configured differs from one with empty settings:\n%s", diff)
	}
	if _, err := s.bare.Configure(Settings("noSuchKey: true")); err == nil && s.bare.Describe().Section != "" {
		return errors.New("an unknown key was accepted; return the error from Settings.Decode")
	}
	return nil
}
