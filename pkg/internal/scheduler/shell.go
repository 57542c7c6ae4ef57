package scheduler

import (
	"slices"
	"strings"
)

const blanks = " \t\r\n"

// shell splits a script into commands and hands each to the inspection. It
// takes every branch and runs nothing. Word splitters such as shlex will not
// do: they know neither where a command ends nor which quotes expand.
type shell struct {
	in   *inspection
	env  environment
	rest string

	words []string
	word  strings.Builder
	// started tells an empty word from no word.
	started bool
	// redirected drops the next word, which names a file.
	redirected bool
	// branched means that an assignment may or may not take place.
	branched bool
	// chained is the weaker doubt after &&, where what follows depends on the assignment too.
	chained bool
}

func (s *shell) run() {
	for s.rest != "" && s.in.spend(0) {
		switch c := s.next(); c {
		case ' ', '\t', '\r':
			s.endWord()
		case '\n', ';', '(', ')', '|', '&':
			if c != '&' || !strings.HasPrefix(s.rest, ">") {
				s.endCommand()
				s.branched = s.branched || c == '|' && s.skip("|")
				s.chained = s.chained || c == '&' || c == '('
			}
		case '<', '>':
			s.redirect()
		case '\'':
			s.write(s.until("'"))
		case '"':
			s.quoted()
		case '\\':
			if !s.skip("\n") && !s.skip("\r\n") && s.rest != "" {
				s.writeByte(s.next())
			}
		case '$', '`':
			_, _, assigning := assignment(s.word.String()[:min(s.word.Len(), 256)])
			s.substitute(c, !assigning)
		default:
			if c == '#' && !s.started {
				s.until("\n")
				s.endCommand()
			} else {
				s.writeByte(c)
			}
		}
	}
	s.endCommand()
}

func (s *shell) quoted() {
	s.started = true
	for s.rest != "" && !s.skip(`"`) {
		switch c := s.next(); {
		case c == '$' || c == '`':
			s.substitute(c, strings.HasPrefix(s.rest, "@") || strings.HasPrefix(s.rest, "{@}"))
		case c == '\\' && s.skip("\n"):
		case c == '\\' && s.atAny("$`\"\\"):
			s.writeByte(s.next())
		default:
			s.writeByte(c)
		}
	}
}

func (s *shell) redirect() {
	if descriptor := s.word.String(); len(descriptor) == 1 && '0' <= descriptor[0] && descriptor[0] <= '9' {
		s.word.Reset()
		s.started = false
	}
	s.endWord()
	s.rest = strings.TrimLeft(s.rest, "<>&|")
	s.redirected = true
}

// substitute writes the value of what follows sign, as several words if split.
func (s *shell) substitute(sign byte, split bool) {
	value := s.value(sign)
	if !s.in.spend(len(value)) {
		return
	}
	for _, c := range []byte(value) {
		if split && strings.IndexByte(blanks, c) >= 0 {
			s.endWord()
		} else {
			s.writeByte(c)
		}
	}
}

func (s *shell) value(sign byte) string {
	switch length := nameLength(s.rest); {
	case sign == '`':
		return s.output(s.until("`"))
	case s.skip("("):
		return s.output(s.parenthesized())
	case s.skip("{"):
		return s.variable(s.until("}"))
	case length > 0:
		name := s.rest[:length]
		s.rest = s.rest[length:]
		return s.variable(name)
	case s.atAny("0123456789@*#?!$"):
		return s.variable(string(s.next()))
	case strings.HasPrefix(s.rest, "'"):
		// Bash's $'...' has escapes of its own.
		return unknown
	default:
		return "$"
	}
}

// variable is unknown where the spec does not set it, since the image may.
func (s *shell) variable(expression string) string {
	name, fallback, _ := strings.Cut(expression, ":-")
	value, set := s.env[name]
	switch {
	case set && value != "":
		return value
	case set && !strings.ContainsAny(fallback, "$`'\""):
		return fallback
	case name == "HOSTNAME":
		return podFact(name)
	default:
		s.in.checkMentions(expression)
		return unknown
	}
}

func (s *shell) output(script string) string {
	if slices.Contains([]string{"hostname", "hostname -i", "hostname -f"}, script) {
		return podFact("HOSTNAME")
	}
	s.in.subshell(script, nil, s.env)
	return unknown
}

func (s *shell) parenthesized() string {
	text, open := s.rest, 1
	for s.rest != "" {
		switch s.next() {
		case '(':
			open++
		case ')':
			if open--; open == 0 {
				return text[:len(text)-len(s.rest)-1]
			}
		}
	}
	return text
}

func (s *shell) endWord() {
	switch {
	case s.started && s.redirected:
		s.in.checkMentions(s.word.String())
		s.redirected = false
	case s.started:
		s.words = append(s.words, s.word.String())
	}
	s.word.Reset()
	s.started = false
}

func (s *shell) endCommand() {
	s.endWord()
	words := s.words
	s.words, s.redirected = nil, false
	for len(words) > 0 && slices.Contains([]string{"if", "then", "elif", "else", "case", "for", "while", "until", "do", "{"}, words[0]) {
		s.branched = s.branched || words[0] != "{"
		words = words[1:]
	}
	if len(words) > 0 && slices.Contains([]string{"export", "declare", "readonly", "local"}, words[0]) {
		words = slices.DeleteFunc(words, notAssignment)
	}
	if slices.ContainsFunc(words, notAssignment) {
		s.in.command(words, s.env)
		s.forget(words)
		return
	}
	for _, word := range words {
		name, value, _ := assignment(word)
		earlier, set := s.env[name]
		s.in.assign(s.env, name, value)
		if s.branched || s.chained && set && earlier != value {
			s.env[name] = unknown
		}
	}
}

// forget makes unknown what a command may have changed, as read, for, += and set -- do.
func (s *shell) forget(words []string) {
	if words[0] == "shift" || words[0] == "set" && slices.Contains(words, "--") {
		words = strings.Fields("@ * 1 2 3 4 5 6 7 8 9")
	} else {
		words = slices.DeleteFunc(words, func(word string) bool { return nameLength(word) == 0 })
	}
	for _, word := range words {
		name, _, _ := strings.Cut(word, "+=")
		if _, set := s.env[name]; set {
			s.env[name] = unknown
		}
	}
}

func notAssignment(word string) bool {
	_, _, is := assignment(word)
	return !is
}

func (s *shell) next() byte {
	c := s.rest[0]
	s.rest = s.rest[1:]
	return c
}

func (s *shell) atAny(characters string) bool {
	return s.rest != "" && strings.IndexByte(characters, s.rest[0]) >= 0
}

func (s *shell) skip(prefix string) (found bool) {
	s.rest, found = strings.CutPrefix(s.rest, prefix)
	return found
}

func (s *shell) until(end string) (text string) {
	text, s.rest, _ = strings.Cut(s.rest, end)
	return text
}

func (s *shell) write(text string) {
	s.word.WriteString(text)
	s.started = true
}

func (s *shell) writeByte(c byte) {
	s.word.WriteByte(c)
	s.started = true
}
