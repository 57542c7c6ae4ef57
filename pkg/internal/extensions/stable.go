package extensions

import (
	"fmt"
	"maps"
	"slices"
	"text/template/parse"
)

// checkStable finds at start-up the templates that do not parse, or whose
// output changes. Rendering twice misses a date and any branch that the sample
// does not take, and reading the text misses what is computed, so it does both.
func (x *Extension) checkStable() error {
	if err := checkCalls(templatesOf(x.chart)); err != nil {
		return err
	}
	first, err := x.execute(sample())
	if err != nil {
		// A template may turn some clusters down, and the sample with them.
		if deliberate(err) {
			return nil
		}
		return fmt.Errorf("%s (tried for a sample cluster)", oneLine(err))
	}
	second, err := x.execute(sample())
	if err != nil {
		return fmt.Errorf("it rendered once and then failed: %s", oneLine(err))
	}
	for i := range first {
		if first[i] != second[i] {
			return fmt.Errorf("the output of %s changes between two renders; make it depend on values alone", first[i].name)
		}
	}
	_, err = decode(first)
	return err
}

// checkCalls looks for unstable functions in all that the manifests can reach.
// A library chart may well define helpers that use them, as long as none is called.
func checkCalls(sources []source) error {
	w := walker{trees: map[string][]*parse.Tree{}, visited: map[string]bool{}, unstable: unstableFuncs()}
	for _, source := range sources {
		defined := map[string]*parse.Tree{}
		tree := parse.New(source.name)
		tree.Mode = parse.SkipFuncCheck // Helm's engine reports an unknown function
		if _, err := tree.Parse(source.text, "", "", defined); err != nil {
			return err
		}
		for name, tree := range defined {
			w.trees[name] = append(w.trees[name], tree)
		}
	}
	for _, source := range sources {
		if source.printed {
			w.visit(source.name)
		}
	}
	return w.err
}

type walker struct {
	// trees holds every definition of each name, whichever of them wins.
	trees    map[string][]*parse.Tree
	visited  map[string]bool
	unstable map[string]string
	err      error
}

func (w *walker) visit(names ...string) {
	for _, name := range names {
		if w.visited[name] {
			continue
		}
		w.visited[name] = true
		for _, tree := range w.trees[name] {
			w.walk(tree, tree.Root)
		}
	}
}

func (w *walker) walk(tree *parse.Tree, node parse.Node) {
	switch node := node.(type) {
	case *parse.IdentifierNode:
		if reason, unstable := w.unstable[node.Ident]; unstable && w.err == nil {
			location, _ := tree.ErrorContext(node)
			w.err = fmt.Errorf("%s: %w", location, unstableError(node.Ident, reason))
		}
	case *parse.TemplateNode:
		w.visit(node.Name)
	case *parse.CommandNode:
		w.visit(w.included(node)...)
	}
	for _, child := range children(node) {
		w.walk(tree, child)
	}
}

// included returns the templates that command may include. With a computed
// name, that is any of them.
func (w *walker) included(command *parse.CommandNode) []string {
	if function, ok := command.Args[0].(*parse.IdentifierNode); !ok || function.Ident != "include" || len(command.Args) < 2 {
		return nil
	}
	if name, ok := command.Args[1].(*parse.StringNode); ok {
		return []string{name.Text}
	}
	return slices.Sorted(maps.Keys(w.trees))
}

func children(node parse.Node) []parse.Node {
	switch node := node.(type) {
	case *parse.ListNode:
		return node.Nodes
	case *parse.ActionNode:
		return []parse.Node{node.Pipe}
	case *parse.ChainNode:
		return []parse.Node{node.Node}
	case *parse.CommandNode:
		return node.Args
	case *parse.IfNode:
		return branches(node.BranchNode)
	case *parse.RangeNode:
		return branches(node.BranchNode)
	case *parse.WithNode:
		return branches(node.BranchNode)
	case *parse.TemplateNode:
		if node.Pipe != nil {
			return []parse.Node{node.Pipe}
		}
	case *parse.PipeNode:
		commands := make([]parse.Node, len(node.Cmds))
		for i, command := range node.Cmds {
			commands[i] = command
		}
		return commands
	}
	return nil
}

func branches(node parse.BranchNode) []parse.Node {
	if node.ElseList == nil {
		return []parse.Node{node.Pipe, node.List}
	}
	return []parse.Node{node.Pipe, node.List, node.ElseList}
}
