package platformtest

import (
	"fmt"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/dask-ingress/dask-ingress/pkg/exposure"
	"github.com/dask-ingress/dask-ingress/pkg/platform"
)

// fake is a stand-in platform that honours every feature by writing it into
// a ConfigMap. Each field that is set breaks it in some way.
type fake struct {
	class string

	describe  func(*platform.Description)
	configure func(*fake, platform.Settings) (platform.Platform, error)
	detect    func(platform.Facts) (string, error)
	// before changes the exposure, and after the plan, whose first object is route.
	before  func(*exposure.Exposure)
	after   func(e exposure.Exposure, plan *platform.Plan, route *corev1.ConfigMap)
	failure func(error) error
	observe func(platform.Plan, platform.Reader) platform.Observation
	anyHost bool
}

func fakeKind() platform.Kind {
	return platform.Kind{Name: "ConfigMap", Resource: "configmaps", Versions: []string{"v1"}}
}

func (f *fake) Describe() platform.Description {
	description := platform.Description{Name: "fake", Section: "fake", Kinds: []platform.Kind{fakeKind()}}
	if f.describe != nil {
		f.describe(&description)
	}
	return description
}

func (f *fake) Configure(settings platform.Settings) (platform.Platform, error) {
	if f.configure != nil {
		return f.configure(f, settings)
	}
	var section struct {
		Class string `json:"class"`
	}
	err := settings.Decode(&section)
	configured := *f
	configured.class = section.Class
	return &configured, err
}

func (f *fake) Detect(facts platform.Facts) (string, error) {
	if f.detect != nil {
		return f.detect(facts)
	}
	return facts.Version(fakeKind())
}

func (f *fake) Render(e exposure.Exposure, facts platform.Facts) (platform.Plan, error) {
	plan, err := f.render(e, facts)
	if err != nil && f.failure != nil {
		err = f.failure(err)
	}
	return plan, err
}

func (f *fake) render(e exposure.Exposure, facts platform.Facts) (platform.Plan, error) {
	asked := e
	if f.before != nil {
		f.before(&e)
	}
	if err := platform.RequireHosts(e); err != nil && !f.anyHost {
		return platform.Plan{}, err
	}
	if _, err := platform.Require(facts, fakeKind()); err != nil {
		return platform.Plan{}, err
	}
	notes, err := platform.List[corev1.ConfigMap](facts, platform.Query{Kind: fakeKind()})
	if err != nil {
		return platform.Plan{}, err
	}
	plan := platform.Plan{Dashboard: e.Ports.Origin(e.Dashboard.Host, e.TLS.Enabled())}
	for _, note := range notes {
		plan.Notices = append(plan.Notices, note.Name)
	}
	add := func(purpose, host string, port exposure.Port) *corev1.ConfigMap {
		annotations, _ := platform.Annotations{Required: map[string]string{"class": f.class}}.Merge(e)
		route := &corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Namespace: e.Cluster.Namespace, Name: e.Cluster.LocalName(purpose), Annotations: annotations},
			Data:       map[string]string{"host": host, "service": e.Service, "port": strconv.Itoa(int(port.Number)), "allow": fmt.Sprint(e.AllowFrom)},
		}
		plan.Objects = append(plan.Objects, platform.Object{Kind: fakeKind(), Role: platform.RoleRoute, Body: route})
		return route
	}
	route := add("dashboard", e.Dashboard.Host, e.Dashboard.Port)
	route.Data["rest"] = fmt.Sprintln(e.Auth.Mode, e.Auth.URL, e.Dashboard.Path, e.Dashboard.StripPath(), e.TLS.Issuer, e.TLS.SecretName)
	if e.Scheduler != nil {
		add("client", e.Scheduler.Host, e.Scheduler.Port)
		plan.Objects[len(plan.Objects)-1].ClientPort = true
		plan.Scheduler = e.Ports.Origin(e.Scheduler.Host, true)
	}
	if f.after != nil {
		f.after(asked, &plan, route)
	}
	return plan, nil
}

func (f *fake) Observe(_ exposure.Exposure, plan platform.Plan, live platform.Reader) platform.Observation {
	if f.observe != nil {
		return f.observe(plan, live)
	}
	return platform.Observation{}
}
