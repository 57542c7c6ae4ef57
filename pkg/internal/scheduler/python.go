package scheduler

import (
	"cmp"
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Code cannot be understood, only searched. A bare "jupyter" proves nothing:
// it may be the name of a cluster, an image or a user.
var (
	jupyterFlag      = regexp.MustCompile(`--jupyter($|[^\w-])`)
	jupyterOption    = regexp.MustCompile(`(?:^|[^\w./-])jupyter(?:\\?['"]\]?\s*[:=]|\s*=|:\s)\s*(\w*)`)
	jupyterInCode    = regexp.MustCompile(`\b(from|import)\s+(jupyter_server|jupyterlab|notebook)\b|jupyter['", -]+(lab|notebook|server)['" ]`)
	websocketInCode  = regexp.MustCompile(`\bwss?://|['",]wss?['",]`)
	schedulerInCode  = regexp.MustCompile(`\b(Scheduler|LocalCluster|dask_scheduler)\b`)
	schedulerOptions = regexp.MustCompile(`\b(port|scheduler_port|protocol|host|dashboard_address|http_prefix)\s*=\s*(?:(\d+)|['"]([^'"]*)['"])?`)
)

// checkMentions searches text that is not understood for what turns a hazard on.
func (in *inspection) checkMentions(text string) {
	if strings.Contains(text, apiModule) {
		in.flag("serves the HTTP API (" + apiModule + ")")
	}
	if !strings.Contains(text, "jupyter") || !in.spend(len(text)) {
		return
	}
	if jupyterFlag.MatchString(text) {
		in.flag(hazardJupyter)
	}
	for _, match := range jupyterOption.FindAllStringSubmatch(text, -1) {
		if match[1] == "" || isTrue(match[1]) {
			in.flag("serves Jupyter (the option jupyter)")
		}
	}
}

// checkCode searches Python, which a preload may be too.
func (in *inspection) checkCode(code string) {
	if code == "" || !in.spend(len(code)) {
		return
	}
	in.checkMentions(code)
	switch {
	case jupyterInCode.MatchString(code):
		in.flag("runs Jupyter from Python code")
	case strings.Contains(code, "http.routes"), strings.Contains(code, "http_application"):
		in.flag("may serve the HTTP API (its Python code sets HTTP routes)")
	}
}

// startPython reads the program of python -c.
func (in *inspection) startPython(code string, env environment) {
	in.checkCode(code)
	if !in.spend(len(code)) {
		return
	}
	if !schedulerInCode.MatchString(code) {
		if !readable(code) {
			in.strays = append(in.strays, unknown)
		}
		return
	}
	if websocketInCode.MatchString(code) {
		in.flag("may accept Dask clients on the dashboard port (its Python code names the protocol ws)")
	}
	options := map[string]string{}
	for _, match := range schedulerOptions.FindAllStringSubmatch(code, -1) {
		options[strings.TrimPrefix(match[1], "scheduler_")] = cmp.Or(match[2], match[3], unknown)
	}
	args := flagsFor(options)
	if !readable(code) {
		args = append(args, unknown)
	}
	in.start(args, env, guessed)
}

// processSpec is one process of dask spec.
type processSpec struct {
	Class   string                     `json:"cls"`
	Options map[string]json.RawMessage `json:"opts"`
}

// startSpec reads dask spec, which takes one process or several by name.
func (in *inspection) startSpec(args []string, env environment) {
	var text string
	for i, arg := range args {
		if value, joined := strings.CutPrefix(arg, "--spec="); joined {
			text = value
		} else if arg == "--spec" && i+1 < len(args) {
			text = args[i+1]
		}
	}
	if !in.spend(len(text)) {
		return
	}
	var single processSpec
	var processes map[string]processSpec
	if json.Unmarshal([]byte(text), &single) == nil && single.Class != "" {
		processes = map[string]processSpec{"": single}
	} else if json.Unmarshal([]byte(text), &processes) != nil {
		in.flag("may serve Jupyter (the options of dask spec are not given as JSON in --spec)")
		in.start([]string{unknown}, env, guessed)
		return
	}
	for _, name := range slices.Sorted(maps.Keys(processes)) {
		process := processes[name]
		if strings.HasSuffix(process.Class, "Worker") || strings.HasSuffix(process.Class, "Nanny") {
			continue
		}
		options := map[string]string{}
		for option, value := range process.Options {
			options[option] = jsonText(value)
		}
		// Unlike a variable's, the text "false" is true here.
		if jupyter := string(process.Options["jupyter"]); isTrue(jupyter) {
			in.flag("serves Jupyter (the option jupyter)")
		}
		in.start(flagsFor(options), env, guessed)
	}
}

// flagsFor turns options of the Scheduler class into the command's flags.
func flagsFor(options map[string]string) []string {
	_, hostPort := splitAddress(options["host"])
	return []string{
		flagHost, options["host"],
		// The class picks a random port where the command picks 8786.
		flagPort, cmp.Or(options["port"], hostPort, "0"),
		flagProtocol, options["protocol"],
		flagDashboard, options["dashboard_address"],
		flagPrefix, options["http_prefix"],
		flagPreload, options["preload"],
	}
}
